"""Things in front of a plate: tape, mud, bars, scribbles and scraped paint, in any colour or texture.

`benchmarks.covers` tests on other kinds of cover. Keep the two apart, or that figure means nothing.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from trainers.synthesis.chance import pick

_CHARACTER_WIDTH, _CHARACTER_ROWS = 0.11, (0.2, 0.8)  # in shares of the view
_VISIBLE_CHANGE = 0.9  # in standard deviations of the view's brightness


@dataclass(frozen=True)
class Covered:
    """A view, and the shares of its worst character's place that are `hidden`, and that look `changed` for it."""

    view: np.ndarray
    hidden: float
    changed: float


def cover(view: np.ndarray, rng: Generator, texture: np.ndarray) -> Covered:
    """An upright view of a plate with something on it. `texture` is any picture of the view's size."""
    height, width = view.shape[:2]
    mask = np.zeros((height, width), np.uint8)
    single = [[_patch]] * 5 + [[_blot]] * 4 + [[_bar]] * 3 + [[_scribble]] * 3 + [[_streak]]
    for draw in pick([*single, [_blot, _blot], [_patch, _blot]], rng):
        draw(mask, rng)
    if rng.random() < 0.5:
        mask = cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.4, 1.2) * width / 128)
    opacity = mask.astype(np.float32) * np.float32(min(rng.uniform(0.75, 1.6), 1) / 255)
    covered = cv2.blendLinear(_paint(view, rng, texture), view, opacity, 1 - opacity)

    before, after = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (view, covered))
    is_changed = cv2.absdiff(before, after) > _VISIBLE_CHANGE * cv2.meanStdDev(before)[1].item()
    return Covered(covered, _worst_character(mask > 127), _worst_character(is_changed))


def _worst_character(marked: np.ndarray) -> float:
    height, width = marked.shape
    columns = marked[round(_CHARACTER_ROWS[0] * height) : round(_CHARACTER_ROWS[1] * height)].mean(0)
    span = round(_CHARACTER_WIDTH * width)
    return float(np.convolve(columns[width // 25 : -width // 25], np.full(span, 1 / span), "valid").max())


def _paint(view: np.ndarray, rng: Generator, texture: np.ndarray) -> np.ndarray:
    """The plate's own ground (as where paint is scraped off), its ink, any colour, or a texture."""
    choice, paint = rng.random(), np.empty_like(view)
    middle = view[len(view) // 5 : -len(view) // 5 : 2, view.shape[1] // 10 : -view.shape[1] // 10 : 2].reshape(-1, 3)
    order = middle.sum(1).argsort()
    if choice < 0.45:
        paint[0] = middle[order[int(len(order) * pick([0.08, 0.3, 0.5, 0.5, 0.7, 0.95], rng))]]
    elif choice < 0.6:
        paint[0] = np.multiply(rng.uniform((0.3, 0.6, 0.85), (0.8, 0.85, 1)), rng.uniform(40, 190))  # earth
    elif choice < 0.75:
        paint[0] = rng.integers(256) if rng.random() < 0.6 else rng.integers(256, size=3)
    else:
        return texture
    paint[1:] = paint[0]
    return cv2.addWeighted(paint, 1, texture, share := rng.uniform(0, 0.5) ** 2, -110 * share)


def _place(mask: np.ndarray, rng: Generator) -> np.ndarray:
    return rng.uniform((0.05, 0.1), (0.95, 0.9)) * mask.shape[::-1]


def _patch(mask: np.ndarray, rng: Generator) -> None:
    size = np.exp(rng.uniform(np.log((0.045, 0.2)), np.log((0.3, 1.3)))) * mask.shape[::-1]
    corners = cv2.boxPoints((_place(mask, rng).tolist(), size.tolist(), rng.normal(0, 20) * (rng.random() < 0.5)))
    cv2.fillConvexPoly(mask, corners.round().astype(np.int32), 255)


def _blot(mask: np.ndarray, rng: Generator) -> None:
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    radii = np.exp(rng.uniform(np.log((0.03, 0.14)), np.log((0.13, 0.5)))) * mask.shape[::-1]
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * (1 + rng.normal(0, rng.uniform(0, 0.3), (12, 1)))
    cv2.fillPoly(mask, [(_place(mask, rng) + outline * radii).round().astype(np.int32)], 255)


def _bar(mask: np.ndarray, rng: Generator) -> None:
    """Along the plate: mostly over its foot, as a bumper or a barrier is."""
    height, width = mask.shape
    depth, choice = rng.uniform(0.15, 0.55), rng.random()
    middle = 1 - depth / 2 + 0.05 if choice < 0.55 else depth / 2 - 0.05 if choice < 0.75 else rng.uniform(0.3, 0.7)
    bar = (width / 2, middle * height), (1.2 * width, (depth + 0.1 * (choice < 0.75)) * height), rng.normal(0, 1.5)
    cv2.fillConvexPoly(mask, cv2.boxPoints(bar).round().astype(np.int32), 255)


def _scribble(mask: np.ndarray, rng: Generator) -> None:
    """A few strokes of a brush, which can make one character into another."""
    height = len(mask)
    path = _place(mask, rng) + rng.normal(0, rng.uniform(0.08, 0.2) * height, (rng.integers(3, 8), 2))
    cv2.polylines(mask, [path.round().astype(np.int32)], False, 255, max(round(rng.uniform(0.04, 0.11) * height), 1))


def _streak(mask: np.ndarray, rng: Generator) -> None:
    """A post or a strap, at any angle."""
    height, width = mask.shape
    streak = _place(mask, rng).tolist(), (rng.uniform(0.015, 0.08) * width, 3.0 * height), rng.normal(0, 35)
    cv2.fillConvexPoly(mask, cv2.boxPoints(streak).round().astype(np.int32), 255)
