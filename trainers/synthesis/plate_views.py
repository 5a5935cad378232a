"""Augmenting plate views: imperfect corners, poor cameras, and plates that cannot be read whole."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from sdk.vision.geometry import UNIT_SQUARE, blend_weights, bounding_box, rectangle
from trainers.datasets.plate_corpus import PlateSample
from trainers.synthesis import camera

_DISTANT_SHARE = 0.25


def misplace(
    corners: np.ndarray, rng: Generator, *, across: tuple[float, float], down: tuple[float, float], slant: float
) -> np.ndarray:
    """Each side moves outward by a share drawn from its range, and the quad tilts and shears by about `slant`."""
    left, right = rng.uniform(*across, 2)
    top, bottom = rng.uniform(*down, 2)
    points = rectangle(-left, -top, 1 + right, 1 + bottom)
    shear, tilt = rng.standard_normal(2) * slant
    points += (UNIT_SQUARE[:, ::-1] - 0.5) * (0.35 * shear, tilt) + rng.standard_normal((4, 2)) * slant * (0.07, 0.2)
    return blend_weights(points) @ corners


def degrade(view: np.ndarray, rng: Generator, softest: float) -> tuple[np.ndarray, bool]:
    """The view as a worse camera gives it, and whether it has lost its colour. `softest` is the widest blur."""
    if rng.random() > _DISTANT_SHARE:
        return _photographed(view, rng, softest)
    # A distant plate is enlarged after the camera has done its harm, so its grain is as coarse as its strokes.
    scale = rng.uniform(0.4, 0.85)
    small = cv2.resize(view, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small, is_grey = _photographed(small, rng, softest * scale / 2)
    return cv2.resize(small, view.shape[1::-1]), is_grey


def _photographed(view: np.ndarray, rng: Generator, softest: float) -> tuple[np.ndarray, bool]:
    light, focus, exposure, grain, compression, infrared = rng.random(6).tolist()
    if light < 0.25:
        view = camera.lighting(view, rng)
    view = camera.recolour(view, rng)
    if focus < 0.38:
        view = camera.blur(view, rng, rng.uniform(min(0.3, softest), softest))
    elif focus < 0.52:
        view = camera.motion(view, rng, rng.uniform(2, 6 + 5 * softest) * view.shape[1] / 128)
    elif focus > 0.92:
        view = cv2.addWeighted(view, 2, cv2.GaussianBlur(view, (5, 5), 1.5), -1, 0)
    if exposure < 0.17:
        view, grain = camera.headlamp(view, rng), 1
    elif exposure < 0.26:
        view = cv2.convertScaleAbs(view, alpha=rng.uniform(0.15, 0.7))
    elif exposure < 0.35:
        view = camera.overexpose(view, rng)
    if grain < 0.5:
        view = camera.noise(view, rng, rng.uniform(0.02, 0.35) ** 1.3 * 1.5 * cv2.meanStdDev(view)[1].mean() + 1)
    if compression < 0.15:
        view = camera.jpeg(view, rng)
    return (camera.grey(view, rng), True) if infrared < 0.08 else (view, False)


def cut_off(plate: PlateSample, rng: Generator, lost: float) -> PlateSample:
    """The picture, cut so that this share of the plate's width lies outside it, or about as much of its characters."""
    left, top, right, bottom = bounding_box(plate.corners)
    start, end, side = np.zeros(2, int), np.array(plate.image.shape[1::-1]), rng.random()
    if side < 0.35:
        start[0] = left + lost * (right - left)
    elif side < 0.75:
        end[0] = right - lost * (right - left)
    elif side < 0.85:
        start[1] = top + (0.12 + 3 * min(lost, 0.2)) * (bottom - top)
    else:
        end[1] = bottom - (0.12 + 3 * min(lost, 0.2)) * (bottom - top)
    end = end.clip(2, None)
    start = start.clip(0, np.minimum(end, plate.image.shape[1::-1]) - 2)
    image = plate.image[start[1] : end[1], start[0] : end[0]]
    corners, *others = (np.array(quad - start, np.float32) for quad in (plate.corners, *plate.others))
    return replace(plate, image=image, corners=corners, others=tuple(others))


def smear_first_character(view: np.ndarray, rng: Generator) -> np.ndarray:
    """A one-row view whose first character is past reading."""
    width = view.shape[1]
    start = view[:, : width // 4]
    if rng.random() < 0.5:  # its strokes are averaged away, and only a glow of its size is left
        glow = cv2.GaussianBlur(cv2.addWeighted(start, 0.5, start[::-1], 0.5, 0), (0, 0), rng.uniform(2.4, 4.5))
    else:
        glow = cv2.GaussianBlur(start, (0, 0), rng.uniform(3.2, 6))
    edge = np.clip((rng.uniform(0.16, 0.18) * width - np.arange(width // 4)) / rng.uniform(1, 4), 0, 1)
    weight = np.array(np.tile(edge, (len(view), 1)), np.float32)
    weight[: rng.integers(5)] = weight[len(view) - rng.integers(5) :] = 0
    return cv2.hconcat([cv2.blendLinear(glow, start, weight, 1 - weight), view[:, width // 4 :]])
