"""Drawings of everyday things that a classifier of photos takes for its own classes. Each is BGR."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from trainers.synthesis import augment, camera, outliers
from trainers.synthesis.chance import pick

_SIDE = 96
_RED, _BLUE, _YELLOW, _WHITE, _BLACK = (40, 40, 200), (190, 90, 20), (40, 200, 235), (235, 235, 235), (25, 25, 25)
_SIGN_COLOURS = [(_RED, _WHITE, _BLACK)] * 3 + [(_BLUE, _BLUE, _WHITE)] * 2  # the rim, the face and the symbol
_SIGN_COLOURS += [(_RED, _RED, _WHITE), (_WHITE, _YELLOW, _BLACK), (_BLACK, _WHITE, _BLACK), (_RED, _BLUE, _RED)]
_SIGN_OUTLINES = (32, 0), (32, 0), (3, 30), (3, 90), (4, 0), (4, 45), (8, 22.5)  # corners, and the first one's angle
_SKINS = np.array([(185, 200, 240), (140, 165, 215), (110, 145, 200), (55, 80, 125)])
_HAIRS = np.array([(20, 20, 25), (30, 50, 80), (90, 150, 190), (150, 150, 155)])


def sign(images: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """A painted shape with a rim and a symbol."""
    image = _ground(images, rng)
    rim, paint, ink = _SIGN_COLOURS[rng.integers(len(_SIGN_COLOURS))]
    corners, first = _SIGN_OUTLINES[rng.integers(len(_SIGN_OUTLINES))]
    angles = np.radians(first + 360 * np.arange(corners) / corners)
    outline = np.column_stack([np.cos(angles), np.sin(angles)])
    outline *= _SIDE * rng.uniform(0.36, 0.46) * rng.uniform([0.7, 0.95], 1) / np.abs(outline[:, 0]).max()
    centre = _SIDE / 2 - (outline.max(0) + outline.min(0)) / 2
    for share, colour in (1, rim), (rng.uniform(0.62, 0.85), paint):
        cv2.fillPoly(image, [(centre + share * outline).astype(np.int32)], colour, cv2.LINE_AA)
    side = int(rng.integers(26, 38 if corners == 3 else 62))
    symbol = cv2.resize(outliers.scribble(images, rng), (side, side)) / 255
    left, top = (centre - side / 2).astype(int)
    place = image[top : top + side, left : left + side]
    place[:] = place + symbol * (np.array(ink) - place)
    return _photographed(image, rng)


def face(images: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """A shaded head with hair, eyes, a nose and a mouth, from near or far."""
    image, skin = _ground(images, rng), rng.dirichlet([0.6] * len(_SKINS)) @ _SKINS
    hair, turn = rng.dirichlet([0.8, 0.5, 0.2, 0.1]) @ _HAIRS, rng.normal(0, 0.1)

    def oval(x: float, y: float, width: float, height: float, colour: np.ndarray, softness: float = 0.7) -> None:
        """In half-widths of the head, from its centre."""
        unit, mask = _SIDE / 4, np.zeros((_SIDE, _SIDE), np.float32)
        centre = _SIDE / 2 + unit * (np.array([x, y]) + rng.normal(0, 0.02, 2))
        size = 2 * unit * np.array([width, height]) * rng.uniform(0.88, 1.12, 2)
        cv2.ellipse(mask, (centre.tolist(), size.tolist(), rng.normal(0, 5)), 1, -1)
        mask, paint = cv2.blur(mask, (1 + 2 * round(softness),) * 2), np.full_like(image, colour.clip(0, 255))
        image[:] = cv2.blendLinear(paint, image, mask, 1 - mask)

    length = rng.uniform(1.05, 1.9)
    oval(0, 2.3, 2, 0.9, rng.uniform(0, 255, 3) * rng.random())  # the shoulders
    oval(0, length - 1.65, 1.2, length, hair)
    oval(0, 1.3, 0.55, 0.6, 0.7 * skin)  # the neck
    oval(0, 0, 1, 1.35, 0.8 * skin)
    oval(turn + rng.normal(0, 0.12), -0.05, 0.75, 1.1, skin, softness=4)
    oval(rng.normal(0, 0.3), -1.3, 0.9, rng.uniform(0.2, 0.65), hair)
    for x in turn - 0.42, turn + 0.42:
        oval(x, -0.2, 0.28, 0.17, skin * rng.uniform(0.55, 0.8), softness=2)
        oval(x, -0.42, 0.26, 0.045, (hair + 0.5 * skin) / 2)
        oval(x, -0.17, 0.19, 0.07, 0.5 * skin + 60)
        oval(x, -0.18, 0.1, 0.08, 0.15 * skin)
    oval(1.3 * turn, 0.35, 0.25, 0.08, skin * rng.uniform(0.5, 0.75), softness=1)
    oval(1.3 * turn, 0.1, 0.09, 0.25, 1.1 * skin, softness=1)
    oval(turn, 0.73, rng.uniform(0.3, 0.45), rng.uniform(0.07, 0.16), skin * (0.55, 0.48, 0.72))
    if rng.random() < 0.4:
        oval(turn, 0.7, 0.27, 0.05, 0.4 * skin + 130)  # teeth
    margin = int(rng.integers(0, 23))
    image = _photographed(cv2.resize(image[margin : _SIDE - margin, margin : _SIDE - margin], (_SIDE, _SIDE)), rng)
    return camera.grey(image, rng) if rng.random() < 0.2 else image


def page(_: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """Rows of dark dashes on paper, as print is from afar."""
    image = np.full((_SIDE, _SIDE, 3), rng.integers(190, 256), np.uint8)
    spacing, margin, shade = int(rng.integers(3, 14)), int(rng.integers(2, 20)), int(rng.integers(0, 170))
    for y in range(int(rng.integers(2, 25)), int(rng.integers(60, _SIDE)), spacing):
        x, end = margin, (_SIDE - margin) * min(rng.uniform(0.1, 2), 1)
        while x < end:
            length = int(rng.integers(1, 2 * spacing))
            cv2.rectangle(image, (x, y), (x + length, y + spacing // 3), (shade,) * 3, -1)
            x += length + 2 + spacing // 4
    return _photographed(image, rng) if rng.random() < 0.5 else image


def _ground(images: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """Real texture: a strip along the edge of one of the pictures, which seldom shows its subject."""
    image = np.rot90(pick(images, rng), int(rng.integers(4)))
    return cv2.resize(np.ascontiguousarray(image[: max(len(image) // 3, 1)]), (_SIDE, _SIDE))


def _photographed(image: np.ndarray, rng: Generator) -> np.ndarray:
    image = camera.recolour(augment.wobble(image, rng, degrees=12, stretch=0.1, shift=0.06), rng)
    if rng.random() < 0.6:
        image = camera.lighting(image, rng)
    if rng.random() < 0.3:
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.2, 0.8))
    return camera.noise(camera.blur(image, rng, rng.uniform(0.4, 1.8)), rng, rng.uniform(0, 12))
