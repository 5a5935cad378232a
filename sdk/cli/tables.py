"""Records as text, JSON lines or CSV."""

import csv
import json
import re
from collections.abc import Iterable
from typing import TextIO

from sdk.cli.workers import Record

COLUMNS = {
    "plates": ("path", "text", "score", "colour", "kind", "x0", "y0", "x1", "y1", "error"),
    "classify": ("path", "label", "index", "score", "error"),
}


def write_records(records: Iterable[Record], file: TextIO, form: str, command: str) -> None:
    table = csv.DictWriter(file, COLUMNS[command], extrasaction="ignore", lineterminator="\n")
    if form == "csv":
        file.write("\ufeff")  # without it, Excel takes UTF-8 for the local code page
        table.writeheader()
    for record in records:
        if form == "jsonl":
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
        elif form == "csv":
            table.writerows({name: spreadsheet_safe(value) for name, value in row.items()} for row in _rows(record))
        else:
            file.writelines(f"{printable(row['path'])}\t{printable(_summary(row))}\n" for row in _rows(record))


def printable(text: str) -> str:
    """A file name can hold line breaks and a terminal's escape codes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def _rows(record: Record) -> list[Record]:
    """One row a plate; a picture with none still gets a row."""
    plates = record.get("plates") or []
    boxes = [dict(zip(("x0", "y0", "x1", "y1"), plate["box"], strict=True)) for plate in plates]
    return [record | plate | box for plate, box in zip(plates, boxes, strict=True)] or [record]


def spreadsheet_safe(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4)
    if not isinstance(value, str):
        return value
    # Excel splits at semicolons and tabs in some regions, so a formula can start after one too.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])", r"\1'", printable(value))


def _summary(row: Record) -> str:
    if "error" in row:
        return f"error: {row['error']}"
    if "label" in row:
        return f"{row['label']}  {row['score']:.3f}"
    return f"{row['text']}  {row['score']:.3f}  {row['colour']} {row['kind']}" if "text" in row else "no plate"
