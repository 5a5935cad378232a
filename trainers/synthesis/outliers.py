"""Pictures of no class, made from nothing or from a data set's own. Each is BGR."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from trainers.synthesis import camera
from trainers.synthesis.chance import pick

MakeOutlier = Callable[[Sequence[np.ndarray], Generator], np.ndarray]  # it is given the training pictures
Mix = list[tuple[float, MakeOutlier]]  # each kind of outlier, after its weight

_SIDE = 96


def parts_of(others: Sequence[np.ndarray], smallest: float) -> MakeOutlier:
    """Makes squares cut from the `others`, each of at least that share of its picture's shorter side."""

    def make(_: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
        image = pick(others, rng)
        side = max(round(min(image.shape[:2]) * smallest ** rng.random()), 1)
        top, left = rng.integers(np.array(image.shape[:2]) - side + 1)
        return image[top : top + side, left : left + side]

    return make


def any_of(others: Sequence[np.ndarray]) -> MakeOutlier:
    """Makes the `others` as they are."""
    return lambda _, rng: pick(others, rng)


def varied(make: MakeOutlier, augment: Callable[[np.ndarray, Generator], np.ndarray]) -> MakeOutlier:
    """Augments what `make` gives as the classes' own pictures are, so that the augmentation gives nothing away."""
    return lambda images, rng: augment(make(images, rng), rng)


def shapes(_: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """Coloured shapes over one another on a blotchy ground, which share some statistics with photos."""
    cells = rng.integers(1, 12)
    palette = rng.integers(256, size=(rng.integers(2, 8), 3), dtype=np.uint8)
    image = cv2.resize(palette[rng.integers(len(palette), size=(cells, cells))], (_SIDE, _SIDE))
    for size in np.sort(_SIDE * 0.6 * 0.1 ** rng.random(rng.integers(1, 30)))[::-1]:
        colour, centre = palette[rng.integers(len(palette))].tolist(), rng.uniform(0, _SIDE, 2)
        if rng.random() < 0.5:
            axes = 2 * size * rng.uniform(0.3, 1, 2)
            cv2.ellipse(image, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), colour, -1, cv2.LINE_AA)
        else:
            corners = centre + size * rng.uniform(-1, 1, (rng.integers(3, 6), 2))
            cv2.fillPoly(image, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    return camera.noise(camera.lighting(image, rng), rng, rng.uniform(0, 12))


def shuffled(images: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """A picture's tiles in another order: its colours and textures, without its shapes."""
    count = int(rng.integers(3, 6))
    side = 2 * _SIDE // count
    image = cv2.resize(pick(images, rng), (count * side, count * side))
    tiles = image.reshape(count, side, count, side, 3).swapaxes(1, 2).reshape(-1, side, side, 3)
    return rng.permutation(tiles).reshape(count, count, side, side, 3).swapaxes(1, 2).reshape(image.shape)


def row(images: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """Several light characters on black side by side, touching or apart."""
    count, side = int(rng.choice([2, 2, 2, 3, 3, 4, 6])), len(images[0])
    canvas = np.zeros((side + 6, count * side, 3), np.uint8)
    left = 0
    for _ in range(count):
        character = pick(images, rng)
        x, _, width, _ = cv2.boundingRect(character[:, :, 0])
        top = rng.integers(1, 6)
        place = canvas[top : top + side, left : left + width]
        np.maximum(place, character[:side, x : x + width], out=place)
        left += max(width + rng.integers(-2, 6), 5)
    return canvas


def overlaid(images: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """A light character on black, with another across it."""
    first = pick(images, rng)
    return np.maximum(first, cv2.resize(np.rot90(pick(images, rng), rng.choice([1, 3])), first.shape[1::-1]))


def scribble(_: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """A few light strokes on black, straight or curved, of the size of a handwritten character."""
    canvas = np.zeros((56, 56, 3), np.uint8)
    along, thickness = np.linspace(0, 1, 12)[:, None], int(rng.integers(3, 7))
    ends = rng.uniform(6, 50, (rng.integers(4, 7), 2))
    for start, end in zip(ends, ends[1:], strict=False):
        if rng.random() < 0.3:  # the pen is lifted
            start = rng.uniform(6, 50, 2)
        bend = rng.normal(0, 40, 2) * (rng.random() < 0.5)
        curve = start + along * (end - start) + along * (1 - along) * bend
        cv2.polylines(canvas, [curve.astype(np.int32)], False, (255, 255, 255), thickness)
    return cv2.resize(canvas, (28, 28), interpolation=cv2.INTER_AREA)
