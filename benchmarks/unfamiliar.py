"""How often a classifier is sure of pictures that are of none of its classes."""

import argparse
import csv
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from sdk.errors import DataError, SdkError
from sdk.media.listing import pictures_under
from sdk.media.pictures import ImageLike, load_image
from sdk.vision.classifier import Classifier, open_classifier
from sdk.vision.scores import SURE
from trainers.datasets import characters, unfamiliar
from trainers.datasets.unfamiliar import Part

Item = TypeVar("Item")
Kind = Callable[[Path, Part], Sequence[ImageLike]]  # takes the data folder, and gives the pictures of one part

_MOST = 1000  # pictures of one kind
_FACES = Path(__file__).with_name("faces.csv")  # boxes that a detector proposed and a model checked

_log = logging.getLogger(__name__)


def _spread(items: Sequence[Item], most: int = _MOST) -> list[Item]:
    return [items[at] for at in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]


def _listed(folder: Path) -> list[str]:
    paths = list(pictures_under(folder)) if folder.is_dir() else []
    if not paths:
        raise DataError(f"{folder} is missing or has no pictures")
    return paths


def _in_folders(validation: str, test: str) -> Kind:
    return lambda root, part: _spread(_listed(root / (test if part == "test" else validation)))


def _chinese_characters(root: Path, part: Part) -> list[ImageLike]:
    pictures = characters.read(root / "plates", "test" if part == "test" else "train")
    return _spread(pictures.subset(~np.array([label.isascii() for label in pictures.labels])[pictures.targets]).images)


def _documents(_: Path, part: Part) -> list[np.ndarray]:
    """Typeset pages: a heading, paragraphs and sometimes a table."""
    rng, pages = np.random.default_rng(int(part == "test")), []
    for _page in range(200):
        page, scale = np.full((560, 400, 3), rng.integers(205, 256), np.uint8), rng.uniform(0.35, 0.8)
        for line, y in enumerate(range(rng.integers(40, 90), 530, int(34 * scale))):
            words = ("".join(rng.choice(list("etaoinshrdlucmT"), rng.integers(2, 9))) for _ in range(rng.integers(12)))
            cv2.putText(page, " ".join(words), (30, y), 0, scale * (1 if line else 2), (30, 30, 30), 1, cv2.LINE_AA)
        if rng.random() < 0.4:
            top = rng.integers(100, 350)
            page[top : top + 151 : 30, 30:371] = page[top : top + 151, 30:371:85] = 40
        pages.append(page)
    return pages


def _grey_faces(_: Path, part: Part) -> list[np.ndarray]:
    """The 100 faces from Labeled Faces in the Wild that scikit-image brings, at 25 px. Half are for each part."""
    try:
        from skimage.data import lfw_subset
    except ImportError as error:
        raise DataError("they come with scikit-image; pip install scikit-image") from error
    faces = (255 * lfw_subset()[:100]).astype(np.uint8)
    return list(faces[50:] if part == "test" else faces[:50])


def _colour_faces(root: Path, _: Part) -> list[np.ndarray]:
    """Too few to split, so both parts have them all."""
    faces = []
    for name, *box in list(csv.reader(_FACES.read_text().splitlines()))[1:]:
        path, (left, top, right, bottom) = root / "cat-photos/train" / name, map(int, box)
        if not path.exists():
            raise DataError(f"{path} is missing")
        faces.append(load_image(path)[top:bottom, left:right])
    return faces


_PHOTOS = _in_folders("cat-photos/train", "cat-photos/test")
KINDS: dict[str, dict[str, Kind]] = {
    "digits": {
        "letters unlike any digit": unfamiliar.letters,
        "digit rows": _in_folders("digit-rows/train", "digit-rows/test"),
        "photos": _PHOTOS,
        "Chinese characters": _chinese_characters,
    },
    "cifar": {
        "Belgian signs": _in_folders("belgiumts/Training", "belgiumts/Testing"),
        "German signs": _in_folders("signs/train/gtsrb", "signs/test/gtsrb"),
        "documents": _documents,
        "grey faces": _grey_faces,
        "colour faces": _colour_faces,
    },
    "signs": {"photos": _PHOTOS, "photos of animals and objects": _in_folders("cats/train/cat", "cats/test")},
}


def sure_share(classifier: Classifier, pictures: Sequence[ImageLike]) -> float:
    """The share of the pictures that score 0.9 or more."""
    return float(np.mean([result.score >= SURE for result in classifier.predict_batch(pictures)]))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command's arguments."""
    parser.add_argument("model", help="a shipped classifier's name, or a file")
    pictures = parser.add_mutually_exclusive_group(required=True)
    pictures.add_argument("--data", type=Path, help="the folder of all data sets, for a shipped model's kinds")
    pictures.add_argument("--pictures", type=Path, nargs="+", metavar="FOLDER", help="folders of pictures of no class")
    parser.add_argument("--kinds", choices=KINDS, help="with --data and a file: the shipped model whose kinds to show")
    parser.add_argument("--part", choices=("validation", "test"), default="test", help="steer by `validation` only")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """A row for each kind of picture, and one for all. A kind whose data is missing is named and left out."""
    classifier = open_classifier(options.model, device=options.device, threads=options.threads)
    sets: dict[str, Sequence[ImageLike]] = {str(folder): _listed(folder) for folder in options.pictures or ()}
    if options.data:
        if (options.kinds or options.model) not in KINDS:
            raise SdkError(f"--data has kinds for {', '.join(KINDS)}; name one with --kinds, or pass --pictures")
        for name, kind in KINDS[options.kinds or options.model].items():
            try:
                sets[name] = kind(options.data, options.part)
            except DataError as error:
                _log.warning("%s are left out: %s", name, error)
    if not sets:
        raise DataError(f"{options.data} has none of the data sets")
    counts = {name: (round(len(each) * sure_share(classifier, each)), len(each)) for name, each in sets.items()}
    counts["all"] = sum(sure for sure, _ in counts.values()), sum(total for _, total in counts.values())
    rows = [{"kind": name, "sure": sure, "of": of, "%": 100 * sure / of} for name, (sure, of) in counts.items()]
    return {"tables": {f"Pictures of no class that score {SURE} or more": rows}}
