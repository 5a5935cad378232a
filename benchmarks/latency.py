"""How fast a model is here: cold start, percentiles, stages, throughput and memory."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks import contest
from benchmarks.models import MODEL_HELP, SAMPLE, SHIPPED_NAMES, Predictor, identity, open_model, spread_over
from benchmarks.timing import milliseconds, repeat
from sdk import Classifier, PlateReader, PlateRecognizer, SegmentingRecognizer
from sdk.cli.inputs import expand
from sdk.cli.running import positive
from sdk.errors import DataError
from sdk.media.pictures import load_image
from sdk.media.resizing import resize
from sdk.runtime.cores import usable_cores
from sdk.runtime.timing import recording
from sdk.text.reader import TextReader
from sdk.vision.rectify import warp
from trainers.datasets import plates

_BATCH_SIZES = 1, 8, 32
_MOST_PICTURES = 200  # they are all held decoded


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `latency`."""
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help=f"{MODEL_HELP}; default: all that are shipped")
    add("--pictures", nargs="+", default=[], metavar="PATH", help="default: a bundled sample")
    add("--seconds", type=float, default=1.0, help="of timing for each model's percentiles")
    add = parser.add_argument_group("other plate readers, timed in turns with ours on each PATH").add_argument
    add("--baseline", type=Path, metavar="DIR", help="another checkout of edgesight")
    add("--peer", type=Path, metavar="DIR|PYTHON", help="we0091234's two ONNX files, or a Python that has hyperlpr2")
    add("--rounds", type=positive, default=3, metavar="N", help="each picture's least time counts")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Measure each model, and then any other readers."""
    rivals = []
    if options.baseline:
        rivals.append(contest.baseline(options.baseline, options.device))
    if options.peer:
        rivals.append(contest.peer(options.peer))
    pictures = spread_over(expand(options.pictures), _MOST_PICTURES) if options.pictures else []
    names = options.models or SHIPPED_NAMES
    result: dict[str, Any] = {
        "models": [measure(name, pictures, options.device, options.threads, options.seconds) for name in names]
    }
    if rivals:
        contenders = [contest.ours(options.device), *rivals]
        places = options.pictures or [str(SAMPLE)]
        with contest.running(contenders):
            rows = [row for place in places for row in _contest_rows(contenders, place, options.rounds)]
        result["tables"] = {"CPU milliseconds a decoded picture, in turns on one thread": rows}
    return result


def _contest_rows(contenders: list[contest.Contender], place: str, rounds: int) -> list[dict[str, Any]]:
    """A row for each reader. Where the pictures are labelled, it counts the right texts too, as a check."""
    labels: dict[str, set[str]] = {}
    if Path(place).is_dir():
        with suppress(DataError):
            photos = plates.read(Path(place))
            labels = {str(photo.path): {plate.text for plate in photo.plates if plate.text} for photo in photos}
    paths = spread_over(list(labels) or expand([place]), _MOST_PICTURES)
    rows: list[dict[str, Any]] = []
    for name, outcomes in contest.compete(contenders, map(load_image, paths), rounds).items():
        times = [outcome.milliseconds for outcome in outcomes]
        row: dict[str, Any] = {
            "pictures": place,
            "reader": name,
            "median": float(np.median(times)),
            "mean": float(np.mean(times)),
        }
        if name != contest.OURS:
            row |= {f"{figure} / ours": row[figure] / rows[0][figure] for figure in ("median", "mean")}
        row["reads"] = sum(len(outcome.texts) for outcome in outcomes)
        if labels:
            row["right"] = sum(len(labels[path] & set(each.texts)) for path, each in zip(paths, outcomes, strict=True))
            row["of"] = sum(len(labels[path]) for path in paths)
        rows.append(row)
    return rows


def measure(name: str, pictures: list[str], device: str, threads: int, seconds: float) -> dict[str, Any]:
    """One model's figures, on these pictures or else on a sample that suits it."""
    predictor = open_model(name, device, threads)
    with tempfile.TemporaryDirectory() as folder:
        pictures = pictures or [_sample_for(predictor, Path(folder))]
        images = [load_image(path) for path in pictures]
        decoding = repeat(load_image, [Path(path).read_bytes() for path in pictures], seconds / 10)
        cold = _cold_start(name, device, pictures[0])
    times = repeat(predictor.predict, images, seconds)
    p50, p95, p99 = np.percentile(times, [50, 95, 99]).tolist()
    batches = {size: list(islice(cycle(images), max(size, len(images)))) for size in _BATCH_SIZES}
    return {
        "name": name,
        "pictures": len(images),
        "threads": threads,
        **identity(predictor, images[:8]),
        **cold,
        "ms": {"p50": p50, "p95": p95, "p99": p99, "mean": float(np.mean(times))},
        "mean_stage_ms": {"decode": float(np.mean(decoding)), **_stages(predictor, images, seconds / 4)},
        "a_second_by_batch": {
            str(size): _batch_rate(predictor, each, size, seconds / 5) for size, each in batches.items()
        },
        "a_second_by_callers": {
            str(count): _shared_rate(predictor, images, count, seconds / 4) for count in sorted({1, 2, usable_cores()})
        },
    }


def _sample_for(predictor: Predictor, folder: Path) -> str:
    """The sample photo's plate for what reads crops, a copy at its input size for a classifier, or else the photo."""
    image = load_image(SAMPLE)
    if isinstance(predictor, Classifier):
        image = resize(image, predictor.model.spec.size)
    elif isinstance(predictor, PlateRecognizer | SegmentingRecognizer | TextReader):
        image = warp(image, np.array(PlateReader(device="cpu").predict(image)[0].corners, np.float32), (176, 56))
    else:
        return str(SAMPLE)
    (folder / "sample.jpg").write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
    return str(folder / "sample.jpg")


def _cold_start(name: str, device: str, picture: str) -> dict[str, float | None]:
    began = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.cold_start", name, device, picture])
    return {"cold_start_ms": 1000 * (time.perf_counter() - began), "peak_mb": json.loads(printed.splitlines()[-1])}


def _stages(predictor: Predictor, images: list[np.ndarray], seconds: float) -> dict[str, float]:
    """Mean milliseconds in each stage and in none of them, and how many of all those the networks take."""
    stages: dict[str, float] = defaultdict(float)
    total, networks, calls = 0.0, 0.0, 0
    while not calls or total < 1000 * seconds:
        for image in images:
            with recording() as record:
                total += milliseconds(predictor.predict, image)
            for name, spent in record.stages.items():
                stages[name] += 1000 * spent
            networks += 1000 * sum(call.seconds for call in record.calls)
        calls += len(images)
    totals = stages | {"other": total - sum(stages.values()), "in networks": networks}
    return {name: spent / calls for name, spent in totals.items()}


def _batch_rate(predictor: Predictor, images: list[np.ndarray], size: int, seconds: float) -> float:
    batches = [images[start : start + size] for start in range(0, len(images) - size + 1, size)]
    return 1000 * size / float(np.mean(repeat(predictor.predict_batch, batches, seconds)))


def _shared_rate(predictor: Predictor, images: list[np.ndarray], callers: int, seconds: float) -> float:
    """Pictures a second when that many threads share the predictor."""
    with ThreadPoolExecutor(callers) as pool:
        runs = pool.map(lambda _: repeat(predictor.predict, images, seconds), range(callers))
        return sum(1000 / float(np.mean(times)) for times in runs)
