"""A plain ONNX file, which needs no converting."""

from pathlib import Path

import onnx

from export.graph.edit import image_input
from export.request import Request
from sdk.runtime.agreement import Network
from sdk.runtime.session import Session


def to_native(request: Request, folder: Path) -> Path:
    """The file itself."""
    return request.source


def convert(native: Path, work: Path) -> onnx.ModelProto:
    """The file's graph, with any weights that lie in files beside it."""
    return onnx.load(native)


def open_native(native: Path) -> Network:
    """The file in onnxruntime, at whatever size `--size` gives."""
    model = onnx.load(native)
    for axis, dim in enumerate(image_input(model).type.tensor_type.shape.dim):
        dim.dim_param = f"axis_{axis}"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return Session(model.SerializeToString(), origin=str(native)).run
