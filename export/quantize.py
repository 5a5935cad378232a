"""INT8: rewriting a float graph so that onnxruntime runs its layers on integers.

The result is standard ONNX in the QDQ form: a layer whose inputs come from DequantizeLinear and whose output goes to
QuantizeLinear is run as one integer kernel. Activations are uint8 with one scale a tensor, and weights int8 with one
a channel. Between layers the tensors stay uint8, from the picture's own bytes to the last layer, whose sums come out
as floats: 256 levels are too few for corners and scores.
"""

from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import onnx

from export.calibration import Range
from export.graph.edit import Builder, attributes_of, constants_of, makers_of, prune, replace_all, users_of
from export.graph.pixels import TO_NCHW, TO_NHWC, bias_of, is_dense_convolution

# With all 8 bits, x86 CPUs without VNNI overflow their 16-bit sums and give other answers.
_LARGEST_WEIGHT = 63
_LARGEST_DEPTHWISE_WEIGHT = 127  # those kernels sum in 32 bits
_LARGEST_BIAS = 2**30

_MOVING = {"Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Slice", "MaxPool", "Identity"}
_WITH_INTEGER_KERNELS = {"Add", "Mul", "Concat", "Sigmoid", "LeakyRelu", "AveragePool", "GlobalAveragePool"}


@dataclass(frozen=True)
class _Code:
    """A tensor as bytes: its value is (byte - zero) * scale, plus a `residue` for each channel."""

    tensor: str
    scale: np.ndarray
    zero: np.ndarray
    residue: np.ndarray | float = 0.0


def layers_of(graph: onnx.GraphProto) -> list[str]:
    """The outputs of the nodes that have stored weights, which are what can be quantised or kept in float."""
    constants = constants_of(graph)
    return [node.output[0] for node in graph.node if _is_layer(node, constants)]


def quantize(model: onnx.ModelProto, ranges: dict[str, Range], float_layers: Collection[str] = ()) -> onnx.ModelProto:
    """An INT8 copy of a float graph whose tensors have these `ranges`."""
    quantized = deepcopy(model)
    _Quantizer(quantized.graph, ranges, float_layers).rewrite()
    return quantized


def dequantize(model: onnx.ModelProto) -> None:
    """Make a QDQ graph run in float. Its weights stay rounded, and its activations are clipped but not rounded."""
    graph = model.graph
    builder, constants = Builder(graph), constants_of(graph)
    image = graph.input[0].name
    pixels = builder.add("Cast", image, to=onnx.TensorProto.FLOAT)
    only_moved = {pixels}  # these were bytes from the start, so their zero point is yet to be subtracted
    for node in graph.node:
        node.input[:] = [pixels if name == image else name for name in node.input]
        if node.op_type in _MOVING and node.input[0] in only_moved:
            only_moved.add(node.output[0])
        if node.op_type not in ("QuantizeLinear", "DequantizeLinear"):
            builder.nodes.append(node)
            continue
        source, output = node.input[0], node.output[0]
        scale = constants[node.input[1]]
        zero = constants[node.input[2]].astype(np.float32) if len(node.input) > 2 else np.zeros_like(scale)
        if source in constants:
            shape = [1] * constants[source].ndim
            if scale.size > 1:
                shape[attributes_of(node).get("axis", 1)] = -1
            weights = (constants[source] - zero.reshape(shape)) * scale.reshape(shape)
            graph.initializer.append(onnx.numpy_helper.from_array(weights.astype(np.float32), output))
        elif node.op_type == "QuantizeLinear":  # with a zero point of 0, it also stands for a ReLU
            builder.add("Identity" if zero else "Relu", source, output=output)
        elif source in only_moved:
            builder.add("Sub", source, zero, output=output)
        else:
            builder.add("Identity", source, output=output)
    replace_all(graph.node, builder.nodes)
    prune(graph)


def _is_layer(node: onnx.NodeProto, constants: dict[str, np.ndarray]) -> bool:
    if node.op_type not in ("Conv", "Gemm", "MatMul") or not all(name in constants for name in node.input[1:]):
        return False
    weights = constants[node.input[1]]
    return weights.dtype == np.float32 and weights.ndim == (4 if node.op_type == "Conv" else 2)


