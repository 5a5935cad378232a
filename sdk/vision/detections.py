"""All that was found in one picture, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdk.results import Detection
from sdk.vision.geometry import bounding_box, boxes_to_quads


@dataclass(frozen=True)
class Detections:
    """`quads` is float32 of n x 4 x 2, in the picture's pixels; `scores` and `classes` have n values each."""

    quads: np.ndarray
    scores: np.ndarray
    classes: np.ndarray

    @classmethod
    def of_one_class(cls, quads: np.ndarray | Sequence[object], scores: np.ndarray | Sequence[float]) -> "Detections":
        """From anything that holds n x 4 x 2 numbers, none included."""
        return cls(np.asarray(quads, np.float32).reshape(-1, 4, 2), np.asarray(scores), np.zeros(len(scores), int))

    @classmethod
    def from_boxes(cls, boxes: np.ndarray, scores: np.ndarray, classes: np.ndarray) -> "Detections":
        """`boxes` has a row of left, top, right and bottom for each."""
        return cls(boxes_to_quads(boxes), scores, classes)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: np.ndarray | Sequence[int] | slice) -> "Detections":
        return Detections(self.quads[chosen], self.scores[chosen], self.classes[chosen])

    def to_results(self, labels: Sequence[str], size: tuple[int, int]) -> list[Detection]:
        """Boxes stay inside a picture of this width and height, so that they can be sliced; corners need not."""
        width, height = map(float, size)
        results = []
        rounded = self.quads.astype(float).round(1)
        for quad, score, index in zip(rounded, self.scores.tolist(), self.classes.tolist(), strict=True):
            left, top, right, bottom = bounding_box(quad)
            box = _within(left, width), _within(top, height), _within(right, width), _within(bottom, height)
            results.append(Detection(tuple(map(tuple, quad.tolist())), box, score, labels[index], index))
        return results


def _within(edge: float, limit: float) -> float:
    return min(max(edge, 0.0), limit)


NOTHING = Detections.of_one_class([], [])
