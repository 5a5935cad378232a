"""Teach a trained classifier to score low what is of none of its classes, leaving its weights as they are."""

import argparse
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from export.doubts import Dense, fit_distances, fit_outliers
from export.graph.edit import Builder, makers_of, prune, set_outputs, watching
from export.graph.storage import halve_weights
from export.graph.tidy import declare_outputs, tidy
from export.model_files import is_quantized, to_file_content
from export.request import ExportError
from export.scratch import work_folder
from sdk.cli.running import run_command
from sdk.files import refuse_existing, write_bytes
from sdk.runtime.model import Model
from sdk.runtime.spec import ModelSpec
from sdk.vision.classifier import DISTANCE, OUTLIER
from trainers.datasets import unfamiliar
from trainers.recipe import load_recipe
from trainers.tasks.classification import DISTANCE_SHARE, NO_CLASS, OUTLIER_SHARE, calibrate_doubts
from trainers.tasks.task import Batch

_POOLED_STAGES = 3
_MIDDLE_SHARES = 0.2, 0.4  # of each side: where the subject is, and the background is not
_UNITS = 32
_SIZE_SHARE = 0.15  # the outlier model has at most this many weights for each of the network's
_PICTURES_AT_ONCE = 8


def add_rejection(network: onnx.ModelProto, spec: ModelSpec, samples: Batch) -> tuple[onnx.ModelProto, ModelSpec]:
    """A classifier's graph with its outputs of doubt, and the spec that names them. They are yet to be calibrated.

    `samples` are the task's kept samples: pictures of the classes, and outliers.
    """
    model, (inputs, targets) = deepcopy(network), samples
    graph, outputs = model.graph, {"logits": model.graph.output[0].name}
    set_outputs(graph, outputs.values())
    network_weights = sum(int(np.prod(each.dims)) for each in graph.initializer)
    builder = Builder(graph)
    summary, middle = _add_features(model, builder, inputs[:1], with_middle=spec.thresholds[DISTANCE_SHARE] > 0)
    graph.node.extend(builder.nodes)
    builder.nodes.clear()
    features = _values_of(model, [summary, middle or summary], inputs)

    is_outlier, width = targets == NO_CLASS, features[summary].shape[1]
    units = int(np.clip(_SIZE_SHARE * network_weights / width, 4, _UNITS))
    hidden, last = fit_outliers(features[summary], is_outlier, units)
    outputs[OUTLIER] = _dense(builder, builder.add("Relu", _dense_in_bytes(builder, summary, hidden)), last)
    if middle:
        whitening, centres = fit_distances(features[middle][~is_outlier], targets[~is_outlier])
        outputs[DISTANCE] = _add_distance(builder, _dense(builder, middle, whitening), centres)
    graph.node.extend(builder.nodes)
    set_outputs(graph, outputs.values())
    declare_outputs(model, inputs[:1])
    return model, replace(spec, outputs=tuple(outputs))


def rejection_layers(model: onnx.ModelProto, spec: ModelSpec) -> frozenset[str]:
    """The outputs of the nodes that only the doubts need. INT8 leaves them in float."""
    if OUTLIER not in spec.outputs:
        return frozenset()
    network = deepcopy(model.graph)
    del network.output[1:]
    prune(network)
    return frozenset(makers_of(model.graph).keys() - makers_of(network).keys())


