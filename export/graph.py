"""Edits to an ONNX graph that make it a model file of ours."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from export.description import Feeding, image_input
from export.request import ExportError
from sdk.errors import one_line
from sdk.runtime import model_file
from sdk.runtime.engine import ort
from sdk.runtime.spec import METADATA_KEY, ModelSpec

OPSET = 13
_NEWEST_OPSET = 19  # of onnxruntime 1.16, the oldest that the SDK supports
INPUT = "edgesight/image"


class _Chain:
    """Nodes that each take the one before."""

    def __init__(self, graph: onnx.GraphProto, start: str, scope: str) -> None:
        self._graph, self._scope = graph, scope
        self.end = start
        self.nodes: list[onnx.NodeProto] = []

    def add(self, operator: str, *constants: np.ndarray, **attributes: object) -> None:
        name = f"edgesight/{self._scope}/{len(self.nodes)}"
        names = [f"{name}/{index}" for index in range(len(constants))]
        self._graph.initializer.extend(map(numpy_helper.from_array, constants, names))
        self.nodes.append(helper.make_node(operator, [self.end, *names], [name], name, **attributes))  # type: ignore[arg-type]
        self.end = name


def _replace(field: Any, items: list[Any]) -> None:
    del field[:]
    field.extend(items)


def to_supported_opset(model: onnx.ModelProto) -> onnx.ModelProto:
    foreign = sorted({node.op_type for node in model.graph.node if node.domain not in ("", "ai.onnx")})
    version = next(each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    wanted = min(max(version, OPSET), _NEWEST_OPSET)
    foreign += sorted(
        {node.op_type for node in model.graph.node if not node.domain and not onnx.defs.has(node.op_type)}
    )
    if foreign:
        raise ExportError(
            f"the model uses operators that standard ONNX lacks: {', '.join(foreign)}; replace those layers"
        )
    if wanted != version:
        try:
            model = onnx.version_converter.convert_version(model, wanted)
        except RuntimeError as error:
            raise ExportError(
                f"cannot take opset {version} to {wanted}; export it at that ({one_line(error)})"
            ) from error
    _replace(model.opset_import, [helper.make_opsetid("", wanted)])
    model.ir_version = helper.find_min_ir_version_for(list(model.opset_import))
    return model


def take_pixels(model: onnx.ModelProto, spec: ModelSpec, feeding: Feeding, batch: str | int = "batch") -> None:
    """Give the graph a uint8 NHWC input."""
    graph, own = model.graph, image_input(model)
    chain = _Chain(graph, INPUT, "input")
    # Scaling is many times faster with channels first; the way back cancels against the network's own transpose.
    chain.add("Transpose", perm=[0, 3, 1, 2])
    chain.add("Cast", to=TensorProto.FLOAT)
    if any(feeding.mean):
        chain.add("Sub", np.array(feeding.mean, np.float32).reshape(1, -1, 1, 1))
    if set(feeding.std) != {1}:
        chain.add("Mul", 1 / np.array(feeding.std, np.float32).reshape(1, -1, 1, 1))
    if own.type.tensor_type.elem_type != TensorProto.FLOAT:
        chain.add("Cast", to=own.type.tensor_type.elem_type)
    if not feeding.channels_first:
        chain.add("Transpose", perm=[0, 2, 3, 1])
    chain.nodes[-1].output[0] = own.name
    shape = [batch, spec.height or "height", spec.width or "width", spec.channels]
    _replace(graph.node, [*chain.nodes, *graph.node])
    _replace(graph.input, [helper.make_tensor_value_info(INPUT, TensorProto.UINT8, shape)])
    _replace(graph.value_info, [])
    for output in graph.output:
        if output.type.tensor_type.shape.dim and isinstance(batch, str):
            output.type.tensor_type.shape.dim[0].dim_param = batch


def give_logits(model: onnx.ModelProto, outputs: np.ndarray, classes: int) -> np.ndarray:
    """Make a foreign classifier end in one logit a class. Returns the probabilities that its `outputs` stand for."""
    outputs = outputs.reshape(len(outputs), -1).astype(np.float32)
    are_shares = bool(((outputs >= 0) & (outputs <= 1)).all())
    makers = {name: node for node in model.graph.node for name in node.output}
    last = makers[model.graph.output[0].name]
    while last.op_type in ("Identity", "Reshape", "Flatten", "Squeeze", "Cast") and last.input[0] in makers:
        last = makers[last.input[0]]
    is_binary = outputs.shape[1] == 1 and classes == 2
    if outputs.shape[1] != classes and not is_binary:
        raise ExportError(f"the model gives {outputs.shape[1]} scores, but --labels names {classes} classes")
    if last.op_type == "Sigmoid" and not is_binary:
        raise ExportError("the model ends in a sigmoid for each class, so it tags pictures; Classifier picks one class")

    chain = _Chain(model.graph, model.graph.output[0].name, "output")
    chain.add("Cast", to=TensorProto.FLOAT)
    chain.add("Flatten")
    if is_binary:  # the one output speaks for the second label
        factors, shifts = np.array([[-1, 1], [1, 0]] if last.op_type == "Sigmoid" else [[0, 1], [0, 0]], np.float32)
        chain.add("Mul", factors)
        chain.add("Add", shifts)
        outputs = outputs * factors + shifts
    if are_shares and np.allclose(outputs.sum(1), 1, atol=1e-3):
        chain.add("Max", np.array(1e-30, np.float32))
        chain.add("Log")
        outputs = np.log(np.maximum(outputs, 1e-30))
    model.graph.node.extend(chain.nodes)
    _replace(model.graph.output, [helper.make_tensor_value_info(chain.end, TensorProto.FLOAT, ["batch", classes])])
    return outputs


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


def halve_weights(model: onnx.ModelProto) -> None:
    """Store kernels as float16. onnxruntime widens them once, at load, so speed is unchanged."""
    casts = []
    for tensor in model.graph.initializer:
        array = numpy_helper.to_array(tensor)
        if array.dtype == np.float32 and array.size >= 1024 and np.abs(array).max() < 6e4:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(array.astype(np.float16), f"{name}/half"))
            casts.append(helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
    _replace(model.graph.node, [*casts, *model.graph.node])


def to_file_content(model: onnx.ModelProto, spec: ModelSpec) -> bytes:
    """Converters' names are long, and can hold the paths of the machine that trained: number them instead."""
    compact = onnx.ModelProto()
    compact.CopyFrom(model)
    graph = compact.graph
    if not any(attribute.HasField("g") for node in graph.node for attribute in node.attribute):
        names = {"": "", INPUT: "image"} | {each.name: f"output_{at}" for at, each in enumerate(graph.output)}
        for value in *graph.input, *graph.output, *graph.initializer:
            value.name = names.setdefault(value.name, f"t{len(names)}")
        for index, node in enumerate(graph.node):
            node.name, node.doc_string = f"n{index}", ""
            for ends in node.input, node.output:
                ends[:] = [names.setdefault(name, f"t{len(names)}") for name in ends]
        _replace(graph.value_info, [])
    graph.doc_string, compact.producer_name, compact.producer_version = "", "edgesight", ""
    helper.set_model_props(compact, {METADATA_KEY: spec.to_json()})
    return model_file.seal(compact.SerializeToString())
