"""Cheap tests on a frame's brightness: where it has changed, and whether one patch of it has not."""

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.results import Box

_CELLS_ACROSS = 64  # along the frame's longer side
_SAMPLES = 4  # along each side of a cell; their mean averages the sensor's noise away
_LEAST_CHANGE, _CERTAIN_CHANGE = 3, 12  # grey levels of a cell's mean
_NOISE_FACTOR = 4.5  # times a cell's mean change, which noise alone all but never reaches
_PATCH_SIZE = 32, 10
_LEAST_CONTRAST = 1.0  # the deviation, in grey levels, below which a patch is blank
_LEAST_LIKENESS = 0.8  # normalised cross-correlation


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
        samples = cv2.resize(plane, (_SAMPLES * columns, _SAMPLES * rows), interpolation=cv2.INTER_LINEAR)
        cells = _grey_means(samples, (columns, rows))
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
    """How one box of a frame looks, whatever the exposure."""

    def __init__(self, plane: np.ndarray, box: Box) -> None:
        left, top, right, bottom = (max(round(edge), 0) for edge in box)
        self._place = slice(top, bottom), slice(left, right)
        self._pattern = self._pattern_in(plane)

    def is_in(self, plane: np.ndarray) -> bool:
        """Whether the same thing is still in that box. A blank patch is like nothing."""
        if self._pattern is None or (pattern := self._pattern_in(plane)) is None:
            return False
        return float(pattern @ self._pattern) >= _LEAST_LIKENESS

    def _pattern_in(self, plane: np.ndarray) -> np.ndarray | None:
        """The patch as a vector of mean 0 and length 1."""
        part = plane[self._place]
        if not part.size:
            return None
        samples = cv2.resize(part, (2 * _PATCH_SIZE[0], 2 * _PATCH_SIZE[1]), interpolation=cv2.INTER_LINEAR)
        grey = _grey_means(samples, _PATCH_SIZE)
        mean, deviation = (each.item() for each in cv2.meanStdDev(grey))
        return (grey.ravel() - mean) / (deviation * grey.size**0.5) if deviation >= _LEAST_CONTRAST else None


def _grey_means(samples: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    grey = cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY) if samples.ndim == 3 else samples
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
