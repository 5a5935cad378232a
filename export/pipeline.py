"""An export from end to end. Nothing is written until all of it has been verified."""

import shutil
import statistics
import tempfile
import time
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx

from export import graph
from export.conversion import Conversion, convert
from export.quantize import quantize
from export.request import ExportError, Request
from export.samples import UNLABELLED
from export.verify import EXACT, HALF_WEIGHTS, check_agreement
from sdk.errors import ModelError
from sdk.files import refuse_existing, write_bytes
from sdk.runtime.model import Model
from sdk.runtime.spec import ModelSpec
from sdk.vision.scores import softmax
from trainers.tasks.judging import calibrated, judge

_DESCRIBING_FLAGS = "labels", "colour", "size", "fit", "layout", "mean", "std", "pictures"


@dataclass(frozen=True)
class _Trial:
    """A model as the SDK runs it."""

    model: Model
    outputs: list[np.ndarray]


def export(request: Request) -> list[str]:
    """Write the model file, and return the report's lines."""
    _check(request)
    with tempfile.TemporaryDirectory(prefix="edgesight-export-") as folder:
        work = Path(folder)
        conversion = convert(request, work)
        spec, inputs, targets = conversion.spec, conversion.inputs, conversion.targets
        model, expected, trial = _build(request, conversion, work)
        difference = _compare(request, expected, trial, EXACT)
        report = [f"verified on {len(expected[0])} pictures: the SDK is within {difference:.1e} of the source"]
        precision = "float32"
        if request.int8:
            model, precision, before = quantize(model, inputs, work), "int8", trial
            trial = _try(model, spec, inputs, work)
            report += _weigh_int8(request, conversion, before, trial)
        elif request.half:
            graph.halve_weights(model)
            precision, trial = "float32, stored as float16", _try(model, spec, inputs, work)
            _compare(request, expected, trial, HALF_WEIGHTS)

        measured: dict[str, object] = {"precision": precision}
        if request.is_run or UNLABELLED not in targets:
            accuracy = judge(spec, trial.outputs, targets).accuracy
            measured |= {"validation_accuracy": round(accuracy, 4), "validation_pictures": len(targets)}
            report.append(f"right on {accuracy:.2%} of {len(targets)} validation pictures")
        if request.is_run:
            spec = calibrated(spec, trial.outputs, targets)
        content = graph.to_file_content(model, replace(spec, provenance=spec.provenance | measured))
        if request.native:
            _copy_folder(conversion.native, request.native)
            report.append(f"wrote {request.native}, verified in the framework's own runtime")
        write_bytes(request.out, content)
    return [*report, f"wrote {request.out} ({len(content) / 1000:.0f} kB)"]


def _check(request: Request) -> None:
    if request.out.is_dir() or request.out.resolve() == request.source.resolve():
        raise ExportError(f"--out is {request.out}; expected the name of a new .onnx file")
    refuse_existing(request.out, request.overwrite)
    if request.native and request.native.exists():
        raise ExportError(f"{request.native} exists already; give --native a new folder")
    if request.native and not (request.is_run or request.source.suffix.lower() in (".keras", ".h5", ".hdf5")):
        raise ExportError("--native is for run folders and Keras files; this source is an inference model already")
    given = [f"--{name}" for name in _DESCRIBING_FLAGS if getattr(request, name)]
    if request.is_run and given:
        raise ExportError(f"a run folder describes itself; leave out {', '.join(given)}")
    if request.int8 and not request.is_run and not request.pictures:
        raise ExportError("--int8 calibrates on real pictures; pass a folder of them as --pictures")


def _build(request: Request, conversion: Conversion, work: Path) -> tuple[onnx.ModelProto, list[np.ndarray], _Trial]:
    spec, expected = conversion.spec, conversion.expected
    converted = graph.to_supported_opset(conversion.model)
    if not request.is_run:
        expected = [graph.give_logits(converted, expected[0], len(spec.labels))]

    def with_batch(batch: str | int) -> tuple[onnx.ModelProto, list[np.ndarray], _Trial]:
        model = deepcopy(converted)
        graph.take_pixels(model, spec, conversion.feeding, batch)
        model = graph.simplify(model, work)
        trial = _try(model, spec, conversion.inputs, work)
        if batch != 1:  # the SDK may have run them one at a time
            pair = trial.model.run_at_once(conversion.inputs[[0, -1]])
            check_agreement([each[[0, -1]] for each in trial.outputs], pair, "one picture", "a batch")
        return model, expected, trial

    try:
        return with_batch("batch")
    except (ModelError, ExportError):
        return with_batch(1)  # some graphs have their batch size built in


def _try(model: onnx.ModelProto, spec: ModelSpec, inputs: np.ndarray, work: Path) -> _Trial:
    (work / "trial.onnx").write_bytes(graph.to_file_content(model, spec))
    session = Model(work / "trial.onnx", device="cpu", threads=1)
    return _Trial(session, session.run(inputs))


def _compare(request: Request, expected: list[np.ndarray], trial: _Trial, tolerance: float) -> float:
    found = [output[: len(expected[0])] for output in trial.outputs]
    if not request.is_run:  # the logarithm of a tiny probability is mostly rounding
        expected, found = [softmax(expected[0])], [softmax(found[0])]
    return check_agreement(expected, found, str(request.source), "the exported model", tolerance)


def _weigh_int8(request: Request, conversion: Conversion, before: _Trial, after: _Trial) -> list[str]:
    targets, measure = conversion.targets, "accuracy"
    if not request.is_run and UNLABELLED in targets:
        targets, measure = before.outputs[0].argmax(1), "agreement with float32"
    trials = {"float32": before, "int8": after}
    accuracy = {name: 100 * judge(conversion.spec, each.outputs, targets).accuracy for name, each in trials.items()}
    drop = accuracy["float32"] - accuracy["int8"]
    if drop > request.max_drop:
        raise ExportError(
            f"INT8 takes {measure} from {accuracy['float32']:.2f}% to {accuracy['int8']:.2f}%, past the limit of "
            f"{request.max_drop} points; export without --int8, or raise --max-drop"
        )
    seconds: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(30):  # in turns, so that a busy machine slows both alike
        for name, trial in trials.items():
            began = time.perf_counter()
            trial.model.run(conversion.inputs[:1])
            seconds[name].append(time.perf_counter() - began)
    ms = {name: 1000 * statistics.median(each) for name, each in seconds.items()}
    lines = [
        f"{name:8}{len(each.model.content) / 1000:7.0f} kB {ms[name]:8.3f} ms  {measure} {accuracy[name]:.2f}%"
        for name, each in trials.items()
    ]
    is_faster = ms["int8"] < 0.95 * ms["float32"]
    return lines if is_faster else [*lines, "INT8 is no faster on this machine: use it only if its size matters"]


def _copy_folder(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        shutil.copytree(source, Path(scratch) / "copy").rename(target)
