"""From an array as cameras and decoders give it to 8-bit BGR, within the size limit."""

import cv2
import numpy as np

from sdk.errors import ImageError

MAX_PIXELS = 250_000_000
MAX_SIDE = 65_535


def check_size(width: int, height: int, name: str) -> None:
    if width * height == 0:
        raise ImageError(f"{name} is empty: {width}x{height} pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(
            f"{name} is {width}x{height}, past the limit of {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE} pixels a side; reduce it"
        )


def from_array(array: np.ndarray) -> np.ndarray:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise ImageError(f"expected an array of height x width (x 1, 3 or 4 channels), got shape {array.shape}")
    check_size(array.shape[1], array.shape[0], "the array")
    if array.dtype != np.uint8:
        if array.dtype.kind != "u" or array.itemsize != 2:
            raise ImageError(f"expected a uint8 or uint16 array, got {array.dtype}; scale it to 0..255 as uint8")
        # Industrial cameras put 10 or 12 bits in 16 without scaling them.
        peak = int(array.max())
        shift = next(bits for bits in (8, 10, 12, 16) if peak < 1 << bits) - 8
        array = (array >> shift).astype(np.uint8)
    array = np.ascontiguousarray(array)
    if channels == 1:
        return cv2.merge([array] * 3)
    return array if channels == 3 else _flatten_alpha(array)


def _flatten_alpha(bgra: np.ndarray) -> np.ndarray:
    *planes, alpha = cv2.split(bgra)
    if alpha.min() == 255 or not alpha.any():  # screen grabbers leave the fourth channel at zero
        return cv2.merge(planes)
    bgr = cv2.merge(planes)
    # White strokes would vanish on the usual white ground.
    ground = 0 if np.mean(cv2.mean(bgr, alpha)[:3]) > 180 else 255
    from PIL import Image

    flat = Image.composite(
        Image.fromarray(bgr), Image.new("RGB", alpha.shape[::-1], (ground,) * 3), Image.fromarray(alpha)
    )
    return np.asarray(flat)
