"""Keeping the store within its limits of age and size. An event that is still to be delivered is never removed."""

import sqlite3
import time
from dataclasses import dataclass

RESERVE_BYTES = 16_000_000  # room that is kept for new events, in the file or on its disk
_EVENTS_A_BATCH, _SNAPSHOTS_A_BATCH = 50, 2  # small, since cameras wait while a batch is removed
_PAGES_A_BATCH = 500
_IS_DELIVERED = """NOT EXISTS (
    SELECT 1 FROM deliveries WHERE deliveries.camera = events.camera AND deliveries.sequence < events.sequence
)"""


@dataclass(frozen=True)
class Limits:
    """How long events are kept, and how large the store may grow."""

    seconds: float
    size: float  # bytes


def used_bytes(database: sqlite3.Connection) -> int:
    """The file's size, less the pages that are free to be used again."""
    return _bytes_of(database, "page_count") - _bytes_of(database, "freelist_count")


def remove_batch(database: sqlite3.Connection, limits: Limits, free_on_disk: int) -> bool:
    """Remove a little of what is past the limits. False if there was nothing to remove."""
    with database:
        if _remove_expired(database, time.time() - limits.seconds):
            return True
        if used_bytes(database) > limits.size:
            # Snapshots go first, but keep up to half the room, or a store full of events would show no picture.
            (snapshot_bytes,) = database.execute("SELECT total(size) FROM snapshots").fetchone()
            if snapshot_bytes <= limits.size / 2 and _remove_events(database, before=float("inf")):
                return True
            return _remove_snapshots(database)
        if free_on_disk + _bytes_of(database, "freelist_count") < RESERVE_BYTES:
            return _remove_snapshots(database)
    return _shrink_file(database, limits.size)


def _remove_expired(database: sqlite3.Connection, before: float) -> bool:
    if _remove_events(database, before):
        return True
    # What is left from before then waits for a destination, which needs no snapshot.
    expired = "SELECT sequence FROM events JOIN snapshots USING (sequence) WHERE time < ? LIMIT ?"
    removal = database.execute(f"DELETE FROM snapshots WHERE sequence IN ({expired})", (before, _EVENTS_A_BATCH))
    return removal.rowcount > 0


def _remove_events(database: sqlite3.Connection, before: float) -> bool:
    oldest = f"SELECT sequence FROM events WHERE time < ? AND {_IS_DELIVERED} ORDER BY time LIMIT ?"
    return database.execute(f"DELETE FROM events WHERE sequence IN ({oldest})", (before, _EVENTS_A_BATCH)).rowcount > 0


def _remove_snapshots(database: sqlite3.Connection) -> bool:
    """The oldest of the camera that takes the most room, so that a flooding camera displaces only its own."""
    largest = "SELECT camera FROM snapshots GROUP BY camera ORDER BY total(size) DESC LIMIT 1"
    oldest = f"SELECT sequence FROM snapshots WHERE camera = ({largest}) ORDER BY sequence LIMIT ?"
    return database.execute(f"DELETE FROM snapshots WHERE sequence IN ({oldest})", (_SNAPSHOTS_A_BATCH,)).rowcount > 0


def _shrink_file(database: sqlite3.Connection, size: float) -> bool:
    """Hand free pages back to the disk while the file is over the limit, as after the limit was lowered."""
    before = _bytes_of(database, "page_count")
    if before > size:
        database.executescript(f"PRAGMA incremental_vacuum({_PAGES_A_BATCH})")
    return _bytes_of(database, "page_count") < before


def _bytes_of(database: sqlite3.Connection, page_count: str) -> int:
    return database.execute(f"PRAGMA {page_count}").fetchone()[0] * database.execute("PRAGMA page_size").fetchone()[0]
