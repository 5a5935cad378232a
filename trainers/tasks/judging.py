"""Judging by the spec's kind, for export until it takes the task from the run folder."""

from importlib import import_module

import numpy as np

from sdk.runtime.spec import ModelSpec
from trainers.tasks.task import Task, Verdict

_TASKS = {
    "classifier": ("classification", "ClassificationTask"),
    "plate-detector": ("plate_finding", "FindingTask"),
    "plate-refiner": ("plate_refining", "RefiningTask"),
    "plate-recognizer": ("plate_reading", "ReadingTask"),
}


def _task(spec: ModelSpec) -> type[Task]:
    module, name = _TASKS[spec.kind]
    return getattr(import_module(f"trainers.tasks.{module}"), name)


def judge(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
    return _task(spec).judge(spec, outputs, targets)


def calibrated(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
    return _task(spec).calibrate(spec, outputs, targets)
