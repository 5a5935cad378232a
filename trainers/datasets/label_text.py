"""What every reader of label files needs: lines, columns, class names, and a bad row's fault in words."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sdk.errors import DataError, one_line
from sdk.files import decode_text

_SEPARATORS = ",;\t|"  # Excel's depends on the computer's region


def numbered_lines(file: Path) -> list[tuple[int, str]]:
    """A text file's lines that are not blank, stripped, each with its number."""
    lines = enumerate(decode_text(file.read_bytes()).splitlines(), 1)
    return [(number, line.strip()) for number, line in lines if line.strip()]


def lines_of(file: Path) -> list[str]:
    """The same, without the numbers."""
    return [line for _, line in numbered_lines(file)]


def json_object(line: str) -> dict:
    """One line of a .jsonl file. Raises ValueError for anything but an object."""
    try:
        fields = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"expected one whole JSON object a line ({error.msg}, at column {error.colno})") from None
    if not isinstance(fields, dict):
        raise ValueError("expected one JSON object a line, with no list round them")
    return fields


def class_name(typed: object) -> str:
    """One spelling for names that look the same, so that a stray space makes no second class."""
    name = " ".join(unicodedata.normalize("NFC", str(typed)).split())
    if typed is None or not name:
        raise ValueError("a class has no name")
    return name


def fault_of(error: Exception) -> str:
    """What an error that was raised on a row says of that row."""
    return f"it has no {error}" if isinstance(error, KeyError) else one_line(error)


def table_rows(file: Path, headings: Mapping[str, Sequence[str]]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells. `headings` has, for each wanted column, the headings that it may have.

    The header is the first line that names every column, which also tells the separator.
    """
    text = decode_text(file.read_bytes())
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        columns = None
        try:
            for row in rows:
                cells = [cell.strip() for cell in row]
                if header := _columns_in(cells, headings):
                    columns = header
                elif columns and any(cells):
                    yield rows.line_num, {name: cells[at] if at < len(cells) else "" for name, at in columns.items()}
        except (csv.Error, ValueError) as error:
            raise DataError(f"{file}, line {rows.line_num}: {error}") from error
        if columns:
            return
    raise DataError(f"{file} has no header with the columns {' and '.join(headings)}")


def _columns_in(cells: list[str], headings: Mapping[str, Sequence[str]]) -> dict[str, int] | None:
    """Where each column stands, if this row is a header."""
    places = {name: [at for at, cell in enumerate(cells) if cell.lower() in each] for name, each in headings.items()}
    if not all(places.values()):
        return None
    if any(len(found) > 1 for found in places.values()):
        raise ValueError(f"keep {' and '.join(f'one {name} column' for name in headings)}")
    return {name: found[0] for name, found in places.items()}
