"""Fitting a row of writing to a reader's input, whatever its margins, ink and paper. Training calls this too."""

import math

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.media.resizing import resize, shrink
from sdk.vision.fitting import MOST_LINE_WIDTH

PAPER = 255  # what a fitted line is padded with
_END_MARGIN = 4  # pixels of padding at each end, so that a digit at the edge is seen whole
_WIDTH_STEP = 8
_LEAST_CONTRAST = 40  # grey levels; stretching less than this would turn the paper's grain into strokes
_SEARCH_HEIGHT = 320  # the writing is looked for in a picture this high at most
_LOOSE = 0.4  # writing that fills less than this share of the height is cut out,
_SNUG = 0.62  # so that it fills this share
_STRONG_EDGE = 0.4  # of the strongest; weaker edges are the paper's pattern
_INKED_ROW = 0.1  # of the edges in the fullest row of pixels


def writing_in(frame: Frame, height: int) -> np.ndarray:
    """The strip of the picture that holds its writing, in grey, decoded finely enough to be reduced to `height`.

    The strip keeps the whole width, so that a faint digit at one end cannot be cut off.
    """
    pixels = frame.pixels(min(_SEARCH_HEIGHT / frame.height, 1.0))
    grey = cv2.cvtColor(shrink(pixels, _SEARCH_HEIGHT / len(pixels)), cv2.COLOR_BGR2GRAY)
    top, bottom = _inked_band(grey)
    if bottom - top > _LOOSE:
        return grey
    margin = (bottom - top) * (1 / _SNUG - 1) / 2
    top, bottom = max(top - margin, 0), min(bottom + margin, 1)
    pixels = frame.pixels(min(2 * height / ((bottom - top) * frame.height), 1.0))
    return cv2.cvtColor(pixels[int(top * len(pixels)) : math.ceil(bottom * len(pixels))], cv2.COLOR_BGR2GRAY)


def _inked_band(grey: np.ndarray) -> tuple[float, float]:
    """The top and bottom of the writing, in shares of the height.

    Only edges that cross a row of pixels count, which leaves out ruled lines and soft shadows, in ink of any colour.
    """
    edges = cv2.convertScaleAbs(cv2.Sobel(grey, cv2.CV_16S, 1, 0), alpha=0.25)
    strong = cv2.subtract(edges, _STRONG_EDGE * cv2.minMaxLoc(edges)[1])
    profile = cv2.reduce(strong, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    profile -= np.sort(profile)[len(profile) // 4]  # the upright lines of squared paper are in every row
    inked = np.flatnonzero(profile > _INKED_ROW * profile.max())
    return (inked[0] / len(grey), (inked[-1] + 1) / len(grey)) if len(inked) else (0.0, 1.0)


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


def stretched(line: np.ndarray, factor: float) -> np.ndarray:
    """A fitted line, about `factor` times as wide."""
    width = max(round(line.shape[1] * factor / _WIDTH_STEP), 1) * _WIDTH_STEP
    return cv2.resize(line, (width, len(line)))[:, :, None]
