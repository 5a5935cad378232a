"""The accuracy that a changed network is expected to lose on one picture, told without its label.

The float network's own probabilities stand in for the truth. Where the two answer alike, nothing is lost. Where they
differ, the loss is how much likelier the float network finds its own answer than the other: a near tie costs almost
nothing, and a sure answer overturned costs the whole picture. Each function returns that loss, and how many answers
it is spread over.
"""

from collections.abc import Callable

import cv2
import numpy as np

from sdk.runtime.spec import ModelSpec

Outputs = list[np.ndarray]  # of a batch of one
Loss = Callable[[ModelSpec, Outputs, Outputs], tuple[float, int]]

_SAME_OBJECT_IOU = 0.5


def of_class(spec: ModelSpec, before: Outputs, after: Outputs) -> tuple[float, int]:
    """For a classifier."""
    return _regret(before[0], after[0].argmax(1)), 1


def of_text(spec: ModelSpec, before: Outputs, after: Outputs) -> tuple[float, int]:
    """For a CTC recogniser. Paths that spell one text are the same answer."""
    logits = before[0][0]
    paths, blank = (logits.argmax(1), after[0][0].argmax(1)), logits.shape[1] - 1
    texts = [path[(path != blank) & (np.diff(path, prepend=-1) != 0)] for path in paths]
    return 0.0 if np.array_equal(*texts) else _regret(logits, paths[1]), 1


def of_boxes(spec: ModelSpec, before: Outputs, after: Outputs) -> tuple[float, int]:
    """For a detector: each object that only one of the two reports costs the difference of their scores for it."""
    least = spec.thresholds.get("min_score", 0.25)
    lost, invented = _unmatched(before, after, least), _unmatched(after, before, least)
    return sum(lost) + sum(invented), len(lost)


def of_proposals(spec: ModelSpec, before: Outputs, after: Outputs) -> tuple[float, int]:
    """For a network that scans: each peak that is no longer proposed costs the score that it lost."""
    scores, other_scores = (np.float32(0.5) + 0.5 * np.tanh(outputs[0][0, :, :, 0] / 2) for outputs in (before, after))
    least, neighbours = spec.thresholds.get("proposal", 0.25), np.ones((3, 3), np.uint8)
    is_peak = (scores >= least) & (scores == cv2.dilate(scores, neighbours))
    peaks, others = scores[is_peak], cv2.dilate(other_scores, neighbours)[is_peak]
    return float((peaks - others)[others < least].sum()), len(peaks)


def loss_for(spec: ModelSpec) -> Loss | None:
    """The function for this model. There is none for a model whose answer is only a position."""
    by_kind = {"classifier": of_class, "text-reader": of_text, "plate-recognizer": of_text, "detector": of_boxes}
    return of_proposals if spec.scan else by_kind.get(spec.kind)


def _regret(logits: np.ndarray, chosen: np.ndarray) -> float:
    """The best choice's probability less that of the one `chosen` in each row, if it is one of these two."""
    margin = (logits.max(1) - logits[np.arange(len(logits)), chosen]).sum()
    return float(np.tanh(margin / 2))


def _unmatched(first: Outputs, second: Outputs, least: float) -> list[float]:
    """For each object that the first reports, the score that it loses in the second if it is not reported there."""
    (boxes, scores), (other_boxes, other_scores) = ([each[0] for each in outputs[:2]] for outputs in (first, second))
    rows, classes = np.divmod(np.flatnonzero(scores >= least), scores.shape[1])
    corners_and_sizes = np.hstack([boxes[rows, :2], boxes[rows, 2:] - boxes[rows, :2]])
    losses = []
    for kept in cv2.dnn.NMSBoxesBatched(corners_and_sizes, scores[rows, classes], classes, 0, _SAME_OBJECT_IOU):
        is_same = _overlaps(boxes[rows[kept]], other_boxes) >= _SAME_OBJECT_IOU
        other_score = other_scores[is_same, classes[kept]].max(initial=0)
        losses.append(0.0 if other_score >= least else float(scores[rows[kept], classes[kept]] - other_score))
    return losses


def _overlaps(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    shared = (np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])).clip(0).prod(1)
    return shared / ((box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(1) - shared + 1e-9)
