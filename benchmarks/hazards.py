"""Labelled photos, changed in the ways that make a reader sure and wrong, or make it miss a legible plate.

The shipped models learn from patches, blots, bars and scribbles. `UNTRAINED_COVERS` must stay unlike those.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.accuracy import Case
from benchmarks.conditions import Change, Changed, add_arguments, main_plates, placed, reframe, score_conditions
from sdk.vision.geometry import bounding_box, frame_of, rectangle, region, sides
from sdk.vision.rectify import warp
from trainers.datasets.plates import LabelledPhoto

__all__ = ["add_arguments", "run"]

Painter = Callable[[np.ndarray, tuple[int, int], Generator], None]  # draws on a BGRA plate, near a character's middle

_PLATE = 440, 140  # covers are drawn in millimetres
_CHARACTER_MIDDLES = 37, 94, 173, 230, 287, 344, 401
_TRIES = 3  # of each cover or cut on each photo


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Score the reader under each hazard."""
    return score_conditions(options, HAZARDS, cases)


def cases(photos: list[LabelledPhoto], hazard: str) -> Iterator[Case]:
    """The photos under one of `HAZARDS`. A reflection is not labelled, so a read of it counts as a stray one."""
    rng = np.random.default_rng(0)
    for name, image, corners, label in main_plates(photos):
        for _ in range(_TRIES if hazard in HIDING else 1):
            changed, moved = HAZARDS[hazard](image, corners, rng)
            yield name, changed, [replace(label, corners=moved)]


def _covered(image: np.ndarray, corners: np.ndarray, rng: Generator, painter: Painter) -> Changed:
    """The cover gets the plate's light, and is drawn in the plate's perspective."""
    plate = warp(image, corners, _PLATE)
    sheet = cv2.cvtColor(plate, cv2.COLOR_BGR2BGRA)
    sheet[..., 3] = 0
    painter(sheet, (int(rng.choice(_CHARACTER_MIDDLES) + rng.integers(-14, 15)), int(rng.choice([45, 70, 95]))), rng)
    if painter is not _scraped:
        sheet[..., :3] = sheet[..., :3] * min(np.percentile(plate, 98) / 220, 1)
    sheet = cv2.GaussianBlur(sheet, (0, 0), 0.4 * _PLATE[0] / sides(corners)[0])
    matrix = cv2.getPerspectiveTransform(frame_of(sheet), corners)
    laid = cv2.warpPerspective(sheet, matrix, image.shape[1::-1])
    opacity = laid[..., 3].astype(np.float32) / 255
    return cv2.blendLinear(np.ascontiguousarray(laid[..., :3]), image, opacity, 1 - opacity), corners