class _Quantizer:
    """Goes through the nodes in order. Each tensor is at hand as floats, as bytes, or as both."""

    def __init__(self, graph: onnx.GraphProto, ranges: dict[str, Range], float_layers: Collection[str]) -> None:
        self._graph, self._ranges, self._float_layers = graph, ranges, float_layers
        self._builder, self._constants = Builder(graph), constants_of(graph)
        self._users = users_of(graph)
        self._outputs = {each.name for each in graph.output}
        self._inner = self._tensors_before_layers()
        self._codes: dict[str, _Code] = {}
        self._only_bytes: set[str] = set()
        self._done: set[str] = set()  # the outputs of nodes that were merged into the one before

    def rewrite(self) -> None:
        for node in self._graph.node:
            if node.output[0] not in self._done:
                self._rewrite_node(node)
        for name in sorted(self._outputs & self._only_bytes):
            self._dequantized(name, output=name)
        replace_all(self._graph.node, self._builder.nodes)
        prune(self._graph)

    def _rewrite_node(self, node: onnx.NodeProto) -> None:
        output = node.output[0]
        is_wanted = _is_layer(node, self._constants) and output not in self._float_layers
        if is_wanted and node.op_type != "Conv":
            self._product(node)
        elif is_wanted and output in self._inner:
            self._convolution(node)
        elif is_wanted and self._is_pointwise(node):
            self._last_pointwise(node)
        elif self._moves_bytes(node):
            self._move(node)
        elif node.op_type in _WITH_INTEGER_KERNELS and output in self._inner and self._takes_bytes(node):
            inputs = map(self._dequantized, node.input)
            self._finish(node, self._builder.add(node.op_type, *inputs, **attributes_of(node)))
        else:
            self._keep_float(node)
            self._note_pixels(node)

    def _tensors_before_layers(self) -> set[str]:
        """Those that some layer depends on. The rest lead only to outputs, and stay float."""
        makers, found = makers_of(self._graph), set()
        waiting = [node.input[0] for node in self._graph.node if _is_layer(node, self._constants)]
        while waiting:
            name = waiting.pop()
            if name in makers and name not in found and makers[name].op_type != "Shape":
                found.add(name)
                waiting += makers[name].input
        return found

    def _convolution(self, node: onnx.NodeProto) -> None:
        source, weights = self._code_of(node.input[0]), self._constants[node.input[1]]
        bias = bias_of(node, self._constants) + (weights * source.residue).sum((1, 2, 3))
        is_depthwise = weights.shape[1] == 1 and attributes_of(node).get("group", 1) == len(weights) > 1
        least_scales = np.abs(bias) / (source.scale * _LARGEST_BIAS)
        integers, scales = _rounded(
            weights, _LARGEST_DEPTHWISE_WEIGHT if is_depthwise else _LARGEST_WEIGHT, least_scales
        )
        # Rounding the weights shifts each channel's mean, and the bias can take that back.
        errors = (integers * scales[:, None, None, None] - weights).sum((2, 3))
        means = self._ranges[node.input[0]].means.reshape(-1, errors.shape[1])  # a row for each group
        bias = bias - (errors * means.repeat(len(errors) // len(means), axis=0)).sum(1)
        inputs = self._dequantized(node.input[0]), self._stored(integers, scales), self._bias(bias, source, scales)
        self._finish(node, self._builder.add("Conv", *inputs, **attributes_of(node)))

    def _product(self, node: onnx.NodeProto) -> None:
        """A Gemm or MatMul, whose sums come out as floats."""
        attributes, weights = attributes_of(node), self._constants[node.input[1]]
        rows = self._dequantized(node.input[0])
        if node.op_type == "MatMul":
            self._builder.add("MatMul", rows, self._columns(weights.T), output=node.output[0])
            return
        weights = attributes.get("alpha", 1.0) * (weights if attributes.get("transB") else weights.T)
        bias = attributes.get("beta", 1.0) * self._constants[node.input[2]] if node.input[2:] else 0
        bias, source = np.broadcast_to(bias, (1, len(weights)))[0], self._code_of(node.input[0])
        integers, scales = _rounded(weights, _LARGEST_WEIGHT, np.abs(bias) / (source.scale * _LARGEST_BIAS))
        inputs = rows, self._stored(integers, scales), self._bias(bias, source, scales)
        self._builder.add("Gemm", *inputs, transA=attributes.get("transA", 0), transB=1, output=node.output[0])

    def _is_pointwise(self, node: onnx.NodeProto) -> bool:
        attributes = attributes_of(node)
        is_plain = set(attributes.get("strides", [1])) == {1} and not any(attributes.get("pads", ()))
        is_dense = is_dense_convolution(node, self._constants)
        return is_plain and is_dense and self._constants[node.input[1]].shape[2:] == (1, 1)

    def _last_pointwise(self, node: onnx.NodeProto) -> None:
        """A last 1x1 convolution, as a product: that can give floats, and takes its input channels last as it is."""
        builder, code, weights = self._builder, self._code_of(node.input[0]), self._constants[node.input[1]]
        rows = builder.add(
            "DequantizeLinear", builder.add("Transpose", code.tensor, perm=TO_NHWC), code.scale, code.zero
        )
        product = builder.add("MatMul", rows, self._columns(weights[:, :, 0, 0]))
        bias = (bias_of(node, self._constants) + (weights * code.residue).sum((1, 2, 3))).astype(np.float32)
        after = self._sole_user(node.output[0])
        if after is not None and attributes_of(after).get("perm") == TO_NHWC:
            self._done.add(builder.add("Add", product, bias, output=after.output[0]))
        else:
            builder.add("Transpose", builder.add("Add", product, bias), perm=TO_NCHW, output=node.output[0])

    def _columns(self, rows: np.ndarray) -> str:
        """A MatMul's weights, from a row for each output."""
        integers, scales = _rounded(rows, _LARGEST_WEIGHT)
        return self._stored(np.ascontiguousarray(integers.T), scales, axis=1)

    def _moves_bytes(self, node: onnx.NodeProto) -> bool:
        is_nearest = node.op_type == "Resize" and attributes_of(node).get("mode", "nearest") == "nearest"
        code = self._codes.get(node.input[0]) if node.input else None
        return (node.op_type in _MOVING or is_nearest) and code is not None and not np.any(code.residue)

    def _move(self, node: onnx.NodeProto) -> None:
        """An operator that only moves or picks values can do so with the bytes."""
        code = self._codes[node.input[0]]
        moved = self._builder.add(node.op_type, code.tensor, *node.input[1:], **attributes_of(node))
        self._codes[node.output[0]] = _Code(moved, code.scale, code.zero)
        if node.input[0] in self._only_bytes:
            self._only_bytes.add(node.output[0])
        else:
            self._keep_float(node)

    def _takes_bytes(self, node: onnx.NodeProto) -> bool:
        return set(node.input) <= self._only_bytes

    def _keep_float(self, node: onnx.NodeProto) -> None:
        kept = deepcopy(node)
        kept.input[:] = [self._dequantized(name) if name in self._only_bytes else name for name in node.input]
        self._builder.nodes.append(kept)

    def _note_pixels(self, node: onnx.NodeProto) -> None:
        """The picture is its own code, with a scale of 1. Subtracting a mean from it only moves the zero point."""
        image, output = self._graph.input[0], node.output[0]
        if node.op_type == "Cast" and node.input[0] == image.name:
            self._codes[output] = _Code(image.name, np.array(1, np.float32), np.array(0, np.uint8))
        elif node.op_type == "Add" and node.input[0] in self._codes and node.input[1] in self._constants:
            code, shift = self._codes[node.input[0]], self._constants[node.input[1]]
            zero = -shift.mean().round()
            is_pixels = code.scale == 1 and code.zero == 0 and shift.shape[2:] == (1, 1) and 0 <= zero <= 255
            if is_pixels and all(is_dense_convolution(user, self._constants) for user in self._users[output]):
                self._codes[output] = _Code(code.tensor, code.scale, np.array(zero, np.uint8), shift + zero)

    def _finish(self, node: onnx.NodeProto, result: str) -> None:
        """Quantise an integer kernel's result. A range that begins at zero does the work of a ReLU after it."""
        name, after = node.output[0], self._sole_user(node.output[0])
        if after is not None and self._is_rectifier(after):
            name = after.output[0]
            self._done.add(name)
        self._codes[name] = self._quantized(result, self._ranges[name])
        self._only_bytes.add(name)

    def _is_rectifier(self, node: onnx.NodeProto) -> bool:
        if node.op_type == "Clip":  # such as ReLU6, whose top the range cannot pass either
            return len(node.input) > 1 and node.input[1] in self._constants and self._constants[node.input[1]] == 0
        return node.op_type == "Relu"

    def _sole_user(self, name: str) -> onnx.NodeProto | None:
        users = self._users[name]
        return users[0] if len(users) == 1 and name not in self._outputs else None

    def _code_of(self, name: str) -> _Code:
        if name not in self._codes:
            self._codes[name] = self._quantized(name, self._ranges[name])
        return self._codes[name]

    def _quantized(self, tensor: str, seen: Range) -> _Code:
        low, high = min(float(seen.lows.min()), 0), max(float(seen.highs.max()), 0)
        scale = np.array((high - low) / 255 or 1, np.float32)
        zero = np.array(round(-low / float(scale)), np.uint8)
        return _Code(self._builder.add("QuantizeLinear", tensor, scale, zero), scale, zero)

    def _dequantized(self, name: str, output: str | None = None) -> str:
        code = self._code_of(name)
        return self._builder.add("DequantizeLinear", code.tensor, code.scale, code.zero, output=output)

    def _stored(self, integers: np.ndarray, scales: np.ndarray, axis: int = 0) -> str:
        return self._builder.add("DequantizeLinear", integers, scales, np.zeros_like(scales, integers.dtype), axis=axis)

    def _bias(self, bias: np.ndarray, source: _Code, weight_scales: np.ndarray) -> str:
        scales = source.scale * weight_scales
        return self._builder.add("DequantizeLinear", (bias / scales).round().astype(np.int32), scales, axis=0)


def _rounded(weights: np.ndarray, largest: int, least_scales: np.ndarray | float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Integers within plus and minus `largest`, and the scale of each row."""
    rows = weights.reshape(len(weights), -1)
    scales = np.maximum(np.maximum(np.abs(rows).max(1) / largest, least_scales), 1e-12).astype(np.float32)
    return (rows / scales[:, None]).round().astype(np.int8).reshape(weights.shape), scales
