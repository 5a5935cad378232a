"""Fitting a row of writing to a reader's input, whatever its margins, ink and paper. Training calls this too."""

import cv2
import numpy as np

from sdk.media.resizing import resize
from sdk.vision.fitting import MOST_LINE_WIDTH

PAPER = 255  # what a fitted line is padded with
_END_MARGIN = 4  # pixels of padding at each end, so that a digit at the edge is seen whole
_WIDTH_STEP = 8
_LEAST_CONTRAST = 40  # grey levels; stretching less than this would turn the paper's grain into strokes


def fit_ink_line(grey: np.ndarray, height: int, most_width: int = MOST_LINE_WIDTH) -> np.ndarray:
    """A grey picture at `height`, as dark ink on light paper in full contrast. A longer line is squeezed."""
    width = min(max(round(grey.shape[1] * height / len(grey)), 1), most_width - 2 * _END_MARGIN)
    line = resize(grey, (width, height))
    # Ink covers less than paper does, so it pulls the mean to its side of the median.
    counts = np.bincount(line.ravel()).cumsum()
    if cv2.mean(line)[0] > counts.searchsorted(line.size / 2) + 1:
        line = 255 - line
    darkest, lightest = cv2.minMaxLoc(line)[:2]
    gain = 255 / max(lightest - darkest, _LEAST_CONTRAST)
    line = cv2.convertScaleAbs(line, alpha=gain, beta=255 - gain * lightest)
    right = _END_MARGIN + -(width + 2 * _END_MARGIN) % _WIDTH_STEP
    return cv2.copyMakeBorder(line, 0, 0, _END_MARGIN, right, cv2.BORDER_CONSTANT, value=PAPER)[:, :, None]
