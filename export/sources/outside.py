"""A model that was trained elsewhere: a classifier, a YOLO detector or a CTC line recogniser."""

from dataclasses import replace
from pathlib import Path

import onnx

from export.graph.edit import image_input
from export.graph.simplify import to_supported_opset
from export.isolation import run_isolated
from export.request import Request
from export.samples import read_samples, with_fixed_size
from export.sources.description import describe
from export.sources.formats import load_framework
from export.sources.source import Outputs, Source, verified_inputs, verify_source, with_pixel_input
from sdk.runtime.agreement import run_singly
from trainers.tasks.classification import ClassificationTask


def open_outside_model(request: Request, module: str, work: Path) -> Source:
    """The model with an ending that the SDK reads, described by its own files and the user's flags."""
    source, expected = run_isolated(work, request.source, _convert, request, module, work)
    return replace(source, report=[*source.report, verify_source(source, expected, request.source)])


def _convert(request: Request, module: str, work: Path) -> tuple[Source, Outputs]:
    framework = load_framework(module)
    native = framework.to_native(request, work / "native")
    converted = framework.convert(native, work)
    metadata = {entry.key: entry.value for entry in converted.metadata_props}
    converted = _without_weight_inputs(to_supported_opset(converted))
    spec, feeding, head = describe(converted, metadata, request)
    samples = read_samples(request.pictures, with_fixed_size(spec))
    inputs = verified_inputs(samples)
    outputs = run_singly(framework.open_native(native), feeding.apply(inputs))[0]
    expected = head.attach(converted, outputs)
    model = with_pixel_input(converted, spec, feeding, inputs, work)

    scaling = f"mean {_numbers(feeding.mean)}, std {_numbers(feeding.std)}"
    fed = f"{spec.height}x{spec.width or 'any'}, {spec.colour}, fit {spec.fit}, {scaling}"
    report = [f"{request.source} is {head.name} of {len(spec.labels)} labels, fed {fed}"]
    task = ClassificationTask if spec.kind == "classifier" else None
    return Source(model, spec, samples, report, task=task, native=native, comparable=head.comparable), expected


def _without_weight_inputs(model: onnx.ModelProto) -> onnx.ModelProto:
    """onnxruntime folds no weight that is also listed as an input."""
    image = image_input(model)
    for index in reversed(range(len(model.graph.input))):
        if model.graph.input[index].name != image.name:
            del model.graph.input[index]
    return model


def _numbers(values: tuple[float, ...]) -> str:
    return " ".join(f"{value:g}" for value in values)
