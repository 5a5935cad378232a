"""A Paddle inference model: to ONNX through paddle2onnx, and run in Paddle's own runtime."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import paddle.inference
import paddle2onnx
from paddle.base.proto import framework_pb2

from export.graph.edit import Builder, replace_all
from export.graph.simplify import OPSET
from export.request import Request
from export.sources.formats import paddle_program
from sdk.runtime.agreement import Network


def to_native(request: Request, folder: Path) -> Path:
    """The model itself; or, if `--size` is not what a .pdmodel declares, a copy that declares no size.

    PaddleOCR's direction classifier declares 32x100 and is run at 48x192. paddle2onnx would cut its pooling window
    down to the map that the declared size gives.
    """
    program, weights = map(Path, _files(request.source))
    if program.suffix != ".pdmodel" or not request.size:
        return request.source
    description = framework_pb2.ProgramDesc.FromString(program.read_bytes())
    block = description.blocks[0]
    shapes = {each.name: _shape_of(each) for each in block.vars if not each.persistable}
    fed = [shapes[op.outputs[0].arguments[0]] for op in block.ops if op.type == "feed"]
    if any(tuple(shape[2:]) == request.height_and_width for shape in fed):
        return request.source
    for shape in shapes.values():
        if len(shape) == 4:
            shape[2:] = -1, -1
    folder.mkdir()
    (folder / program.name).write_bytes(description.SerializeToString())
    shutil.copyfile(weights, folder / weights.name)
    return folder


def convert(native: Path, work: Path) -> onnx.ModelProto:
    """The model's graph."""
    # With any optimize_tool, paddle2onnx runs pip.
    paddle2onnx.export(*_files(native), str(work / "paddle.onnx"), opset_version=OPSET, optimize_tool=None)
    model = onnx.load(work / "paddle.onnx")
    _mend_shapes(model.graph)
    return model


def open_native(native: Path) -> Network:
    """The model in Paddle's runtime."""
    config = paddle.inference.Config(*_files(native))
    config.disable_glog_info()
    config.disable_mkldnn()
    predictor = paddle.inference.create_predictor(config)

    def run(inputs: np.ndarray) -> list[np.ndarray]:
        predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(np.ascontiguousarray(inputs))
        predictor.run()
        return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]

    return run


def _files(native: Path) -> tuple[str, str]:
    program = paddle_program(native)
    assert program
    return str(program), str(program.with_suffix(".pdiparams"))


def _shape_of(variable: Any) -> Any:
    return variable.type.dense_tensor.tensor.dims


def _mend_shapes(graph: onnx.GraphProto) -> None:
    """In a program of Paddle 1 or 2, paddle2onnx joins a shape from scalars, which ONNX's Concat does not take."""
    shapes = {node.input[1] for node in graph.node if node.op_type == "Reshape"}
    builder = Builder(graph)
    for node in graph.node:
        if node.op_type == "Concat" and node.output[0] in shapes:
            node.input[:] = [builder.add("Reshape", name, np.array([-1], np.int64)) for name in node.input]
        builder.nodes.append(node)
    replace_all(graph.node, builder.nodes)
