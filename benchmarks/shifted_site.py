"""Crops as one poor camera gives them, to measure fine-tuning."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

from sdk.cli.running import positive, run_command
from sdk.media.pictures import load_image
from sdk.plates.chinese import CHINESE
from trainers.datasets import plates


def interlaced(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An analogue camera on a moving car: the two fields lie apart, and the cable adds a ghost."""
    crop = cv2.resize(crop, (128, 40), interpolation=cv2.INTER_AREA)
    padded = np.pad(crop, ((0, 0), (8, 0), (0, 0)), "edge")
    crop[::2] = padded[::2, 8 - rng.integers(2, 5) :][:, :128]
    return cv2.addWeighted(crop, 0.7, padded[:, :128], 0.3, 0)


def main(argv: list[str] | None = None) -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m benchmarks.shifted_site", description=__doc__)
    parser.add_argument("data", type=Path, metavar="SET", help="labelled crops of Chinese plates")
    parser.add_argument("out", type=Path, metavar="OUT", help="the folder to write")
    parser.add_argument("count", type=positive, nargs="?", metavar="COUNT", help="default: all")
    options, rng = parser.parse_args(argv), np.random.default_rng(0)
    photos = plates.read(options.data)
    options.out.mkdir(parents=True)
    for index in rng.permutation(len(photos)).tolist()[: options.count]:
        text = photos[index].plates[0].text or ""
        if CHINESE.is_legal(text):
            encoded = cv2.imencode(".png", interlaced(load_image(photos[index].path), rng))[1]
            (options.out / f"{text}_{index}.png").write_bytes(encoded.tobytes())


if __name__ == "__main__":
    sys.exit(run_command(main))
