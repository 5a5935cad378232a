"""`info` and `doctor`."""

import argparse
import platform
from importlib import metadata

import cv2
import numpy as np
from tabulate import tabulate

import sdk
from sdk.errors import DeviceError, ModelError
from sdk.runtime import installs
from sdk.runtime.cores import usable_cores
from sdk.runtime.device_check import compare_with_cpu
from sdk.runtime.devices import installed_devices, provider_for
from sdk.runtime.engine import ort
from sdk.runtime.model import Model
from sdk.runtime.model_file import SHIPPED, shipped_names


def add_info_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `info`."""
    parser.add_argument("model", metavar="FILE.onnx", help="or a shipped name")


def info(options: argparse.Namespace) -> None:
    """Print a model's spec."""
    names = {path.stem: path for path in SHIPPED.glob("*.onnx")}
    print(Model(names.get(options.model, options.model), device="cpu").spec.to_json(indent=2))


def add_doctor_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `doctor`."""
    parser.add_argument("--device", help="check every shipped model here against the CPU, and time both")


def doctor(options: argparse.Namespace) -> int:
    """Describe the install and try its devices. The status is 1 if there is a problem."""
    print(f"edgesight {sdk.__version__}, Python {platform.python_version()}, {platform.platform()}")
    versions = {"onnxruntime": ort.__version__, "OpenCV": cv2.__version__, "numpy": np.__version__}
    packages = installs.installed_packages()
    versions |= {name: metadata.version(name) for name in ("pillow", "simplejpeg", "av") if name in packages}
    print(", ".join(f"{name} {version}" for name, version in versions.items()))
    print(f"usable cores: {usable_cores()}")
    problems = doubled_installs(packages)
    try:
        for path in SHIPPED.glob("*.onnx"):
            Model(path, device="cpu")
        problems += _try_devices()
        if options.device:
            problems += _compare(options.device)
    except ModelError as error:
        problems.append(f"{error}; reinstall edgesight")
    print("\n".join(f"problem: {each}" for each in problems) or "no problems found")
    return 1 if problems else 0


def doubled_installs(installed: set[str]) -> list[str]:
    """A line for each family of packages that overwrite each other here."""
    return [fault for family in (installs.RUNTIMES, installs.OPENCVS) if (fault := installs.doubled(family, installed))]


def _try_devices() -> list[str]:
    faults = {device: _fault_of(device) for device in installed_devices()}
    for device, fault in faults.items():
        print(f"device {device}: {fault or 'works'}")
    chosen = {name: Model(None, default=name).device for name in shipped_names()}
    on_gpu = [name for name, device in chosen.items() if device != "cpu"]
    print(f"auto chooses: cuda for {', '.join(on_gpu)}; else cpu" if on_gpu else "auto chooses: cpu")
    # The GPU build always lists TensorRT, which few install, but nobody takes that build without wanting CUDA.
    if faults.get("cuda"):
        fix = 'check `nvidia-smi`, and get the libraries with: pip install "onnxruntime-gpu[cuda,cudnn]"'
        return [f"onnxruntime's GPU build is installed, but CUDA does not work; {fix}"]
    return []


def _fault_of(device: str) -> str | None:
    try:
        Model(None, default="digits", device=device)
    except DeviceError as error:
        return str(error).removesuffix("; see `python -m sdk doctor`")
    return None


def _compare(device: str) -> list[str]:
    if device != "auto":
        provider_for(device)  # a device that is not installed is one error, and not one for each model
    found = list(compare_with_cpu(device))
    rows = [(each.name, each.cpu_ms, each.device_ms, each.difference, "NO" if each.fault else "yes") for each in found]
    headers = "model", "cpu ms", f"{device} ms", "difference", "agrees"
    print(f"\n{tabulate(rows, headers, floatfmt=('', '.3f', '.3f', '.1e'), missingval='-')}\n")
    return list(dict.fromkeys(each.fault for each in found if each.fault))