def _mud(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    for offset in rng.integers(-14, 15, (5, 2)):
        cv2.circle(sheet, np.add(middle, offset).tolist(), int(rng.integers(9, 19)), (45, 75, 110, 255), -1)


def _tape(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    shade = int(rng.choice([20, 235]))
    cv2.rectangle(sheet, np.subtract(middle, 24).tolist(), np.add(middle, 24).tolist(), (shade, shade, shade, 255), -1)


def _scraped(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    ground = np.median(sheet[20:120, 120:148, :3], (0, 1)).tolist()  # round the dot
    cv2.rectangle(sheet, np.subtract(middle, 22).tolist(), np.add(middle, 22).tolist(), (*ground, 255), -1)


def _bar(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    sheet[2 * _PLATE[1] // 3 :] = (*[int(rng.integers(30, 200))] * 3, 255)


def _leaf(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    """Five pointed lobes, with veins."""
    paint = [(30, 120, 50, 255), (20, 150, 200, 255), (25, 60, 160, 255)][rng.integers(3)]
    angles = rng.uniform(0, 6.3) + np.arange(10) * np.pi / 5
    outline = middle + np.column_stack([np.cos(angles), np.sin(angles)]) * np.tile([[40], [17]], (5, 1))
    cv2.fillPoly(sheet, [outline.astype(np.int32)], paint)
    for tip in outline[::2]:
        cv2.line(sheet, middle, tip.astype(int).tolist(), (90, 190, 170, 255), 2)


def _snow(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    for offset in rng.normal(0, 16, (60, 2)):
        cv2.circle(sheet, (middle + offset).astype(int).tolist(), int(rng.integers(2, 6)), (250, 245, 240, 255), -1)


def _finger(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    knuckle = middle[0] + int(rng.integers(-50, 51)), -20 if middle[1] < 60 else 160
    for width, paint in (38, (95, 120, 170, 255)), (26, (125, 155, 210, 255)), (10, (150, 180, 230, 255)):
        cv2.line(sheet, knuckle, middle, paint, width)


def _sticker(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    """Round, and printed."""
    cv2.circle(sheet, middle, 27, (*rng.integers(120, 256, 3).tolist(), 255), -1)
    cv2.circle(sheet, middle, 22, (30, 30, 30, 255), 2)
    cv2.putText(sheet, str(rng.integers(10, 100)), (middle[0] - 16, middle[1] + 8), 0, 0.8, (30, 30, 30, 255), 2)


def _tow_ball(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    cv2.line(sheet, (middle[0], 95), (middle[0], 140), (60, 60, 60, 255), 22)
    for radius in range(26, 2, -4):
        cv2.circle(
            sheet, (middle[0] - (26 - radius) // 3, 82 + radius // 3), radius, (*[255 - 8 * radius] * 3, 255), -1
        )


def _chain(sheet: np.ndarray, middle: tuple[int, int], rng: Generator) -> None:
    for x in range(0, _PLATE[0], 24):
        y = middle[1] + 15 - (x - middle[0]) ** 2 // 700
        cv2.ellipse(sheet, (x, y), (15, 9), 0, 0, 360, (150, 150, 150, 255), 5)


def _tenth_outside(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    left, _, right, _ = bounding_box(corners)
    lost = rng.uniform(0.08, 0.12) * (right - left)
    if rng.random() < 0.5:
        return image[:, : round(right - lost)], corners
    start = max(round(left + lost), 0)
    return image[:, start:], corners - np.array([start, 0], np.float32)


def _wet_floor(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    """The picture round the plate, mirrored about a line a little under it."""
    left, top, right, bottom = bounding_box(region(corners, -1, -3, 2, rng.uniform(1.6, 3)))
    start = np.maximum([left, top], 0).astype(int)
    above = image[start[1] : int(bottom), start[0] : int(right)]
    mirrored = cv2.GaussianBlur(above[::-1], (0, 0), rng.uniform(0.3, 1) * sides(corners)[0] / 100)
    return np.vstack([above, cv2.convertScaleAbs(mirrored, alpha=rng.uniform(0.45, 0.85))]), corners - np.array(
        start, np.float32
    )


def _board(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    board = np.full((60, 150, 3), (30, 190, 235), np.uint8)
    cv2.putText(board, "#%&", (8, 48), 0, 1.7, (20, 20, 20), 6)
    board = cv2.convertScaleAbs(board, alpha=min(np.percentile(warp(image, corners, _PLATE), 98) / 220, 1))
    matrix = cv2.getPerspectiveTransform(frame_of(board), region(corners, 0.1, 1.02, 0.9, 2.1))
    return cv2.warpPerspective(
        board, matrix, image.shape[1::-1], image.copy(), borderMode=cv2.BORDER_TRANSPARENT
    ), corners


def _strong_perspective(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    """The plate fills the frame, and its near end is twice as high as its far end."""
    target = rectangle(60, 360, 1140, 600) + np.array([0, rng.uniform(-40, 40)], np.float32)
    top, bottom = (0, 3) if rng.random() < 0.5 else (1, 2)
    target[top, 1] -= 120
    target[bottom, 1] += 120
    return reframe(image, corners, target, (1200, 900))


def _motion(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    """Nine pixels of it, on a plate of 120."""
    image, corners = reframe(image, corners, placed(corners, 120, np.array([320, 240])), (640, 480))
    return cv2.blur(image, (9, 1)), corners


def _overexposed(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    return cv2.convertScaleAbs(image, alpha=min(200 / max(warp(image, corners, _PLATE).mean(), 1), 4)), corners


TRAINED_COVERS = {"mud": _mud, "tape": _tape, "scraped": _scraped, "bar": _bar}
UNTRAINED_COVERS = {
    "leaf": _leaf,
    "snow": _snow,
    "finger": _finger,
    "sticker": _sticker,
    "tow ball": _tow_ball,
    "chain": _chain,
}
HIDING: dict[str, Change] = {
    **{name: partial(_covered, painter=painter) for name, painter in (TRAINED_COVERS | UNTRAINED_COVERS).items()},
    "a tenth out of frame": _tenth_outside,
}
HAZARDS: dict[str, Change] = HIDING | {
    "wet floor": _wet_floor,
    "board under the plate": _board,
    "strong perspective": _strong_perspective,
    "motion blur": _motion,
    "overexposed": _overexposed,
}
