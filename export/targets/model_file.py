"""The SDK's own format: one .onnx file with its spec inside."""

import statistics
import time
from copy import deepcopy
from dataclasses import replace

from export.graph.storage import halve_weights
from export.guard import Guard, quantize_within_limit
from export.model_files import to_file_content, with_spec
from export.request import Request
from export.sources.source import Source, network_of, verified_inputs
from export.verify import EXACT, HALF_WEIGHTS, check_agreement
from sdk.runtime.agreement import Network
from sdk.runtime.model import Model
from sdk.runtime.spec import ModelSpec

_TIMED_ROUNDS = 30
_FASTER = 0.95  # of the float model's time


def build(source: Source, request: Request) -> tuple[bytes, list[str]]:
    """The verified file's bytes, and the report's lines."""
    if request.int8:
        model, lines = _in_int8(source, request.max_drop)
    else:
        model, lines = _in_float(source, request.half), []
    spec, accuracy_lines = finished_spec(source, model.run, request)
    return with_spec(model.content, spec), [*lines, *accuracy_lines]


def finished_spec(source: Source, network: Network, request: Request) -> tuple[ModelSpec, list[str]]:
    """The spec with the precision, accuracy and calibration of this form of the network, and the report's lines."""
    spec, samples, lines = source.spec, source.samples, []
    precision = "int8" if request.int8 else "float32, stored as float16" if request.half else "float32"
    provenance = spec.provenance | {"precision": precision}
    if request.int8:  # a model file's own figure was measured in float
        provenance = {name: value for name, value in provenance.items() if not name.startswith("validation_")}
    if source.task and samples.targets is not None:
        outputs, count = network(samples.inputs), len(samples.inputs)
        accuracy = source.task.judge(spec, outputs, samples.targets).accuracy
        provenance |= {"validation_accuracy": round(accuracy, 4), "validation_pictures": count}
        lines.append(f"{accuracy:.2%} {source.task.measure} ({count} pictures)")
        if source.calibrates:
            spec = source.task.calibrate(spec, outputs, samples.targets)
    return replace(spec, provenance=provenance), lines


def _in_float(source: Source, half: bool) -> Model:
    graph = deepcopy(source.model)
    if half:
        halve_weights(graph)
    model, inputs = Model(to_file_content(graph, source.spec), device="cpu", threads=1), verified_inputs(source.samples)
    expected, found = source.comparable(network_of(source.model)(inputs)), source.comparable(model.run(inputs))
    check_agreement(expected, found, "the converted model", "its file", HALF_WEIGHTS if half else EXACT)
    return model


def _in_int8(source: Source, max_drop: float) -> tuple[Model, list[str]]:
    guard = Guard(source, max_drop)
    graph, lines = quantize_within_limit(source, guard)
    models = {
        "float32": _in_float(source, half=False),
        "int8": Model(to_file_content(graph, source.spec), device="cpu", threads=1),
    }
    seconds: dict[str, list[float]] = {name: [] for name in models}
    for _ in range(_TIMED_ROUNDS):  # in turns, so that a busy machine slows both alike
        for name, model in models.items():
            began = time.perf_counter()
            model.run(source.samples.inputs[:1])
            seconds[name].append(time.perf_counter() - began)
    ms = {name: 1000 * statistics.median(each) for name, each in seconds.items()}
    accuracies = {"float32": guard.float_accuracy, "int8": guard.accuracy(models["int8"].run)}
    for name, model in models.items():
        accuracy = "" if accuracies[name] is None else f"  accuracy {accuracies[name]:.2f}%"
        lines.append(f"{name:8}{len(model.content) / 1000:7.0f} kB {ms[name]:8.3f} ms{accuracy}")
    if ms["int8"] >= _FASTER * ms["float32"]:
        lines.append("INT8 is no faster on this machine: use it only if its size matters")
    return models["int8"], lines
