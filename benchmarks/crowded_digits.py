"""Write a YOLO data set of many small objects a picture: MNIST's digits, strewn over mottled ground."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

from sdk.cli.running import run_command
from sdk.files import refuse_existing, write_bytes
from trainers.datasets import mnist
from trainers.datasets.pictures import LabelledPictures

_SIDE, _CELL, _DIGIT = 320, 32, 28  # pixels; a cell holds at most one digit, whose ink is about 14x20
_FILLED_CELLS = 0.6


def _picture(digits: LabelledPictures, rng: np.random.Generator) -> tuple[np.ndarray, str]:
    image = cv2.resize(rng.uniform(90, 255, (12, 12, 3)), (_SIDE, _SIDE))
    lines = []
    for cell in np.argwhere(rng.random((_SIDE // _CELL,) * 2) < _FILLED_CELLS):
        top, left = cell * _CELL + rng.integers(_CELL - _DIGIT + 1, size=2)
        index = int(rng.integers(len(digits)))
        ink = np.asarray(digits.images[index]).reshape(_DIGIT, _DIGIT, -1)[..., :1] / 255
        under = image[top : top + _DIGIT, left : left + _DIGIT]
        under += ink * (rng.uniform(0, 70, 3) - under)
        x, y, width, height = cv2.boundingRect((ink > 0.2).astype(np.uint8))
        box = np.array([left + x + width / 2, top + y + height / 2, width, height]) / _SIDE
        lines.append(" ".join(map(str, [digits.targets[index], *box.round(5)])))
    return image.astype(np.uint8), "\n".join(lines)


def main(argv: list[str] | None = None) -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m benchmarks.crowded_digits", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="MNIST's folder")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write")
    options, rng = parser.parse_args(argv), np.random.default_rng(0)
    refuse_existing(options.out, False)
    splits = {"train": (mnist.read(options.data, "train"), 100), "test": (mnist.read(options.data, "test"), 30)}
    for split, (digits, count) in splits.items():
        for number in range(count):
            image, labels = _picture(digits, rng)
            write_bytes(options.out / "images" / split / f"{number}.jpg", cv2.imencode(".jpg", image)[1].tobytes())
            write_bytes(options.out / "labels" / split / f"{number}.txt", labels.encode())


if __name__ == "__main__":
    sys.exit(run_command(main))
