"""Searching a large store."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.models import SAMPLE
from benchmarks.site.processes import serving
from sdk import PlateReader
from sdk.plates.chinese import PROVINCES
from sdk.plates.pattern import search_key
from sdk.service.database import FILE_NAME, open_for_writing

_CAMERAS = [f"camera{number}" for number in range(8)]
_SECONDS_APART = 2
_SERIAL_CHARACTERS = "0123456789" * 3 + "ABCDEFGHJKLMNPQRSTUVWXYZ"
_QUERIES = "plate=*J3?A21", "plate=*Z*Z*Z*Z*Z*Z*Z", "plate=B12&camera=camera3", "until={middle}", ""
_REPEATS = 3


def measure(kept: Path, count: int) -> dict[str, object]:
    """Time searches of `count` events, which have no snapshots. A pattern with few matches has to look at all."""
    folder = kept.absolute() / f"search-{count}"
    store = folder / "events"
    store.mkdir(parents=True, exist_ok=True)
    with closing(open_for_writing(store)) as database, database:
        if not database.execute("SELECT 1 FROM events").fetchone():
            database.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", _rows(count))
        stored, middle = database.execute("SELECT count(*), round(avg(time)) FROM events").fetchone()
    result: dict[str, object] = {"events, MB": f"{stored}, {(store / FILE_NAME).stat().st_size / 1e6:.0f}"}
    with serving(folder, dict.fromkeys(_CAMERAS, str(SAMPLE))) as (service, client):
        for query in _QUERIES:
            cpu_before = sum(service.cpu_times()[:2])
            answers = [client.get(f"/events?{query.format(middle=middle)}") for _ in range(_REPEATS)]
            seconds = median(answer.elapsed.total_seconds() for answer in answers)
            cpu, found = (sum(service.cpu_times()[:2]) - cpu_before) / _REPEATS, len(answers[0].json()["events"])
            result[f"GET /events?{query}"] = f"{seconds:.3f} s ({cpu:.2f} s of CPU), {found} events"
    began = time.perf_counter()
    lines = subprocess.check_output([sys.executable, "-m", "sdk", "search", store, "--plate", "*J3?A21"]).splitlines()
    result["the command, with its start, for *J3?A21"] = f"{time.perf_counter() - began:.3f} s, {len(lines)} events"
    return result


def _rows(count: int) -> Iterator[tuple[object, ...]]:
    rng, now = random.Random(0), time.time()
    plate = PlateReader().predict(SAMPLE)[0].to_dict()
    shared = {"score": 0.99, "plate": plate, "id": "1", "stage": "seen", "direction": "unknown", "zone": None}
    for number in range(count):
        text = rng.choice(PROVINCES) + rng.choice("ABCDEFGHJ") + "".join(rng.choices(_SERIAL_CHARACTERS, k=5))
        event_id, when, camera = f"{number:032x}", now - (count - number) * _SECONDS_APART, rng.choice(_CAMERAS)
        event = {"event_id": event_id, "time": when, "camera": camera, "text": text, "matches": [], **shared}
        yield event_id, when, camera, search_key(text), json.dumps(event)
