"""BelgiumTS: `Training` and `Testing`, each with class folders 00000 to 00061."""

import csv
from pathlib import Path

import numpy as np

from sdk.errors import DataError
from trainers.datasets import folders
from trainers.datasets.pictures import LabelledPictures, Split

CLASSES = 62


def find(folder: Path, split: Split) -> Path | None:
    place = folder / ("Training" if split == "train" else "Testing")
    return place if any(place.glob("000[0-6][0-9]")) else None


def read(folder: Path, split: Split) -> LabelledPictures:
    """Signs take their names from a `classes.csv` (id, name) beside the two folders, or else their numbers."""
    place = find(folder, split)
    if not place:
        raise DataError(f"{folder} lacks BelgiumTS's Training and Testing folders; see btsd.ethz.ch/shareddata")
    names = {}
    if (folder / "classes.csv").exists():
        try:
            with (folder / "classes.csv").open(encoding="utf-8-sig", newline="") as file:
                names = {int(row["id"]): row["name"] for row in csv.DictReader(file)}
        except (KeyError, ValueError) as error:
            raise DataError(f"{folder}/classes.csv must be UTF-8, with the columns id and name ({error})") from error
    pictures = folders.read(place)
    numbers = np.array([int(label) for label in pictures.labels])
    labels = tuple(names.get(number, str(number)) for number in range(CLASSES))
    return LabelledPictures(pictures.images, numbers[pictures.targets], labels)
