"""What a label says of a plate, in any country, and the checks that every way of writing one goes through."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sdk.vision.geometry import rectangle

LONGEST_TEXT = 12

_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # NFKC would make a 3 of ³, a garbled 鲁
_SEPARATORS = re.compile(r"[\s·•・.:\-‐‑–—\u200b]")
_LOOK_ALIKE_SCRIPTS = {"LATIN", "CYRILLIC", "GREEK"}
_IF_GARBLED = "if it looks garbled, save the file as UTF-8"


@dataclass(frozen=True)
class PlateLabel:
    """One plate. Its text is None where it cannot be read, and its corners where nobody marked them."""

    text: str | None
    corners: np.ndarray | None = None
    colour: str | None = None
    is_box: bool = False  # the corners are those of an upright box round the plate, and not the plate's own
    origin: str = ""  # the file and line, for messages


@dataclass(frozen=True)
class LabelledPhoto:
    """A photo or a crop with its plates. An empty list says that it shows none."""

    path: Path
    plates: list[PlateLabel]
    source: str = ""


def tidy(text: str) -> str:
    """As people type it (full-width, lower case, with dots, dashes or spaces) to as the reader gives it."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFC", text).translate(_FULL_WIDTH)).upper()


def plate_text(typed: str) -> str:
    """The tidied text. Raises ValueError if no country's plate can say it."""
    text = tidy(typed)
    if not text:
        raise ValueError("the plate's text is empty; fill it in, or delete the row")
    if len(text) > LONGEST_TEXT or not all(character.isalpha() or character.isdecimal() for character in text):
        raise ValueError(
            f"{typed!r} is no plate text; expected up to {LONGEST_TEXT} letters and digits ({_IF_GARBLED})"
        )
    scripts = {unicodedata.name(character, "").partition(" ")[0] for character in text} & _LOOK_ALIKE_SCRIPTS
    if len(scripts) > 1:
        names = " and ".join(sorted(script.title() for script in scripts))
        raise ValueError(f"{typed!r} mixes {names} letters; type it in one script ({_IF_GARBLED})")
    return text


def label_from(fields: dict[str, Any], origin: str) -> PlateLabel:
    """The label that a row's `text`, `corners` or `box`, and `colour` give. Raises ValueError for a bad one."""
    typed = fields.get("text")
    if typed is not None and not isinstance(typed, str):
        raise ValueError(f"the text {typed!r} needs quotes round it")
    text = None if typed is None else plate_text(typed)
    colour = str(fields.get("colour") or "").strip().lower() or None
    if fields.get("corners"):
        corners = _numbers(fields["corners"], (4, 2), "corners must be four [x, y] points")
        return PlateLabel(text, corners, colour, origin=origin)
    if fields.get("box"):
        left, top, right, bottom = _numbers(fields["box"], (4,), "a box must be four numbers").tolist()
        if right <= left or bottom <= top:
            raise ValueError(f"the box {fields['box']} is empty; expected [left, top, right, bottom]")
        return PlateLabel(text, rectangle(left, top, right, bottom), colour, is_box=True, origin=origin)
    return PlateLabel(text, None, colour, origin=origin)


def _numbers(values: Any, shape: tuple[int, ...], rule: str) -> np.ndarray:
    array = np.array(values, np.float32)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{rule}, not {values}")
    return array
