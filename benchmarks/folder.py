"""`folder`: the command line on a large folder, where overheads add up. This needs Linux."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.models import SAMPLE
from benchmarks.timing import repeat
from sdk import PlateReader, SdkError
from sdk.cli.inputs import expand
from sdk.cli.running import positive
from sdk.runtime.cores import usable_cores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `folder`."""
    add = parser.add_argument
    add("--pictures", nargs="+", default=[str(SAMPLE)], metavar="PATH", help="repeated to fill the folder")
    add("--count", type=positive, default=10_000)


def run(options: argparse.Namespace) -> dict[str, Any]:
    """`python -m sdk plates` on many links to the pictures, beside `predict` on them in this process."""
    pictures, count = expand(options.pictures), options.count
    times = repeat(PlateReader(device=options.device, threads=1).predict, pictures * 3, seconds=0)
    seconds_a_photo = sum(times) / len(times) / 1000
    rows = []
    for photos, workers in (max(count // 10, 1), usable_cores()), (count, usable_cores()), (count, 1):
        seconds, peak_mb = _time_job(list(islice(cycle(pictures), photos)), workers, options.device)
        rows.append(
            {
                "job": f"{photos} photos, {workers} at once",
                "seconds": seconds,
                "times predict alone": seconds * workers / (photos * seconds_a_photo),
                "largest process MB": peak_mb,
            }
        )
    return {"long_runs": rows}


def _time_job(pictures: list[str], workers: int, device: str) -> tuple[float, float]:
    """The job's seconds, and the peak megabytes of its largest process."""
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(pictures):
            Path(folder, f"{number:06}.jpg").symlink_to(os.path.abspath(path))
        began = time.perf_counter()
        arguments = "plates", folder, "--out", f"{folder}/out.csv", "--workers", str(workers), "--device", device
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "sdk", *arguments]).pid, 0)
        seconds = time.perf_counter() - began
    if status:
        raise SdkError("the folder job failed")
    return seconds, usage.ru_maxrss * 1024 / 1e6
