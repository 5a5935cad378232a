"""From pixels as cameras and decoders give them to upright 8-bit BGR, within the size limit."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from sdk.errors import ImageError, one_line

MAX_PIXELS = 250_000_000
MAX_SIDE = 65_535

# EXIF orientations: those that swap width and height, and the `cv2.flip` code that each needs after any swap.
SIDEWAYS = 5, 6, 7, 8
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}

_BAND_PIXELS = 250_000  # large pictures are converted in bands of rows, so that no step copies the whole
_SENSOR_DEPTHS = 8, 10, 12, 14, 16  # industrial cameras put these bits in 16 without scaling them
_LIGHT_CONTENT = 180  # the mean level over which transparency is laid on black
_DECODER_ERRORS = OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error, cv2.error


def check_size(width: int, height: int, name: str) -> None:
    """Refuse a picture that is empty or past the limits."""
    if width * height == 0:
        raise ImageError(f"{name} is empty: {width}x{height} pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(
            f"{name} is {width}x{height}, past the limit of {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE} pixels a side; reduce it"
        )


@contextmanager
def explain_decoding_errors(name: str) -> Iterator[None]:
    """Turn whatever a decoder raises into an `ImageError` about `name`."""
    try:
        yield
    except MemoryError:
        raise ImageError(f"there is not enough memory to decode {name}; reduce it") from None
    except _DECODER_ERRORS as error:
        raise ImageError(f"cannot read {name}: {getattr(error, 'strerror', None) or one_line(error)}") from error


def turn_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation, which may change `pixels` in place."""
    if orientation in SIDEWAYS:
        pixels = cv2.transpose(pixels)
    if orientation in _FLIPS:
        pixels = cv2.flip(pixels, _FLIPS[orientation], pixels)
    return pixels


def from_array(array: np.ndarray) -> np.ndarray:
    """8-bit BGR from grey, BGR or BGRA of 8 or 16 bits. What is 8-bit BGR already is not copied."""
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise ImageError(f"expected an array of height x width (x 1, 3 or 4 channels), got shape {array.shape}")
    height, width = array.shape[:2]
    check_size(width, height, "the array")
    if array.dtype != np.uint8:
        array = _to_eight_bits(array.reshape(height, width, channels))
    array = np.ascontiguousarray(array)
    if channels == 1:
        return cv2.merge([array] * 3)
    if channels == 4:
        return flatten_alpha(lambda rows: array[rows], width, height)
    return array


def _to_eight_bits(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind != "u" or array.itemsize != 2:
        raise ImageError(f"expected a uint8 or uint16 array, got {array.dtype}; scale it to 0..255 as uint8")
    reduced = np.empty(array.shape, np.uint8)
    for channels in np.s_[..., :3], np.s_[..., 3:]:  # alpha can use all 16 bits beside 12-bit colour
        peak = int(array[channels].max(initial=0))
        depth = next(bits for bits in _SENSOR_DEPTHS if peak < 1 << bits)
        np.right_shift(array[channels], depth - 8, out=reduced[channels], casting="unsafe")
    return reduced


def bands(width: int, height: int) -> list[slice]:
    """A picture's rows, a few at a time."""
    step = max(_BAND_PIXELS // width, 1)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]


def flatten_alpha(read_bgra: Callable[[slice], np.ndarray], width: int, height: int) -> np.ndarray:
    """BGR, with what is transparent laid on white, or on black if the content is light.

    `read_bgra` gives the picture's pixels in a band of rows.
    """
    bgr = np.empty((height, width, 3), np.uint8)
    is_opaque, visible_pixels, visible_light = True, 0, 0.0
    for rows in bands(width, height):
        *colours, alpha = cv2.split(read_bgra(rows))
        cv2.merge(colours, bgr[rows])
        is_opaque = is_opaque and alpha.min() == 255
        count = cv2.countNonZero(alpha)
        visible_pixels += count
        visible_light += count * sum(cv2.mean(bgr[rows], alpha)[:3]) / 3
    if is_opaque or not visible_pixels:  # screen grabbers leave the fourth channel at zero
        return bgr
    ground = 0 if visible_light / visible_pixels > _LIGHT_CONTENT else 255  # white strokes would vanish on white
    for rows in bands(width, height):
        opacity = cv2.merge([cv2.extractChannel(read_bgra(rows), 3)] * 3)
        cv2.multiply(bgr[rows], opacity, bgr[rows], scale=1 / 255)
        if ground:
            cv2.add(bgr[rows], ground - opacity, bgr[rows])
    return bgr
