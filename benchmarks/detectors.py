"""Detectors timed in turns on the same pictures, in CPU time."""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.models import open_model, spread_over
from sdk.errors import DataError
from sdk.media.listing import pictures_under
from sdk.media.pictures import load_image
from sdk.runtime.timing import recording

_MOST_PICTURES = 100
_ROUNDS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `detectors`."""
    parser.add_argument(
        "models", nargs="+", metavar="MODEL", help="sign-detector or FILE.onnx; the last is the baseline"
    )
    parser.add_argument("--data", type=Path, required=True, help="a folder of pictures")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """The median over the pictures of the least time on each: from pixels, from the file, and the networks alone."""
    paths = list(pictures_under(options.data))
    if not paths:
        raise DataError(f"{options.data} holds no picture")
    models = [open_model(name, options.device, options.threads) for name in options.models]
    times = []  # by picture, round, model and measure
    for path in spread_over(paths, _MOST_PICTURES):
        pixels, encoded = load_image(path), Path(path).read_bytes()
        times.append([[_measure(model, pixels, encoded) for model in models] for _ in range(_ROUNDS)])
    medians = np.median(np.min(times, axis=1), axis=0).tolist()
    rows = [
        {
            "model": Path(name).name,
            "decoded ms": round(decoded, 2),
            "of baseline": round(decoded / medians[-1][0], 2),
            "from file ms": round(from_file, 2),
            "of baseline's": round(from_file / medians[-1][1], 2),
            "networks ms": round(networks, 2),
        }
        for name, (decoded, from_file, networks) in zip(options.models, medians, strict=True)
    ]
    return {"tables": {"Time a picture": rows}}


def _measure(model: Any, pixels: np.ndarray, encoded: bytes) -> list[float]:
    began = time.process_time()
    with recording() as record:
        model.predict(pixels)
    after_decoded = time.process_time()
    model.predict(encoded)
    after_file = time.process_time()
    for call in record.calls:
        call.model.run(call.inputs)
    return (1000 * np.diff([began, after_decoded, after_file, time.process_time()])).tolist()
