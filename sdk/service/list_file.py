"""Reading the plates of an allow or deny list from a CSV file, as people keep them in Excel."""

import csv
import io
import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from sdk.errors import SdkError
from sdk.files import decode_text
from sdk.plates.chinese import PROVINCES
from sdk.plates.pattern import tidy
from sdk.service.expiry import last_days

# Headings are compared as `tidy` leaves them: in capitals, with no spaces, dots or dashes.
_PLATE_HEADING = re.compile(
    r"(LICEN[CS]E|NUMBER)?_?PLATES?_?(NUMBER|NO|TEXT)?|REGISTRATION|TEXT|车牌|(车牌|号牌|牌照)号码?|号牌|車牌(號碼?)?"
    r"|(KFZ)?KENNZEICHEN|PLAQUE|IMMATRICULATION|MATR[IÍ]CULA|TARGA|KENTEKEN|NUMMERPLAAT|(NR|NUMER)REJESTRACYJNY|SPZ"
)
_NOTE_HEADING = re.compile(r"NOTES?|备注|備註|BEMERKUNG|NOTIZ|REMARQUES?|NOTAS?|OPMERKING|UWAGI|POZNÁMKA")
_EXPIRY_HEADING = re.compile(
    r"(VALID_?)?UNTIL|VALID_?TO|EXPIRES|EXPIR(Y|ATION)(_?DATE)?|END_?DATE|有效期至?|(到期|截止)(日期?|时间)|GÜLTIGBIS"
)
_SEPARATORS = ",;\t|"  # Excel's depends on the computer's region
_WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PLATE = re.compile(r"[^\W_]{2,12}")
_UNMISTAKABLE_PLATE = re.compile(r"(?=.*[0-9])(?=.*[^0-9])[^\W_]{5,10}")  # no name, word or phone number
_CHINESE_WORD = re.compile(f"[{PROVINCES}使牌]")
_GARBLED_LETTER = re.compile("[³ԥÈ]")  # GBK's 鲁 and 豫 taken for UTF-8, and Windows-1250's Č taken for Windows-1252
_MOST_BYTES = 20_000_000

Rows = list[list[str]]


@dataclass
class Entries:
    """A list's notes and last valid days by plate, and the numbers of the rows that could not be read."""

    notes: dict[str, str] = field(default_factory=dict)
    last_days: dict[str, date] = field(default_factory=dict)
    skipped_rows: list[int] = field(default_factory=list)
    undated_rows: list[int] = field(default_factory=list)  # their plates count as expired


@dataclass(frozen=True)
class _Columns:
    plate: int
    note: int | None = None
    expiry: int | None = None


def read_list(path: Path) -> Entries:
    """The column headed `plate`, `车牌号` or the like, or else the only column that holds plates."""
    tables = _tables_of(path)
    for rows in tables:
        if found := _find_headings(rows):
            heading_row, columns = found
            return _entries(rows, heading_row + 1, columns)
    rows = max(tables, key=lambda rows: sum(len(_plate_columns(row)) for row in rows))
    candidates = {column for row in rows for column in _plate_columns(row)}
    if len(candidates) == 1:
        first_row = next(number for number, row in enumerate(rows) if _plate_columns(row))
        # Headings that name no plate may still name a date of expiry, which must not be passed over.
        headings = rows[first_row - 1] if first_row else []
        return _entries(rows, first_row, _columns(headings, candidates.pop()))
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
    if not _CHINESE_WORD.search(text):  # a German Excel's TÜXY99 is sound GBK too, and would be T躕Y99
        text = decode_text(content, may_be_gbk=False)
    separators = sorted(_SEPARATORS, key=text.count, reverse=True)
    used = [each for each in separators if each in text] or [","]
    try:
        return [list(csv.reader(io.StringIO(text, newline=""), delimiter=each, skipinitialspace=True)) for each in used]
    except csv.Error as error:
        raise SdkError(f"{path.name} is no CSV file: {error}") from None


def _find_headings(rows: Rows) -> tuple[int, _Columns] | None:
    """The row of headings, and its columns. It is the last before the plates, since a title can look like one."""
    found = None
    for number, row in enumerate(rows):
        if (column := _column_matching(_PLATE_HEADING, row)) is not None:
            found = number, _columns(row, column)
        elif found and found[1].plate in _plate_columns(row):
            break
    return found


def _columns(headings: list[str], plate: int) -> _Columns:
    return _Columns(plate, _column_matching(_NOTE_HEADING, headings), _column_matching(_EXPIRY_HEADING, headings))


def _column_matching(pattern: re.Pattern[str], row: list[str]) -> int | None:
    return next((column for column, cell in enumerate(row) if pattern.fullmatch(tidy(cell).strip("*"))), None)


def _plate_columns(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if _UNMISTAKABLE_PLATE.fullmatch(tidy(cell))]


def _cell(row: list[str], column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""


def _entries(rows: Rows, first_row: int, columns: _Columns) -> Entries:
    entries, body = Entries(), rows[first_row:]
    days = last_days([_cell(row, columns.expiry) for row in body])
    for number, (row, day) in enumerate(zip(body, days, strict=True), first_row + 1):
        typed = _cell(row, columns.plate)
        plate = tidy(typed)
        if not plate:
            continue
        if not _PLATE.fullmatch(plate) or _GARBLED_LETTER.search(typed):
            entries.skipped_rows.append(number)
            continue
        if day is None:
            entries.undated_rows.append(number)
        last_day = day or date.min
        if last_day >= entries.last_days.get(plate, date.min):  # a renewed pass is often a second row
            entries.notes[plate], entries.last_days[plate] = _cell(row, columns.note), last_day
    return entries
