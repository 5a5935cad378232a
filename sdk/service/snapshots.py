"""The JPEGs that the service stores and shows."""

import cv2
import numpy as np

from sdk.media.pictures import load_image
from sdk.media.resizing import shrink
from sdk.results import Box

_QUALITY = 85
_CLOSE_UP_SHAPE = 2.0, 1.25  # width and height, in plate widths
_CLOSE_UP_SIDE = 320


def encode_jpeg(image: np.ndarray, longest_side: int | None = None) -> bytes:
    """A BGR picture as a JPEG, reduced if it is larger than `longest_side`."""
    if longest_side and max(image.shape[:2]) > longest_side:
        image = shrink(image, longest_side / max(image.shape[:2]))
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()


def close_up(snapshot: bytes, plate_box: Box) -> bytes:
    """A small JPEG of the plate and what is round it."""
    left, top, right, bottom = plate_box
    centre = np.array([left + right, top + bottom]) / 2
    reach = np.array(_CLOSE_UP_SHAPE) * max(right - left, bottom - top, 1) / 2
    (x0, y0), (x1, y1) = np.maximum(centre - reach, 0).astype(int), np.ceil(centre + reach).astype(int)
    return encode_jpeg(load_image(snapshot)[y0:y1, x0:x1], _CLOSE_UP_SIDE)
