"""From a plate in a photo to what a recogniser's network is shown. Training calls these too."""

from collections.abc import Sequence

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.results import Box
from sdk.text.format import Row
from sdk.vision.geometry import region, sides
from sdk.vision.rectify import cut, warp

_LARGE_CROP, _SMALL_CROP = (256, 64), (128, 32)  # the small one is the network's own input
_SMALL_PLATE = 170, 56  # the width and height in pixels up to which the small crop loses no stroke
_FLATTEST_TWO_ROWS = 0.4  # the height, in widths
CROP_MARGIN = -0.012, -0.02, 1.012, 1.02  # in shares of the plate, since corners are never exact
LOOSE_MARGIN = -0.1, -0.2, 1.1, 1.2  # takes in a character that wrong corners cut off


def crop_plate(frame: Frame, corners: np.ndarray, scale: float = 1.0, margin: Box = CROP_MARGIN) -> np.ndarray:
    """The upright picture of a plate that any recogniser is given."""
    width, height = sides(corners)
    is_small = width <= _SMALL_PLATE[0] and height <= min(_SMALL_PLATE[1], _FLATTEST_TWO_ROWS * width)
    return cut(frame, region(corners, *margin), _SMALL_CROP if is_small else _LARGE_CROP, scale)


def unfold(image: np.ndarray, quad: np.ndarray, size: tuple[int, int], rows: Sequence[Row]) -> np.ndarray:
    """The plate as one line of text: each of its rows is set to the right of the one above."""
    if not rows:
        return warp(image, quad, size)
    widths = np.diff(np.round(np.cumsum([0, *(row.share for row in rows)]) * size[0])).astype(int).tolist()
    return cv2.hconcat(
        [warp(image, region(quad, *row.box), (width, size[1])) for row, width in zip(rows, widths, strict=True)]
    )
