"""Judging and calibrating the three plate networks."""

from dataclasses import replace

import numpy as np

from sdk.plates.decode import choose, likely_texts
from sdk.plates.grammar import Layout, as_stamped
from sdk.runtime.spec import ModelSpec
from sdk.vision.scores import logit, softmax
from trainers.tasks.judging import Verdict

_CORNER_TOLERANCE = np.array([0.06, 0.18] * 4)  # shares of the plate's width and height that reading survives


def judge(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
    judges = {"plate-detector": _judge_detector, "plate-refiner": _judge_refiner, "plate-recognizer": _judge_recognizer}
    return judges[spec.kind](spec, outputs, targets)


def calibrated(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
    """Platt scaling of the recogniser's probabilities, drawn towards no change where there is little evidence."""
    if spec.kind != "plate-recognizer":
        return spec
    _, chances, right = _readings(spec, outputs, targets)
    features = np.array([(logit(chance), 1) for chance in chances])
    unchanged = np.array([1.0, 0.0])
    weights = np.zeros(2)
    for _ in range(30):  # Newton's method
        fitted = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        curvature = features.T * (fitted * (1 - fitted)) @ features + 5 * np.eye(2)
        weights -= np.linalg.solve(curvature, features.T @ (fitted - right) + 5 * (weights - unchanged))
    return replace(spec, calibration={"slope": round(float(weights[0]), 3), "offset": round(float(weights[1]), 3)})


def _readings(
    spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    texts, chances = zip(*(choose(likely_texts(each, spec.labels)) for each in softmax(outputs[0])), strict=True)
    truths = ["".join(spec.labels[index] for index in target[:-2] if index >= 0) for target in targets]
    right = np.array([as_stamped(text) == truth for text, truth in zip(texts, truths, strict=True)])
    return list(texts), np.array(chances) * softmax(outputs[1][:, -len(Layout) :])[:, Layout.ONE_ROW], right


def _judge_recognizer(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
    texts, chances, right = _readings(spec, outputs, targets)
    return Verdict(right, texts, float(1 - (chances * right).mean()))


def _judge_refiner(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
    is_plate, found = targets[:, 0] > 0, outputs[0][:, 0] > logit(spec.thresholds["plate"])
    misses = np.abs(outputs[0][:, 1:] - targets[:, 2:]) / _CORNER_TOLERANCE
    right = (found == is_plate) & (~is_plate | (misses.max(1) < 1))
    return Verdict(right, ["plate" if each else "no plate" for each in found], float(misses[is_plate].mean()))


def _judge_detector(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
    """A picture is right if every plate is proposed, at the threshold that gives one false cell in two pictures.

    The spec's own threshold would reward whichever epoch happens to score timidly.
    """
    logits, is_plate = outputs[0][..., 0], targets[..., 0] > 0
    proposed = logits > np.sort(logits[~is_plate & (targets[..., 1] > 0)])[-len(logits) // 2]
    # The cells of one plate share its size, which tells the plates of a picture apart.
    pictures = zip(targets[..., 4], is_plate, proposed, strict=True)
    missed = np.array([len(set(sizes[plate]) - set(sizes[plate & hit])) for sizes, plate, hit in pictures])
    pose_error = np.abs(outputs[0][..., 1:] - targets[..., 2:])[is_plate].mean()
    return Verdict(missed == 0, [f"{count} missed" for count in missed], float(missed.mean() + pose_error))
