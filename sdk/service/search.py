"""Finding stored events by plate, camera and time, and listing them as CSV. This needs no extra."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from sdk.cli.tables import spreadsheet_safe
from sdk.errors import SdkError
from sdk.plates.pattern import PlatePattern
from sdk.service.database import EVENT_COLUMNS, Event, load_event, reading

_BATCH = 500  # rows a query, so that a slow download holds no transaction open
_CSV_COLUMNS = (
    "time",
    "camera",
    "text",
    "score",
    "stage",
    "direction",
    "zone",
    "colour",
    "kind",
    "lists",
    "note",
    "id",
    "event_id",
)


def find_events(
    folder: Path,
    plate: str | None = None,
    camera: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Iterator[Event]:
    """The events of the store in `folder` that meet every condition, newest first. A bad condition raises at once.

    `plate` is a `PlatePattern`. A time is ISO 8601, local unless it has an offset, or Unix seconds. `until` is left
    out of the span, but a date alone means the end of that day.
    """
    start = _parse_time(since, "since") if since else -math.inf
    end = _parse_time(until, "until") if until else math.inf
    if start > end:
        raise SdkError("`since` is later than `until`")
    glob = PlatePattern(plate).glob if plate else None
    with reading(folder) as database:
        cameras = [name for (name,) in database.execute("SELECT name FROM cameras ORDER BY name")]
    if camera and camera not in cameras:
        raise SdkError(f"there is no camera {camera!r}; choose from {', '.join(cameras)}")
    return _newest_first(folder, {"glob": glob, "camera": camera or None, "start": start, "time": end, "sequence": 0})


def _newest_first(folder: Path, conditions: dict[str, object]) -> Iterator[Event]:
    query = f"""
        SELECT time, sequence, {EVENT_COLUMNS} FROM events INDEXED BY events_by_time
        WHERE time >= :start AND (time, sequence) < (:time, :sequence)
            AND (:camera IS NULL OR camera = :camera) AND (:glob IS NULL OR plate_key GLOB :glob)
        ORDER BY time DESC, sequence DESC LIMIT {_BATCH}
    """
    while True:
        with reading(folder) as database:
            rows = database.execute(query, conditions).fetchall()
        yield from (load_event(*row[2:]) for row in rows)
        if len(rows) < _BATCH:
            return
        conditions["time"], conditions["sequence"] = rows[-1][:2]


def find_snapshot(folder: Path, event_id: str) -> tuple[Event, bytes] | None:
    """An event and its JPEG, if both are still kept."""
    with reading(folder) as database:
        query = "SELECT event, jpeg FROM events JOIN snapshots USING (sequence) WHERE event_id = ?"
        row = database.execute(query, (event_id,)).fetchone()
    return (load_event(row[0], has_snapshot=True), row[1]) if row else None


def _parse_time(text: str, name: str) -> float:
    text = text.strip()
    if re.fullmatch(r"0|[0-9]{9,10}(\.[0-9]+)?", text):  # 20270104 is not taken for seconds
        return float(text)
    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
        is_date_alone = len(text) <= len("2027-01-04")
        return (moment + timedelta(days=1) if is_date_alone and name == "until" else moment).timestamp()
    except (ValueError, OverflowError, OSError):
        expected = "2027-01-04, 2027-01-04T08:30, 2027-01-04T00:30Z or Unix seconds"
        raise SdkError(f"`{name}` is {text!r}; expected a time such as {expected}") from None


def as_row(event: Event) -> dict[str, object]:
    """An event flattened for a table, with its local time."""
    matches = event["matches"]
    return event | {
        "time": datetime.fromtimestamp(event["time"]).isoformat(" ", "seconds"),
        "colour": event["plate"]["colour"],
        "kind": event["plate"]["kind"],
        "lists": ", ".join(f"{each['list']} {each['match']} {each['plate']}" for each in matches),
        "note": ", ".join(each["note"] for each in matches if each["note"]),
    }


def as_csv(events: Iterable[Event]) -> Iterator[str]:
    """The text of a CSV file that opens in Excel, in pieces."""
    piece = io.StringIO()
    piece.write("\ufeff")  # without it, Excel takes UTF-8 for the local code page
    table = csv.writer(piece, lineterminator="\n")
    table.writerow(_CSV_COLUMNS)
    for count, row in enumerate(map(as_row, events), 1):
        table.writerow(spreadsheet_safe(row[column]) for column in _CSV_COLUMNS)
        if count % _BATCH == 0:
            yield piece.getvalue()
            piece.seek(0)
            piece.truncate()
    yield piece.getvalue()
