"""How often a model is right on a labelled set, what it misses, and whether its scores mean what they say."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.models import MODEL_HELP, Predictor, identity, open_model
from sdk import Classifier
from sdk.errors import DataError, ModelError
from sdk.media.listing import pictures_under
from sdk.media.pictures import ImageLike, load_image
from sdk.plates.chinese import CHINESE
from sdk.plates.regions import RECOGNIZERS
from sdk.text.reader import TextReader
from sdk.vision.detector import BoxPredictor
from sdk.vision.geometry import overlap
from sdk.vision.scores import SURE
from trainers.datasets import lines, plates
from trainers.datasets.formats import read_test_set
from trainers.datasets.plates import PlateLabel

Case = tuple[str, ImageLike, list[PlateLabel]]  # a name, a picture and its plates

GROUPINGS: dict[str, Callable[[str], str]] = {
    "province": lambda text: text[0],
    "kind": CHINESE.kind_of,
    "class": str,
    "length": lambda text: f"{len(text):2}",
}
_BIN_EDGES = 0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1.0001
_SAME_PLATE = 0.3  # the share of a read or a label that the other must cover


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `accuracy`."""
    add = parser.add_argument
    add("model", nargs="?", default="plates", metavar="MODEL", help=MODEL_HELP)
    add("--data", type=Path, nargs="+", required=True, metavar="SET")
    add("--by", choices=GROUPINGS, help="also break the result down")
    add("--region", choices=RECOGNIZERS, default="cn", help="whose plates; outside China, O and 0 count as equal")
    add("--skip-province", action="store_true", help="compare plates without their first character")
    add("--least-side", type=float, default=0, metavar="PIXELS", help="a detector's smaller boxes count neither way")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Score the model on each set."""
    predictor = open_model(options.model, options.device, options.threads, options.region)
    ran = identity(predictor, _some_pictures(options.data[0]))
    if isinstance(predictor, BoxPredictor):
        return ran | {"tables": _detection_tables(predictor, options.data, options.least_side)}
    tallies = {str(place): score_set(predictor, place, options.skip_province, options.region) for place in options.data}
    together = sum(tallies.values(), Tally())
    return {
        **ran,
        "sets": [{"name": name, **tally.summary()} for name, tally in tallies.items()],
        "groups": together.by_group(GROUPINGS[options.by]) if options.by else [],
        "reliability": together.summary()["reliability"],
    }


def _some_pictures(place: Path) -> list[np.ndarray]:
    """A few of the set's pictures, since a second network may run only where the first finds something."""
    paths = pictures_under(place) if place.is_dir() else []
    return [load_image(path) for path in islice(paths, 4)]


def _detection_tables(detector: BoxPredictor, places: list[Path], least_side: float) -> dict[str, list[dict[str, Any]]]:
    from benchmarks.detection import score_detector  # its libraries are in the `train` extra

    misses, rows = [], []
    for place in places:
        figures = score_detector(detector, place, least_side)
        misses += [{"set": str(place)} | miss for miss in figures.pop("misses")]
        rows.append({"set": str(place)} | {name.replace("_", " "): value for name, value in figures.items()})
    return {"Misses": misses, "Accuracy": rows}


