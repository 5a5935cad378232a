"""The few operations that every edit of a graph is made of."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import deepcopy
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from export.request import ExportError
from sdk.runtime.session import Session


class Builder:
    """Makes nodes and their constants under fresh names. The caller puts `nodes` where they belong in the graph."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self.nodes: list[onnx.NodeProto] = []
        taken = {name for node in graph.node for name in node.output} | {each.name for each in graph.initializer}
        self._names = (name for number in count() if (name := f"edgesight/{number}") not in taken)

    def constant(self, array: np.ndarray) -> str:
        """Store an array in the graph, and return its name."""
        name = next(self._names)
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def add(self, operator: str, *inputs: str | np.ndarray, output: str | None = None, **attributes: Any) -> str:
        """Add a node whose inputs are names or arrays, and return its output's name."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = output or next(self._names)
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def slice(self, name: str, start: int, end: int, axis: int) -> str:
        """Add a Slice along one axis."""
        return self.add("Slice", name, *(np.array([each], np.int64) for each in (start, end, axis)))


def replace_all(field: Any, items: Iterable[Any]) -> None:
    """Give a repeated field of a protobuf message these items, which may be its own."""
    kept = [deepcopy(item) for item in items]
    del field[:]
    field.extend(kept)


def set_outputs(graph: onnx.GraphProto, names: Iterable[str]) -> None:
    """Make these float tensors the outputs, and drop all that they do not need."""
    replace_all(graph.output, [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names])
    prune(graph)


def prune(graph: onnx.GraphProto) -> None:
    """Drop the nodes and constants that no output needs."""
    if has_subgraphs(graph):  # which can use any name of the graph around them
        return
    needed, kept = {each.name for each in graph.output}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            kept.append(node)
            needed.update(node.input)
    replace_all(graph.node, reversed(kept))
    replace_all(graph.initializer, [each for each in graph.initializer if each.name in needed])
    del graph.value_info[:]


def has_subgraphs(graph: onnx.GraphProto) -> bool:
    """Whether the graph has a branch or a loop."""
    return any(attribute.HasField("g") for node in graph.node for attribute in node.attribute)


def constants_of(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """The graph's stored arrays, by name."""
    return {each.name: numpy_helper.to_array(each) for each in graph.initializer}


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    """A node's attributes as Python values."""
    values = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}


def makers_of(graph: onnx.GraphProto) -> dict[str, onnx.NodeProto]:
    """The node that gives each tensor."""
    return {name: node for node in graph.node for name in node.output}


def users_of(graph: onnx.GraphProto) -> dict[str, list[onnx.NodeProto]]:
    """The nodes that take each tensor."""
    users = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            users[name].append(node)
    return users


def image_input(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    """The graph's one input. Old exporters list the weights as inputs too."""
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    if len(inputs) != 1 or len(inputs[0].type.tensor_type.shape.dim) != 4:
        found = ", ".join(helper.printable_value_info(each) for each in inputs)
        raise ExportError(f"expected a model with one input of four dimensions, a batch of pictures; got {found}")
    return inputs[0]


def dimensions_of(value: onnx.ValueInfoProto) -> list[int]:
    """An input's or output's shape, with 0 for a free dimension."""
    return [max(dim.dim_value, 0) for dim in value.type.tensor_type.shape.dim]


def watching(model: onnx.ModelProto, names: Iterable[str]) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    """A function from an input to the values of these inner tensors."""
    names, watched = list(dict.fromkeys(names)), deepcopy(model)
    replace_all(watched.graph.output, [onnx.ValueInfoProto(name=name) for name in names])
    prune(watched.graph)
    session = Session(watched.SerializeToString(), origin="the converted model")
    return lambda inputs: dict(zip(names, session.run(inputs), strict=True))
