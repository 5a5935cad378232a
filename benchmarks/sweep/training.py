"""Training a classifier and a detector on small and on large pictures, and exporting them.

This needs the `tensorflow` extra, and the pretrained backbone that the recipes fetch.
"""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.photos import as_jpeg
from benchmarks.sweep.calls import on_each_input
from benchmarks.sweep.cases import SMALL, TENFOLD, Bench, Case, Timing
from benchmarks.sweep.floor import command_ms, python
from benchmarks.sweep.pictures import pixels_of
from benchmarks.timing import cpu_milliseconds
from sdk import Detector
from sdk.media.pictures import open_frame

_TABLE = "`python -m trainers`"
_PICTURES = 24
_OPTIONS = {"folder": ("--size", 64), "detector": ("--size", 320)}
_CAR_BOX = 0.5, 0.535, 0.555, 0.765  # the sample's, as YOLO's centre and size


def cases(bench: Bench) -> Iterator[Case]:
    """The trainers report their own times, which are by the clock. The detector that comes out is timed too."""
    train, export = cache(partial(_train, bench.folder)), cache(partial(_export, bench.folder))

    def time_part(recipe: str, size: str, part: str) -> Timing:
        return train(recipe, size)[part]

    def time_export(recipe: str) -> Timing:
        train(recipe, SMALL)
        return export(recipe), _import_ms()

    def open_detector() -> Detector:
        time_export("detector")
        return Detector(bench.folder / "detector.onnx", device=bench.device, threads=1)

    for recipe in _OPTIONS:
        for size in SMALL, TENFOLD:
            for part in "loading", "an epoch":
                yield Case(_TABLE, f"`{recipe}`, {part}", size, partial(time_part, recipe, size, part))
        yield Case(_TABLE, f"`{recipe}`, its export", SMALL, partial(time_export, recipe))
    yield from on_each_input("`Detector`", open_detector, "car")


def _train(folder: Path, recipe: str, size: str) -> dict[str, Timing]:
    """Loading's floor is one decoding of each picture, and an epoch's is that epoch without its waits for samples."""
    data = folder / f"{recipe} {size} data"
    sample = _write_data(data, size, has_boxes=recipe == "detector")
    options = "--data", data, "--out", folder / f"{recipe} {size}", "--epochs", 2, *_OPTIONS[recipe]
    printed = python("-m", "trainers", recipe, *options)
    loading, *_, epoch, waiting = (1000 * float(each) for each in re.findall(r"([\d.]+) s\b", printed))
    scale = _OPTIONS[recipe][1] / open_frame(sample).height
    decoding = min(cpu_milliseconds(open_frame(sample).pixels, scale) for _ in range(5))
    return {"loading": (loading, _PICTURES * decoding), "an epoch": (epoch, epoch - waiting)}


def _write_data(data: Path, size: str, has_boxes: bool) -> bytes:
    """Two class folders, or a YOLO folder. Gives one of its files."""
    photo, rng = pixels_of("car", size), np.random.default_rng(0)
    for number in range(_PICTURES):
        shift = number / _PICTURES / 3 - 1 / 6  # of the width
        picture = np.roll(photo, round(shift * photo.shape[1]), axis=1)
        picture[: len(photo) // 8] = rng.integers(256, size=3)  # or the trainers would take them for copies
        encoded = as_jpeg(picture)
        _write(data / ("images" if has_boxes else f"class {number % 2}") / f"{number}.jpg", encoded)
        if has_boxes:
            box = _CAR_BOX[0] + shift, *_CAR_BOX[1:]
            _write(data / "labels" / f"{number}.txt", " ".join(map(str, (0, *box))).encode())
            _write(data / "classes.txt", b"car")
    return encoded


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _export(folder: Path, recipe: str) -> float:
    return command_ms("-m", "export", folder / f"{recipe} {SMALL}", "--out", folder / f"{recipe}.onnx")


@cache
def _import_ms() -> float:
    return command_ms("-c", "import keras, tf2onnx, onnxruntime, cv2")
