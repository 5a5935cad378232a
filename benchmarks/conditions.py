"""Labelled photos, changed to the conditions under which plate readers fail."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.accuracy import Case, score_plates
from benchmarks.models import identity, open_model
from sdk.errors import DataError
from sdk.media.pictures import load_image
from sdk.runtime.batching import chunks
from sdk.vision.geometry import bounding_box, from_pose, region, sides, to_pose
from trainers.datasets import plates
from trainers.datasets.plates import LabelledPhoto, PlateLabel

Changed = tuple[np.ndarray, np.ndarray]  # a picture, and its plate's corners
Change = Callable[[np.ndarray, np.ndarray, Generator], Changed]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `conditions`, and of `hazards`."""
    parser.add_argument("model", nargs="?", default="plates", metavar="MODEL")
    parser.add_argument("--data", type=Path, required=True, metavar="SET", help="photos labelled with text and corners")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Score the reader under each condition."""
    return score_conditions(options, NAMES, cases)


def score_conditions(
    options: argparse.Namespace, names: Iterable[str], cases_of: Callable[[list[LabelledPhoto], str], Iterator[Case]]
) -> dict[str, Any]:
    """A set of results for each name, on the cases that `cases_of` makes of the photos."""
    reader, photos = open_model(options.model, options.device, options.threads), plates.read(options.data)
    tallies = {name: score_plates(reader, cases_of(photos, name)) for name in names}
    return {**identity(reader), "sets": [{"name": name, **tally.summary()} for name, tally in tallies.items()]}


def reframe(image: np.ndarray, corners: np.ndarray, target: np.ndarray, size: tuple[int, int]) -> Changed:
    """The photo on a canvas of `size`, moved so that its plate lies at `target`."""
    scale = sides(target)[0] / sides(corners)[0]
    if scale < 0.7:  # a camera averages where a warp would only sample
        image, corners = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), corners * scale
    matrix = cv2.getPerspectiveTransform(np.array(corners - 0.5, np.float32), np.array(target - 0.5, np.float32))
    return cv2.warpPerspective(image, matrix, size, borderMode=cv2.BORDER_REPLICATE), np.array(target, np.float32)


def placed(corners: np.ndarray, width: float, centre: np.ndarray) -> np.ndarray:
    """The corners, scaled to this width and moved to this centre."""
    return np.asarray((corners - corners.mean(0)) * width / sides(corners)[0] + centre)


def _tight_crop(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    left, top, right, bottom = (max(round(edge), 0) for edge in bounding_box(corners))
    return image[top:bottom, left:right], corners - np.array([left, top], np.float32)


def _close_up(image: np.ndarray, corners: np.ndarray, rng: Generator, from_side: bool = False) -> Changed:
    target = placed(corners, 1600 * rng.uniform(0.65, 0.9), np.array([800, 600]))
    if from_side:
        far_side = [0, 3] if rng.random() < 0.5 else [1, 2]
        target = (target - (800, 600)) * (0.8, 1.2) + (800, 600)
        target[far_side] = (target[far_side] - target[far_side].mean(0)) * 0.72 + target[far_side].mean(0) - (0, 110)
    return reframe(image, corners, target, (1600, 1200))


def _tilt(image: np.ndarray, corners: np.ndarray, rng: Generator, degrees: float) -> Changed:
    matrix = cv2.getRotationMatrix2D((0, 0), degrees * rng.choice([-1, 1]), 1)[:, :2]
    room = 0.7 * sides(corners)[0]
    size = np.maximum(image.shape[1::-1], 2 * room).astype(int)
    centre = corners.mean(0).clip(room, size - room)
    return reframe(image, corners, (corners - corners.mean(0)) @ matrix.T + centre, tuple(size.tolist()))


def _distant(image: np.ndarray, corners: np.ndarray, rng: Generator, width: int, size: tuple[int, int]) -> Changed:
    return reframe(image, corners, placed(corners, width, rng.uniform(0.25, 0.75, 2) * size), size)


def _grey(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), corners


def _night(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    """A third of the light, sensor noise, and a headlamp that glares onto one end of the plate."""
    width = sides(corners)[0]
    lamp = corners.mean(0) + (rng.choice([-1, 1]) * 0.9 * width, -0.3 * width)
    across, down = (
        np.exp(-(((np.arange(side) - at) / (0.55 * width)) ** 2))
        for side, at in zip(image.shape[1::-1], lamp, strict=True)
    )
    glare = 255 * np.outer(down, across).astype(np.float32)[..., None]
    return (0.33 * image.astype(np.float32) + glare + 6 * rng.standard_normal(image.shape, np.float32)).clip(
        0, 255
    ).astype(np.uint8), corners


def _cut_off(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    left, _, right, _ = bounding_box(corners)
    if rng.random() < 0.5:
        return image[:, : round(right - 0.2 * (right - left))], corners
    start = round(left + 0.2 * (right - left))
    return image[:, start:], corners - np.array([start, 0], np.float32)


def _covered(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    left = round(rng.uniform(0, 0.8), 1)
    shape = region(corners, left, -0.3, left + 0.2, 1.3).astype(np.int32)
    return cv2.fillConvexPoly(image.copy(), shape, rng.integers(256, size=3).tolist()), corners


def _blurred_province(image: np.ndarray, corners: np.ndarray, rng: Generator) -> Changed:
    left, top, right, bottom = (max(round(edge), 0) for edge in bounding_box(region(corners, 0, 0, 0.15, 1)))
    changed = image.copy()
    changed[top:bottom, left:right] = cv2.GaussianBlur(image[top:bottom, left:right], (0, 0), sides(corners)[0] / 25)
    return changed, corners


READABLE: dict[str, Change] = {
    "tight crop": _tight_crop,
    "close-up": _close_up,
    "close-up from the side": partial(_close_up, from_side=True),
    "tilt of 30°": partial(_tilt, degrees=30),
    "tilt of 45°": partial(_tilt, degrees=45),
    "70 px in 1080p": partial(_distant, width=70, size=(1920, 1080)),
    "150 px in 24 MP": partial(_distant, width=150, size=(6000, 4000)),
    "grey": _grey,
    "night and glare": _night,
}
UNREADABLE: dict[str, Change] = {
    "a fifth out of frame": _cut_off,
    "a fifth covered": _covered,
    "blurred province": _blurred_province,
}
DOZEN = "a dozen in a frame"
NAMES = (*READABLE, DOZEN, *UNREADABLE)


def main_plates(photos: list[LabelledPhoto]) -> Iterator[tuple[str, np.ndarray, np.ndarray, PlateLabel]]:
    """Each photo's widest plate that has a text and corners."""
    if not any(label.text and label.corners is not None for photo in photos for label in photo.plates):
        raise DataError("no plate in the set has both a text and corners; give them in a labels.jsonl")
    for photo in photos:
        labels = [(label.corners, label) for label in photo.plates if label.text and label.corners is not None]
        if labels:
            corners, label = max(labels, key=lambda pair: sides(pair[0])[0])
            # Marked corners are a little off, and a perspective fitted to them would bend the rest of the photo.
            yield photo.path.name, load_image(photo.path), from_pose(to_pose(corners)), label


def cases(photos: list[LabelledPhoto], condition: str) -> Iterator[Case]:
    """The photos under one of the conditions in `NAMES`."""
    rng = np.random.default_rng(0)
    if condition != DOZEN:
        for name, image, corners, label in main_plates(photos):
            changed, moved = (READABLE | UNREADABLE)[condition](image, corners, rng)
            yield name, changed, [replace(label, corners=moved)]
        return
    for dozen in chunks(main_plates(photos), 12):
        frame, labels = np.zeros((1080, 1920, 3), np.uint8), []
        for at, (_, image, corners, label) in enumerate(dozen):
            left, top = 480 * (at % 4), 360 * (at // 4)
            tile, moved = _distant(image, corners, rng, int(rng.integers(100, 160)), (480, 360))
            frame[top : top + 360, left : left + 480] = tile
            labels.append(replace(label, corners=moved + np.array([left, top], np.float32)))
        yield dozen[0][0], frame, labels
