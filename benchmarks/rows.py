"""The digit reader on real rows, on rows made from pictures that it never trained on, and on what is no row."""

import argparse
import statistics
import string
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from benchmarks.accuracy import Tally
from benchmarks.models import spread_over
from sdk import DigitReader, TextReader
from sdk.media.listing import pictures_under
from sdk.media.pictures import load_image
from sdk.vision.scores import SURE
from trainers.datasets import lines

Case = tuple[np.ndarray, str]

_JOINED_HEIGHT = 48
_MADE = 500  # rows in each made set
_WORDS = [
    "Total",
    "Amount",
    "Date",
    "Name",
    "Signature",
    "Invoice",
    "Price",
    "EXIT",
    "Account",
    "Paid",
    "Street",
    "Number",
    "OPEN",
    "Weight",
    "Thanks",
]
_NO_ROWS = {"pet photos": "cat-photos/test", "road scenes": "signs/test/scenes", "shop signs": "plates/test/no-plate"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `rows`."""
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder that holds digit-rows, digit-scans and the rest")
    add("--model", type=Path, metavar="FILE.onnx", help="default: the shipped digit reader")
    add("--beside", type=Path, metavar="FILE.onnx", help="another line reader, to score and time on the real rows")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Score the reader on each set whose pictures are there, and time it on the real rows."""
    where = {"device": options.device, "threads": options.threads}
    reader = TextReader(options.model, **where) if options.model else DigitReader(**where)
    real = read_cases(options.data / "digit-rows" / "test")
    readers = {"edgesight": reader} | (
        {options.beside.name: TextReader(options.beside, **where)} if options.beside else {}
    )
    return {
        "tables": {
            "rows of digits": [_score(reader, name, cases) for name, cases in _row_sets(options.data, real)],
            "no rows of digits": [_count_sure(reader, name, images) for name, images in _other_sets(options.data)],
            "on the real rows, in turns": _race(readers, real),
        }
    }


def read_cases(folder: Path) -> list[Case]:
    """A set's pictures, decoded, with their texts."""
    return [(load_image(line.path), line.text) for line in lines.read(folder)]


def _row_sets(data: Path, real: list[Case]) -> Iterator[tuple[str, list[Case]]]:
    rng = np.random.default_rng(0)
    yield "digit-rows/test", real
    yield "the same, with wide margins", [(_with_margins(image), text) for image, text in real]
    if (data / "digit-scans").is_dir():
        scans = read_cases(data / "digit-scans")
        for name, fewest, most, gaps in (
            ("1 to 10, apart", 1, 10, (0.0, 0.3)),
            ("1 to 10, touching", 1, 10, (-0.1, 0.0)),
            ("11 to 20, apart", 11, 20, (0.0, 0.3)),
        ):
            counts = rng.integers(fewest, most + 1, _MADE)
            yield f"digit-scans joined: {name}", [joined(scans, count, gaps, rng) for count in counts]
    if fonts := _fonts(data):
        texts = ["".join(rng.choice(list(string.digits), rng.integers(1, 21))) for _ in range(_MADE)]
        yield "1 to 20, printed in other fonts", [(_printed(text, fonts, rng), text) for text in texts]


def _other_sets(data: Path) -> Iterator[tuple[str, list[np.ndarray]]]:
    rng = np.random.default_rng(0)
    for name, place in (_NO_ROWS | {"licence plates": "plates/test/crops"}).items():
        if (data / place).is_dir():
            yield name, [load_image(path) for path in spread_over(list(pictures_under(data / place)), 200)]
    if fonts := _fonts(data):
        yield "printed words", [_printed(word, fonts, rng) for word in _WORDS * 14]


def joined(scans: list[Case], count: int, gaps: tuple[float, float], rng: Generator) -> Case:
    """Scans side by side at one height. `gaps` bounds the space between their ink, in heights; below 0 they overlap."""
    chosen = [scans[index] for index in rng.integers(len(scans), size=count)]
    height, margin = _JOINED_HEIGHT, _JOINED_HEIGHT // 5
    row = np.full((height + 2 * margin, (3 * count + 1) * height, 3), 255, np.uint8)
    right = margin
    for index, (scan, _) in enumerate(chosen):
        x, y, ink_width, ink_height = cv2.boundingRect(cv2.compare(scan[..., 0], 160, cv2.CMP_LT))
        size = min(max(ink_width * height // ink_height, 2), 2 * height), height
        digit = cv2.resize(scan[y : y + ink_height, x : x + ink_width], size, interpolation=cv2.INTER_AREA)
        left = right + (round(height * rng.uniform(*gaps)) if index else 0)
        right = left + digit.shape[1]
        place = row[margin:-margin, left:right]
        np.minimum(place, digit, out=place)
    return row[:, : right + margin], "".join(text for _, text in chosen)


def _with_margins(image: np.ndarray) -> np.ndarray:
    height = len(image)
    paper = np.median(image, (0, 1)).tolist()
    return cv2.copyMakeBorder(image, 2 * height, height, height, 2 * height, cv2.BORDER_CONSTANT, value=paper)


def _fonts(data: Path) -> list[Path]:
    return sorted((data / "fonts" / "test").glob("*.[ot]tf"))


def _printed(text: str, fonts: list[Path], rng: Generator) -> np.ndarray:
    font = ImageFont.truetype(fonts[rng.integers(len(fonts))], int(rng.integers(18, 60)))
    left, top, right, bottom = map(int, font.getbbox(text))
    margin = int(rng.uniform(0.1, 0.5) * (bottom - top))
    picture = Image.new("RGB", (right - left + 2 * margin, bottom - top + 2 * margin), "white")
    ImageDraw.Draw(picture).text((margin - left, margin - top), text, "black", font)
    return np.asarray(picture)


def _score(reader: TextReader, name: str, cases: list[Case]) -> dict[str, Any]:
    tally = Tally()
    for image, text in cases:
        line = reader.predict(image)
        tally.add(name, text, line.text, line.score, line.text == text)
    counts = tally.summary()
    shown = {"right": counts["right"], "of": counts["total"], "%": 100 * counts["right"] / counts["total"]}
    return {"set": name, **shown, "sure": counts["sure"], "sure and wrong": counts["sure_and_wrong"]}


def _count_sure(reader: TextReader, name: str, images: list[np.ndarray]) -> dict[str, Any]:
    return {"set": name, "sure": sum(line.score >= SURE for line in reader.predict_batch(images)), "of": len(images)}


def _race(readers: dict[str, TextReader], cases: list[Case]) -> list[dict[str, Any]]:
    """Only a reader's digits count, since the labels have no marks."""
    times: dict[str, list[float]] = {name: [] for name in readers}
    right = dict.fromkeys(readers, 0)
    for start in range(0, len(cases), 16):
        for name, reader in readers.items():
            reader.predict(cases[start][0])  # the other reader has emptied the caches
            for image, text in cases[start : start + 16]:
                began = time.process_time()
                line = reader.predict(image)
                times[name].append(1000 * (time.process_time() - began))
                right[name] += "".join(filter(str.isdecimal, line.text)) == text
    return [
        {"reader": name, "right": right[name], "of": len(cases), "median CPU ms": statistics.median(times[name])}
        for name in readers
    ]
