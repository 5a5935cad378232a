"""The event store's file: its tables, its format version, and opening it. This needs no extra."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sdk.errors import SdkError

Event = dict[str, Any]  # as a webhook gets it

FILE_NAME = "events.sqlite"
FORMAT = 1  # SQLite's `user_version`
_APPLICATION_ID = int.from_bytes(b"EDGS", "big")
_TABLES = """
CREATE TABLE events (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of delivery, which no change of the clock upsets
    event_id TEXT NOT NULL UNIQUE,
    time REAL NOT NULL,
    camera TEXT NOT NULL,
    plate_key TEXT NOT NULL,  -- the text as searches compare it
    event TEXT NOT NULL  -- JSON
);
CREATE INDEX events_by_time ON events (time, sequence, camera, plate_key);  -- all that a search reads to choose
CREATE INDEX events_by_camera ON events (camera, sequence);
CREATE TABLE snapshots (
    sequence INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    camera TEXT NOT NULL,
    size INTEGER NOT NULL,
    jpeg BLOB NOT NULL
);
CREATE INDEX snapshots_by_camera ON snapshots (camera, sequence, size);
CREATE TABLE cameras (name TEXT PRIMARY KEY);  -- all that the site has ever had
CREATE TABLE deliveries (
    destination TEXT NOT NULL,
    camera TEXT NOT NULL,
    sequence INTEGER NOT NULL,  -- the destination has this camera's events up to here
    PRIMARY KEY (destination, camera)
);
"""
# What `load_event` takes, in a query of `events`.
EVENT_COLUMNS = "event, EXISTS (SELECT 1 FROM snapshots WHERE snapshots.sequence = events.sequence)"


class StoreError(SdkError):
    """The event store cannot be opened or read."""


def load_event(stored: str, has_snapshot: bool) -> Event:
    """An event from its row. Its snapshot may have been removed since, so the path is added here."""
    event = json.loads(stored)
    return event | {"snapshot": f"/events/{event['event_id']}/snapshot.jpg" if has_snapshot else None}


def open_for_writing(folder: Path) -> sqlite3.Connection:
    """Open the store in a folder, or make it. Any thread may use the connection, one at a time."""
    with explain_errors(folder):
        connection = sqlite3.connect(folder / FILE_NAME, check_same_thread=False)
        try:
            if connection.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
                marks = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
                connection.executescript(f"PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {_TABLES} {marks} COMMIT;")
            _check_format(connection, folder)
            connection.executescript("""
                PRAGMA journal_mode = WAL;  -- searches do not hold up events
                PRAGMA journal_size_limit = 8000000;
                PRAGMA synchronous = FULL;  -- a committed event outlasts a power cut
                PRAGMA secure_delete = ON;  -- what has expired is gone from the file
                PRAGMA foreign_keys = ON;
            """)
        except BaseException:
            connection.close()
            raise
    return connection


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection, which works while the service runs."""
    path = folder.absolute() / FILE_NAME
    if not path.is_file():
        raise StoreError(f"{folder} holds no event store; expected the folder that the site file names as `store`")
    with explain_errors(folder), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        _check_format(connection, folder)
        yield connection


@contextmanager
def explain_errors(folder: Path) -> Iterator[None]:
    """Turn SQLite's errors into a `StoreError` that names the store."""
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"cannot use the event store in {folder}: {cause_of(error)}") from error


def cause_of(error: sqlite3.Error) -> str:
    """SQLite's message in plain words. It knows of a full disk only for some writes, and not of a quota."""
    if "disk is full" in str(error):
        return "the disk is full"
    return f"{error} (is the disk full or failing?)" if "I/O error" in str(error) else str(error)


def _check_format(connection: sqlite3.Connection, folder: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
        raise StoreError(f"{folder / FILE_NAME} is another program's database; choose another folder")
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version != FORMAT:
        raise StoreError(f"the store in {folder} has format {version} and this edgesight reads {FORMAT}; upgrade it")
