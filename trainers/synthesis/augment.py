"""Augmentations for the classifiers. Each takes and gives a BGR picture."""

import cv2
import numpy as np
from numpy.random import Generator

from trainers.synthesis import camera


def wobble(
    image: np.ndarray, rng: Generator, *, degrees: float, stretch: float, shift: float, fill: float | None = None
) -> np.ndarray:
    """A random affine change; `stretch` and `shift` are shares of the side. With no `fill`, the edge is mirrored."""
    height, width = image.shape[:2]
    draws = rng.random(7) * 2 - 1
    matrix = cv2.getRotationMatrix2D((0, 0), degrees * draws[0], 1)
    matrix[:, :2] += stretch * draws[1:5].reshape(2, 2)
    centre = np.array([width - 1, height - 1]) / 2
    matrix[:, 2] = centre - matrix[:, :2] @ centre + shift * draws[5:] * (width, height)
    border = cv2.BORDER_REFLECT if fill is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(image, matrix, (width, height), borderMode=border, borderValue=(fill or 0,) * 3)


def handwriting(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Another hand and another pen, for a light digit on black."""
    if rng.random() < 0.3:  # warping softens a stroke, and many real ones are crisp
        return image
    digit = cv2.copyMakeBorder(image[:, :, 0], 4, 4, 4, 4, cv2.BORDER_CONSTANT)
    digit = wobble(digit, rng, degrees=10, stretch=0.14, shift=0.02, fill=0)
    side = len(digit)
    if rng.random() < 0.5:
        bend = cv2.resize(rng.standard_normal((5, 5, 2), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)
        digit = cv2.remap(digit, bend + np.indices((side, side), np.float32).T, None, cv2.INTER_LINEAR)
    if rng.random() < 0.3:  # a scan, which the SDK cuts to black and white, and thickens if it must
        digit = cv2.resize(digit, None, fx=(scale := rng.uniform(1.5, 3.5)), fy=scale, interpolation=cv2.INTER_CUBIC)
        return cv2.merge([cv2.threshold(digit, rng.uniform(0.3, 0.8) * digit.max(), 255, cv2.THRESH_BINARY)[1]] * 3)
    if rng.random() < 0.5:  # a blurred stroke cut at another level is thinner or thicker
        gain, level = rng.uniform(1.5, 5), rng.uniform(0.15, 0.6) * digit.max()
        digit = cv2.addWeighted(cv2.GaussianBlur(digit, (3, 3), 0.7), gain, digit, 0, 100 - gain * level)
    if rng.random() < 0.25:  # the pen skips
        digit = cv2.circle(digit, rng.integers(10, side - 10, 2).tolist(), 2, 0, -1)
    return cv2.merge([digit] * 3)


def sign(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Never mirrored: left and right are different signs."""
    if rng.random() < 0.15:  # bleached by the sun
        image = cv2.convertScaleAbs(image, alpha=(kept := rng.uniform(0.4, 0.9)), beta=(1 - kept) * 300)
    image = camera.recolour(wobble(image, rng, degrees=9, stretch=0.13, shift=0.08), rng)
    if rng.random() < 0.35:
        image = camera.lighting(image, rng)
    if rng.random() < 0.3:
        image = camera.blur(image, rng, rng.uniform(0.3, 1.3) * len(image) / 64)
    return _patch_over(image, rng, 0.3) if rng.random() < 0.25 else image


def thumbnail(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Mirroring, shifts by whole pixels, which keep a tiny picture sharp, another light, and a hidden part."""
    height, width = image.shape[:2]
    top, left = rng.integers(7, size=2)
    image = cv2.copyMakeBorder(image, 3, 3, 3, 3, cv2.BORDER_REFLECT)[top : top + height, left : left + width]
    image = camera.recolour(cv2.flip(image, 1) if rng.random() < 0.5 else image, rng, 0.4)
    return _patch_over(image, rng, 0.45) if rng.random() < 0.4 else image


def photo(image: np.ndarray, rng: Generator, mirror: bool = True) -> np.ndarray:
    """Another framing, light and sharpness."""
    height, width = image.shape[:2]
    kept_height, kept_width = np.ceil(rng.uniform(0.75, 1, 2) * (height, width)).astype(int)
    top, left = rng.integers(height - kept_height + 1), rng.integers(width - kept_width + 1)
    image = image[top : top + kept_height, left : left + kept_width]
    if mirror and rng.random() < 0.5:
        image = cv2.flip(image, 1)
    if rng.random() < 0.25:
        image = camera.blur(image, rng, rng.uniform(0.3, 1.2))
    return camera.recolour(image, rng, 0.5)


def _patch_over(image: np.ndarray, rng: Generator, share: float) -> np.ndarray:
    size = (share * rng.uniform(0.5, 1, 2) * image.shape[1::-1]).astype(int)
    corner = rng.integers(image.shape[1::-1] - size)
    return cv2.rectangle(
        image.copy(), corner.tolist(), (corner + size).tolist(), rng.integers(256, size=3).tolist(), -1
    )
