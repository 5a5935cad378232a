"""Labelled plates, from a JSONL or CSV file, from CCPD's file names, or from the text in a file's name."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np

from sdk.errors import DataError
from sdk.media.listing import pictures_under
from sdk.plates.grammar import ALPHABET, LETTERS, PROVINCES, is_legal
from sdk.vision.geometry import rectangle

_CCPD_NAME = re.compile(r"\d+-[^-]+-[^-]+-((?:\d+[&_]\d+_?){4})-((?:\d+_){6,7}\d+)-")
_CCPD_PROVINCES = "皖沪津渝冀晋蒙辽吉黑苏浙京闽赣鲁豫鄂湘粤桂琼川贵云藏陕甘青宁新"
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # NFKC would make a 3 of ³, a garbled 鲁
_ENCODINGS = ["utf_8", "gb18030", "utf_16"]  # what Excel writes in China
_IMAGE_COLUMNS = ("image", "file", "filename", "file name", "path", "图片", "文件", "文件名")
_TEXT_COLUMNS = ("text", "plate", "label", "车牌", "车牌号", "车牌号码")


@dataclass(frozen=True)
class PlateLabel:
    text: str | None
    corners: np.ndarray | None = None
    colour: str | None = None


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    plates: list[PlateLabel]
    source: str = ""


def read(place: Path) -> list[LabelledPhoto]:
    """`place` is a label file, a folder with a labels.jsonl or labels.csv, or a folder of pictures named by text."""
    if not place.exists():
        raise DataError(f"{place} does not exist; expected a folder of pictures or a label file")
    files = [place] if place.is_file() else [*place.glob("labels.jsonl"), *place.glob("labels.csv")]
    if len(files) > 1:
        raise DataError(f"{place} has both labels.jsonl and labels.csv; name the one to use")
    photos = _from_file(files[0]) if files else [_from_name(Path(path)) for path in pictures_under(place)]
    if not photos:
        raise DataError(f"{place} holds no labelled pictures")
    return photos


def tidy(text: str) -> str:
    """As people type it (full-width, lower case, with the dot or spaces) to as the reader gives it."""
    return re.sub(r"[\s·•・.\-\u200b]", "", text.translate(_FULL_WIDTH)).upper()


def _from_name(path: Path) -> LabelledPhoto:
    ccpd = _CCPD_NAME.match(path.name)
    if ccpd:
        points = np.array(re.findall(r"\d+", ccpd[1]), np.float32).reshape(4, 2)
        province, *rest = map(int, ccpd[2].split("_"))
        symbols = LETTERS + "0123456789O"
        if province < len(_CCPD_PROVINCES) and max(rest) < len(symbols):
            office = symbols[rest[0]] if rest[0] < len(LETTERS) else "O"
            text = _CCPD_PROVINCES[province] + office + "".join(symbols[index] for index in rest[1:])
            return LabelledPhoto(path, [PlateLabel(text, np.roll(points, 2, axis=0))])  # CCPD starts bottom-right
    # A counter after the text must be set apart: 京AD12345 and 京AD1234 with a 5 are different plates.
    words = re.split(r"[_()（）\-\s]+", path.stem)
    for count in 1, 2, 3:  # 京A-12345 is two words
        for text in (tidy("".join(words[at : at + count])) for at in range(len(words))):
            if is_legal(text):
                return LabelledPhoto(path, [PlateLabel(text)])
    raise DataError(
        f"{path} has no plate text in its name, as 京A12345_2.jpg has; pass a label file in place of the folder"
    )


def _from_file(file: Path) -> list[LabelledPhoto]:
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise DataError(f"{file} is a workbook; save it as CSV")
    readings = charset_normalizer.from_path(file, cp_isolation=_ENCODINGS, threshold=1.0)
    # Its own ranking is made for prose, and can take a UTF-8 table of numbers for GBK.
    decoded = max(readings, key=lambda reading: sum(map(str(reading).count, PROVINCES)), default=None)
    if decoded is None:
        raise DataError(f"{file} is no text file; save it as CSV in UTF-8")
    content, is_json = str(decoded), file.suffix.lower() in (".jsonl", ".json")
    photos: dict[Path, LabelledPhoto] = {}
    for number, row in enumerate(content.splitlines(), 1) if is_json else _table_rows(content, file):
        try:
            if isinstance(row, str) and not row.strip():
                continue
            fields = json.loads(row) if isinstance(row, str) else row
            path = file.parent / fields["image"].strip().replace("\\", "/")
            if not path.is_file():
                raise ValueError(f"there is no picture {fields['image']!r}")
            photo = photos.setdefault(path, LabelledPhoto(path, [], fields.get("source", "")))
            for label in map(_label, fields["plates"] if "plates" in fields else [{"text": fields["text"]} | fields]):
                if not label.text or label.text not in (plate.text for plate in photo.plates):
                    photo.plates.append(label)
        except KeyError as error:
            raise DataError(f"{file}, line {number}: it has no {error}") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise DataError(f"{file}, line {number}: {error}") from error
    return list(photos.values())


def _table_rows(content: str, file: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The header is the first line that names both columns, which also tells the delimiter."""
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True)
        columns = None
        try:
            for row in rows:
                names = [cell.strip().lower() for cell in row]
                found = [
                    [at for at, name in enumerate(names) if name in known] for known in (_IMAGE_COLUMNS, _TEXT_COLUMNS)
                ]
                if all(found):
                    if any(len(places) > 1 for places in found):
                        raise DataError(f"{file}, line {rows.line_num}: keep one picture column and one text column")
                    columns = [places[0] for places in found]
                elif columns and any(names):
                    image, text = (row[at] if at < len(row) else "" for at in columns)
                    yield rows.line_num, {"image": image, "text": text}
        except csv.Error as error:
            raise DataError(f"{file}, line {rows.line_num}: {error}") from error
        if columns:
            return
    raise DataError(f"{file} has no header with the columns image and text")


def _label(fields: dict[str, Any]) -> PlateLabel:
    text = fields.get("text")
    if text is not None:
        text = tidy(text)
        if not text:
            raise ValueError("the plate's text is empty; fill it in, or delete the row")
        if not 7 <= len(text) <= 8 or set(text) - set(ALPHABET + "O") or "O" in text[2:]:
            raise ValueError(
                f"{fields['text']!r} is no plate text; expected 7 or 8 characters, with no I or O in the serial "
                "(if it looks garbled, save the file as UTF-8)"
            )
    corners = fields.get("corners") or (rectangle(*fields["box"]).tolist() if fields.get("box") else None)
    if corners is not None and np.shape(corners) != (4, 2):
        raise ValueError(f"corners are {corners}; expected four [x, y] points")
    return PlateLabel(text, None if corners is None else np.array(corners, np.float32), fields.get("colour"))
