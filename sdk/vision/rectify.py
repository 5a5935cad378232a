"""Cutting an upright view of a quad out of a picture, and levelling its light. Training calls these too."""

from functools import cache, lru_cache

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.vision.geometry import rectangle, sides

_BAND_PIXELS = 16_384  # OpenCV hands larger warps to its own threads, whatever `threads` says
LARGEST_SOURCE = 32_000  # pixels a side; OpenCV 4 addresses the source with 16 bits
_MOST_SKIPPED = 2.4
_MAX_SAMPLES = 4
_LEAST_RANGE = 40  # grey levels; a flatter view is mostly noise, and is not stretched further
_WARP_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def cut(
    frame: Frame, quad: np.ndarray, size: tuple[int, int], scale: float = 1.0, most_skipped: float = _MOST_SKIPPED
) -> np.ndarray:
    """`warp` from a frame that is decoded at `scale` or finer. The quad is in the whole picture's pixels."""
    image = frame.pixels(scale)
    if image.shape[1] != frame.width:
        quad = quad * np.float32(image.shape[1] / frame.width)
    return warp(image, quad, size, most_skipped)


def warp(image: np.ndarray, quad: np.ndarray, size: tuple[int, int], most_skipped: float = _MOST_SKIPPED) -> np.ndarray:
    """The quad's contents, upright at `size`. Beyond the picture, its edge is repeated.

    Bilinear sampling skips pixels. Where the quad is reduced by more than `most_skipped`, more are averaged in.
    """
    if max(image.shape) > LARGEST_SOURCE:
        left, top = np.clip(quad.min(0) - 2, 0, np.subtract(image.shape[1::-1], 1)).astype(int)
        return warp(
            image[top : top + LARGEST_SOURCE, left : left + LARGEST_SOURCE], quad - (left, top), size, most_skipped
        )
    samples = min(int(sides(quad)[0] / size[0] / most_skipped) + 1, _MAX_SAMPLES)
    width, height = size[0] * samples, size[1] * samples
    matrix = cv2.getPerspectiveTransform(_pixel_corners(width, height), np.asarray(quad - 0.5, np.float32))
    if width * height <= _BAND_PIXELS:
        view = cv2.warpPerspective(image, matrix, (width, height), None, _WARP_FLAGS, cv2.BORDER_REPLICATE)
    else:
        view = np.empty((height, width, *image.shape[2:]), image.dtype)
        rows = max(_BAND_PIXELS // width, 1)
        for top in range(0, height, rows):
            band = view[top : top + rows]
            cv2.warpPerspective(image, matrix, (width, len(band)), band, _WARP_FLAGS, cv2.BORDER_REPLICATE)
            matrix[:, 2] += rows * matrix[:, 1]
    return view if samples == 1 else cv2.resize(view, size, interpolation=cv2.INTER_AREA)


@lru_cache(maxsize=64)
def _pixel_corners(width: int, height: int) -> np.ndarray:
    """OpenCV counts from the centre of the first pixel, and we from its corner."""
    return rectangle(-0.5, -0.5, width - 0.5, height - 0.5)


def stretch_contrast(view: np.ndarray) -> np.ndarray:
    """Spread the levels of the view's middle over 0..255, so that night and noon look alike to a small network."""
    height, width = view.shape[:2]
    middle = view[height // 4 : -height // 4, width // 6 : -width // 6]
    darkest, lightest = cv2.minMaxLoc(middle.reshape(len(middle), -1))[:2]
    gain = 224 / max(lightest - darkest, _LEAST_RANGE)
    return cv2.addWeighted(view, gain, view, 0, 16 - gain * darkest, dtype=cv2.CV_8U)


def even_light(view: np.ndarray) -> np.ndarray:
    """`stretch_contrast`, once the slow change of light along the view is taken out: glare would clip one end."""
    rows = view.reshape(len(view), -1).astype(np.float32)
    row_weights, fit, curves = _parabola(*view.shape[:2])
    rows -= fit @ (row_weights @ rows) @ curves
    return stretch_contrast(rows.reshape(view.shape))


@cache
def _parabola(height: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What averages the middle rows, what takes a row of BGR pixels to a parabola's terms, and what takes it back.

    The view's rim may lie beyond the object, and has no say.
    """
    margin = height // 5
    row_weights = np.pad(np.full(height - 2 * margin, 1 / (height - 2 * margin), np.float32), margin)
    across = np.linspace(-1, 1, width).repeat(3)
    inside = np.abs(across) < 0.88
    curves = np.vander(across.clip(-0.88, 0.88), 3)
    return row_weights, np.linalg.pinv(curves * inside[:, None]).astype(np.float32), curves.T.astype(np.float32)
