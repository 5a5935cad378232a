"""`endurance`: whether memory climbs over many frames."""

import argparse
from itertools import cycle, islice
from typing import Any

from benchmarks.machine import peak_memory_mb
from benchmarks.models import SAMPLE
from sdk import PlateReader, PlateTracker
from sdk.cli.running import positive
from sdk.media.pictures import load_image
from sdk.media.resizing import shrink

_FRAMES_A_SECOND = 25
_FRAMES_A_CAR = 100
_SECONDS_BETWEEN_CARS = 30  # long enough for the same plate to count as a new car


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `endurance`."""
    parser.add_argument("--count", type=positive, default=100_000)


def run(options: argparse.Namespace) -> dict[str, Any]:
    """The peak memory as one tracker, and its reader, take many frames of mixed sizes."""
    photo, count = load_image(SAMPLE)[300:, 340:940], options.count
    frames = [shrink(photo[number % 41 :, number % 97 :], 0.4 + number / 400) for number in range(120)]
    tracker, rows = PlateTracker(PlateReader(device=options.device, threads=options.threads)), []
    for number, frame in enumerate(islice(cycle(frames), count), 1):
        tracker.update(frame, number / _FRAMES_A_SECOND + _SECONDS_BETWEEN_CARS * (number // _FRAMES_A_CAR))
        if number in (count // 100, count // 10, count):
            rows.append({"job": f"{number} frames", "peak MB": peak_memory_mb()})
    return {"long_runs": rows}