def _add_features(
    model: onnx.ModelProto, builder: Builder, example: np.ndarray, with_middle: bool
) -> tuple[str, str | None]:
    """Two rows of features a picture: a summary of it, and, if asked for, the details of its middle.

    A network's last features keep little but what tells its classes apart. So where it has pooled them, the widest
    layer of each of its last stages joins them.
    """
    nodes = list(model.graph.node)
    parts = [next(node.input[0] for node in reversed(nodes) if node.op_type in ("Gemm", "MatMul"))]
    stages: dict[tuple[int, ...], tuple[int, str]] = {}  # the most channels and their tensor, by height and width
    if any(node.op_type in ("GlobalAveragePool", "ReduceMean") for node in nodes):
        activations = watching(model, [node.output[0] for node in nodes if node.op_type == "Relu"])(example)
        for name, value in activations.items():
            if value.ndim == 4 and value.shape[1] >= stages.get(value.shape[2:], (0,))[0]:
                stages[value.shape[2:]] = value.shape[1], name
    parts += [_pooled(builder, name) for _, name in list(stages.values())[-_POOLED_STAGES:]]

    middle = None
    if with_middle and len(stages) > 1:
        sides, (_, name) = list(stages.items())[-2]  # fine enough for details, and deep enough for their meaning
        middle = _add_middle(builder, name, sides)
        parts.append(middle)
    return (builder.add("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]), middle


def _add_middle(builder: Builder, name: str, sides: tuple[int, ...]) -> str:
    """A feature map's mean about its centre, as the root of each channel's share, which contrast does not change."""
    means = []
    for share in _MIDDLE_SHARES:
        part = name
        for axis, side in enumerate(sides, 2):
            margin = min(round(side * (1 - share) / 2), (side - 1) // 2)
            part = builder.slice(part, margin, side - margin, axis)
        means.append(_pooled(builder, part))
    levels = builder.add("Add", builder.add("Add", *means), np.array([1e-4], np.float32))
    return builder.add("Sqrt", builder.add("Div", levels, _row_sums(builder, levels)))


def _add_distance(builder: Builder, point: str, centres: np.ndarray) -> str:
    """The logarithm of the squared distance to the nearest centre, as |point|² - max(2 point·centre - |centre|²)."""
    nearness = _dense(builder, point, Dense(2 * centres.T, -(centres**2).sum(1)))
    squared = builder.add(
        "Sub", _row_sums(builder, builder.add("Mul", point, point)), builder.add("ReduceMax", nearness, axes=[1])
    )
    return builder.add("Log", builder.add("Add", builder.add("Relu", squared), np.array([1e-2], np.float32)))


def _values_of(model: onnx.ModelProto, names: list[str], inputs: np.ndarray) -> dict[str, np.ndarray]:
    watch = watching(model, names)
    parts = [watch(inputs[start : start + _PICTURES_AT_ONCE]) for start in range(0, len(inputs), _PICTURES_AT_ONCE)]
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _pooled(builder: Builder, name: str) -> str:
    return builder.add("Flatten", builder.add("GlobalAveragePool", name))


def _row_sums(builder: Builder, rows: str) -> str:
    return builder.add("ReduceSum", rows, np.array([1], np.int64))


def _dense(builder: Builder, rows: str, layer: Dense) -> str:
    return builder.add("Gemm", rows, layer.weights.T.astype(np.float32), layer.bias.astype(np.float32), transB=1)


def _dense_in_bytes(builder: Builder, rows: str, layer: Dense) -> str:
    """A layer whose weights are stored as one byte each, with a scale a unit. They are widened once, at load."""
    scales = np.abs(layer.weights.T).max(1, keepdims=True) / 127 + 1e-12
    widened = builder.add("Cast", (layer.weights.T / scales).round().astype(np.int8), to=onnx.TensorProto.FLOAT)
    weights = builder.add("Mul", widened, scales.astype(np.float32))
    return builder.add("Gemm", rows, weights, layer.bias.astype(np.float32), transB=1)


def refit(path: Path, recipe_name: str, data: Path, others: Path | None = None) -> bytes:
    """A classifier's file with a new rejection, fitted on the samples of the recipe that trained it."""
    original = Model(path, "classifier", device="cpu", threads=1)
    spec, network, recipe = original.spec, onnx.load_from_string(original.content), load_recipe(recipe_name)
    if is_quantized(network):
        raise ExportError(f"{path} is INT8; fit its float twin, and export that again")
    task = recipe.data(data, **recipe.parsed({"others": others} if others else {}))
    if OUTLIER_SHARE not in task.spec.thresholds:
        raise ExportError(f"the recipe {recipe_name} has no rejection")
    if (task.spec.labels, task.spec.size, task.spec.colour) != (spec.labels, spec.size, spec.colour):
        raise ExportError(f"{path} has other classes or another input than {recipe_name} gives on {data}")

    samples = task.kept_samples()
    set_outputs(network.graph, [network.graph.output[0].name])
    with work_folder() as work:
        network = tidy(network, spec, samples[0][:1], work)
    provenance = spec.provenance | ({"outliers": unfamiliar.TERMS} if others else {})
    spec = replace(spec, thresholds=task.spec.thresholds, provenance=provenance)
    model, spec = add_rejection(network, spec, samples)
    if "float16" in provenance.get("precision", ""):
        halve_weights(model)
    outputs = Model(to_file_content(model, spec), device="cpu", threads=1).run(task.validation[0])
    return to_file_content(model, calibrate_doubts(spec, outputs))


def main(argv: list[str] | None = None) -> None:
    """Fit the rejection of a model file whose run folder is gone. Exporting a run folder needs no such step."""
    parser = argparse.ArgumentParser("python -m export.rejection", description=__doc__)
    parser.add_argument("model", type=Path, help="a classifier's file")
    parser.add_argument("--recipe", required=True, help="the recipe that trained it")
    parser.add_argument("--data", type=Path, required=True, help="the data that it was trained on")
    parser.add_argument("--others", type=Path, help="as for the recipe")
    parser.add_argument("--out", type=Path, required=True, help="the file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace --out if it exists")
    options = parser.parse_args(argv)
    refuse_existing(options.out, options.overwrite)
    content = refit(options.model, options.recipe, options.data, options.others)
    write_bytes(options.out, content)
    print(f"wrote {options.out} ({len(content) / 1000:.0f} kB)")


if __name__ == "__main__":
    sys.exit(run_command(main))
