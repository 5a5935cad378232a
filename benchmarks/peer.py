"""The plate reader beside hyperlpr2, photo by photo in one run."""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import milliseconds
from sdk import PlateReader, SdkError
from sdk.media.pictures import load_image

# hyperlpr2 needs OpenCV 4, so it runs in a Python of its own. It gets decoded pixels, as our reader does.
_PEER = """
import sys, time, cv2, numpy, hyperlpr2
cv2.setNumThreads(1)
while header := sys.stdin.buffer.readline():
    height, width = map(int, header.split())
    image = numpy.frombuffer(sys.stdin.buffer.read(height * width * 3), "u1").reshape(height, width, 3).copy()
    began = time.perf_counter()
    hyperlpr2.HyperLPR_plate_recognition(image)
    print("ms", 1000 * (time.perf_counter() - began), flush=True)
"""
_BLOCK = 16  # photos that one reader takes before the other has its turn


def compare_with_peer(reader: PlateReader, pictures: list[str], python: Path) -> dict[str, Any]:
    times: dict[str, list[float]] = {"edgesight": [], "hyperlpr2": []}
    with subprocess.Popen([python, "-c", _PEER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:

        def time_peer(image: np.ndarray) -> float:
            assert peer.stdin and peer.stdout
            peer.stdin.write(b"%d %d\n" % image.shape[:2] + image.tobytes())
            peer.stdin.flush()
            for line in peer.stdout:
                if line.startswith(b"ms "):
                    return float(line[3:])
            raise SdkError(f"{python} could not run hyperlpr2; install hyperlpr2 and 'opencv-python<5' there")

        clocks: dict[str, Callable[[np.ndarray], float]] = {
            "edgesight": partial(milliseconds, reader.predict),
            "hyperlpr2": time_peer,
        }
        for start in range(0, len(pictures), _BLOCK):
            images = [load_image(path) for path in pictures[start : start + _BLOCK]]
            for name, clock in clocks.items():
                clock(images[-1][::2, ::2].copy())  # warm up
                times[name] += map(clock, images)
    ms = {name: {"median": float(np.median(each)), "mean": float(np.mean(each))} for name, each in times.items()}
    return ms | {"times as fast": {each: ms["hyperlpr2"][each] / ms["edgesight"][each] for each in ("median", "mean")}}
