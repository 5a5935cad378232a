"""The least that a job could take: decoding, the bare onnxruntime calls, and for a command its libraries' imports."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import simplejpeg

from benchmarks.models import Predictor
from benchmarks.timing import milliseconds
from sdk import SdkError
from sdk.runtime.timing import recording

Row = tuple[str, str, float, float]  # the interface, the input, and the milliseconds of the job and of its floor


def network_ms(work: Callable[[], object]) -> float:
    """The milliseconds that the work spends in onnxruntime."""
    with recording() as record:
        work()
    return 1000 * sum(call.seconds for call in record.calls)


def picture_floor(predictor: Predictor, encoded: bytes) -> float:
    """One measurement of the quicker way to decode, and of the networks.

    Those are timed inside `predict`, since what they are given depends on the picture.
    """
    decoding = min(
        milliseconds(cv2.imdecode, np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR),
        milliseconds(simplejpeg.decode_jpeg, encoded, "BGR"),
    )
    return decoding + network_ms(partial(predictor.predict, encoded))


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
    """The milliseconds of a new process that only imports these."""
    return min(milliseconds(python, "-c", f"import {modules}") for _ in range(2))
