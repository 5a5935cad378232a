"""Records as text, JSON or CSV."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from sdk.media.listing import is_video

Row = dict[str, Any]

FORMATS = "text", "jsonl", "json", "csv"
_FORMAT_OF_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"}
_FORMULA_SIGN = re.compile(r"[=+\-@＝＋－＠]")
# Excel splits at semicolons and tabs in some regions, so a formula can start after one too.
_FORMULA_START = re.compile(rf'(^|;)(?=[\s"]*{_FORMULA_SIGN.pattern})')
_BOX = "x0", "y0", "x1", "y1"
_COLUMNS = {
    "plates": ("path", "text", "score", "colour", "kind", *_BOX, "error"),
    "classify": ("path", "label", "index", "score", "error"),
    "detect": ("path", "label", "index", "score", *_BOX, "error"),
    "read": ("path", "text", "score", "error"),
}


def format_of(out: Path | None) -> str:
    """The format that a file's ending asks for, or text."""
    return _FORMAT_OF_SUFFIX.get(out.suffix.lower(), "text") if out else "text"


def columns_for(command: str, paths: list[str]) -> list[str]:
    """A command's CSV columns. Times come last where there are videos, and the page where there are TIFF files."""
    columns = list(_COLUMNS[command])
    if command == "plates" and any(map(is_video, paths)):
        columns += "first_time", "last_time"
    if any(path.lower().endswith((".tif", ".tiff")) for path in paths):
        columns.append("page")
    return columns


def write_records(records: Iterable[Row], file: TextIO, form: str, columns: Sequence[str]) -> None:
    """Write each record as it comes, in one of the `FORMATS`."""
    if form == "csv":
        _write_csv(records, file, columns)
    elif form == "json":
        _write_json_array(records, file)
    elif form == "jsonl":
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    else:
        for record in records:
            file.writelines(f"{printable(row['path'])}\t{printable(_summary(row))}\n" for row in _rows(record))


def _write_csv(records: Iterable[Row], file: TextIO, columns: Sequence[str]) -> None:
    file.write("\ufeff")  # without it, Excel takes UTF-8 for the local code page
    table = csv.DictWriter(file, columns, lineterminator="\n")
    table.writeheader()
    for record in records:
        table.writerows({name: spreadsheet_safe(row.get(name)) for name in columns} for row in _rows(record))


def _write_json_array(records: Iterable[Row], file: TextIO) -> None:
    file.write("[")
    for index, record in enumerate(records):
        file.write((",\n" if index else "\n") + json.dumps(record, ensure_ascii=False))
    file.write("\n]\n")


def printable(text: str) -> str:
    """The text with its control characters spelled out: a file name can hold line breaks and a terminal's codes."""
    if text.isprintable():
        return text
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def spreadsheet_safe(value: object) -> object:
    """A CSV cell that no spreadsheet takes for a formula."""
    if isinstance(value, float):
        return round(value, 4)
    if not isinstance(value, str):
        return value
    text = printable(value)
    return _FORMULA_START.sub(r"\1'", text) if _FORMULA_SIGN.search(text) else text  # the search is far quicker


def _rows(record: Row) -> list[Row]:
    """One row for each plate or detection; a picture with none still gets a row."""
    found = record.get("plates") or record.get("detections") or []
    return [record | each | dict(zip(_BOX, each["box"], strict=True)) for each in found] or [record]


def _summary(row: Row) -> str:
    if "error" in row:
        return f"error: {row['error']}"
    if "colour" in row:
        parts = [row["text"], f"{row['score']:.3f}", f"{row['colour']} {row['kind']}"]
    elif "label" in row:
        parts = [row["label"], f"{row['score']:.3f}"]
        if "box" in row:
            parts.append(" ".join(f"{edge:.0f}" for edge in row["box"]))
    elif "text" in row:
        parts = [row["text"] or "no text", f"{row['score']:.3f}"]
    else:
        parts = ["no plate" if "plates" in row else "nothing found"]
    if "first_time" in row:
        parts.append(f"{row['first_time']:.2f} to {row['last_time']:.2f} s")
    if "page" in row:
        parts.append(f"page {row['page']}")
    return "  ".join(parts)
