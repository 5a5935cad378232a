"""Writing events to the store, and keeping track of which destination has which."""

import json
import logging
import shutil
import sqlite3
import threading
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sdk.files import try_lock
from sdk.plates.pattern import search_key
from sdk.service import retention
from sdk.service.database import (
    EVENT_COLUMNS,
    Event,
    StoreError,
    cause_of,
    explain_errors,
    load_event,
    open_for_writing,
)

_log = logging.getLogger(__name__)
# What waits in memory while the store cannot be written: about 10 MB of events, and 30 MB of snapshots at 1080p.
_MOST_WAITING_EVENTS, _MOST_WAITING_SNAPSHOTS = 10_000, 100


@dataclass
class _Row:
    sequence: int
    event_id: str
    time: float
    camera: str
    plate_key: str
    event: str
    jpeg: bytes | None


class EventStore:
    """A site's events, in SQLite. One process writes a store, and its threads share this object.

    An event that cannot be written, as on a full disk, waits in memory and is still delivered; `problem` says so.
    """

    def __init__(self, folder: Path, limits: retention.Limits) -> None:
        self.folder, self._limits = folder, limits
        folder.mkdir(0o700, parents=True, exist_ok=True)  # who drove where is personal data
        self._lock_file = (folder / "lock").open("ab")
        try:
            if not try_lock(self._lock_file):
                raise StoreError(f"another `serve` is using the store in {folder}; stop it, or choose another folder")
            self._database = open_for_writing(folder)
        except StoreError:
            self._lock_file.close()
            raise
        self._lock = threading.RLock()
        self._waiting: deque[_Row] = deque()
        self._unsaved_deliveries: dict[tuple[str, str], int] = {}
        self._write_error: str | None = None
        self._is_disk_low = False
        self.events_dropped = 0  # from memory, before they could be written
        with explain_errors(folder):
            # Deliveries can be ahead of the events, if some were sent from memory and never written.
            (self._last_sequence,) = self._database.execute(
                "SELECT max(seq) FROM "
                "(SELECT seq FROM sqlite_sequence UNION SELECT sequence FROM deliveries UNION SELECT 0)"
            ).fetchone()

    @property
    def problem(self) -> str | None:
        """What is wrong with the store just now."""
        if self._write_error:
            dropped = f", and {self.events_dropped} were dropped" if self.events_dropped else ""
            return f"{self._write_error}; {len(self._waiting)} events are only in memory{dropped}"
        return "the disk is nearly full, so snapshots are removed early" if self._is_disk_low else None

    def size(self) -> int:
        """The bytes in use."""
        with self._lock, explain_errors(self.folder):
            return retention.used_bytes(self._database)

    def add(self, event: Event, jpeg: bytes | None) -> None:
        """Write an event and its snapshot in one transaction. The event has `event_id`, `time`, `camera` and `text`."""
        key, stored = search_key(event["text"]), json.dumps(event, ensure_ascii=False)
        with self._lock:
            self._last_sequence += 1
            self._waiting.append(
                _Row(self._last_sequence, event["event_id"], event["time"], event["camera"], key, stored, jpeg)
            )
            self._write_waiting()
            if len(self._waiting) > _MOST_WAITING_SNAPSHOTS:
                self._waiting[-_MOST_WAITING_SNAPSHOTS - 1].jpeg = None
            if len(self._waiting) > _MOST_WAITING_EVENTS:
                self._waiting.popleft()
                self.events_dropped += 1

    def maintain(self) -> bool:
        """Remove a batch of what is past the limits, and write what is waiting. True if there may be more to remove."""
        with self._lock:
            free = shutil.disk_usage(self.folder).free
            is_low = free < retention.RESERVE_BYTES
            if is_low and not self._is_disk_low:
                _log.warning("the disk of the store %s is nearly full: %d MB are free", self.folder, free // 10**6)
            self._is_disk_low = is_low
            try:
                has_removed = retention.remove_batch(self._database, self._limits, free)
            except sqlite3.Error as error:
                self._report(error)
                has_removed = False
            if has_removed and not self._waiting:
                self._write_error = None
            self._write_waiting()
            return has_removed

    def register(self, destinations: Collection[str], cameras: Collection[str]) -> dict[tuple[str, str], int]:
        """Say what the site has now. Gives, for each destination and camera, the sequence number delivered last.

        A new destination gets events from now on. If it is the only new one and replaces exactly one, that is a
        corrected address, and it gets the old one's backlog too.
        """
        with self._lock, explain_errors(self.folder), self._database as database:
            known = {name for (name,) in database.execute("SELECT destination FROM deliveries")}
            gone, new = known - set(destinations), set(destinations) - known
            if len(gone) == len(new) == 1:
                database.execute("UPDATE deliveries SET destination = ? WHERE destination = ?", (new.pop(), gone.pop()))
            for destination in gone:
                if count := self.backlog(destination):
                    _log.warning("a destination has left the site file; %d events will not be sent to it", count)
                database.execute("DELETE FROM deliveries WHERE destination = ?", (destination,))
            database.executemany("INSERT OR IGNORE INTO cameras VALUES (?)", [(name,) for name in cameras])
            database.executemany(
                "INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?)",
                [(destination, camera, self._last_sequence) for destination in destinations for camera in cameras],
            )
            rows = database.execute("SELECT destination, camera, sequence FROM deliveries")
            return {(destination, camera): sequence for destination, camera, sequence in rows}

    def next_event(self, camera: str, after: int) -> tuple[int, Event] | None:
        """A camera's first event past a sequence number, with its own number."""
        with self._lock, explain_errors(self.folder):
            row = self._database.execute(
                f"SELECT sequence, {EVENT_COLUMNS} FROM events WHERE camera = ? AND sequence > ? ORDER BY 1 LIMIT 1",
                (camera, after),
            ).fetchone()
            if row:
                return row[0], load_event(*row[1:])
            for waiting in self._waiting:
                if waiting.camera == camera and waiting.sequence > after:
                    return waiting.sequence, load_event(waiting.event, has_snapshot=False)
            return None

    def mark_delivered(self, destination: str, camera: str, sequence: int) -> None:
        """Record that a destination has a camera's events up to here. If that fails, a restart sends some again."""
        with self._lock:
            self._unsaved_deliveries[destination, camera] = sequence
            self._write_waiting()

    def backlog(self, destination: str) -> int:
        """How many stored events a destination has yet to get."""
        with self._lock, explain_errors(self.folder):
            return self._database.execute(
                "SELECT count(*) FROM deliveries CROSS JOIN events USING (camera) "
                "WHERE destination = ? AND events.sequence > deliveries.sequence",
                (destination,),
            ).fetchone()[0]

    def close(self) -> None:
        """Write what is waiting, if that is possible, and let another process have the store."""
        with self._lock:
            self._write_waiting()
            if self._waiting:
                _log.error("%d events could not be stored, and are lost unless they were delivered", len(self._waiting))
            self._database.close()
            self._lock_file.close()

    def _write_waiting(self) -> None:
        if not self._waiting and not self._unsaved_deliveries:
            return
        try:
            while self._waiting:
                with self._database as database:
                    _insert(database, self._waiting[0])
                self._waiting.popleft()
            with self._database as database:
                database.executemany(
                    "UPDATE deliveries SET sequence = ? WHERE destination = ? AND camera = ?",
                    [(sequence, *lane) for lane, sequence in self._unsaved_deliveries.items()],
                )
            self._unsaved_deliveries.clear()
        except sqlite3.Error as error:
            self._report(error)
            return
        if self._write_error:
            _log.info("the store can be written again")
            self._write_error = None

    def _report(self, error: sqlite3.Error) -> None:
        cause = cause_of(error)
        if not self._write_error:
            _log.error(
                "cannot write to the store %s: %s; events wait in memory, and are still sent", self.folder, cause
            )
        self._write_error = f"cannot write to the store: {cause}"


def _insert(database: sqlite3.Connection, row: _Row) -> None:
    database.execute("INSERT INTO events VALUES (:sequence, :event_id, :time, :camera, :plate_key, :event)", vars(row))
    if row.jpeg:
        database.execute("INSERT INTO snapshots VALUES (:sequence, :camera, length(:jpeg), :jpeg)", vars(row))
