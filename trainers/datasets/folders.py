"""Class folders: one folder a class, named after it."""

import unicodedata
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sdk.errors import DataError
from sdk.media.listing import is_clutter, pictures_under
from trainers.datasets.pictures import LabelledPictures, Split


def read(folder: Path, label_of: Callable[[str], str] = str) -> LabelledPictures:
    """Classes are numbered in the order of their folders' names. Folders with no picture are left out."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder; expected one folder of pictures a class inside it")
    classes = {
        label_of(unicodedata.normalize("NFC", child.name)): pictures
        for child in sorted(folder.iterdir(), key=lambda child: child.name)
        if child.is_dir() and not is_clutter(child.name) and (pictures := list(pictures_under(child)))
    }
    if not classes:
        raise DataError(f"{folder} has no class folders with pictures; expected {folder}/CLASS/picture.jpg")
    targets = np.repeat(np.arange(len(classes)), [len(pictures) for pictures in classes.values()])
    return LabelledPictures([path for pictures in classes.values() for path in pictures], targets, tuple(classes))


def split_of(folder: Path, split: Split) -> Path:
    """A folder that is split already must not yield the classes "train" and "test"."""
    is_split = any(each.is_dir() and not is_clutter(each.name) for each in folder.glob("train/*"))
    return folder / split if is_split else folder
