"""`info` and `doctor`."""

import argparse
import platform
from importlib import metadata

import cv2
import numpy as np
import PIL

import sdk
from sdk.errors import ModelError
from sdk.runtime.devices import installed_devices, usable_cores
from sdk.runtime.engine import ort
from sdk.runtime.model import Model, fault_of, resolve
from sdk.runtime.model_file import SHIPPED

# Each family's wheels unpack into one folder, so the last one installed wins and removing one breaks the rest.
_FAMILIES = (
    ("onnxruntime-gpu", "onnxruntime-openvino", "onnxruntime-directml", "onnxruntime-qnn", "onnxruntime"),
    ("opencv-contrib-python", "opencv-python", "opencv-contrib-python-headless", "opencv-python-headless"),
)


def info(options: argparse.Namespace) -> None:
    names = {path.stem: path for path in SHIPPED.glob("*.onnx")}
    print(Model(names.get(options.model, options.model), device="cpu").spec.to_json(indent=2))


def doctor(options: argparse.Namespace) -> int:
    print(f"edgesight {sdk.__version__}, Python {platform.python_version()}, {platform.platform()}")
    print(f"onnxruntime {ort.__version__}, OpenCV {cv2.__version__}, numpy {np.__version__}, Pillow {PIL.__version__}")
    print(f"usable cores: {usable_cores()}")
    problems = doubled_installs({each.name.lower().replace("_", "-") for each in metadata.distributions() if each.name})
    try:
        for path in SHIPPED.glob("*.onnx"):
            Model(path, device="cpu")
        for device in installed_devices():
            print(f"device {device}: {fault_of(device) or 'works'}")
        print(f"auto chooses: {resolve('auto')}")
    except ModelError as error:
        problems.append(f"{error}; reinstall edgesight")
    print("\n".join(f"problem: {each}" for each in problems) or "no problems found")
    return 1 if problems else 0


def doubled_installs(installed: set[str]) -> list[str]:
    doubled = [found for family in _FAMILIES if len(found := [name for name in family if name in installed]) > 1]
    return [
        f"{' and '.join(found)} overwrite each other; "
        f"repair: pip uninstall -y {' '.join(found)} && pip install {found[0]}"
        for found in doubled
    ]
