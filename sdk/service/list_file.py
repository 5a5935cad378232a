"""Reading the plates of an allow or deny list from a CSV file, as people keep them in Excel."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from sdk.errors import SdkError
from sdk.files import decode_text
from sdk.plates.pattern import tidy

# Headings are compared as `tidy` leaves them: in capitals, with no spaces.
_PLATE_HEADING = re.compile(
    r"(LICEN[CS]E|NUMBER)?_?PLATES?_?(NUMBER|NO|TEXT)?|REGISTRATION|TEXT|车牌|(车牌|号牌|牌照)号码?|号牌|車牌(號碼?)?"
)
_NOTE_HEADING = re.compile(r"NOTES?|备注|備註")
_SEPARATORS = ",;\t|"  # Excel's depends on the computer's region
_WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PLATE = re.compile(r"[^\W_]{2,12}")
_UNMISTAKABLE_PLATE = re.compile(r"(?=.*[0-9])(?=.*[^0-9])[^\W_]{5,10}")  # no name, word or phone number
_MOST_BYTES = 20_000_000

Rows = list[list[str]]


@dataclass
class Entries:
    """A list's notes by plate, and the numbers of the rows whose plate could not be read."""

    notes: dict[str, str] = field(default_factory=dict)
    skipped_rows: list[int] = field(default_factory=list)


def read_list(path: Path) -> Entries:
    """The column headed `plate` or `车牌号`, or else the only column that holds plates."""
    tables = _tables_of(path)
    for rows in tables:
        if heading := _find_heading(rows):
            return _entries(rows, heading[0] + 1, heading[1], _column_matching(_NOTE_HEADING, rows[heading[0]]))
    rows = max(tables, key=lambda rows: sum(len(_plate_columns(row)) for row in rows))
    columns = {column for row in rows for column in _plate_columns(row)}
    if len(columns) == 1:
        first_row = next(number for number, row in enumerate(rows) if _plate_columns(row))
        return _entries(rows, first_row, columns.pop(), None)
    if not any(tidy(cell) for row in rows for cell in row):
        return Entries()
    raise SdkError(f"cannot tell which column of {path.name} holds the plates; give it the heading `plate`")


def _tables_of(path: Path) -> list[Rows]:
    """The file's rows, as each separator would split them."""
    if path.stat().st_size > _MOST_BYTES:
        raise SdkError(f"{path.name} is over {_MOST_BYTES // 10**6} MB; expected a list of plates")
    content = path.read_bytes()
    if content.startswith(_WORKBOOK_STARTS):
        raise SdkError(f"{path.name} is a workbook; in Excel, save it as CSV UTF-8")
    text = decode_text(content)
    separators = sorted(_SEPARATORS, key=text.count, reverse=True)
    used = [each for each in separators if each in text] or [","]
    try:
        return [list(csv.reader(io.StringIO(text, newline=""), delimiter=each, skipinitialspace=True)) for each in used]
    except csv.Error as error:
        raise SdkError(f"{path.name} is no CSV file: {error}") from None


def _find_heading(rows: Rows) -> tuple[int, int] | None:
    """The row and column of the plates' heading. It is the last before the plates, since a title can look like one."""
    heading = None
    for number, row in enumerate(rows):
        if (column := _column_matching(_PLATE_HEADING, row)) is not None:
            heading = number, column
        elif heading and heading[1] in _plate_columns(row):
            break
    return heading


def _column_matching(pattern: re.Pattern[str], row: list[str]) -> int | None:
    return next((column for column, cell in enumerate(row) if pattern.fullmatch(tidy(cell).strip("*:"))), None)


def _plate_columns(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if _UNMISTAKABLE_PLATE.fullmatch(tidy(cell))]


def _entries(rows: Rows, first_row: int, plate_column: int, note_column: int | None) -> Entries:
    entries = Entries()
    for number, row in enumerate(rows[first_row:], first_row + 1):
        cells = dict(enumerate(row))
        plate = tidy(cells.get(plate_column, ""))
        if _PLATE.fullmatch(plate):
            entries.notes[plate] = "" if note_column is None else cells.get(note_column, "").strip()
        elif plate:
            entries.skipped_rows.append(number)
    return entries
