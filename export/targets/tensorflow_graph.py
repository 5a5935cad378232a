"""A static ONNX graph, replayed as TensorFlow operations.

The published converter, onnx2tf, cannot be installed beside our TensorFlow, and goes to the network as it runs.

ONNX convolves with the channels first, and LiteRT with the channels last. So each value remembers the order in which
its axes are stored, and is transposed only when an operator needs another. Most networks need no transpose at all.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import onnx
import tensorflow as tf

from export.graph.edit import attributes_of, constants_of, dimensions_of, watching
from export.request import ExportError

Order = tuple[int, ...]  # ONNX's axes, in the order in which they are stored

_CHANNELS_LAST = 0, 2, 3, 1


@dataclass(frozen=True)
class _Value:
    tensor: Any  # a numpy array, for a constant
    order: Order

    @classmethod
    def plain(cls, tensor: Any) -> "_Value":
        return cls(tensor, tuple(range(len(tensor.shape))))

    @property
    def is_constant(self) -> bool:
        return isinstance(self.tensor, np.ndarray)

    def stored_as(self, order: Order | None = None) -> Any:
        """The tensor with its axes in this order, by default ONNX's. Axes of size 1 are put before it as needed."""
        order = tuple(range(len(self.order))) if order is None else order
        if len(order) > len(self.order):
            tensor = self.stored_as()
            shape = [1] * (len(order) - len(self.order)) + list(tensor.shape)
            return _Value.plain((np.reshape if self.is_constant else tf.reshape)(tensor, shape)).stored_as(order)
        if order == self.order:
            return self.tensor
        return (np.transpose if self.is_constant else tf.transpose)(self.tensor, [self.order.index(at) for at in order])

    def stored_axis(self, axis: int) -> int:
        return self.order.index(axis % len(self.order))


@dataclass(frozen=True)
class _Call:
    """One node: its inputs (None where one is left out), its attributes, and its outputs' shapes."""

    inputs: list[Any]
    attributes: dict[str, Any]
    shapes: list[tuple[int, ...]]

    def constant(self, index: int, default: Any = None) -> Any:
        value = self.inputs[index] if index < len(self.inputs) else None
        if value is not None and not value.is_constant:
            raise ExportError("an operator's weights or settings are computed at run time, which LiteRT cannot take")
        return default if value is None else value.stored_as()


def to_tensorflow(static: onnx.ModelProto) -> Any:
    """A concrete function from `image`, which is float NHWC, to `output_0` and on, shaped as the graph's are."""
    graph = static.graph
    missing = sorted({node.op_type for node in graph.node} - set(_OPERATORS))
    if missing:
        raise ExportError(f"the model uses operators that the export to LiteRT lacks: {', '.join(missing)}")
    input_shape = dimensions_of(graph.input[0])
    examples = watching(static, [name for node in graph.node for name in node.output])(np.zeros(input_shape, "f"))

    def replay(image: Any) -> dict[str, Any]:
        values = {name: _Value.plain(array) for name, array in constants_of(graph).items()}
        values[graph.input[0].name] = _Value(image, _CHANNELS_LAST)
        for node in graph.node:
            shapes = [examples[name].shape for name in node.output]
            results = _OPERATORS[node.op_type](_Call(list(map(values.get, node.input)), attributes_of(node), shapes))
            values.update(zip(node.output, results if isinstance(results, list) else [results], strict=True))
        return {f"output_{index}": values[each.name].stored_as() for index, each in enumerate(graph.output)}

    signature = tf.TensorSpec([input_shape[axis] for axis in _CHANNELS_LAST], tf.float32, "image")
    return tf.function(replay, autograph=False).get_concrete_function(signature)


def _in_common_order(values: Sequence[_Value]) -> tuple[list[Any], Order]:
    """The tensors in the order of the largest computed one, which is the one most worth not transposing."""
    leader = max(values, key=lambda each: (len(each.order), not each.is_constant, np.prod(each.tensor.shape)))
    return [each.stored_as(leader.order) if each.order else each.tensor for each in values], leader.order


def _elementwise(function: Callable[..., Any]) -> Callable[[_Call], _Value]:
    def apply(call: _Call) -> _Value:
        tensors, order = _in_common_order(call.inputs)
        return _Value(reduce(function, tensors) if len(tensors) > 1 else function(*tensors), order)

    return apply


def _activation(function: Callable[[Any, _Call], Any]) -> Callable[[_Call], _Value]:
    return lambda call: _Value(function(call.inputs[0].tensor, call), call.inputs[0].order)


def _clip(x: Any, call: _Call) -> Any:
    low, high = call.constant(1, -np.inf), call.constant(2, np.inf)
    return tf.nn.relu6(x) if (low, high) == (0, 6) else tf.minimum(tf.maximum(x, low), high)


def _hard_sigmoid(x: Any, call: _Call) -> Any:
    return tf.nn.relu6(6 * call.attributes.get("alpha", 0.2) * x + 6 * call.attributes.get("beta", 0.5)) * (1 / 6)


