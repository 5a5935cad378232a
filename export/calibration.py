"""Before INT8: measuring the range of each tensor on real pictures, and evening out its channels."""

from dataclasses import dataclass

import numpy as np
import onnx

from export.graph.edit import Builder, attributes_of, constants_of, prune, users_of, watching
from export.graph.pixels import bias_of

_MOST_GAIN = 32  # a channel that was nearly silent on these pictures may not be on others
# How much of the difference between channels is removed. A dense layer pays with less even weights.
_STRENGTH_BEFORE_DEPTHWISE, _STRENGTH_BEFORE_DENSE = 0.75, 0.35


@dataclass(frozen=True)
class Range:
    """The least, largest and mean value of each channel of a tensor. Only NCHW tensors have more than one."""

    lows: np.ndarray
    highs: np.ndarray
    means: np.ndarray


def measure_ranges(model: onnx.ModelProto, inputs: np.ndarray) -> dict[str, Range]:
    """The range of each float tensor of the graph over these inputs."""
    watch = watching(model, [name for node in model.graph.node for name in node.output if name])
    seen: dict[str, list[np.ndarray]] = {}
    for picture in inputs:
        for name, value in watch(picture[None]).items():
            if value.dtype == np.float32 and value.size:
                rows = value.reshape(value.shape[1] if value.ndim == 4 and len(value) == 1 else 1, -1)
                seen.setdefault(name, []).append(np.array([rows.min(1), rows.max(1), rows.mean(1)]))
    stacked = {name: np.stack(each, axis=1) for name, each in seen.items()}
    return {name: Range(lows.min(0), highs.max(0), means.mean(0)) for name, (lows, highs, means) in stacked.items()}


def equalise(model: onnx.ModelProto, ranges: dict[str, Range]) -> None:
    """Amplify a tensor's weak channels in the convolution before it, and undo that in the one after.

    All the channels of a tensor share 256 levels, and in MobileNets the weak ones would get just a few. The graph
    computes the same as before, and `ranges` is brought up to date.
    """
    graph = model.graph
    builder, constants, users = Builder(graph), constants_of(graph), users_of(graph)
    outputs = {each.name for each in graph.output}

    def is_convolution(node: onnx.NodeProto) -> bool:
        return node.op_type == "Conv" and all(
            name in constants and constants[name].ndim in (1, 4) for name in node.input[1:]
        )

    def store(array: np.ndarray) -> str:
        name = builder.constant(array.astype(np.float32))
        constants[name] = array.astype(np.float32)
        return name

    for first in filter(is_convolution, graph.node):
        between = [first.output[0]]
        if [node.op_type for node in users[between[0]]] == ["Relu"]:
            between.append(users[between[0]][0].output[0])
        if outputs.intersection(between) or len(users[between[-1]]) != 1 or between[-1] not in ranges:
            continue
        (second,) = users[between[-1]]
        if not is_convolution(second):
            continue
        seen, weights = ranges[between[-1]], constants[second.input[1]]
        is_dense = attributes_of(second).get("group", 1) == 1
        if not is_dense and weights.shape[:2] != (len(seen.lows), 1):
            continue
        peaks = np.maximum(seen.highs, -seen.lows) + 1e-12
        strength = _STRENGTH_BEFORE_DENSE if is_dense else _STRENGTH_BEFORE_DEPTHWISE
        gains = np.minimum(peaks.max() / peaks, _MOST_GAIN) ** strength
        bias = bias_of(first, constants)
        first.input[1:] = store(constants[first.input[1]] * gains[:, None, None, None]), store(bias * gains)
        second.input[1] = store(weights / (gains[:, None, None] if is_dense else gains[:, None, None, None]))
        for name in between:
            ranges[name] = Range(ranges[name].lows * gains, ranges[name].highs * gains, ranges[name].means * gains)
    prune(graph)
