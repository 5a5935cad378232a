"""The second stage of the pipeline: a close look at each proposal, which rejects it or places its four corners."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.runtime.model import Model
from sdk.runtime.timing import stage
from sdk.vision.detections import NOTHING, Detections
from sdk.vision.geometry import UNIT_SQUARE, project, rectangle, region
from sdk.vision.rectify import cut, stretch_contrast
from sdk.vision.scores import sigmoid
from sdk.vision.suppression import suppress_by_quads

SURROUNDINGS = rectangle(-0.3, -0.55, 1.3, 1.55)  # what the network sees, in shares of the proposal
# Its output is a logit, the corners' offsets in shares of the proposal, and perhaps a logit for each neighbour.
OFFSETS, NEIGHBOURS = slice(1, 9), slice(9, 11)
MOST_SKIPPED = 8  # corners show through aliasing that would spoil characters

_NEIGHBOUR_PLACES = (0, -1.1, 1, -0.1), (0, 1.1, 1, 2.1)  # right above and right below, where one proposal hides two
_SETTLED_ACROSS, _SETTLED_DOWN = 0.13, 0.3  # a corner that moves further than this gets another look
_TRUSTED_FROM = 0.85
_MIDDLE = 0.14, 0.1, 0.86, 0.9  # of a proposal, which may have taken in the lamps on either side
_MAX_LOOKS = 3
_MIN_AREA = 16  # square pixels
_MAX_IOU = 0.35


class _Look(NamedTuple):
    picture: int
    quad: np.ndarray
    is_neighbour: bool = False
    is_trusted: bool = False  # the finder was so sure that one rejection does not settle it


class Refiner:
    """Runs a model whose spec has a threshold named "plate"."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @stage("refine")
    def refine(
        self, frames: Sequence[Frame], proposals: Sequence[Detections], scales: Sequence[float]
    ) -> list[Detections]:
        """Each picture's proposals that hold up, best first and with exact corners. It is decoded at its scale."""
        looks = [
            _Look(picture, quad, is_trusted=score >= _TRUSTED_FROM)
            for picture, each in enumerate(proposals)
            for quad, score in zip(each.quads, each.scores.tolist(), strict=True)
        ]
        settled: list[list[tuple[np.ndarray, float]]] = [[] for _ in frames]
        for looks_left in reversed(range(_MAX_LOOKS)):
            if not looks:
                break
            views = [self._view(frames[look.picture], look.quad, scales[look.picture]) for look in looks]
            outputs, next_looks = self.model.run(np.array(views))[0], []
            for look, output in zip(looks, outputs, strict=True):
                values = output.tolist()
                score = sigmoid(values[0])
                if score < self.model.spec.thresholds["plate"]:
                    if look.is_trusted:
                        next_looks.append(_Look(look.picture, region(look.quad, *_MIDDLE)))
                    continue
                quad = project(UNIT_SQUARE + output[OFFSETS].reshape(4, 2), look.quad)
                if cv2.contourArea(quad, oriented=True) < _MIN_AREA or not cv2.isContourConvex(quad):
                    continue
                if looks_left and not _is_settled(values[OFFSETS]):
                    next_looks.append(look._replace(quad=quad, is_trusted=False))
                    continue
                settled[look.picture].append((quad, score))
                for odds, place in zip(values[NEIGHBOURS], _NEIGHBOUR_PLACES, strict=False):
                    if odds > 0 and not look.is_neighbour:
                        next_looks.append(_Look(look.picture, region(quad, *place), is_neighbour=True))
            looks = next_looks
        return [
            suppress_by_quads(Detections.of_one_class(*zip(*found, strict=True)), _MAX_IOU) if found else NOTHING
            for found in settled
        ]

    def _view(self, frame: Frame, quad: np.ndarray, scale: float) -> np.ndarray:
        return stretch_contrast(cut(frame, project(SURROUNDINGS, quad), self.model.spec.size, scale, MOST_SKIPPED))


def _is_settled(offsets: list[float]) -> bool:
    return max(map(abs, offsets[::2])) < _SETTLED_ACROSS and max(map(abs, offsets[1::2])) < _SETTLED_DOWN
