"""Labelled plates of any country, from a label file or from the pictures' names."""

from pathlib import Path

from sdk.errors import DataError
from sdk.media.listing import pictures_under
from trainers.datasets.plate_file_names import read_names
from trainers.datasets.plate_label_files import read_file
from trainers.datasets.plate_labels import LabelledPhoto, PlateLabel, tidy

__all__ = ["LabelledPhoto", "PlateLabel", "read", "tidy"]

_OWN_FILES = ("labels.jsonl", "labels.csv")
_PADDLE_FILES = ("Label.txt", "rec_gt.txt")  # its labelling tool writes both, and the first says more


def read(place: Path) -> list[LabelledPhoto]:
    """The photos of a label file, of a folder that holds one, or of a folder of pictures named by their text."""
    if not place.exists():
        raise DataError(f"{place} does not exist; expected a folder of pictures or a label file")
    file = place if place.is_file() else _label_file(place)
    photos = read_file(file) if file else read_names([Path(path) for path in pictures_under(place)])
    if not photos:
        raise DataError(f"{place} holds no labelled pictures")
    return photos


def _label_file(folder: Path) -> Path | None:
    if all((folder / name).is_file() for name in _OWN_FILES):
        raise DataError(f"{folder} has both {' and '.join(_OWN_FILES)}; name the one to use")
    return next((folder / name for name in _OWN_FILES + _PADDLE_FILES if (folder / name).is_file()), None)
