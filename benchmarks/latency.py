"""How fast a model is here: cold start, percentiles, stages, throughput and memory."""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.models import SAMPLE, Predictor, identity, open_model, sessions_of
from benchmarks.timing import milliseconds, repeat, time_inside
from sdk import Classifier, PlateReader
from sdk.media.pictures import load_image
from sdk.media.resizing import resize
from sdk.plates.rectify import warp
from sdk.runtime.devices import usable_cores

_BATCH_SIZES = 1, 8, 32


def measure(name: str, pictures: list[str], device: str, threads: int, seconds: float) -> dict[str, Any]:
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
        **identity(predictor),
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
    """The sample photo for a reader, its plate for a recogniser, and a copy of its own input size for a classifier."""
    if isinstance(predictor, PlateReader):
        return str(SAMPLE)
    image = load_image(SAMPLE)
    if isinstance(predictor, Classifier):
        image = resize(image, predictor.model.spec.size)
    else:
        image = warp(image, np.array(PlateReader(device="cpu").predict(image)[0].corners, np.float32), (176, 56))
    (folder / "sample.jpg").write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
    return str(folder / "sample.jpg")


def _cold_start(name: str, device: str, picture: str) -> dict[str, float | None]:
    began = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.cold_start", name, device, picture])
    return {"cold_start_ms": 1000 * (time.perf_counter() - began), "peak_mb": json.loads(printed.splitlines()[-1])}


def _stages(predictor: Predictor, images: list[np.ndarray], seconds: float) -> dict[str, float]:
    methods: list[tuple[str, object, str]] = [("network", each, "run_at_once") for each in sessions_of(predictor)]
    if isinstance(predictor, PlateReader):
        detector: Any = predictor.detector
        methods = [
            ("detect", detector, "propose"),
            ("detect", detector.refiner, "refine"),
            ("recognise", predictor.recognizer, "read"),
        ]
    total, calls = 0.0, 0
    with time_inside(methods) as stages:
        while not calls or total < 1000 * seconds:
            total, calls = total + sum(milliseconds(predictor.predict, image) for image in images), calls + len(images)
    return {stage: spent / calls for stage, spent in (stages | {"other": total - sum(stages.values())}).items()}


def _batch_rate(predictor: Predictor, images: list[np.ndarray], size: int, seconds: float) -> float:
    batches = [images[start : start + size] for start in range(0, len(images) - size + 1, size)]
    return 1000 * size / float(np.mean(repeat(predictor.predict_batch, batches, seconds)))


def _shared_rate(predictor: Predictor, images: list[np.ndarray], callers: int, seconds: float) -> float:
    """Pictures a second when that many threads share the predictor."""
    with ThreadPoolExecutor(callers) as pool:
        runs = pool.map(lambda _: repeat(predictor.predict, images, seconds), range(callers))
        return sum(1000 / float(np.mean(times)) for times in runs)
