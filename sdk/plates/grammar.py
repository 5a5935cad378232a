"""What a Chinese plate can say (GA 36-2018), and which kind of plate says it."""

import re
from enum import IntEnum

PROVINCES = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新"
DIGITS = "0123456789"
LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
ENERGY_LETTERS = "DABCEFGHJK"
# O is stamped with the die of 0, so the network has one class for both and the position decides.
ALPHABET = PROVINCES + DIGITS + LETTERS + "学挂警港澳使领"
COLOURS = ("blue", "yellow", "green", "yellow-green", "white", "black", "unknown")


class Layout(IntEnum):
    """What the recogniser finds a crop to be."""

    ONE_ROW = 0
    TWO_ROWS = 1
    SMALL_TWO_ROWS = 2  # motorcycles and low-speed vehicles
    PARTIAL = 3  # cut off or covered
    NOT_A_PLATE = 4


_OFFICE = f"[{PROVINCES}][{LETTERS}O]"
_SERIAL = f"[{DIGITS}{LETTERS}]"
_PATTERNS = {
    "ordinary": f"{_OFFICE}{_SERIAL}{{5}}",
    "small_new_energy": f"{_OFFICE}[{ENERGY_LETTERS}]{_SERIAL}[0-9]{{4}}",
    "large_new_energy": f"{_OFFICE}[0-9]{{5}}[{ENERGY_LETTERS}]",
    "learner": f"{_OFFICE}{_SERIAL}{{4}}学",
    "trailer": f"{_OFFICE}{_SERIAL}{{4}}挂",
    "police": f"{_OFFICE}{_SERIAL}{{4}}警",
    "hong_kong": f"粤Z{_SERIAL}{{4}}港",
    "macau": f"粤Z{_SERIAL}{{4}}澳",
    "embassy": "[0-9]{6}使|使[0-9]{6}",
    "consulate": f"[{PROVINCES}]{_SERIAL}{{5}}领",
}
_GRAMMAR = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()))


def is_legal(text: str) -> bool:
    return _GRAMMAR.fullmatch(text) is not None


def kind_of(text: str, colour: str = "unknown", layout: Layout = Layout.ONE_ROW) -> str:
    match = _GRAMMAR.fullmatch(text)
    if not match or not match.lastgroup:
        return "unknown"
    if match.lastgroup != "ordinary":
        return match.lastgroup.replace("_", "-")
    if layout == Layout.SMALL_TWO_ROWS:
        return "motorcycle"
    if layout == Layout.TWO_ROWS:
        return "large-vehicle"
    return {"blue": "small-car", "black": "small-car", "yellow": "large-vehicle"}.get(colour, "ordinary")


def as_stamped(text: str) -> str:
    return text.replace("O", "0")


def as_written(stamped: str) -> str:
    if stamped[1:2] == "0" and stamped[0] in PROVINCES and stamped[-1] != "领":
        return f"{stamped[0]}O{stamped[2:]}"
    return stamped
