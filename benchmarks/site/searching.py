"""Searching a large store."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.models import SAMPLE
from benchmarks.site.events import CAMERAS, fill_store
from benchmarks.site.processes import serving
from benchmarks.timing import cpu_seconds_of
from sdk.service.database import FILE_NAME, reading

_QUERIES = "plate=*J3?A21", "plate=*Z*Z*Z*Z*Z*Z*Z", "plate=B12&camera=camera3", "until={middle}", ""
_REPEATS = 3


def measure(kept: Path, count: int) -> dict[str, object]:
    """Time searches of `count` events, which have no snapshots. A pattern with few matches has to look at all."""
    folder = kept.absolute() / f"search-{count}"
    store = folder / "events"
    fill_store(store, count)
    with reading(store) as database:
        stored, middle = database.execute("SELECT count(*), round(avg(time)) FROM events").fetchone()
    result: dict[str, object] = {"events, MB": f"{stored}, {(store / FILE_NAME).stat().st_size / 1e6:.0f}"}
    with serving(folder, dict.fromkeys(CAMERAS, str(SAMPLE))) as (service, client):
        for query in _QUERIES:
            cpu_before = cpu_seconds_of(service)
            answers = [client.get(f"/events?{query.format(middle=middle)}") for _ in range(_REPEATS)]
            seconds = median(answer.elapsed.total_seconds() for answer in answers)
            cpu, found = (cpu_seconds_of(service) - cpu_before) / _REPEATS, len(answers[0].json()["events"])
            result[f"GET /events?{query}"] = f"{seconds:.3f} s ({cpu:.2f} s of CPU), {found} events"
    began = time.perf_counter()
    lines = subprocess.check_output([sys.executable, "-m", "sdk", "search", store, "--plate", "*J3?A21"]).splitlines()
    result["the command, with its start, for *J3?A21"] = f"{time.perf_counter() - began:.3f} s, {len(lines)} events"
    return result
