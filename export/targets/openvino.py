"""OpenVINO's intermediate representation, which its runtime makes from ONNX itself."""

from pathlib import Path

import onnx

from sdk.runtime.ports import import_openvino


def write(static: onnx.ModelProto, folder: Path, half: bool) -> None:
    """Write `model.xml` and `model.bin`."""
    openvino = import_openvino()
    model = openvino.Core().read_model(static.SerializeToString())
    openvino.save_model(model, folder / "model.xml", compress_to_fp16=half)
