"""Score and time the cat classifier beside YOLOX-nano, a general detector that is asked whether it sees a cat."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sdk.media.pictures import load_image
from sdk.runtime import model_file
from sdk.runtime.session import Session
from sdk.runtime.spec import ModelSpec
from sdk.vision.classifier import open_classifier
from sdk.vision.fitting import letterbox
from trainers.datasets.formats import read_test_set

SeesCat = Callable[[np.ndarray], bool]

_YOLOX_INPUT = ModelSpec("detector", 416, 416, fit="letterbox", interpolation="linear")
_OBJECTNESS, _CAT = 4, 5 + 15  # columns of YOLOX's output; the cat is COCO's sixteenth class
_LEAST_SCORE = 0.3


def _yolox(path: Path, threads: int) -> SeesCat:
    """It decodes and suppresses no boxes, since the question needs none: that is the least it can cost."""
    session = Session(model_file.read(path), threads=threads, origin=str(path))

    def sees_cat(image: np.ndarray) -> bool:
        pixels = letterbox(image, _YOLOX_INPUT)[0].transpose(2, 0, 1)[None]
        rows = session.run(np.ascontiguousarray(pixels, np.float32))[0][0]
        return bool((rows[:, _OBJECTNESS] * rows[:, _CAT]).max() >= _LEAST_SCORE)

    return sees_cat


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command's arguments."""
    parser.add_argument("--data", type=Path, required=True, help="a folder with `cat` and `non-cat`, or with `test`")
    parser.add_argument("--peer", type=Path, required=True, metavar="FILE.onnx", help="YOLOX-nano's own file, 416 px")
    parser.add_argument("--model", default="cats", help="a file in place of the shipped model")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Both see each decoded photo in turn. Times are CPU time."""
    classifier = open_classifier(options.model, device=options.device, threads=options.threads)
    models: dict[str, SeesCat] = {
        "YOLOX-nano": _yolox(options.peer, options.threads),
        "edgesight": lambda image: classifier.predict(image).label == "cat",
    }
    pictures, right = read_test_set(options.data), dict.fromkeys(models, 0)
    seconds: dict[str, list[float]] = {name: [] for name in models}
    for source, target in zip(pictures.images, pictures.targets, strict=True):
        image = load_image(source)
        for name, sees_cat in models.items():
            began = time.process_time()
            right[name] += sees_cat(image) == (pictures.labels[target] == "cat")
            seconds[name].append(time.process_time() - began)
    ms = {name: 1000 * statistics.median(each) for name, each in seconds.items()}
    rows = [
        {"model": name, "right": right[name], "of": len(pictures), "ms": ms[name], "share": ms[name] / ms["YOLOX-nano"]}
        for name in models
    ]
    return {"tables": {"Cat or not": rows}}
