"""ONNX with a float NCHW input of one shape, as NPU toolchains take it. Every other port is made from this."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from export.graph.edit import Builder, replace_all
from export.graph.pixels import TO_NHWC
from export.graph.simplify import settle_reshapes, simplify
from export.graph.storage import number_names, spell_out_padding
from export.graph.tidy import declare_outputs
from sdk.runtime.spec import ModelSpec

_INPUT = "edgesight/planes"


def to_static(model: onnx.ModelProto, spec: ModelSpec, work: Path) -> onnx.ModelProto:
    """A graph that takes uint8 NHWC pixels, made to take one picture as float planes. No shape is left to run time."""
    static, (width, height) = deepcopy(model), spec.size
    graph, example = static.graph, np.zeros((1, spec.channels, height, width), np.float32)
    builder = Builder(graph)
    builder.add("Transpose", _INPUT, perm=TO_NHWC, output=graph.input[0].name)  # it cancels against the graph's own
    replace_all(graph.node, [*builder.nodes, *graph.node])
    replace_all(graph.input, [helper.make_tensor_value_info(_INPUT, TensorProto.FLOAT, example.shape)])
    del graph.value_info[:], static.metadata_props[:]
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    static = simplify(static, work)
    settle_reshapes(static, example)
    static = simplify(static, work)
    spell_out_padding(static, [example])
    declare_outputs(static, example)
    number_names(static)
    return static


def write(static: onnx.ModelProto, folder: Path, half: bool) -> None:
    """Write `model.onnx`."""
    onnx.save(static, folder / "model.onnx")
