"""Whether any event is lost to SIGKILL, a failing backend or a disk that takes no more."""

import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.site.footage import Footage
from benchmarks.site.processes import serving, wait_until
from benchmarks.site.receiver import Receiver
from sdk.service.database import FILE_NAME
from sdk.service.search import find_events

_CAMERAS = "entry", "exit", "yard"
_ROUNDS_IN_VIDEO = 200
_LONGEST_LIFE_SECONDS = 1.0  # after a run's first event
_SHARE_REFUSED = 0.3


def measure(folder: Path, clips: Path, kills: int) -> dict[str, object]:
    """Kill the service at random moments while its cameras rush through a video and its backend often fails."""
    rng = random.Random(0)
    video = folder / "traffic.h264"
    video.write_bytes(Footage(360).write(clips).read_bytes() * _ROUNDS_IN_VIDEO)
    sources, store = dict.fromkeys(_CAMERAS, str(video)), folder / "events"
    acknowledged: set[str] = set()  # all that the service has ever shown as stored
    with Receiver() as receiver:
        receiver.status_for = lambda _: 503 if rng.random() < _SHARE_REFUSED else 200
        for _ in range(kills):
            with serving(folder, sources, receiver.url) as (_, client):
                wait_until(lambda: any(each["events"] for each in client.get("/status").json()["cameras"]), "an event")
                acknowledged.update(event["event_id"] for event in client.get("/events").json()["events"])
                time.sleep(rng.uniform(0, _LONGEST_LIFE_SECONDS))
        receiver.status_for = lambda _: 200
        report = _with_a_full_disk(folder, sources, receiver)
        with serving(folder, {"empty": str(folder / "site.toml")}, receiver.url) as (_, client):
            wait_until(lambda: not client.get("/status").json()["destinations"][0]["backlog"], "the backlog to go")

    stored = list(find_events(store))[::-1]
    stored_ids, received_ids = ({event["event_id"] for event in events} for events in (stored, receiver.events()))
    is_in_order = all(
        [event["event_id"] for event in stored if event["camera"] == camera]
        == list(dict.fromkeys(event["event_id"] for event in receiver.events(camera)))
        for camera in _CAMERAS
    )
    with closing(sqlite3.connect(store / FILE_NAME)) as database:
        (integrity,) = database.execute("PRAGMA integrity_check").fetchone()
    return {
        "kills, refused POSTs": f"{kills}, {receiver.refused}",
        "events stored": len(stored),
        "stored and never delivered": len(stored_ids - received_ids),
        "shown or delivered, and not in the store": len((acknowledged | received_ids) - stored_ids),
        "delivered twice": len(receiver.events()) - len(received_ids),
        "in order for each camera": is_in_order,
        "SQLite's check of the store": integrity,
        "status while no file can grow": report,
    }


def _with_a_full_disk(folder: Path, sources: dict[str, str], receiver: Receiver) -> str:
    """What the service says under a limit on its files' sizes, which fills nobody's real disk. Linux only."""
    with serving(folder, sources, receiver.url) as (service, client):
        limits = service.rlimit(psutil.RLIMIT_FSIZE)
        service.rlimit(psutil.RLIMIT_FSIZE, (1, limits[1]))
        wait_until(lambda: client.get("/health").json()["status"] != "ok", "the store to fail")
        failed_at = time.time()
        wait_until(lambda: any(event["time"] > failed_at for event in receiver.events()), "an event from memory")
        report = client.get("/status").json()["store"]["problem"]
        service.rlimit(psutil.RLIMIT_FSIZE, limits)
        wait_until(lambda: client.get("/health").json()["status"] == "ok", "the store to recover")
    return report
