"""Photos with and without cats: `train/cat` and `train/non-cat`, and a `labels.jsonl` where boxes are known."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sdk.errors import DataError
from trainers.datasets import folders
from trainers.datasets.pictures import load_reduced

LABELS = ("cat", "non-cat")
TERMS = "photos from Pascal VOC, COCO and public pet sets (terms not confirmed)"
_SETS = ("cat-photos", "cats")
_SHORT_SIDE = 240
_SAME_PICTURE = 0.98  # the correlation of two thumbnails; different photos in these sets stay under it


@dataclass(frozen=True)
class Photo:
    """A BGR photo, and what is known of the cats in it."""

    image: np.ndarray
    has_cat: bool
    boxes: np.ndarray  # a row of x0, y0, x1, y1 a cat, as shares of the sides; empty where none is labelled
    source: str
    name: str


def read(folder: Path) -> list[Photo]:
    """The training photos of one set, or of the sets `cat-photos` and `cats` inside `folder`.

    The sets were gathered from the same sources, so a copy of a test photo, or of an earlier set's, is left out.
    """
    sets = [folder / name for name in _SETS if (folder / name / "train").is_dir()] or [folder]
    tests = [photo for each in sets if (each / "test").is_dir() for photo in _read_split(each / "test")]
    photos: list[Photo] = []
    for each in sets:
        photos += _without_copies(_read_split(each / "train"), tests + photos)
    return photos


def _read_split(folder: Path) -> list[Photo]:
    pictures = folders.read(folder)
    if pictures.labels != LABELS:
        raise DataError(f"{folder} has the classes {', '.join(pictures.labels)}; expected {' and '.join(LABELS)}")
    rows = _read_labels(folder / "labels.jsonl")
    photos = []
    for index, image, (width, height) in load_reduced(pictures.images, _SHORT_SIDE):
        name = Path(str(pictures.images[index])).relative_to(folder).as_posix()
        source, boxes = rows.get(name, (folder.parent.name, np.zeros((0, 4))))
        has_cat = pictures.targets[index] == LABELS.index("cat")
        photos.append(Photo(image, bool(has_cat), boxes / (width, height, width, height), source, name))
    return photos


def _read_labels(path: Path) -> dict[str, tuple[str, np.ndarray]]:
    """Each picture's source and cat boxes, by its name."""
    if not path.exists():
        return {}
    labels = {}
    try:
        for row in map(json.loads, path.read_bytes().splitlines()):
            boxes = [each["box"] for each in row["objects"] if each["label"] == "cat"]
            labels[row["image"]] = row["source"], np.array(boxes, float).reshape(-1, 4)
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"each line of {path} needs an image, a source and objects ({error!r})") from error
    return labels


def _without_copies(photos: list[Photo], others: list[Photo]) -> list[Photo]:
    if not others:
        return photos
    known = np.stack([_thumbnail(photo.image) for photo in others])
    thumbnails = np.stack([_thumbnail(photo.image) for photo in photos])
    likeness = np.concatenate([(part @ known.T).max(1) for part in np.array_split(thumbnails, 16)])
    return [photo for photo, value in zip(photos, likeness, strict=True) if value < _SAME_PICTURE]


def _thumbnail(image: np.ndarray) -> np.ndarray:
    """A unit vector that survives resizing and re-encoding."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    levels = cv2.resize(grey, (16, 16), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
    levels -= levels.mean()
    return levels / (np.linalg.norm(levels) + 1e-6)
