"""One reader of a contest: python contender.py KIND ARGUMENT

It takes pickled lists of pictures on standard input, and answers each list with a line of JSON. It is run as a script,
and imports nothing of edgesight unasked, since its Python may have another checkout or none.
"""

import json
import os
import pickle
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

Read = Callable[[Any], list[str]]


def _edgesight(device: str) -> Read:
    from sdk import PlateReader

    reader = PlateReader(device=device, threads=1)
    return lambda picture: [plate.text for plate in reader.predict(picture)]


def _we0091234(folder: str) -> Read:
    from benchmarks.we0091234 import Reader

    return Reader(folder).read


def _hyperlpr2(_: str) -> Read:
    import hyperlpr2

    return lambda picture: [plate[0] for plate in hyperlpr2.HyperLPR_plate_recognition(picture)]


def _imdecode(_: str) -> Read:
    def decode(data: bytes) -> list[str]:
        cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        return []

    return decode


_KINDS = {"edgesight": _edgesight, "we0091234": _we0091234, "hyperlpr2": _hyperlpr2, "imdecode": _imdecode}


def _timed(read: Read, picture: Any) -> tuple[float, list[str]]:
    began = time.process_time()
    texts = read(picture)
    return 1000 * (time.process_time() - began), texts


def _serve(kind: str, argument: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a reader prints is no answer
    cv2.setNumThreads(1)
    read = _KINDS[kind](argument)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pictures = [
            data if shape is None else np.frombuffer(data, np.uint8).reshape(shape).copy()
            for shape, data in pickle.load(sys.stdin.buffer)
        ]
        read(pictures[-1])  # warms up
        print(json.dumps([_timed(read, picture) for picture in pictures]), file=answers, flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
