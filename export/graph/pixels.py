"""The start of a graph: from uint8 NHWC pixels to what the network's first layer takes."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, helper

from export.graph.edit import (
    Builder,
    attributes_of,
    constants_of,
    dimensions_of,
    image_input,
    prune,
    replace_all,
    users_of,
    watching,
)
from sdk.runtime.spec import ModelSpec

INPUT = "edgesight/image"
TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]

_PREPARING = {"Cast", "Transpose", "Reshape", "Identity", "Add", "Sub", "Mul", "Div"}


@dataclass(frozen=True)
class Feeding:
    """The way from uint8 NHWC pixels to the network's own input."""

    channels_first: bool
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    dtype: str = "float32"

    def apply(self, images: np.ndarray) -> np.ndarray:
        """The network's own input for these pixels."""
        scaled = ((images - np.array(self.mean)) / np.array(self.std)).astype(self.dtype)
        return np.ascontiguousarray(scaled.transpose(TO_NCHW)) if self.channels_first else scaled


def take_pixels(model: onnx.ModelProto, spec: ModelSpec, feeding: Feeding, batch: str | int = "batch") -> None:
    """Give the graph a uint8 NHWC input."""
    graph, own = model.graph, image_input(model)
    builder = Builder(graph)
    end = _planes(builder, INPUT)
    if any(feeding.mean):
        end = builder.add("Sub", end, _per_channel(feeding.mean))
    if set(feeding.std) != {1}:
        end = builder.add("Mul", end, 1 / _per_channel(feeding.std))
    if not feeding.channels_first:  # this cancels against the network's own transpose
        end = builder.add("Transpose", end, perm=TO_NHWC)
    builder.add("Cast", end, to=own.type.tensor_type.elem_type, output=own.name)
    shape = [batch, spec.height or "height", spec.width or "width", spec.channels]
    replace_all(graph.node, [*builder.nodes, *graph.node])
    replace_all(graph.input, [helper.make_tensor_value_info(INPUT, TensorProto.UINT8, shape)])
    del graph.value_info[:]
    for output in graph.output:  # the converter's shapes may hold another batch size
        output.type.tensor_type.ClearField("shape")


def fold_scaling(model: onnx.ModelProto, example: np.ndarray) -> None:
    """Begin the graph with Cast and Transpose, and move the pixels' scaling into the first convolution.

    TensorRT takes uint8 only into a Cast, and scaling is many times slower with the channels last, which is where
    converters and onnxruntime leave it. `example` is one input, in a batch.
    """
    graph = model.graph
    found = _scaled_planes(model, example)
    if found is None:
        return
    planes, scale, shift = found
    builder, constants = Builder(graph), constants_of(graph)
    end = _planes(builder, graph.input[0].name)
    layers = users_of(graph)[planes]
    if scale.all() and all(is_dense_convolution(node, constants) for node in layers):
        # A padded convolution sees zeros beyond the edge, and not the shift, so there the shift stays a step apart.
        shifts_apart = bool(shift.any()) and any(map(_is_padded, layers))
        if shifts_apart:
            end = builder.add("Add", end, shift / scale)
        for node in layers:
            weights, bias = constants[node.input[1]], bias_of(node, constants)
            if not shifts_apart:
                bias = bias + (weights * shift).sum((1, 2, 3))
            node.input[1:] = builder.constant(weights * scale), builder.constant(bias)
    else:
        if (scale != 1).any():
            end = builder.add("Mul", end, scale)
        if shift.any():
            end = builder.add("Add", end, shift)
    for node in layers:
        node.input[:] = [end if name == planes else name for name in node.input]
    replace_all(graph.node, [*builder.nodes, *graph.node])
    prune(graph)


def is_dense_convolution(node: onnx.NodeProto, constants: dict[str, np.ndarray]) -> bool:
    """Whether the node is a float32 convolution of stored weights in which every output sees every channel."""
    if node.op_type != "Conv" or not all(name in constants for name in node.input[1:]):
        return False
    return constants[node.input[1]].dtype == np.float32 and attributes_of(node).get("group", 1) == 1


def bias_of(convolution: onnx.NodeProto, constants: dict[str, np.ndarray]) -> np.ndarray:
    """A convolution's bias; zeros if it has none."""
    weights, *bias = (constants[name] for name in convolution.input[1:] if name)
    return bias[0] if bias else np.zeros(len(weights), np.float32)


def _planes(builder: Builder, image: str) -> str:
    return builder.add("Transpose", builder.add("Cast", image, to=TensorProto.FLOAT), perm=TO_NCHW)


def _per_channel(values: tuple[float, ...]) -> np.ndarray:
    return np.array(values, np.float32).reshape(1, -1, 1, 1)


def _is_padded(convolution: onnx.NodeProto) -> bool:
    attributes = attributes_of(convolution)
    return any(attributes.get("pads", ())) or attributes.get("auto_pad", "").startswith("SAME")


def _scaled_planes(model: onnx.ModelProto, example: np.ndarray) -> tuple[str, np.ndarray, np.ndarray] | None:
    """The last tensor that is just the picture in NCHW times a scale plus a shift, and those two for each channel."""
    users, chain = users_of(model.graph), [model.graph.input[0].name]
    while len(steps := [node for node in users[chain[-1]] if node.op_type != "Shape"]) == 1:
        if steps[0].op_type not in _PREPARING:
            break
        chain.append(steps[0].output[0])
    if len(chain) == 1 or len(dimensions_of(model.graph.input[0])) != 4:
        return None
    watch = watching(model, chain[1:])
    noise = np.random.default_rng(0).integers(256, size=example.shape, dtype=np.uint8)
    black, white, noisy = watch(np.zeros_like(noise)), watch(np.full_like(noise, 255)), watch(noise)
    planes = noise.transpose(TO_NCHW)
    for name in reversed(chain[1:]):
        if noisy[name].shape == planes.shape and noisy[name].dtype == np.float32:
            shift = black[name][:, :, :1, :1]
            scale = (white[name][:, :, :1, :1] - shift) / np.float32(255)
            if np.allclose(planes * scale + shift, noisy[name], atol=1e-3 * np.abs(scale).max()):
                return name, scale, shift
    return None
