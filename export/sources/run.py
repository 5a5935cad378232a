"""A run folder of `python -m trainers`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from export.graph.pixels import Feeding
from export.graph.simplify import to_supported_opset
from export.isolation import run_isolated
from export.rejection import add_rejection, rejection_layers
from export.request import ExportError, Request
from export.samples import Samples, read_samples, with_fixed_size
from export.sources.formats import PADDLE, TENSORFLOW, load_framework
from export.sources.source import Outputs, Source, verified_inputs, verify_source, with_pixel_input
from export.verify import check_agreement
from trainers.learner import best_learner
from trainers.run_folder import RunFolder
from trainers.tasks.classification import OUTLIER_SHARE


def open_run(request: Request, work: Path) -> Source:
    """The network of the run's best epoch, with its validation pictures, its kept samples and any `--pictures`."""
    request.refuse_description("a run folder")
    run = RunFolder(request.source)
    spec, samples = run.spec(), Samples(*run.validation())
    inputs, native = verified_inputs(samples), work / "native"
    more = [batch[0] for batch in [run.samples()] if batch and batch[0].shape[1:] == inputs.shape[1:]]
    if request.pictures:
        more.append(read_samples(request.pictures, with_fixed_size(spec, inputs.shape[1:3])).inputs)

    feeding = Feeding(channels_first=run.description().framework == "paddle")
    converted, expected = run_isolated(work, request.source, _convert, run, feeding, inputs, native)
    model = with_pixel_input(to_supported_opset(converted), spec, feeding, inputs, work)
    more_inputs = np.concatenate(more) if more else None
    source = Source(model, spec, samples, [], more_inputs, run.task(), calibrates=True, native=native)
    source = replace(source, report=[verify_source(source, expected, request.source)])
    return _with_rejection(source, run) if OUTLIER_SHARE in spec.thresholds else source


def _with_rejection(source: Source, run: RunFolder) -> Source:
    samples = run.samples()
    if not samples:
        raise ExportError(f"{run.path} is compact; its command with --resume and no --compact writes what export needs")
    model, spec = add_rejection(source.model, source.spec, samples)
    report = [*source.report, f'fitted "none of these" on {len(samples[0])} samples']
    return replace(source, model=model, spec=spec, report=report, float_layers=rejection_layers(model, spec))


def _convert(run: RunFolder, feeding: Feeding, inputs: np.ndarray, native: Path) -> tuple[onnx.ModelProto, Outputs]:
    framework = load_framework(PADDLE if feeding.channels_first else TENSORFLOW)
    learner = best_learner(run)
    trained = learner.predict(inputs)
    learner.save_for_inference(native)
    converted = framework.convert(native, native.parent)
    expected = framework.open_native(native)(feeding.apply(inputs))
    check_agreement(trained, expected, "the trained network", "its inference model")
    return converted, expected
