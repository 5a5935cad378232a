"""Cheap tests on a frame's brightness: where it has changed, and whether one patch of it has not."""

import math

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.results import Box

_CELLS_ACROSS = 64  # along the frame's longer side
_SAMPLES = 4  # along each side of a cell; their mean averages the sensor's noise away
_LEAST_CHANGE, _CERTAIN_CHANGE = 3, 12  # grey levels of a cell's mean
_NOISE_FACTOR = 6.5  # times a cell's mean change, which noise alone all but never reaches
_PATCH_SIZE, _WIDER_THAN_A_STROKE = (32, 6), (7, 1)
_LEAST_CONTRAST = 0.5  # the deviation, in grey levels, below which a patch is blank


def brightness(frame: Frame) -> np.ndarray:
    """A frame's luma plane if it has one, or else its BGR pixels: only the few that are sampled get converted."""
    return frame.luma() if hasattr(frame, "luma") else frame.pixels()


class MotionDetector:
    """Frame differencing on a coarse grid.

    A cell is compared with how it was when it last changed, so that a slow creep adds up until it is noticed.
    """

    def __init__(self) -> None:
        self._reference = np.zeros((0, 0), np.uint8)

    def changed(self, plane: np.ndarray) -> Box | None:
        """The box around all that has changed in `plane`, which `brightness` gives; None if nothing has."""
        height, width = plane.shape[:2]
        cell = max(width, height) / _CELLS_ACROSS
        columns, rows = max(round(width / cell), 1), max(round(height / cell), 1)
        cells = _grey_means(plane, (columns, rows))
        if cells.shape != self._reference.shape:
            self._reference = cells
            return 0, 0, width, height
        change = cv2.absdiff(cells, self._reference)
        threshold = min(max(_NOISE_FACTOR * cv2.mean(change)[0], _LEAST_CHANGE), _CERTAIN_CHANGE)
        left, top, across, down = cv2.boundingRect((change > threshold).view(np.uint8))
        if not across:
            return None
        right, bottom = left + across, top + down
        self._reference[top:bottom, left:right] = cells[top:bottom, left:right]
        return left * width / columns, top * height / rows, right * width / columns, bottom * height / rows


class Patch:
    """The upright strokes in one box of a frame, whatever the exposure. Shadows and kerbs have none."""

    def __init__(self, plane: np.ndarray, box: Box) -> None:
        left, top, right, bottom = (max(round(edge), 0) for edge in box)
        self._place = slice(top, bottom), slice(left, right)
        self._pattern = self._pattern_in(plane)

    def likeness(self, plane: np.ndarray) -> float:
        """The normalised cross-correlation with that box in another frame. A blank patch is like nothing."""
        if self._pattern is None or (pattern := self._pattern_in(plane)) is None:
            return 0.0
        return float(pattern @ self._pattern)

    def _pattern_in(self, plane: np.ndarray) -> np.ndarray | None:
        """The patch as a vector of length 1."""
        part = plane[self._place]
        if not part.size:
            return None
        grey = _grey_means(part, _PATCH_SIZE).astype(np.float32)
        strokes = (grey - cv2.blur(grey, _WIDER_THAN_A_STROKE)).ravel()
        length = math.sqrt(strokes @ strokes)
        return strokes / length if length >= _LEAST_CONTRAST * math.sqrt(strokes.size) else None


def _grey_means(plane: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The mean brightness of each cell of a grid, from a few samples: a true mean would cost as much as decoding."""
    samples = cv2.resize(plane, (_SAMPLES * size[0], _SAMPLES * size[1]), interpolation=cv2.INTER_LINEAR)
    grey = cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY) if samples.ndim == 3 else samples
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
