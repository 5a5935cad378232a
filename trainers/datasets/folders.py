"""Class folders: one folder a class, named after it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from sdk.errors import DataError
from sdk.media.listing import is_clutter, pictures_under
from sdk.media.pictures import ImageLike
from trainers.datasets.pictures import LabelledPictures, Split

_ANYTHING_ELSE = re.compile(r"anything[ _-]?else", re.IGNORECASE)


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


def read_with_others(folder: Path) -> tuple[LabelledPictures, Sequence[ImageLike]]:
    """The classes, and apart from them the pictures of a folder named "anything else".

    Beside a single class, that folder is the second class: a classifier needs two.
    """
    pictures = read(folder)
    kept = [index for index, label in enumerate(pictures.labels) if not _ANYTHING_ELSE.fullmatch(label)]
    if len(kept) < 2:
        return pictures, []
    is_kept = np.isin(pictures.targets, kept)
    classes, labels = pictures.subset(is_kept), tuple(pictures.labels[index] for index in kept)
    renumbered = LabelledPictures(classes.images, np.searchsorted(kept, classes.targets), labels)
    return renumbered, pictures.subset(~is_kept).images


def split_of(folder: Path, split: Split) -> Path:
    """A folder that is split already must not yield the classes "train" and "test"."""
    inside = (each for half in {"train", split} for each in folder.glob(f"{half}/*"))
    is_split = any(each.is_dir() and not is_clutter(each.name) for each in inside)
    return folder / split if is_split else folder
