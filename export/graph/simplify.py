"""Bringing a converter's graph to the fewest standard operators."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from export.graph.edit import Builder, constants_of, dimensions_of, prune, replace_all, watching
from export.request import ExportError
from sdk.errors import one_line
from sdk.runtime.engine import ort

OPSET = 13
_NEWEST_OPSET = 19  # of onnxruntime 1.16, the oldest that the SDK supports
_STANDARD = "", "ai.onnx"


def to_supported_opset(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model in an opset that every supported onnxruntime reads. Raises for operators that are not standard."""
    nodes = model.graph.node
    foreign = {node.op_type for node in nodes if node.domain not in _STANDARD or not onnx.defs.has(node.op_type)}
    if foreign:
        raise ExportError(
            f"the model uses operators that standard ONNX lacks: {', '.join(sorted(foreign))}; replace those layers"
        )
    version = next(each.version for each in model.opset_import if each.domain in _STANDARD)
    wanted = min(max(version, OPSET), _NEWEST_OPSET)
    if wanted != version:
        try:
            model = onnx.version_converter.convert_version(model, wanted)
        except RuntimeError as error:
            raise ExportError(
                f"cannot take opset {version} to {wanted}; export it at that ({one_line(error)})"
            ) from error
    replace_all(model.opset_import, [helper.make_opsetid("", wanted)])
    model.ir_version = helper.find_min_ir_version_for(list(model.opset_import))
    return model


def simplify(model: onnx.ModelProto, work: Path) -> onnx.ModelProto:
    """Fold constants and batch norms. The basic level keeps to standard operators, which run on every provider."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(work / "simplified.onnx")
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no other base
        raise ExportError(f"onnxruntime cannot load the converted model: {one_line(error)[:400]}") from error
    return to_supported_opset(onnx.load(options.optimized_model_filepath))


def settle_reshapes(model: onnx.ModelProto, example: np.ndarray) -> None:
    """Give each Reshape a constant shape where one will do, and drop those that change nothing.

    Converters work out shapes at run time, which costs a small network a tenth of its time and makes a GPU wait for
    the CPU. Running inputs of several shapes shows what really varies. `example` is one input, in a batch.
    """
    graph = model.graph
    reshapes = [node for node in graph.node if node.op_type == "Reshape"]
    if not reshapes:
        return
    watch = watching(model, [name for node in reshapes for name in (node.input[0], node.output[0])])
    free_axes = [axis for axis, size in enumerate(dimensions_of(graph.input[0])) if not size]
    inputs = [example, *(np.concatenate([example, example], axis) for axis in free_axes)]
    runs = [{name: value.shape for name, value in watch(each).items()} for each in inputs]

    builder, constants = Builder(graph), constants_of(graph)
    for node in reshapes:
        before, after = ([shapes[name] for shapes in runs] for name in (node.input[0], node.output[0]))
        varies = [len(set(sizes)) > 1 for sizes in zip(*after, strict=True)]
        if before == after:
            node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output))
        elif node.input[1] not in constants and sum(varies) <= 1:
            node.input[1] = builder.constant(np.where(varies, -1, after[0]).astype(np.int64))
    prune(graph)