@dataclass
class Tally:
    """A model's answers on a labelled set."""

    answers: list[tuple[float, bool]] = field(default_factory=list)  # each score, and whether it was right
    expected: list[str] = field(default_factory=list)
    colours: list[bool] = field(default_factory=list)  # whether the colour was right too, where one is labelled
    misses: list[dict[str, Any]] = field(default_factory=list)
    unlabelled: list[dict[str, Any]] = field(default_factory=list)  # plates read where the labels have none

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))

    def add(self, name: str, expected: str, answer: str | None, score: float, is_right: bool) -> None:
        """Count one labelled item; `answer` is None if the model gave none."""
        self.expected.append(expected)
        if answer is not None:
            self.answers.append((score, is_right))
        if not is_right:
            self.misses.append({"picture": name, "expected": expected, "got": answer, "score": round(score, 3)})

    def by_group(self, group_of: Callable[[str], str]) -> list[dict[str, Any]]:
        """A row for each group of expected answers."""
        totals, missed = (
            Counter(map(group_of, self.expected)),
            Counter(group_of(miss["expected"]) for miss in self.misses),
        )
        return [
            {"group": name, "right": total - missed[name], "of": total, "%": 100 - 100 * missed[name] / total}
            for name, total in sorted(totals.items())
        ]

    def summary(self) -> dict[str, Any]:
        """The counts, the share right in each bin of scores, and the misses."""
        scores, right = np.array(self.answers).reshape(-1, 2).T
        bins = np.digitize(scores, _BIN_EDGES)
        return {
            "right": int(right.sum()),
            "total": len(self.expected),
            "colour_right": float(np.mean(self.colours)) if self.colours else None,
            "sure": int((scores >= SURE).sum()),
            "sure_and_wrong": int(((scores >= SURE) & (right == 0)).sum()),
            "reliability": [
                {
                    "score": float(scores[bins == at].mean()),
                    "right": float(right[bins == at].mean()),
                    "count": int(count),
                }
                for at, count in zip(*np.unique(bins, return_counts=True), strict=True)
            ],
            "misses": self.misses,
            "unlabelled": self.unlabelled,
        }


def score_set(predictor: Predictor, place: Path, skip_province: bool = False, region: str = "cn") -> Tally:
    """Score a classifier, a reader of lines or a plate model on the set that `place` holds."""
    if isinstance(predictor, Classifier):
        return _score_classes(predictor, place)
    if isinstance(predictor, TextReader):
        return _score_lines(predictor, place)
    cases = ((str(photo.path), photo.path, photo.plates) for photo in plates.read(place))
    return score_plates(predictor, cases, skip_province, region)


def _score_classes(classifier: Classifier, place: Path) -> Tally:
    pictures, tally = read_test_set(place), Tally()
    unknown = {pictures.labels[target] for target in pictures.targets} - set(classifier.labels)
    if unknown:
        raise DataError(f"{place} has classes that the model lacks: {', '.join(sorted(unknown)[:5])}")
    for index, (image, target) in enumerate(zip(pictures.images, pictures.targets, strict=True)):
        result, expected = classifier.predict(image), pictures.labels[target]
        name = image if isinstance(image, str) else f"#{index}"
        tally.add(name, expected, result.label, result.score, result.label == expected)
    return tally


def _score_lines(reader: TextReader, place: Path) -> Tally:
    tally = Tally()
    for labelled in lines.read(place):
        line = reader.predict(labelled.path)
        tally.add(str(labelled.path), labelled.text, line.text, line.score, line.text == labelled.text)
    return tally


def score_plates(predictor: Predictor, cases: Iterable[Case], skip_province: bool = False, region: str = "cn") -> Tally:
    """A labelled plate is right if its exact text is among the reads; any other read in its place is wrong."""
    if isinstance(predictor, Classifier | TextReader | BoxPredictor):
        raise ModelError(f"{predictor.model.origin} is a {predictor.model.spec.kind}, where a plate model is needed")

    def compared(text: str) -> str:
        # Many countries stamp O and 0 alike, and their labels mix them.
        text = text if region == "cn" else text.replace("O", "0")
        return text[1:] if skip_province else text

    tally = Tally()
    for name, image, labels in cases:
        result = predictor.predict(image)
        reads = result if isinstance(result, list) else [result]  # a recogniser gives one reading
        texts = {compared(label.text) for label in labels if label.text}
        for label in labels:
            exact = [read for read in reads if label.text and compared(read.text) == compared(label.text)]
            near = exact or [read for read in reads if compared(read.text) not in texts and _is_at(read, label)]
            if exact and label.colour:
                tally.colours.append(exact[0].colour == label.colour)
            if near:
                reads.remove(near[0])
            if label.text:
                answer, score = (near[0].text, near[0].score) if near else (None, 0.0)
                tally.add(name, label.text, answer, score, bool(exact))
        tally.unlabelled += [{"picture": name, "got": read.text, "score": round(read.score, 3)} for read in reads]
    return tally


def _is_at(read: Any, label: PlateLabel) -> bool:
    if label.corners is None or not hasattr(read, "corners"):
        return True
    return overlap(np.array(read.corners, np.float32), label.corners) > _SAME_PLATE
