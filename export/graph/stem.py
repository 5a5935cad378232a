"""A faster first convolution for INT8."""

import numpy as np
import onnx
from onnx import helper

from export.graph.edit import Builder, attributes_of, constants_of, prune, replace_all, users_of
from export.graph.pixels import TO_NCHW, is_dense_convolution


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
