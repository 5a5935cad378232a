"""BelgiumTS: `Training` and `Testing`, each with class folders 00000 to 00061."""

from pathlib import Path

import numpy as np

from sdk.errors import DataError
from trainers.datasets import folders
from trainers.datasets.label_text import class_name, table_rows
from trainers.datasets.pictures import LabelledPictures, Split

CLASSES = 62


def find(folder: Path, split: Split) -> Path | None:
    """The split's folder, if this is BelgiumTS."""
    place = folder / ("Training" if split == "train" else "Testing")
    return place if any(place.glob("000[0-6][0-9]")) else None


def read(folder: Path, split: Split) -> LabelledPictures:
    """Signs take their names from a `classes.csv` (id, name) beside the two folders, or else their numbers."""
    place = find(folder, split)
    if not place:
        raise DataError(f"{folder} lacks BelgiumTS's Training and Testing folders; see btsd.ethz.ch/shareddata")
    names = _names(folder / "classes.csv") if (folder / "classes.csv").exists() else {}
    pictures = folders.read(place)
    numbers = np.array([int(label) for label in pictures.labels])
    labels = tuple(names.get(number, str(number)) for number in range(CLASSES))
    return LabelledPictures(pictures.images, numbers[pictures.targets], labels)


def _names(file: Path) -> dict[int, str]:
    names = {}
    for number, row in table_rows(file, {"id": ["id"], "name": ["name"]}):
        try:
            names[int(row["id"])] = class_name(row["name"])
        except ValueError as error:
            raise DataError(f"{file}, line {number}: expected a class's number and its name") from error
    return names
