"""From a plate in a photo to what a recogniser's network is shown. Training calls these too."""

from collections.abc import Sequence

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.text.format import Row
from sdk.vision.geometry import region
from sdk.vision.rectify import cut, warp

CROP_SIZE = 256, 64  # twice the network's input, which leaves enough for two rows
CROP_MARGIN = -0.012, -0.02, 1.012, 1.02  # in shares of the plate, since corners are never exact


def crop_plate(frame: Frame, corners: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """The upright picture of a plate that any recogniser is given."""
    return cut(frame, region(corners, *CROP_MARGIN), CROP_SIZE, scale)


def unfold(image: np.ndarray, quad: np.ndarray, size: tuple[int, int], rows: Sequence[Row]) -> np.ndarray:
    """The plate as one line of text: each of its rows is set to the right of the one above."""
    if not rows:
        return warp(image, quad, size)
    widths = np.diff(np.round(np.cumsum([0, *(row.share for row in rows)]) * size[0])).astype(int).tolist()
    return cv2.hconcat(
        [warp(image, region(quad, *row.box), (width, size[1])) for row, width in zip(rows, widths, strict=True)]
    )
