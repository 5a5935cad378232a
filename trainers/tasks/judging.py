"""Judging a model's outputs on validation pictures: for picking the best epoch, for export and for the plots."""

from dataclasses import dataclass, replace

import numpy as np

from sdk.runtime.spec import ModelSpec
from sdk.vision.scores import softmax


@dataclass(frozen=True)
class Verdict:
    right: np.ndarray  # one bool a picture
    answers: list[str]
    error: float  # a smooth measure that falls as the model improves

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())


def judge(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
    if spec.kind != "classifier":
        from trainers.tasks import plate_judging

        return plate_judging.judge(spec, outputs, targets)
    chosen = outputs[0].argmax(1)
    return Verdict(chosen == targets, [spec.labels[index] for index in chosen], _log_loss(outputs[0], targets, 1))


def calibrated(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
    if spec.kind != "classifier":
        from trainers.tasks import plate_judging

        return plate_judging.calibrated(spec, outputs, targets)
    # One imagined miss keeps a small, faultless validation set from driving every score to 1.
    logits = np.vstack([outputs[0], outputs[0][:1]])
    targets = np.append(targets, logits[-1].argsort()[-2])
    temperature = min(np.geomspace(0.2, 5, 100), key=lambda value: _log_loss(logits, targets, value))
    return replace(spec, calibration={"temperature": round(float(temperature), 3)})


def _log_loss(logits: np.ndarray, targets: np.ndarray, temperature: float) -> float:
    return float(-np.log(softmax(logits, temperature)[np.arange(len(targets)), targets] + 1e-12).mean())
