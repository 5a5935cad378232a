"""A store of made-up events, which have no snapshots."""

import json
import random
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.models import SAMPLE
from sdk import PlateReader
from sdk.plates.chinese import PROVINCES
from sdk.plates.pattern import search_key
from sdk.service.database import open_for_writing

CAMERAS = [f"camera{number}" for number in range(8)]
_SECONDS_APART = 2
_SERIAL_CHARACTERS = "0123456789" * 3 + "ABCDEFGHJKLMNPQRSTUVWXYZ"


def fill_store(store: Path, count: int) -> None:
    """Make a store in this folder with `count` events that lead up to now, unless it has one from an earlier run."""
    store.mkdir(parents=True, exist_ok=True)
    with closing(open_for_writing(store)) as database, database:
        if not database.execute("SELECT 1 FROM events").fetchone():
            database.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", _rows(count))


def _rows(count: int) -> Iterator[tuple[object, ...]]:
    rng, now = random.Random(0), time.time()
    plate = PlateReader().predict(SAMPLE)[0].to_dict()
    shared = {"score": 0.99, "plate": plate, "id": "1", "stage": "seen", "direction": "unknown", "zone": None}
    for number in range(count):
        text = rng.choice(PROVINCES) + rng.choice("ABCDEFGHJ") + "".join(rng.choices(_SERIAL_CHARACTERS, k=5))
        event_id, when, camera = f"{number:032x}", now - (count - number) * _SECONDS_APART, rng.choice(CAMERAS)
        event = {"event_id": event_id, "time": when, "camera": camera, "text": text, "matches": [], **shared}
        yield event_id, when, camera, search_key(text), json.dumps(event)
