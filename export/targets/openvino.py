"""OpenVINO's intermediate representation, which its runtime makes from ONNX itself."""

from pathlib import Path

import onnx

from sdk.runtime.ports import import_openvino


def write(static: onnx.ModelProto, folder: Path, half: bool) -> None:
    """Write `model.xml` and `model.bin`."""
    openvino = import_openvino()
    model = openvino.Core().read_model(static.SerializeToString())
    openvino.save_model(model, folder / "model.xml", compress_to_fp16=half)
    # Beside a small network's weights the description is large, and much of it is white space.
    description = folder / "model.xml"
    description.write_bytes(b"".join(line.lstrip() for line in description.read_bytes().splitlines()))
