"""INT8 by calibration on real pictures."""

import logging
from pathlib import Path

import numpy as np
import onnx

from export.graph import INPUT, to_supported_opset

# isort: split
from onnxruntime import quantization  # after `graph`, which loads onnxruntime with its telemetry off

_CALIBRATION_PICTURES = 256
_WEIGHTED = ("Conv", "Gemm", "MatMul")


class _Pictures(quantization.CalibrationDataReader):
    def __init__(self, inputs: np.ndarray) -> None:
        self._remaining = iter(inputs[:: max(len(inputs) // _CALIBRATION_PICTURES, 1)])

    def get_next(self) -> dict[str, np.ndarray] | None:
        picture = next(self._remaining, None)
        return None if picture is None else {INPUT: picture[None]}


def quantize(model: onnx.ModelProto, inputs: np.ndarray, work: Path) -> onnx.ModelProto:
    for index, node in enumerate(model.graph.node):
        node.name = f"node{index}"
    onnx.save(model, work / "float.onnx")
    logging.disable(logging.WARNING)  # it advises a preprocessing that `simplify` has done
    try:
        quantization.quantize_static(
            work / "float.onnx",
            work / "int8.onnx",
            _Pictures(inputs),
            op_types_to_quantize=[*_WEIGHTED, "Add", "Relu", "Clip", "MaxPool"],
            nodes_to_exclude=_heads(model.graph),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            # With 8-bit weights, x86 CPUs without VNNI overflow their 16-bit sums and give other answers.
            reduce_range=True,
        )
    finally:
        logging.disable(logging.NOTSET)
    quantized = onnx.load(work / "int8.onnx")
    _keep_pixels_as_bytes(quantized.graph)
    return to_supported_opset(quantized)


def _keep_pixels_as_bytes(graph: onnx.GraphProto) -> None:
    """Pixels that are cast to float only to be quantised back to themselves can skip both steps."""
    pixels = {INPUT} | {node.output[0] for node in graph.node if node.op_type == "Transpose" and node.input[0] == INPUT}
    constants = {each.name: each for each in graph.initializer}
    for cast in [node for node in graph.node if node.op_type == "Cast" and node.input[0] in pixels]:
        users = [node for node in graph.node if cast.output[0] in node.input]
        if [node.op_type for node in users] == ["QuantizeLinear"]:
            scale, zero = (onnx.numpy_helper.to_array(constants[name]) for name in users[0].input[1:])
            if scale == 1 and zero == 0:
                for node in graph.node:
                    node.input[:] = [cast.input[0] if name == users[0].output[0] else name for name in node.input]
                graph.node.remove(cast)
                graph.node.remove(users[0])


def _heads(graph: onnx.GraphProto) -> list[str]:
    """The last weighted node before each output, and all after it: 256 levels are too few for corners and scores."""
    makers = {name: node for node in graph.node for name in node.output}
    heads, waiting = set(), [output.name for output in graph.output]
    while waiting:
        node = makers.get(waiting.pop())
        if node is not None and node.name not in heads:
            heads.add(node.name)
            if node.op_type not in (*_WEIGHTED, "Shape"):
                waiting += node.input
    return sorted(heads)
