"""Cutting the views that the refiner and the recogniser look at. Training calls these too."""

from functools import cache

import cv2
import numpy as np

from sdk.plates.grammar import Layout
from sdk.vision.geometry import from_pose, rectangle, region, sides, to_pose

SURROUNDINGS = (-0.3, -0.55, 1.3, 1.55)  # what the refiner sees, in shares of the proposed plate
_ROWS = {
    Layout.TWO_ROWS: ((0.18, 0.0, 0.82, 0.42), (0.01, 0.33, 0.99, 1.0)),
    Layout.SMALL_TWO_ROWS: ((0.13, 0.0, 0.87, 0.5), (0.01, 0.4, 0.99, 1.0)),
}
_TOP_ROW_SHARE = 5 / 16
_BAND_PIXELS = 16_384  # OpenCV hands larger warps to its own threads, whatever `threads` says
_LEAST_RANGE = 40  # grey levels; a flatter view is mostly noise, and is not stretched further


def warp(image: np.ndarray, quad: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The quad's contents, upright at `size`. A large quad is sampled finely and averaged, against aliasing."""
    samples = min(max(int(sides(quad)[0] / size[0] / 2.2 + 0.9), 1), 4)
    width, height = size[0] * samples, size[1] * samples
    matrix = cv2.getPerspectiveTransform(
        rectangle(-0.5, -0.5, width - 0.5, height - 0.5), np.array(quad - 0.5, np.float32)
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if max(image.shape) > 32_000:  # OpenCV 4 addresses the source with 16 bits
        left, top = np.clip(quad.min(0) - 2, 0, np.subtract(image.shape[1::-1], 1)).astype(int)
        return warp(image[top : top + 32_000, left : left + 32_000], quad - (left, top), size)
    view = np.empty((height, width, *image.shape[2:]), image.dtype)
    rows = max(_BAND_PIXELS // width, 1)
    for top in range(0, height, rows):
        band = view[top : top + rows]
        cv2.warpPerspective(image, matrix, (width, len(band)), band, flags, cv2.BORDER_REPLICATE)
        matrix[:, 2] += rows * matrix[:, 1]
    return view if samples == 1 else cv2.resize(view, size, interpolation=cv2.INTER_AREA)


def surroundings(quad: np.ndarray) -> np.ndarray:
    return region(from_pose(to_pose(quad)), *SURROUNDINGS)


def unfold(image: np.ndarray, quad: np.ndarray, size: tuple[int, int], layout: Layout) -> np.ndarray:
    """The plate as one line of text: a top row is set to the left of the bottom row."""
    if layout not in _ROWS:
        return warp(image, quad, size)
    top_width = round(size[0] * _TOP_ROW_SHARE)
    widths = top_width, size[0] - top_width
    return cv2.hconcat(
        [warp(image, region(quad, *row), (width, size[1])) for row, width in zip(_ROWS[layout], widths, strict=True)]
    )


def stretch_contrast(view: np.ndarray) -> np.ndarray:
    """Spread the levels of the view's middle over 0..255, so that night and noon look alike to a small network."""
    height, width = view.shape[:2]
    middle = view[height // 4 : -height // 4, width // 6 : -width // 6]
    darkest, lightest = cv2.minMaxLoc(middle.reshape(len(middle), -1))[:2]
    gain = 224 / max(lightest - darkest, _LEAST_RANGE)
    return cv2.addWeighted(view, gain, view, 0, 16 - gain * darkest, dtype=cv2.CV_8U)


def even_light(view: np.ndarray) -> np.ndarray:
    """`stretch_contrast`, once the slow change of light along the plate is taken out: glare would clip the province."""
    rows = view.reshape(len(view), -1).astype(np.float32)
    margin = len(view) // 5
    fit, curves = _parabola(view.shape[1])
    rows -= fit @ rows[margin:-margin].sum(0) / (len(view) - 2 * margin) @ curves
    return stretch_contrast(rows.reshape(view.shape))


@cache
def _parabola(width: int) -> tuple[np.ndarray, np.ndarray]:
    """What takes a row of BGR pixels to the three terms of a parabola, and back. Its ends may be past the plate."""
    across = np.linspace(-1, 1, width).repeat(3)
    inside = np.abs(across) < 0.88
    curves = np.vander(across.clip(-0.88, 0.88), 3)
    return np.linalg.pinv(curves * inside[:, None]).astype(np.float32), curves.T.astype(np.float32)
