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


class _Pictures(quantization.CalibrationDataReader):  # type: ignore[misc]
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
    return to_supported_opset(onnx.load(work / "int8.onnx"))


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
