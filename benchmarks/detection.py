"""A detector's accuracy on a YOLO, VOC or COCO folder: COCO's AP, and what its default `min_score` lets through."""

import copy
from pathlib import Path
from typing import Any

import numpy as np

from sdk.errors import DataError
from sdk.media.pictures import open_frame
from sdk.vision.detections import Detections
from sdk.vision.detector import BoxPredictor
from sdk.vision.geometry import bounding_box
from sdk.vision.scores import SURE
from sdk.vision.signs import OTHER
from trainers.datasets import boxes
from trainers.datasets.average_precision import Truth, evaluate
from trainers.datasets.boxes import BoxedPicture

_LOWEST_SCORE = 0.001  # AP is the area under the whole curve, and so needs the weak detections too


def score_detector(detector: BoxPredictor, place: Path, least_side: float = 0) -> dict[str, Any]:
    """On the test split of `place`, or else its validation split, or else all of it. Classes are matched by name.

    A box whose longer side is under `least_side` pixels counts neither way.
    """
    data = boxes.read(place).for_testing()
    present = [label for label, count in zip(data.labels, data.counts(), strict=True) if count]
    if not set(present) & set(detector.labels):
        raise DataError(f"the model has none of the classes of {place}, such as {present[0]!r}")
    labels = (*detector.labels, *(label for label in data.labels if label not in detector.labels))
    indices = np.array([labels.index(label) for label in data.labels])
    truths = [_truth(picture, indices, least_side) for picture in data.pictures]

    eager = copy.copy(detector)
    eager.min_score = min(_LOWEST_SCORE, detector.min_score)
    found = [eager.detect([open_frame(picture.path)])[0] for picture in data.pictures]
    if OTHER in labels and OTHER not in data.labels:  # it stands for what such a set leaves unboxed
        found = [each[each.classes != labels.index(OTHER)] for each in found]
    evaluation = evaluate(truths, found, len(labels))

    scores, outcomes = np.concatenate([each.scores for each in found]), np.concatenate(evaluation.outcomes)
    is_given = scores >= detector.min_score
    misses = [
        row
        for picture, each, marks in zip(data.pictures, found, evaluation.outcomes, strict=True)
        for row in _rows(picture, each[(marks == 0) & (each.scores >= detector.min_score)], labels)
    ]
    return {
        "pictures": len(data.pictures),
        "AP": round(evaluation.ap, 4),
        "AP50": round(evaluation.ap50, 4),
        "found": int((is_given & (outcomes == 1)).sum()),
        "of": sum(int((~is_ignored).sum()) for _, _, is_ignored in truths),
        "wrong": len(misses),
        "sure": int(((scores >= SURE) & ~np.isnan(outcomes)).sum()),
        "sure_and_wrong": int(((scores >= SURE) & (outcomes == 0)).sum()),
        "misses": misses,
    }


def _truth(picture: BoxedPicture, indices: np.ndarray, least_side: float) -> Truth:
    is_small = (picture.boxes[:, 2:] - picture.boxes[:, :2]).max(1) < least_side
    return picture.boxes, indices[picture.classes], picture.is_ignored | is_small


def _rows(picture: BoxedPicture, wrong: Detections, labels: tuple[str, ...]) -> list[dict[str, Any]]:
    return [
        {
            "image": picture.path.name,
            "label": labels[index],
            "score": round(score, 3),
            "box": " ".join(f"{edge:.0f}" for edge in bounding_box(quad)),
        }
        for quad, score, index in zip(wrong.quads, wrong.scores.tolist(), wrong.classes.tolist(), strict=True)
    ]
