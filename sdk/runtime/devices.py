"""From a device's name to an onnxruntime provider."""

import contextlib
import io
import logging
from functools import cache

from sdk.errors import DeviceError
from sdk.runtime.engine import ort

Provider = tuple[str, dict[str, str]]

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
TENSORRT = "TensorrtExecutionProvider"

_SUFFIX = "ExecutionProvider"
_WHEELS = {"cuda": "onnxruntime-gpu", "tensorrt": "onnxruntime-gpu", "openvino": "onnxruntime-openvino"}

logger = logging.getLogger(__name__)


def installed_devices() -> dict[str, str]:
    """Device names and their providers. A provider can be installed and still not work."""
    # Azure's provider calls a remote service.
    names = [name for name in ort.get_available_providers() if not name.startswith("Azure")]
    return {name.removesuffix(_SUFFIX).lower(): name for name in names}


def provider_for(device: str) -> Provider:
    """`device` is NAME[:NUMBER][,option=value...], such as "cuda:1" or "openvino,device_type=GPU"."""
    head, *settings = str(device).split(",")
    name, colon, number = head.removesuffix(_SUFFIX).lower().partition(":")
    if (colon and not number.isdecimal()) or not all("=" in setting for setting in settings):
        raise DeviceError(f"cannot read the device {device!r}; expected auto, cpu, cuda, cuda:N or NAME,option=value")
    installed = installed_devices()
    if name not in installed:
        raise DeviceError(f"this onnxruntime has no device {name!r}{_how_to_get(name)} auto, {', '.join(installed)}")
    options = dict(setting.split("=", 1) for setting in settings)
    if name == "cuda":  # by default cuDNN tries every algorithm for each new shape
        options.setdefault("cudnn_conv_algo_search", "HEURISTIC")
    return installed[name], options | ({"device_id": number} if number else {})


def _how_to_get(name: str) -> str:
    from sdk.runtime import installs  # reading the packages' metadata is slow, and only this error needs it

    if name not in _WHEELS:
        return "; use one of:"
    packages = installs.installed_packages()
    if _WHEELS[name] in packages and (fault := installs.doubled(installs.RUNTIMES, packages)):
        return f", because {fault}; or use one of:"
    return f"; replace onnxruntime with {_WHEELS[name]}, or use one of:"


@cache
def load_cuda_libraries() -> str:
    """Load the CUDA and cuDNN that pip installed, which are on no search path. Returns onnxruntime's complaints."""
    printed = io.StringIO()
    if hasattr(ort, "preload_dlls"):  # from 1.21
        with contextlib.redirect_stdout(printed):  # standard output may be the user's table of results
            ort.preload_dlls()
    complaints = " ".join(printed.getvalue().split())
    if complaints:
        logger.info("loading CUDA's libraries: %s", complaints)
    return complaints
