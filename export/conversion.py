"""The framework's half of an export. It runs in a process of its own, since converters crash and leave state behind."""

import json
import multiprocessing
import os
import tempfile
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np
import onnx

from export.description import Feeding, describe
from export.request import ExportError, Request, framework_of
from export.samples import sample_inputs
from export.verify import check_agreement
from sdk.errors import SdkError, explain_missing_extras, one_line
from sdk.runtime.spec import ModelSpec
from trainers.run_folder import RunFolder, load_arrays, save_arrays

_REPLAYED = 64


@dataclass(frozen=True)
class Conversion:
    model: onnx.ModelProto  # as the converter left it
    spec: ModelSpec
    feeding: Feeding
    inputs: np.ndarray
    targets: np.ndarray
    expected: list[np.ndarray]  # the framework's outputs for the first inputs
    native: Path


def convert(request: Request, work: Path) -> Conversion:
    child = multiprocessing.get_context("spawn").Process(target=_guarded, args=(request, work), daemon=True)
    child.start()
    child.join()
    if (work / "error.txt").exists():
        raise ExportError((work / "error.txt").read_text("utf-8"))
    if child.exitcode:
        raise ExportError(f"the converter crashed on {request.source} (status {child.exitcode}): {_last_words(work)}")
    facts, arrays = json.loads((work / "facts.json").read_bytes()), load_arrays(work / "arrays.npz")
    spec = ModelSpec.from_json(json.dumps(facts["spec"]), request.source)
    inputs, targets = arrays["samples"]
    model = onnx.load(work / "raw.onnx")
    return Conversion(
        model, spec, Feeding(**facts["feeding"]), inputs, targets, arrays["expected"], Path(facts["native"])
    )


def _guarded(request: Request, work: Path) -> None:
    with (work / "log.txt").open("wb") as log:
        for stream in 1, 2:
            os.dup2(log.fileno(), stream)
    tempfile.tempdir = str(work)
    os.environ["OMP_NUM_THREADS"] = "1"  # on single pictures, the frameworks' threads only spin
    try:
        with explain_missing_extras():
            _convert(request, work)
    except SdkError as error:
        (work / "error.txt").write_text(str(error), "utf-8")
    except Exception as error:  # the converters raise anything at all
        message = f"cannot convert {request.source}: {one_line(error)[:400]} {_last_words(work, only_errors=True)}"
        (work / "error.txt").write_text(message, "utf-8")


def _last_words(work: Path, only_errors: bool = False) -> str:
    lines = (work / "log.txt").read_text("utf-8", "replace").splitlines() if (work / "log.txt").exists() else []
    telling = [line for line in lines if "support" in line.lower() or "[ERROR]" in line]
    return " ".join(telling[:3] or ([] if only_errors else lines[-2:]))[:500]


def _convert(request: Request, work: Path) -> None:
    framework = framework_of(request)
    route = import_module(f"export.from_{framework}")
    native, raw = work / "native", work / "raw.onnx"
    if request.is_run:
        run = RunFolder(request.source)
        inputs, targets = run.validation()
        spec, trained = _save_run(run, native, inputs[:_REPLAYED])
        feeding = Feeding(channels_first=framework == "paddle")
        route.convert(native, raw)
    else:
        native = route.to_native(request.source, native)
        route.convert(native, raw)
        spec, feeding = describe(onnx.load(raw), request)
        inputs, targets = sample_inputs(request.pictures, spec)
    run_native, fed = route.open_native(native), feeding.apply(inputs[:_REPLAYED])
    # A model from elsewhere may have its batch fixed at 1.
    batches = [fed] if request.is_run else fed[:, None]
    expected = [np.concatenate(output) for output in zip(*map(run_native, batches), strict=True)]
    if request.is_run:
        check_agreement(trained, expected, "the trained network", "its inference model")
    save_arrays(work / "arrays.npz", samples=[inputs, targets], expected=expected)
    (work / "facts.json").write_text(
        json.dumps({"spec": asdict(spec), "feeding": asdict(feeding), "native": str(native)})
    )


def _save_run(run: RunFolder, native: Path, inputs: np.ndarray) -> tuple[ModelSpec, list[np.ndarray]]:
    from trainers.learner import make_learner
    from trainers.recipe import load_recipe

    settings, spec = run.describe()
    recipe = load_recipe(settings.recipe)
    learner = make_learner(recipe, spec, settings.seed)
    learner.set_weights(run.best_weights())
    outputs = learner.predict(inputs)
    learner.save_for_inference(native)
    checkpoint = run.load()
    provenance = {"recipe": settings.recipe, "framework": recipe.framework, "seed": settings.seed, "data": recipe.terms}
    provenance |= {"epochs": len(checkpoint.history), "best_epoch": checkpoint.best_epoch}
    return replace(spec, provenance=provenance), outputs
