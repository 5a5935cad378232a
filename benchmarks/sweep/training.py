"""Training a classifier and a detector on large pictures, and exporting them.

This needs the `tensorflow` extra, and the pretrained backbone that the recipes fetch.
"""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.photos import as_jpeg
from benchmarks.sweep.calls import on_each_input
from benchmarks.sweep.cases import SMALL, TENFOLD, USUAL, Bench, Case, Timing
from benchmarks.sweep.floor import PictureFloor, command_ms, in_turns, python
from benchmarks.sweep.pictures import jpeg_of, pixels_of
from sdk import Detector
from sdk.media.pictures import ImageLike
from trainers.datasets.pictures import load_reduced

_TABLE = "Training"
_PICTURES = 16
_INPUT_SIDES = {"folder": 64, "detector": 192}  # small networks, which are the hardest to keep fed
_LOADED_SIDE = 320  # what `folder` keeps of a picture by default
_CAR_BOX = 0.5, 0.535, 0.555, 0.765  # the sample's, as YOLO's centre and size


def cases(bench: Bench) -> Iterator[Case]:
    """Loading, an epoch and the export. The detector that comes out joins the table of predictors."""
    train = cache(partial(_train, bench.folder))

    @cache
    def export(recipe: str) -> Timing:
        train(recipe)
        model = bench.folder / f"{recipe}.onnx"
        return command_ms("-m", "export", bench.folder / recipe, "--out", model), _import_ms()

    def open_detector() -> Detector:
        export("detector")
        return Detector(bench.folder / "detector.onnx", device=bench.device, threads=1)

    for size in SMALL, USUAL, TENFOLD:
        yield Case(_TABLE, "Loading a picture", size, partial(_time_loading, size))
    for recipe in _INPUT_SIDES:
        yield Case(_TABLE, f"An epoch of `{recipe}`", TENFOLD, partial(train, recipe))
        yield Case(_TABLE, f"`export` of `{recipe}`", TENFOLD, partial(export, recipe))
    yield from on_each_input("`Detector`", open_detector, "car")


def _time_loading(size: str) -> Timing:
    def load(picture: ImageLike) -> object:
        return list(load_reduced([picture], _LOADED_SIDE))

    encoded = jpeg_of("car", size)
    return in_turns(partial(load, encoded), PictureFloor(load, encoded))


def _train(folder: Path, recipe: str) -> Timing:
    """The second epoch by the trainer's own clock, and the same without its waits for samples."""
    data = folder / f"{recipe} data"
    _write_data(data, has_boxes=recipe == "detector")
    options = "--data", data, "--out", folder / recipe, "--epochs", 2, "--size", _INPUT_SIDES[recipe]
    printed = python("-m", "trainers", recipe, *options)
    *_, epoch, waiting = (1000 * float(seconds) for seconds in re.findall(r"([\d.]+) s\b", printed))
    return epoch, epoch - waiting


def _write_data(data: Path, has_boxes: bool) -> None:
    """Two class folders, or a YOLO folder."""
    photo, rng = pixels_of("car", TENFOLD), np.random.default_rng(0)
    for number in range(_PICTURES):
        shift = number / _PICTURES / 3 - 1 / 6  # of the width
        picture = np.roll(photo, round(shift * photo.shape[1]), axis=1)
        picture[: len(photo) // 8] = rng.integers(256, size=3)  # or the trainers would take them for copies
        _write(data / ("images" if has_boxes else f"class {number % 2}") / f"{number}.jpg", as_jpeg(picture))
        if has_boxes:
            box = _CAR_BOX[0] + shift, *_CAR_BOX[1:]
            _write(data / "labels" / f"{number}.txt", " ".join(map(str, (0, *box))).encode())
            _write(data / "classes.txt", b"car")


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@cache
def _import_ms() -> float:
    return command_ms("-c", "import keras, tf2onnx, onnxruntime, cv2")
