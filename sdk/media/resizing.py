"""Reducing pictures quickly, on one core."""

import math

import cv2
import numpy as np

_SAMPLES_A_SIDE = 4  # source pixels averaged along each side of a reduced pixel; more change nothing visible
_BAND_PIXELS = 90_000  # OpenCV hands larger outputs to its own threads, whatever `threads` says


def resize(image: np.ndarray, size: tuple[int, int], samples: int = _SAMPLES_A_SIDE) -> np.ndarray:
    """Resize on one core without aliasing, at a cost set by the output's size and not the input's."""
    width, height = size
    if image.shape[:2] == (height, width):
        return image
    step = max(image.shape[1] / width, image.shape[0] / height)
    if step <= 2 or samples == 1:
        return _resize_in_bands(image, size, cv2.INTER_LINEAR)
    # Bilinear sampling and halving, the two fast kinds, together average four pixels a side.
    factor, method = (2, cv2.INTER_LINEAR) if step <= 1.5 * samples else (samples, cv2.INTER_NEAREST_EXACT)
    sampled = _resize_in_bands(image, (width * factor, height * factor), method)
    return _resize_in_bands(sampled, size, cv2.INTER_AREA)


def shrink(image: np.ndarray, scale: float, samples: int = _SAMPLES_A_SIDE) -> np.ndarray:
    """Reduce by a factor, and never enlarge."""
    if scale >= 1:
        return image
    return resize(image, (max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)), samples)


def _resize_in_bands(image: np.ndarray, size: tuple[int, int], method: int) -> np.ndarray:
    width, height = size
    bands = min(math.ceil(width * height / _BAND_PIXELS), height, len(image))
    if bands == 1:
        return cv2.resize(image, size, interpolation=method)
    resized = np.empty((height, width, *image.shape[2:]), np.uint8)
    for band in range(bands):
        top, bottom = height * band // bands, height * (band + 1) // bands
        first = min(round(top * len(image) / height), len(image) - 1)
        source = image[first : max(round(bottom * len(image) / height), first + 1)]
        cv2.resize(source, (width, bottom - top), resized[top:bottom], interpolation=method)
    return resized
