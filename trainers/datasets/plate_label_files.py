"""Files of plate labels: JSON lines, tables, PaddleOCR's label files and CCPD's split lists."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sdk.errors import DataError
from sdk.files import decode_text
from sdk.media.listing import is_picture
from trainers.datasets.label_text import fault_of, json_object, numbered_lines, table_rows
from trainers.datasets.plate_file_names import read_names
from trainers.datasets.plate_labels import LabelledPhoto, PlateLabel, label_from

_HEADINGS = {
    "image": ("image", "file", "filename", "file name", "path", "图片", "文件", "文件名"),
    "text": ("text", "plate", "label", "车牌", "车牌号", "车牌号码"),
}
_UNREADABLE = ("###", "*", "", "TEMPORARY", "待识别")  # what PaddleOCR and its labelling tool put in place of a text

Row = tuple[int, dict[str, Any]]  # a line's number, and its fields as labels.jsonl has them


def read_file(file: Path) -> list[LabelledPhoto]:
    """The pictures that a label file names, with their plates. Raises DataError, with the line, for a bad row."""
    suffix = file.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise DataError(f"{file} is a workbook; save it as CSV")
    lines = numbered_lines(file)
    first_line = lines[0][1] if lines else ""
    if suffix in (".jsonl", ".json"):
        rows = _json_rows(lines, file)
    elif suffix != ".txt" or not is_picture(first_line.partition("\t")[0].strip('" ')):
        rows = table_rows(file, _HEADINGS)
    elif any("\t" in line for _, line in lines):
        rows = _paddle_rows(lines, file)
    else:
        return read_names([_listed_picture(line, number, file) for number, line in lines])
    photos = _gather(rows, file)
    if not _is_unicode(file.read_bytes()):
        _refuse_ambiguous_letters(photos)
    return photos


def _is_unicode(saved: bytes) -> bool:
    text = decode_text(saved)
    return any(text.encode(encoding) in saved for encoding in ("utf-8", "utf-16-le", "utf-16-be"))


def _gather(rows: Iterator[Row], file: Path) -> list[LabelledPhoto]:
    """Rows that name the same picture become one photo."""
    photos: dict[Path, LabelledPhoto] = {}
    for number, fields in rows:
        with _at_line(file, number):
            path = _find_picture(fields["image"], file)
            photo = photos.setdefault(path, LabelledPhoto(path, [], fields.get("source", "")))
            if "plates" not in fields and "text" not in fields:
                raise KeyError("text")
            for plate in fields.get("plates", [fields]):
                label = label_from(plate, f"{file}, line {number}")
                if not any(_is_repeat(label, earlier) for earlier in photo.plates):
                    photo.plates.append(label)
    return list(photos.values())


def _is_repeat(label: PlateLabel, earlier: PlateLabel) -> bool:
    return label.text is not None and label.text == earlier.text


@contextmanager
def _at_line(file: Path, number: int) -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError, TypeError, AttributeError, OSError, csv.Error) as error:
        raise DataError(f"{file}, line {number}: {fault_of(error)}") from error


def _find_picture(name: str, file: Path) -> Path:
    relative = name.strip().replace("\\", "/")
    folders = [file.parent]
    if file.suffix.lower() == ".txt":  # PaddleOCR's labelling tool and CCPD's splits start one folder further up
        folders.append(file.absolute().parent.parent)
    for folder in folders:
        if (folder / relative).is_file():
            return folder / relative
    raise ValueError(f"there is no picture {name!r}")


def _listed_picture(line: str, number: int, file: Path) -> Path:
    with _at_line(file, number):
        return _find_picture(line, file)


def _refuse_ambiguous_letters(photos: list[LabelledPhoto]) -> None:
    """Outside Unicode, only ASCII and common Chinese are certain: one byte is Č in Zagreb and È in Rome."""
    for label in (label for photo in photos for label in photo.plates):
        try:
            (label.text or "").encode("gb2312")
        except UnicodeEncodeError:
            raise DataError(f"{label.origin}: {label.text!r} may be garbled; save the file as UTF-8") from None


def _json_rows(lines: list[tuple[int, str]], file: Path) -> Iterator[Row]:
    for number, line in lines:
        with _at_line(file, number):
            fields = json_object(line)
        yield number, fields


def _paddle_rows(lines: list[tuple[int, str]], file: Path) -> Iterator[Row]:
    """A picture, a tab, and then a text (for recognition) or a JSON list of outlined texts (for detection)."""
    for number, line in lines:
        with _at_line(file, number):
            image, label, *_ = *next(csv.reader([line], delimiter="\t")), ""  # a spreadsheet adds quotes
            if label.lstrip().startswith("["):
                plates = [_paddle_plate(region) for region in json.loads(label)]
            else:
                plates = [{"text": None if label.strip() == "###" else label}]
        yield number, {"image": image, "plates": plates}


def _paddle_plate(region: dict[str, Any]) -> dict[str, Any]:
    text = region["transcription"].strip()
    outline = np.array(region["points"], np.float32)
    if outline.ndim != 2 or outline.shape[1] != 2 or len(outline) < 4:
        raise ValueError(f"points must be four or more [x, y] pairs, not {region['points']}")
    quad = outline if len(outline) == 4 else cv2.boxPoints(cv2.minAreaRect(outline))
    return {"text": None if text in _UNREADABLE else text, "corners": _from_top_left(quad).tolist()}


def _from_top_left(quad: np.ndarray) -> np.ndarray:
    """People click a plate's corners in any order. The top edge is the one that runs furthest to the right."""
    across, down = (quad - quad.mean(0)).T
    clockwise = quad[np.argsort(np.arctan2(down, across))]
    rightward = np.roll(clockwise[:, 0], -1) - clockwise[:, 0]
    return np.roll(clockwise, -int(rightward.argmax()), axis=0)
