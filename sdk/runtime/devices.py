"""From a device's name to an onnxruntime provider, and how many cores this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path

from sdk.errors import DeviceError
from sdk.runtime.engine import ort

Provider = tuple[str, dict[str, str]]

_SUFFIX = "ExecutionProvider"
_CGROUP_LIMITS = ("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")  # versions 2 and 1
_WHEELS = {"cuda": "onnxruntime-gpu", "tensorrt": "onnxruntime-gpu", "openvino": "onnxruntime-openvino"}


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
        fix = f"replace onnxruntime with {_WHEELS[name]}, or use" if name in _WHEELS else "use"
        raise DeviceError(f"this onnxruntime has no device {name!r}; {fix} one of: auto, {', '.join(installed)}")
    options = dict(setting.split("=", 1) for setting in settings)
    if name == "cuda":  # by default cuDNN tries every algorithm for each new picture size
        options.setdefault("cudnn_conv_algo_search", "HEURISTIC")
    return installed[name], options | ({"device_id": number} if number else {})


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that affinity and a container's CPU limit leave to this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
            if quota > 0:
                return max(min(cores, math.floor(quota / period)), 1)
    return cores
