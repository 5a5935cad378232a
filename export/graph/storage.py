"""The last edits before a graph is stored: for its size, and for the GPUs that may run it."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from export.graph.edit import Builder, attributes_of, constants_of, has_subgraphs, replace_all, watching

_LEAST_HALVED = 1024  # weights; smaller arrays save little, and are often biases, which need their precision
_FLOAT16_MAX = 6e4


def halve_weights(model: onnx.ModelProto) -> None:
    """Store kernels as float16, which rounds them. onnxruntime widens them once, at load, so speed is unchanged."""
    casts = []
    # Only layers' weights: a detector's table of cell positions would lose whole pixels.
    kernels = {
        node.input[1] for node in model.graph.node if node.op_type in ("Conv", "ConvTranspose", "Gemm", "MatMul")
    }
    for tensor in model.graph.initializer:
        name, array = tensor.name, numpy_helper.to_array(tensor)
        is_large = name in kernels and array.dtype == np.float32 and array.size >= _LEAST_HALVED
        if is_large and np.abs(array).max() < _FLOAT16_MAX:
            tensor.CopyFrom(numpy_helper.from_array(array.astype(np.float16), f"{name}/half"))
            casts.append(helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
    replace_all(model.graph.node, [*casts, *model.graph.node])


def spell_out_padding(model: onnx.ModelProto, examples: list[np.ndarray]) -> None:
    """Replace `auto_pad` by numbers, where they are the same for all the `examples`, which are batches of inputs."""
    nodes = [node for node in model.graph.node if attributes_of(node).get("auto_pad") == "SAME_UPPER"]
    nodes = [node for node in nodes if node.op_type in ("Conv", "MaxPool", "AveragePool")]
    if not nodes:
        return
    watch, constants = watching(model, [node.input[0] for node in nodes]), constants_of(model.graph)
    runs = [watch(example) for example in examples]
    for node in nodes:
        attributes = attributes_of(node)
        kernel = np.array(attributes.get("kernel_shape") or constants[node.input[1]].shape[2:])
        reach, strides = (kernel - 1) * attributes.get("dilations", 1) + 1, np.array(attributes.get("strides", 1))
        sides = np.array([values[node.input[0]].shape[2:] for values in runs])
        totals = np.maximum(reach - 1 - (sides - 1) % strides, 0)
        if (totals == totals[0]).all():
            before = totals[0] // 2
            _set_padding(node, [*before.tolist(), *(totals[0] - before).tolist()])


def separate_uneven_padding(model: onnx.ModelProto) -> None:
    """Move padding that differs between a convolution's sides into a Pad before it, since cuDNN 9 has refused it.

    On a CPU onnxruntime folds it back as it loads, so it costs nothing there. Zero-extending the 3x3 kernel to 4x4
    would serve the GPU too, but with 78% more arithmetic everywhere.
    """
    builder = Builder(model.graph)
    for node in model.graph.node:
        pads = attributes_of(node).get("pads", []) if node.op_type == "Conv" else []
        before, after = pads[: len(pads) // 2], pads[len(pads) // 2 :]
        if before != after:
            node.input[0] = builder.add("Pad", node.input[0], np.array([0, 0, *before, 0, 0, *after], np.int64))
            _set_padding(node, [0] * len(pads))
        builder.nodes.append(node)
    replace_all(model.graph.node, builder.nodes)


def number_names(model: onnx.ModelProto) -> None:
    """Converters' names are long, and can hold the paths of the machine that trained: number them instead."""
    graph = model.graph
    if not has_subgraphs(graph):
        names = {"": "", graph.input[0].name: "image"}
        names |= {each.name: f"output_{index}" for index, each in enumerate(graph.output)}
        for value in *graph.input, *graph.output, *graph.initializer:
            value.name = names.setdefault(value.name, f"t{len(names)}")
        for index, node in enumerate(graph.node):
            node.name, node.doc_string = f"n{index}", ""
            for ends in node.input, node.output:
                ends[:] = [names.setdefault(name, f"t{len(names)}") for name in ends]
        del graph.value_info[:]
    graph.doc_string, model.doc_string, model.producer_name, model.producer_version = "", "", "edgesight", ""


def _set_padding(node: onnx.NodeProto, pads: list[int]) -> None:
    others = [each for each in node.attribute if each.name not in ("pads", "auto_pad")]
    replace_all(node.attribute, [*others, helper.make_attribute("pads", pads)])