def _erf(x: Any) -> Any:
    """LiteRT has no erf. This is formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7."""
    t = 1 / (1 + 0.3275911 * tf.abs(x))
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    # tanh gives the sign, and stays among the operators that LiteRT's fast kernels have.
    return tf.tanh(1e6 * x) * (1 - series * tf.exp(-x * x))


def _padded(call: _Call, kernel: Sequence[int], value: float = 0) -> tuple[Any, str]:
    """The input, channels last, and the padding for TensorFlow to apply. What it cannot is applied here."""
    image, attributes = call.inputs[0].stored_as(_CHANNELS_LAST), call.attributes
    before, after = np.reshape(attributes.get("pads", [0] * 4), (2, 2))
    sides, strides = np.array(image.shape[1:3]), np.array(attributes.get("strides", [1, 1]))
    reach = (np.array(kernel) - 1) * attributes.get("dilations", 1) + 1
    # Under `ceil_mode`, the last window may hang over the edge.
    needed = np.maximum((np.array(call.shapes[0][2:]) - 1) * strides + reach - sides, 0)
    after = np.maximum(needed - before, 0)
    if not before.any() and not after.any():
        return image, "VALID"
    if (before == needed // 2).all() and tuple(-(-sides // strides)) == call.shapes[0][2:]:
        return image, "SAME"
    return tf.pad(image, [(0, 0), *zip(before, after, strict=True), (0, 0)], constant_values=value), "VALID"


def _convolution(call: _Call) -> _Value:
    weights, groups = call.constant(1), call.attributes.get("group", 1)
    if weights.ndim != 4:
        raise ExportError("the export to LiteRT has only two-dimensional convolutions")
    image, padding = _padded(call, weights.shape[2:])
    strides, dilations = [1, *call.attributes.get("strides", [1, 1]), 1], call.attributes.get("dilations", [1, 1])
    kernel = weights.transpose(2, 3, 1, 0)
    if groups > 1 and weights.shape[1] == 1:
        kernel = kernel.reshape(*kernel.shape[:2], groups, -1)
        result = tf.raw_ops.DepthwiseConv2dNative(
            input=image, filter=kernel, strides=strides, padding=padding, dilations=[1, *dilations, 1]
        )
    else:
        result = tf.nn.conv2d(image, kernel, strides, padding, dilations=dilations)
    return _Value(result + call.constant(2, np.zeros(len(weights), np.float32)), _CHANNELS_LAST)


def _pool(function: Callable[..., Any], outside: float) -> Callable[[_Call], _Value]:
    def apply(call: _Call) -> _Value:
        kernel = call.attributes["kernel_shape"]
        image, padding = _padded(call, kernel, outside)
        return _Value(function(image, kernel, call.attributes.get("strides", 1), padding), _CHANNELS_LAST)

    return apply


def _reduction(function: Callable[..., Any], axes: list[int] | None = None) -> Callable[[_Call], _Value]:
    def apply(call: _Call) -> _Value:
        value = call.inputs[0]
        chosen = axes or call.attributes.get("axes") or call.constant(1, range(len(value.order)))
        result = _Value(function(value.tensor, [value.stored_axis(at) for at in chosen], keepdims=True), value.order)
        return result if call.attributes.get("keepdims", 1) else _reshaped(result, call.shapes[0])

    return apply


def _reshaped(value: _Value, shape: tuple[int, ...]) -> _Value:
    long_axes = [axis for axis, size in zip(value.order, value.tensor.shape, strict=True) if size > 1]
    is_in_order = long_axes == sorted(long_axes)  # axes of size 1 can lie anywhere
    return _Value.plain(tf.reshape(value.tensor if is_in_order else value.stored_as(), shape))


def _transpose(call: _Call) -> _Value:
    value = call.inputs[0]
    permutation = call.attributes.get("perm") or list(reversed(range(len(value.order))))
    return _Value(value.tensor, tuple(permutation.index(axis) for axis in value.order))


def _concatenate(call: _Call) -> _Value:
    tensors, order = _in_common_order(call.inputs)
    return _Value(tf.concat(tensors, order.index(call.attributes["axis"] % len(order))), order)


def _split(call: _Call) -> list[_Value]:
    value, axis = call.inputs[0], call.attributes.get("axis", 0)
    parts = tf.split(value.tensor, [shape[axis] for shape in call.shapes], value.stored_axis(axis))
    return [_Value(part, value.order) for part in parts]


def _slice(call: _Call) -> _Value:
    value, starts, ends = call.inputs[0], call.constant(1), call.constant(2)
    axes, steps = call.constant(3, range(len(starts))), call.constant(4, [1] * len(starts))
    index = [slice(None)] * len(value.order)
    for axis, start, end, step in zip(map(value.stored_axis, axes), starts, ends, steps, strict=True):
        size = value.tensor.shape[axis]
        first, last = np.clip([start, end], -size - 1, size).tolist()
        index[axis] = slice(first, last, int(step))
    return _Value(value.tensor[tuple(index)], value.order)


def _pad(call: _Call) -> _Value:
    value, mode = call.inputs[0], call.attributes.get("mode", "constant")
    pads = call.constant(1).reshape(2, -1).T[list(value.order)]
    return _Value(tf.pad(value.tensor, pads.astype(np.int32), mode.upper(), float(call.constant(2, 0))), value.order)


def _resize(call: _Call) -> _Value:
    is_nearest = call.attributes.get("mode", "nearest") == "nearest"
    coordinates = call.attributes.get("coordinate_transformation_mode", "half_pixel")
    resize = tf.raw_ops.ResizeNearestNeighbor if is_nearest else tf.raw_ops.ResizeBilinear
    resized = resize(
        images=call.inputs[0].stored_as(_CHANNELS_LAST),
        size=call.shapes[0][2:],
        align_corners=coordinates == "align_corners",
        half_pixel_centers="half_pixel" in coordinates,
    )
    return _Value(resized, _CHANNELS_LAST)


def _gemm(call: _Call) -> _Value:
    left, right, *bias = (each.stored_as() for each in call.inputs if each)
    attributes = call.attributes
    product = tf.matmul(left, right, bool(attributes.get("transA")), bool(attributes.get("transB")))
    product *= attributes.get("alpha", 1.0)
    return _Value.plain(product + attributes.get("beta", 1.0) * bias[0] if bias else product)


def _batch_norm(call: _Call) -> _Value:
    value, (scale, offset, mean, variance) = call.inputs[0], map(call.constant, range(1, 5))
    factor = scale / np.sqrt(variance + call.attributes.get("epsilon", 1e-5))
    shape = [-1 if axis == 1 else 1 for axis in value.order]
    return _Value(value.tensor * factor.reshape(shape) + (offset - mean * factor).reshape(shape), value.order)


def _softmax(function: Callable[..., Any]) -> Callable[[_Call], _Value]:
    return _activation(lambda x, call: function(x, call.inputs[0].stored_axis(call.attributes.get("axis", -1))))


_ELEMENTWISE = {
    "Abs": tf.abs,
    "Add": tf.add,
    "Div": tf.divide,
    "Erf": _erf,
    "Exp": tf.exp,
    "HardSwish": lambda x: x * tf.nn.relu6(x + 3) * (1 / 6),
    "Identity": tf.identity,
    "Log": tf.math.log,
    "Max": tf.maximum,
    "Min": tf.minimum,
    "Mul": tf.multiply,
    "Neg": tf.negative,
    "Pow": tf.pow,
    "PRelu": lambda x, slope: tf.nn.relu(x) - slope * tf.nn.relu(-x),
    "Reciprocal": lambda x: 1 / x,
    "Relu": tf.nn.relu,
    "Sigmoid": tf.sigmoid,
    "Softplus": tf.nn.softplus,
    "Sqrt": tf.sqrt,
    "Sub": tf.subtract,
    "Tanh": tf.tanh,
}
_OPERATORS: dict[str, Callable[[_Call], _Value | list[_Value]]] = {
    **{name: _elementwise(function) for name, function in _ELEMENTWISE.items()},
    **dict.fromkeys(
        ("Flatten", "Reshape", "Squeeze", "Unsqueeze"), lambda call: _reshaped(call.inputs[0], call.shapes[0])
    ),
    "AveragePool": _pool(tf.nn.avg_pool2d, outside=0),
    "BatchNormalization": _batch_norm,
    "Cast": _activation(lambda x, call: tf.cast(x, onnx.helper.tensor_dtype_to_np_dtype(call.attributes["to"]))),
    "Clip": _activation(_clip),
    "Concat": _concatenate,
    "Conv": _convolution,
    "Expand": lambda call: _Value.plain(tf.broadcast_to(call.inputs[0].stored_as(), call.shapes[0])),
    "Gather": lambda call: _Value.plain(
        tf.gather(call.inputs[0].stored_as(), call.constant(1), axis=call.attributes.get("axis", 0))
    ),
    "Gemm": _gemm,
    "GlobalAveragePool": _reduction(tf.reduce_mean, axes=[2, 3]),
    "GlobalMaxPool": _reduction(tf.reduce_max, axes=[2, 3]),
    "HardSigmoid": _activation(_hard_sigmoid),
    "LeakyRelu": _activation(lambda x, call: tf.nn.leaky_relu(x, call.attributes.get("alpha", 0.01))),
    "LogSoftmax": _softmax(tf.nn.log_softmax),
    "MatMul": lambda call: _Value.plain(tf.matmul(*(each.stored_as() for each in call.inputs))),
    "MaxPool": _pool(tf.nn.max_pool2d, outside=float(np.finfo(np.float32).min)),
    "Pad": _pad,
    "ReduceMax": _reduction(tf.reduce_max),
    "ReduceMean": _reduction(tf.reduce_mean),
    "ReduceMin": _reduction(tf.reduce_min),
    "ReduceSum": _reduction(tf.reduce_sum),
    "Resize": _resize,
    "Slice": _slice,
    "Softmax": _softmax(tf.nn.softmax),
    "Split": _split,
    "Transpose": _transpose,
}
