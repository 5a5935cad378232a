"""Augmenting plate views: imperfect corners, poor cameras, and plates that cannot be read whole."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from sdk.plates.grammar import Layout
from sdk.vision.geometry import UNIT_SQUARE, blend_weights, bounding_box, rectangle, region
from trainers.datasets.plate_corpus import Sighting
from trainers.synthesis import camera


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
    """The view as a worse camera gives it, and whether it has lost its colour."""
    draws = rng.random(7)
    if draws[0] < 0.3:
        view = camera.lighting(view, rng)
    view = camera.recolour(view, rng)
    if draws[1] < 0.5:
        view = camera.blur(view, rng, rng.uniform(0.3, softest))
    elif draws[1] > 0.9:
        view = cv2.addWeighted(view, 2, cv2.GaussianBlur(view, (5, 5), 1.5), -1, 0)
    if draws[6] < 0.12:
        view = camera.headlamp(view, rng)
    elif draws[2] < 0.15:
        view = cv2.convertScaleAbs(view, alpha=rng.uniform(0.2, 0.7))
    elif draws[2] > 0.94:  # a flash burns the strokes out, and they thicken
        view = cv2.convertScaleAbs(view, alpha=rng.uniform(1.1, 1.7) * 255 / max(view.max(), 60))
    if draws[3] < 0.5:
        view = camera.noise(view, rng, rng.uniform(0.02, 0.35) ** 1.3 * 1.5 * cv2.meanStdDev(view)[1].mean() + 1)
    if draws[4] < 0.2:
        view = camera.jpeg(view, rng)
    return (camera.grey(view, rng), True) if draws[5] < 0.1 else (view, False)


def cut_off(plate: Sighting, rng: Generator) -> Sighting:
    """The plate with a character or more outside the picture."""
    left, top, right, bottom = bounding_box(plate.corners)
    lost, choice = rng.uniform(0.13, 0.4), rng.random()
    start, end = np.zeros(2, int), np.array(plate.image.shape[1::-1])
    if choice < 0.4:
        start[0] = left + lost * (right - left)
    elif choice < 0.8:
        end[0] = right - lost * (right - left)
    elif choice < 0.9:
        start[1] = top + (0.25 + lost) * (bottom - top)
    else:
        end[1] = bottom - (0.25 + lost) * (bottom - top)
    start = start.clip(0, end - 2)
    image = plate.image[start[1] : end[1], start[0] : end[0]]
    return replace(plate, image=image, corners=np.array(plate.corners - start, np.float32), layout=Layout.PARTIAL)


def cover(plate: Sighting, rng: Generator) -> Sighting:
    """The plate with something in front of a character or more."""
    width = rng.uniform(0.11, 0.35)
    left = float(np.clip(rng.uniform(-0.2, 1.1 - width), 0, 1 - width))
    top, bottom = rng.uniform(-0.5, 0.2), rng.uniform(0.8, 1.5)
    shape = blend_weights(rectangle(left, top, left + width, bottom)) @ plate.corners
    own = cv2.getRectSubPix(plate.image, (9, 9), region(plate.corners, 0.3, 0.3, 0.31, 0.31)[0].tolist())
    colour = cv2.mean(own)[:3] if rng.random() < 0.3 else (rng.integers(220) + rng.integers(36, size=3)).tolist()
    return replace(plate, image=cv2.fillConvexPoly(plate.image.copy(), np.int32(shape), colour), layout=Layout.PARTIAL)


def smear_province(view: np.ndarray, rng: Generator) -> np.ndarray:
    """A one-row view whose first character is past reading."""
    width = view.shape[1]
    smeared = cv2.GaussianBlur(view[:, : width // 4], (0, 0), rng.uniform(3.2, 6))
    weight = np.array(np.tile(np.clip((0.175 * width - np.arange(width // 4)) / 4, 0, 1), (len(view), 1)), np.float32)
    return cv2.hconcat([cv2.blendLinear(smeared, view[:, : width // 4], weight, 1 - weight), view[:, width // 4 :]])
