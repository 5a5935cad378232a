"""A model file that edgesight wrote."""

from dataclasses import replace
from pathlib import Path

import onnx

from export.graph.tidy import tidy
from export.model_files import is_quantized
from export.quantize import dequantize
from export.rejection import rejection_layers
from export.request import ExportError, Request
from export.samples import read_samples, with_fixed_size
from export.sources.source import Source, verified_inputs, verify_source
from export.verify import EXACT
from sdk.errors import ModelError
from sdk.runtime.model import Model
from sdk.runtime.spec import METADATA_KEY
from trainers.tasks.classification import ClassificationTask

_WITHOUT_ROUNDING = 0.25  # of the outputs' range: how far an INT8 file may be from its own weights run in float


def is_own_file(path: Path) -> bool:
    """Whether this is an ONNX file with our spec."""
    if path.suffix.lower() != ".onnx":
        return False
    try:
        metadata = onnx.load(path, load_external_data=False).metadata_props
    except Exception as error:  # protobuf's errors have no base in common with onnx's
        raise ModelError(f"{path} is damaged or no ONNX model; copy it again") from error
    return any(entry.key == METADATA_KEY for entry in metadata)


def open_own_file(request: Request, work: Path) -> Source:
    """The file's graph in float, with its spec as it is."""
    request.refuse_description("a model file of edgesight's")
    original = Model(request.source, device="cpu", threads=1)
    spec, model = original.spec, onnx.load_from_string(original.content)
    samples = read_samples(request.pictures, with_fixed_size(spec, request.height_and_width))
    inputs, notes = verified_inputs(samples), []
    if is_quantized(model):
        if request.format == "onnx":
            raise ExportError(f"{request.source} is INT8 already; export its source or its float twin")
        dequantize(model)
        notes.append(f"{request.source} is INT8, and its weights now run in float; its float twin is a better source")
    task = ClassificationTask if spec.kind == "classifier" else None
    model = tidy(model, spec, inputs[:1], work)
    source = Source(model, spec, samples, task=task, float_layers=rejection_layers(model, spec))
    line = verify_source(source, original.run(inputs), request.source, _WITHOUT_ROUNDING if notes else EXACT)
    return replace(source, report=[*notes, line])
