"""Other forms of a network's first convolution."""

import numpy as np
import onnx
from onnx import helper

from export.graph.edit import Builder, attributes_of, constants_of, prune, replace_all, users_of
from export.graph.pixels import TO_NCHW, is_dense_convolution


def fold_focus(model: onnx.ModelProto) -> None:
    """Make one strided convolution of YOLOX's first layer, which stacks blocks of pixels as channels and convolves.

    onnxruntime has made its slices a SpaceToDepth, and maybe a Gather that orders the channels. ncnn takes neither.
    """
    graph = model.graph
    builder, users, constants = Builder(graph), users_of(graph), constants_of(graph)
    for stacking in [node for node in graph.node if node.op_type == "SpaceToDepth"]:
        after, order = users[stacking.output[0]], None
        if [node.op_type for node in after] == ["Gather"] and attributes_of(after[0]).get("axis") == 1:
            after, order = users[after[0].output[0]], constants[after[0].input[1]]
        if len(after) != 1 or not is_dense_convolution(after[0], constants):
            continue
        convolution, block = after[0], attributes_of(stacking)["blocksize"]
        attributes, weights = attributes_of(convolution), constants[convolution.input[1]]
        if attributes.get("auto_pad", "NOTSET") != "NOTSET" or max(attributes.get("dilations", [1])) > 1:
            continue
        filters, _, height, width = weights.shape
        # SpaceToDepth's channels run by row in the block, then by column, and then by the picture's channel.
        stacked = (weights if order is None else weights[:, order.argsort()]).reshape(
            filters, block, block, -1, height, width
        )
        kernel = stacked.transpose(0, 3, 4, 1, 5, 2).reshape(filters, -1, height * block, width * block)
        strides = [block * each for each in attributes.get("strides", [1, 1])]
        pads = [block * each for each in attributes.get("pads", [0] * 4)]
        inputs = [stacking.input[0], builder.constant(kernel), *convolution.input[2:]]
        convolution.CopyFrom(helper.make_node("Conv", inputs, convolution.output, strides=strides, pads=pads))
    prune(graph)


def widen_stem(model: onnx.ModelProto, width_multiple: int) -> None:
    """Let a strided first convolution take each run of `stride` pixels in a row as one pixel of more channels.

    The integer kernels gather their input a pixel at a time, which is slow when a pixel is three bytes. With the
    channels last, the regrouping moves nothing. Every input's width must be a multiple of `width_multiple`.
    """
    graph = model.graph
    users, constants = users_of(graph), constants_of(graph)
    chain: list[onnx.NodeProto] = []
    while len(chain) < 4 and len(after := users[chain[-1].output[0] if chain else graph.input[0].name]) == 1:
        chain.append(after[0])
        if after[0].op_type == "Conv":
            break
    if [node.op_type for node in chain] not in (["Cast", "Transpose", "Conv"], ["Cast", "Transpose", "Add", "Conv"]):
        return
    cast, _, *shift, convolution = chain
    attributes = attributes_of(convolution)
    strides, (top, left, bottom, right) = attributes.get("strides", [1, 1]), attributes.get("pads", [0] * 4)
    run = strides[1]
    is_plain = (
        attributes.get("auto_pad", "NOTSET") in ("NOTSET", "VALID") and max(attributes.get("dilations", [1])) == 1
    )
    if run == 1 or width_multiple % run or not is_plain or not is_dense_convolution(convolution, constants):
        return

    # The kernel is extended with zeros to whole runs on both sides, and then each run becomes channels.
    weights = constants[convolution.input[1]]
    filters, channels, height, width = weights.shape
    before = -left % run
    extended = np.pad(weights, [(0, 0), (0, 0), (0, 0), (before, -(before + width) % run)])
    runs = extended.shape[3] // run
    regrouped = extended.reshape(filters, channels, height, runs, run).transpose(0, 4, 1, 2, 3)
    runs_left = (left + before) // run
    runs_right = (left + right - width) // run + runs - runs_left  # keeps the output's width

    builder = Builder(graph)
    end = builder.add("Reshape", cast.output[0], np.array([0, 0, -1, run * channels], np.int64))
    end = builder.add("Transpose", end, perm=TO_NCHW)
    for node in shift:
        end = builder.add("Add", end, np.tile(constants[node.input[1]], (1, run, 1, 1)))
    kernel = builder.constant(regrouped.reshape(filters, run * channels, height, runs))
    builder.nodes.append(
        helper.make_node(
            "Conv",
            [end, kernel, *convolution.input[2:]],
            convolution.output,
            strides=[strides[0], 1],
            pads=[top, runs_left, bottom, runs_right],
        )
    )
    others = [node for node in graph.node if not any(node.output == each.output for each in chain)]
    replace_all(graph.node, [cast, *builder.nodes, *others])
    prune(graph)
