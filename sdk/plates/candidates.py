"""Places that may be plates, on their way through the cascade."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sdk.results import Detection
from sdk.vision.geometry import bounding_box, distinct

MOST_CANDIDATES = 128  # a picture, which bounds the time that a busy one can take


@dataclass(frozen=True)
class Candidate:
    photo: int  # its index in the batch
    corners: np.ndarray
    score: float

    def to_detection(self, image: np.ndarray) -> Detection:
        """The box stays inside the picture, so that it can be sliced; the corners of a cut-off plate do not."""
        corners = tuple((round(x, 1), round(y, 1)) for x, y in self.corners.tolist())
        limits = image.shape[1::-1] * 2
        left, top, right, bottom = (
            round(min(max(edge, 0.0), float(limit)), 1)
            for edge, limit in zip(bounding_box(self.corners), limits, strict=True)
        )
        return Detection(corners, (left, top, right, bottom), self.score)


def best_apart(candidates: list[Candidate]) -> list[Candidate]:
    if len(candidates) < 2:
        return candidates
    by_photo = defaultdict(list)
    for candidate in sorted(candidates, key=lambda each: -each.score):
        by_photo[candidate.photo].append(candidate)
    return [
        group[index]
        for group in by_photo.values()
        for index in distinct([each.corners for each in group], 0.35, by_union=True)[:MOST_CANDIDATES]
    ]
