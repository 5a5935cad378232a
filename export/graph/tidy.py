"""All the edits that make a graph that takes pixels as quick and plain as it can be."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from export.graph.edit import dimensions_of, replace_all
from export.graph.pixels import fold_scaling
from export.graph.simplify import settle_reshapes, simplify
from export.graph.stem import fold_focus
from export.graph.storage import spell_out_padding
from sdk.runtime.session import Session
from sdk.runtime.spec import ModelSpec


def tidy(model: onnx.ModelProto, spec: ModelSpec, example: np.ndarray, work: Path) -> onnx.ModelProto:
    """An equal graph with nothing to spare, and outputs of known shape. `example` is one input, in a batch."""
    model = simplify(model, work)
    settle_reshapes(model, example)
    model = simplify(model, work)  # batch norms that a Reshape had kept from their convolutions
    fold_focus(model)
    fold_scaling(model, example)
    if spec.height and spec.width:
        spell_out_padding(model, [example])
    elif spec.scan:  # its sides are multiples of the stride
        larger = np.pad(example, [(0, 0), (0, spec.scan.stride), (0, spec.scan.stride), (0, 0)])
        spell_out_padding(model, [example, larger])
    elif spec.height:  # a line of any width: these give each stride up to 32 both an even and an odd input
        wider = [np.pad(example, [(0, 0), (0, 0), (0, more), (0, 0)]) for more in (1, 2, 4, 8, 16)]
        spell_out_padding(model, [example, *wider])
    declare_outputs(model, example)
    return model


def declare_outputs(model: onnx.ModelProto, example: np.ndarray) -> None:
    """State each output's shape, naming the dimensions that follow the input's."""
    graph, session = model.graph, Session(model.SerializeToString(), origin="the converted model")
    shapes: list[list[int | str]] = [list(output.shape) for output in session.run(example)]
    plain = [tuple(shape) for shape in shapes]
    for axis, name in enumerate(("batch", "rows", "columns")):
        if not dimensions_of(graph.input[0])[axis]:
            for index, output in enumerate(session.run(np.concatenate([example, example], axis))):
                for at in np.flatnonzero(np.not_equal(output.shape, plain[index])):
                    shapes[index][at] = name if axis == 0 else f"{name}_{index}"
    outputs = zip(graph.output, shapes, strict=True)
    declared = [helper.make_tensor_value_info(each.name, onnx.TensorProto.FLOAT, shape) for each, shape in outputs]
    replace_all(graph.output, declared)
