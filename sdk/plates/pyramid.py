"""The reduced copies of a photo that the detector scans."""

import math

import cv2
import numpy as np

from sdk.media.resizing import shrink
from sdk.plates.grid import NARROWEST, PADDING_GREY, STRIDE, WIDEST

NARROWEST_LEGIBLE = 28  # pixels of the photo
_USUAL_SIDE = 236  # of a square as large as the reduced photo
_LARGEST_SIDE = 800
_FINEST_SCALE = NARROWEST / NARROWEST_LEGIBLE
_COARSEST_SCALE = NARROWEST / 50  # until the reduced photo reaches the largest side
_LIMIT_SIDE = 3000  # whatever `min_plate_width` asks for
_LEVEL_STEP = 4


def scan_scales(shape: tuple[int, ...], min_plate_width: float | None = None) -> list[float]:
    """The scale of the first scan, and perhaps a finer one for when the first finds nothing sure."""
    side = math.sqrt(shape[0] * shape[1])
    if min_plate_width:
        return [min((NARROWEST + 3) / min_plate_width, 1, _LIMIT_SIDE / side)]
    scale = min(max(_USUAL_SIDE / side, min(_COARSEST_SCALE, _LARGEST_SIDE / side)), _FINEST_SCALE)
    return [scale, 1.6 * scale] if scale * side < 1.8 * _USUAL_SIDE else [scale]


def levels(image: np.ndarray, scale: float, only_finest: bool = False) -> list[tuple[np.ndarray, np.ndarray]]:
    """Padded inputs, each with the factors across and down that take its pixels back to the photo's."""
    found = []
    level = image
    while True:
        level = shrink(level, scale, samples=1 if scale > _COARSEST_SCALE / 1.2 and level is image else 2)
        height, width = level.shape[:2]
        padding = 0, -height % STRIDE, 0, -width % STRIDE
        padded = cv2.copyMakeBorder(level, *padding, cv2.BORDER_CONSTANT, value=(PADDING_GREY,) * 3)
        found.append((padded, np.array([image.shape[1] / width, image.shape[0] / height], np.float32)))
        if only_finest or min(max(width, height), 5 * min(width, height)) <= WIDEST:
            return found
        scale = 1 / _LEVEL_STEP
