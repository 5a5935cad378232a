"""`python -m sdk`, from the start of the process to its end."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import psutil

from benchmarks.models import open_model
from benchmarks.site.events import fill_store
from benchmarks.sweep.cases import SMALL, TENFOLD, USUAL, Bench, Case, Timing
from benchmarks.sweep.floor import PictureFloor, command_ms, start_ms
from benchmarks.sweep.pictures import jpeg_of
from benchmarks.sweep.video import ClipFloor, clip_of
from benchmarks.timing import cpu_milliseconds, cpu_seconds_of
from sdk import PlateReader
from sdk.service.database import FILE_NAME

_TABLE = "`python -m sdk`"
_FILES = {SMALL: 1, USUAL: 50, TENFOLD: 500}
CLIP_ROUNDS = {USUAL: 1, TENFOLD: 10}
EVENTS = {SMALL: 1, USUAL: 5_000, TENFOLD: 50_000}
_FOLDER_JOBS = {  # each with its model and its subject
    "plates": ("plates", "car"),
    "detect signs": ("sign-detector", "road sign"),
    "read digits": ("digit-rows", "row of digits"),
    "classify cats": ("cats", "car"),
}
PATTERN = "*J3?A21"  # so few plates fit it that all are looked at
PATTERN_QUERY = f"SELECT event FROM events INDEXED BY events_by_time WHERE plate_key GLOB '{PATTERN}'"
_SEARCHES = {f"--plate {PATTERN}": PATTERN_QUERY, "--format csv": "SELECT event FROM events"}
_BARE_SEARCH = """
import json, sqlite3, sys
for (event,) in sqlite3.connect(sys.argv[1]).execute(sys.argv[2]):
    json.loads(event)
"""
_CLUSTER = """
import sys, distributed
with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1",
                              dashboard_address=None, local_directory=sys.argv[1]) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


def cases(bench: Bench) -> Iterator[Case]:
    """Folder jobs, videos and searches."""
    for size, count in _FILES.items():
        for command in _FOLDER_JOBS:
            yield Case(_TABLE, f"`{command}`", size, partial(_time_folder, bench, command, count, "--workers", 1))
    cluster = cache(partial(_start_cluster, bench))
    for size in USUAL, TENFOLD:
        count = _FILES[size]
        yield Case(_TABLE, "`plates --workers 2`", size, partial(_time_folder, bench, "plates", count, "--workers", 2))
        if find_spec("distributed"):
            yield Case(_TABLE, "`plates --cluster`", size, partial(_time_on_cluster, bench, cluster, count))
    for size, rounds in CLIP_ROUNDS.items():
        for command in "watch", "plates":
            yield Case(_TABLE, f"`{command}` on a video", size, partial(_time_video, bench, command, rounds))
    for size, count in EVENTS.items():
        for flags in _SEARCHES:
            yield Case(_TABLE, f"`search {flags}`", size, partial(_time_search, bench, flags, count))


def _time_folder(bench: Bench, command: str, count: int, *flags: object, rounds: int = 2) -> Timing:
    model, subject = _FOLDER_JOBS[command]
    encoded, folder = jpeg_of(subject, USUAL), bench.folder / f"{subject} x{count}"
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(encoded)
    floor = PictureFloor(open_model(model, bench.device).predict, encoded)
    a_picture = min(cpu_milliseconds(floor) for _ in range(20))
    options = "--out", bench.folder / "out.csv", "--overwrite", "--device", bench.device, *flags
    total = command_ms("-m", "sdk", *command.split(), folder, *options, rounds=rounds if count < _FILES[TENFOLD] else 1)
    return total, start_ms("cv2, simplejpeg", floor.calls) + count * a_picture


def _start_cluster(bench: Bench) -> tuple[psutil.Process, str]:
    """A scheduler and two workers on loopback, in one process, which ends when its input is closed."""
    command = sys.executable, "-c", _CLUSTER, str(bench.folder)
    cluster = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    bench.cleanup.enter_context(cluster)
    bench.cleanup.callback(cluster.kill)
    assert cluster.stdout
    return psutil.Process(cluster.pid), cluster.stdout.readline().decode().strip()


def _time_on_cluster(bench: Bench, cluster: Callable[[], tuple[psutil.Process, str]], count: int) -> Timing:
    process, address = cluster()
    before = cpu_seconds_of(process)
    total, floor = _time_folder(bench, "plates", count, "--cluster", address, rounds=1)
    return total + 1000 * (cpu_seconds_of(process) - before), floor


def _time_video(bench: Bench, command: str, rounds: int) -> Timing:
    clip = clip_of(bench.folder, rounds=rounds)
    floor = ClipFloor(PlateReader(device=bench.device, threads=1), clip)
    total = command_ms("-m", "sdk", command, clip, "--threads", 1, "--device", bench.device)
    return total, start_ms("cv2, av", floor.calls) + min(cpu_milliseconds(floor) for _ in range(2))


def _time_search(bench: Bench, flags: str, count: int) -> Timing:
    store = store_of(bench.folder, count)
    total = command_ms("-m", "sdk", "search", store, *flags.split())
    return total, command_ms("-c", _BARE_SEARCH, store / FILE_NAME, _SEARCHES[flags])


def store_of(folder: Path, count: int) -> Path:
    """The `events` folder of a site with this many."""
    store = folder / f"site of {count}" / "events"
    fill_store(store, count)
    return store
