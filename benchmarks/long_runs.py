"""Long jobs, where memory can climb and overheads add up. These need Linux."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.machine import peak_memory_mb
from benchmarks.models import SAMPLE
from benchmarks.timing import milliseconds
from sdk import PlateReader, PlateTracker, SdkError
from sdk.media.pictures import load_image
from sdk.media.resizing import shrink
from sdk.runtime.devices import usable_cores


def folder_job(pictures: list[str], count: int, device: str) -> list[dict[str, Any]]:
    """`python -m sdk plates` on `count` links to the pictures, beside decoding and inference alone."""
    reader = PlateReader(device=device, threads=1)
    alone = sum(milliseconds(reader.predict, path) for path in pictures * 3) / len(pictures) / 3000
    rows = []
    for photos, workers in (count // 10, usable_cores()), (count, usable_cores()), (count, 1):
        with tempfile.TemporaryDirectory() as folder:
            for number, path in enumerate(islice(cycle(pictures), photos)):
                Path(folder, f"{number:06}.jpg").symlink_to(os.path.abspath(path))
            began = time.perf_counter()
            arguments = "plates", folder, "--out", f"{folder}/out.csv", "--workers", str(workers), "--device", device
            _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "sdk", *arguments]).pid, 0)
            seconds = time.perf_counter() - began
        if status:
            raise SdkError("the folder job failed")
        row = {"job": f"{photos} photos, {workers} at once", "seconds": seconds}
        rows.append(
            row | {"times the floor": seconds * workers / photos / alone, "largest process MB": usage.ru_maxrss / 976.6}
        )
    return rows


def endurance(count: int, device: str, threads: int) -> list[dict[str, Any]]:
    """The peak memory as one tracker, and its reader, take `count` frames of mixed sizes."""
    photo = load_image(SAMPLE)[300:, 340:940]
    frames = [shrink(photo[number % 41 :, number % 97 :], 0.4 + number / 400) for number in range(120)]
    tracker, rows = PlateTracker(PlateReader(device=device, threads=threads)), []
    for number, frame in enumerate(islice(cycle(frames), count), 1):
        tracker.update(frame, number / 25 + 30 * (number // 100))  # after each gap, the car counts as a new one
        if number in (count // 100, count // 10, count):
            rows.append({"job": f"{number} frames", "peak MB": peak_memory_mb()})
    return rows
