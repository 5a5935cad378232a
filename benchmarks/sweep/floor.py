"""The least that a job could take: decoding, the bare onnxruntime calls, and for a command its libraries' imports."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from benchmarks.models import Predictor, sessions_of
from benchmarks.timing import milliseconds, time_inside
from sdk import SdkError

Row = tuple[str, str, float, float]  # the interface, the input, and the milliseconds of the job and of its floor


def network_ms(predictor: Predictor, work: Callable[[], object]) -> float:
    with time_inside([("network", each, "run_at_once") for each in sessions_of(predictor)]) as inside:
        work()
    return inside["network"]


def picture_floor(predictor: Predictor, encoded: bytes) -> float:
    """One measurement. The networks are timed inside `predict`, since what they are given depends on the picture."""
    began = time.perf_counter()
    image = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)
    return 1000 * (time.perf_counter() - began) + network_ms(predictor, partial(predictor.predict, image))


def beside_floor(work: Callable[[], object], predictor: Predictor, encoded: bytes) -> tuple[float, float]:
    """The median milliseconds of the work and of the picture's floor, in turns so that a busy machine slows both."""
    work()
    totals: list[float] = []
    floors = []
    while len(totals) < 3 or sum(totals) < 150:
        totals.append(milliseconds(work))
        floors.append(picture_floor(predictor, encoded))
    return statistics.median(totals), statistics.median(floors)


def python(*arguments: object) -> str:
    """The output of a new process, which keeps to one core where it is free to choose."""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, env=environment, text=True)
    if done.returncode:
        raise SdkError(f"python {' '.join(map(str, arguments[:3]))} failed: {done.stderr[-300:]}")
    return done.stdout


def import_floor(modules: str = "numpy, onnxruntime, cv2") -> float:
    return min(milliseconds(python, "-c", f"import {modules}") for _ in range(2))
