"""Training the `folder` recipe on small and on large pictures, and exporting it. This needs the `tensorflow` extra."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.models import SAMPLE
from benchmarks.sweep.floor import Row, import_floor, python
from benchmarks.sweep.pictures import as_jpeg
from benchmarks.timing import milliseconds
from sdk.media.pictures import load_image

_PICTURES = 60
_SIZES = {"thumbnail": (320, 180), "4K": (3840, 2160)}


def rows(device: str) -> Iterator[Row]:
    """The trainers report their own times. An epoch's floor is that epoch without its waits for samples."""
    for picture, size in _SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            data, run = Path(folder, "data"), Path(folder, "run")
            decoding = _write_classes(data, size)
            output = python("-m", "trainers", "folder", "--data", data, "--out", run, "--epochs", 2)
            loading, *_, epoch, waiting = (1000 * float(each) for each in re.findall(r"([\d.]+) s\b", output))
            yield "trainers, loading", f"{picture}, {_PICTURES} files", loading, _PICTURES * decoding
            yield "trainers, an epoch", picture, epoch, epoch - waiting
            exporting = milliseconds(python, "-m", "export", run, "--out", f"{folder}/model.onnx")
            yield "export", picture, exporting, import_floor("keras, tf2onnx, onnxruntime, cv2")


def _write_classes(data: Path, size: tuple[int, int]) -> float:
    """Returns the milliseconds that one picture takes to decode."""
    photo = cv2.resize(load_image(SAMPLE), size)
    for number in range(_PICTURES):
        encoded = as_jpeg(np.roll(photo[:: (-1) ** number], number, 1))
        (data / f"class {number % 2}").mkdir(parents=True, exist_ok=True)
        (data / f"class {number % 2}" / f"{number}.jpg").write_bytes(encoded)
    return min(milliseconds(cv2.imdecode, np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR) for _ in range(5))
