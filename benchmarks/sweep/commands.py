"""`python -m sdk`, from the start of the process to its end."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import psutil

from benchmarks.models import open_model
from benchmarks.site.events import fill_store
from benchmarks.sweep.cases import SMALL, TENFOLD, USUAL, Bench, Case, Timing
from benchmarks.sweep.floor import PictureFloor, bare_start, commands_in_turns
from benchmarks.sweep.pictures import jpeg_of
from benchmarks.sweep.video import ClipFloor, clip_of
from benchmarks.timing import cpu_milliseconds, cpu_seconds_of
from sdk import PlateReader
from sdk.service.database import FILE_NAME

_TABLE = "`python -m sdk`"
_FILES = {SMALL: 1, USUAL: 50, TENFOLD: 500}
PLAYS = {USUAL: 1, TENFOLD: 10}  # of the two-second clip
EVENTS = {SMALL: 1, USUAL: 5_000, TENFOLD: 50_000}
_ROUNDS = {SMALL: 3, USUAL: 2, TENFOLD: 1}  # a long job evens out its own noise
_FLOOR_SAMPLES = 20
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
    for size in _FILES:
        for command in _FOLDER_JOBS:
            yield Case(_TABLE, f"`{command}`", size, partial(_time_folder, bench, command, size, "--workers", 1))
    cluster = cache(partial(_start_cluster, bench))
    for size in USUAL, TENFOLD:
        yield Case(_TABLE, "`plates --workers 2`", size, partial(_time_folder, bench, "plates", size, "--workers", 2))
        if find_spec("distributed"):
            yield Case(_TABLE, "`plates --cluster`", size, partial(_time_on_cluster, bench, cluster, size))
        for command in "watch", "plates":
            yield Case(_TABLE, f"`{command}` on a video", size, partial(_time_video, bench, command, size))
    for size in EVENTS:
        for flags in _SEARCHES:
            yield Case(_TABLE, f"`search {flags}`", size, partial(_time_search, bench, flags, size))


def _time_folder(bench: Bench, command: str, size: str, *flags: object) -> Timing:
    model, subject = _FOLDER_JOBS[command]
    encoded, folder = jpeg_of(subject, USUAL), bench.folder / f"{subject} {size}"
    folder.mkdir(exist_ok=True)
    for number in range(_FILES[size]):
        (folder / f"{number}.jpg").write_bytes(encoded)
    floor = PictureFloor(open_model(model, bench.device).predict, encoded)
    options = "--out", bench.folder / "out.csv", "--overwrite", "--device", bench.device, *flags
    job = "-m", "sdk", *command.split(), folder, *options
    total, start = commands_in_turns(job, bare_start("cv2, simplejpeg", floor.calls), _ROUNDS[size])
    return total, start + _FILES[size] * median(cpu_milliseconds(floor) for _ in range(_FLOOR_SAMPLES))


def _start_cluster(bench: Bench) -> tuple[psutil.Process, str]:
    """A scheduler and two workers on loopback, in one process, which ends when its input is closed."""
    command = sys.executable, "-c", _CLUSTER, str(bench.folder)
    cluster = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    bench.cleanup.enter_context(cluster)
    bench.cleanup.callback(cluster.kill)
    assert cluster.stdout
    return psutil.Process(cluster.pid), cluster.stdout.readline().decode().strip()


def _time_on_cluster(bench: Bench, cluster: Callable[[], tuple[psutil.Process, str]], size: str) -> Timing:
    process, address = cluster()
    before = cpu_seconds_of(process)
    total, floor = _time_folder(bench, "plates", size, "--cluster", address)
    return total + 1000 * (cpu_seconds_of(process) - before) / _ROUNDS[size], floor


def _time_video(bench: Bench, command: str, size: str) -> Timing:
    clip = clip_of(bench.folder, plays=PLAYS[size])
    floor = ClipFloor(PlateReader(device=bench.device, threads=1), clip)
    job = "-m", "sdk", command, clip, "--threads", 1, "--device", bench.device
    total, start = commands_in_turns(job, bare_start("cv2, av", floor.calls), _ROUNDS[size])
    return total, start + cpu_milliseconds(floor)


def _time_search(bench: Bench, flags: str, size: str) -> Timing:
    store = store_of(bench.folder, EVENTS[size])
    job = "-m", "sdk", "search", store, *flags.split()
    floor = "-c", _BARE_SEARCH, store / FILE_NAME, _SEARCHES[flags]
    return commands_in_turns(job, floor, _ROUNDS[size])


def store_of(folder: Path, count: int) -> Path:
    """The `events` folder of a site with this many."""
    store = folder / f"site of {count}" / "events"
    fill_store(store, count)
    return store
