"""Latin capitals and digits as the centre lines of their strokes, in the forms that plate dies give them.

Few plate typefaces exist as open fonts, but nearly all are strokes of one width round a rounded box. So a form is a
few paths on a grid from 0,0 (top left) to 10,10. Paths are parted by `/`, and `~` after a point rounds that corner.
"""

from dataclasses import dataclass

import cv2
import numpy as np

_RING = "5,0 10,0~ 10,10~ 0,10~ 0,0~ 5,0"
_BOWL = "0,10 0,0 10,0~ 10,5.4~ 0,5.4"
_SIX_LOOP = "5,4.2 10,4.2~ 10,10~ 0,10~ 0,4.2~ 5,4.2"
_NINE_LOOP = "5,5.8 0,5.8~ 0,0~ 10,0~ 10,5.8~ 5,5.8"

FORMS = {
    "A": ["0,10 5,0 10,10 / 1.6,7.2 8.4,7.2", "0,10 4,0 6,0 10,10 / 1.4,7 8.6,7", "0,10 0,0~ 10,0~ 10,10 / 0,6 10,6"],
    "B": [
        "0,4.7 9.4,4.7~ 9.4,0~ 0,0 0,10 10,10~ 10,4.7~ 0,4.7",
        "0,0 9.5,0~ 9.5,4.8~ 1.8,4.8 10,4.8~ 10,10~ 0,10 / 1.8,0 1.8,10",
        "0,5 10,5~ 10,0~ 0,0 0,10 10,10~ 10,5~ 0,5",
    ],
    "C": ["10,2.4 10,0~ 0,0~ 0,10~ 10,10~ 10,7.6", "9.5,0 0,0~ 0,10~ 9.5,10", "10,1.3 8,0~ 0,0~ 0,10~ 8,10~ 10,8.7"],
    "D": ["0,5 0,0 10,0~ 10,10~ 0,10 0,5", "0,0 10,0~ 10,10~ 0,10 / 1.8,0 1.8,10", "0,5 0,0 10,0~ 10,10~ 0,10 0,5"],
    "E": ["10,0 0,0 0,10 10,10 / 0,4.9 8,4.9", "10,0 0,0 0,10 10,10 / 0,4.7 6,4.7"],
    "F": ["10,0 0,0 0,10 / 0,4.9 8,4.9", "10,0 0,0 0,10 / 0,4.7 6.5,4.7"],
    "G": [
        "10,2.2 10,0~ 0,0~ 0,10~ 10,10~ 10,5.2 5.5,5.2",
        "9,0 0,0~ 0,10~ 10,10 10,4.8 5.5,4.8",
        "9.4,1 7,0~ 0,0~ 0,10~ 10,10~ 10,5.8 7,5.8",
        "10,2 10,0~ 0,0~ 0,10~ 10,10~ 10,5.5 5.5,5.5 / 10,5.5 10,10",
    ],
    "H": ["0,0 0,10 / 10,0 10,10 / 0,4.9 10,4.9"],
    "I": ["5,0 5,10", "5,0 5,10", "5,0 5,10 / 2,0 8,0 / 2,10 8,10"],
    "J": ["9,0 9,10~ 0,10~ 0,7.4", "8,0 8,10~ 1,10", "2,0 9,0 9,10~ 0,10~ 0,7.8", "9,0 9,10~ 2,10~ 0.5,8.8"],
    "K": [
        "0,0 0,10 / 9.5,0 0,6.6 / 3.6,4.2 10,10",
        "0,0 0,10 / 10,0 1.5,5 10,10",
        "0,0 0,10 / 0,5 3,5 / 10,0 3,5 10,10",
    ],
    "L": ["0,0 0,10 10,10"],
    "M": ["0,10 0,0 5,6.5 10,0 10,10", "0,10 0,0 5,4.2 10,0 10,10", "0,10 0,0 5,9 10,0 10,10"],
    "N": ["0,10 0,0 10,10 10,0", "0,0 0,10 / 0,1 10,9 / 10,0 10,10"],
    "O": [_RING],
    "P": [_BOWL, "0,10 0,0 10,0~ 10,6~ 0,6", "0,10 0,0 10,0~ 10,4.8~ 0,4.8"],
    "Q": [f"{_RING} / 5.5,7 10.6,10.4", f"{_RING} / 5,7.4 7.5,11", f"{_RING} / 6,7.2 9,10 10.8,10"],
    "R": [f"{_BOWL} / 5,5.4 10,10", f"{_BOWL} / 2.5,5.4 10,10", f"{_BOWL} / 4,5.4 10,5.4~ 10,10"],
    "S": [
        "9.6,2 9.6,0~ 0.3,0~ 0.3,4.2~ 10,5.6~ 10,10~ 0,10~ 0,8",
        "9.4,1 7,0~ 0.3,0~ 0.3,4.3~ 10,5.4~ 10,10~ 3,10~ 0,8.8",
        "10,2 10,0~ 0,0~ 0,4.9~ 10,4.9~ 10,10~ 0,10~ 0,8",
        "9.8,1.8 9,0~ 0.3,0~ 0.3,3.4~ 10,6.5~ 10,10~ 1,10~ 0,8.2",
    ],
    "T": ["0,0 10,0 / 5,0 5,10"],
    "U": ["0,0 0,10~ 10,10~ 10,0"],
    "V": ["0,0 5,10 10,0", "0,0 4.2,10 5.8,10 10,0"],
    "W": ["0,0 2.4,10 5,1 7.6,10 10,0", "0,0 1.8,10 5,4 8.2,10 10,0", "0,0 0,10 5,5 10,10 10,0"],
    "X": ["0,0 10,10 / 10,0 0,10"],
    "Y": ["0,0 5,5.6 10,0 / 5,5.6 5,10", "0,0 5,4.6 10,0 / 5,4.6 5,10"],
    "Z": ["0,0 10,0 0,10 10,10", "0,0 10,0 10,1 0,9 0,10 10,10"],
    "0": [_RING],
    "1": [
        "2,2.2 6.5,0 6.5,10",
        "5,0 5,10",
        "1,3.6 7,0 7,10",
        "1,2.4 5.4,0 5.4,10 / 1,10 9.4,10",
        "3,0 6,0 6,10",
        "2.6,1.6 6,0 6,10",
    ],
    "2": [
        "0,2.2 0,0~ 10,0~ 10,4~ 0,10 10,10",
        "0,2.2 0,0~ 10,0~ 10,4.6~ 0,6.4~ 0,10 10,10",
        "0.3,1.4 2,0~ 9.6,0~ 9.6,4.4~ 0,9 0,10 10,10",
    ],
    "3": [
        "0.3,1.8 0.3,0~ 9.5,0~ 9.5,4.7~ 4,4.7 10,4.7~ 10,10~ 0,10~ 0,8",
        "0.5,0 9.5,0 4,4 10,4~ 10,10~ 0,10~ 0,8.2",
        "0.5,0 9.5,0~ 9.5,4.7~ 3,4.7 10,4.7~ 10,10~ 0,10",
        "0.5,0 9.5,0 3.6,4.2 10,4.2~ 10,10~ 2.5,10~ 0,9",
    ],
    "4": [
        "7.6,10 7.6,0 0,7.4 10,7.4",
        "5,0 0,7.6 10,7.6 / 7.5,4.6 7.5,10",
        "6,0 0,7.4 10,7.4 / 7.4,5.2 7.4,10",
        "1,0 0,6.8 10,6.8 / 7.6,2.5 7.6,10",
    ],
    "5": [
        "9.2,0 1,0 0.5,4 10,4~ 10,10~ 0,10~ 0,8.2",
        "9.2,0 0.5,0 0.5,4 10,4~ 10,10~ 0,10",
        "9.2,0 1.4,0 0.5,4.8 3,3.7~ 10,3.7~ 10,10~ 2,10~ 0,8.6",
    ],
    "6": [
        f"{_SIX_LOOP} / 6.6,0 0.5,5.8",
        f"{_SIX_LOOP} / 9.6,1.6 9.6,0~ 0,0~ 0,7",
        f"{_SIX_LOOP} / 9.6,1.8 9.6,0~ 0,0~ 0,7",
        f"{_SIX_LOOP} / 7.8,0 0,0.6~ 0,7",
    ],
    "7": ["0,0 10,0 3.4,10", "0,1.8 0,0 10,0 3.6,10", "0,0 10,0 4,6~ 3.6,10"],
    "8": [
        "5,4.6 0.6,4.6~ 0.6,0~ 9.4,0~ 9.4,4.6~ 5,4.6 10,4.6~ 10,10~ 0,10~ 0,4.6~ 5,4.6",
        "5,0 9.5,0~ 9.5,3.8~ 0,5.6~ 0,10~ 10,10~ 10,5.6~ 0.5,3.8~ 0.5,0~ 5,0",
    ],
    "9": [
        f"{_NINE_LOOP} / 3.4,10 9.5,4.2",
        f"{_NINE_LOOP} / 0.4,8.4 0.4,10~ 10,10~ 10,3",
        f"{_NINE_LOOP} / 0.4,8.2 0.4,10~ 10,10~ 10,3",
        f"{_NINE_LOOP} / 2.2,10 10,9.4~ 10,3",
    ],
}

_ANGLES = np.linspace(0, np.pi / 2, 7)[:, None]
_SUBPIXEL_BITS = 3
_LONGEST_HOOK = 0.25  # of the height


@dataclass(frozen=True)
class Pen:
    """How one set of dies cuts the forms. Lengths are shares of a character's height."""

    width: float
    stroke: float
    radius: float
    is_square: bool  # whether strokes end square, or round
    waist: float = 0.0  # how far the middle of each character is moved down


def draw_form(form: str, pen: Pen, height: int) -> np.ndarray:
    """The form as a mask of this height, with ink 255, cropped to its ink at the sides."""
    stroke = pen.stroke * height
    extent = np.array([pen.width * height, height]) - stroke
    mask = np.zeros((height, 2 * height), np.uint8)
    for path in form.split("/"):
        words = path.split()
        grid = np.array([word.rstrip("~").split(",") for word in words], float) / 10
        grid[:, 1] += pen.waist * np.sin(np.pi * grid[:, 1])
        _shorten_hooks(grid, words, pen.stroke)
        points = grid * extent + (height / 4, stroke / 2 - 0.5)
        is_round = [word.endswith("~") for word in words]
        line = _round_corners(points, is_round, pen.radius * height)
        cv2.polylines(mask, [_fixed(line)], False, 255, round(stroke), cv2.LINE_8, _SUBPIXEL_BITS)
        if pen.is_square:
            _square_ends(mask, points, is_round, stroke)
    left, _, width, _ = cv2.boundingRect(mask)
    return mask[:, left : left + width]


def _shorten_hooks(grid: np.ndarray, words: list[str], stroke: float) -> None:
    """A bold stroke would close the gap under a hook, and make an 8 of a 6."""
    for end, corner in (0, 1), (-1, -2):
        drop = grid[end, 1] - grid[corner, 1]
        if words[corner].endswith("~") and 0 < abs(drop) < _LONGEST_HOOK:
            grid[end, 1] -= drop * np.interp(stroke, (0.12, 0.19), (0, 0.6))


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.round(points * (1 << _SUBPIXEL_BITS)).astype(np.int32)


def _round_corners(points: np.ndarray, is_round: list[bool], radius: float) -> np.ndarray:
    """Each round corner becomes a quarter of an ellipse, which leaves half of a side to a round neighbour."""
    pieces = []
    for at, corner in enumerate(points):
        if not is_round[at]:
            pieces.append(corner[None])
            continue
        start, end = (
            corner + (points[near] - corner) * min(radius / np.hypot(*points[near] - corner), 1 - is_round[near] / 2)
            for near in (at - 1, at + 1)
        )
        pieces.append(corner + (1 - np.sin(_ANGLES)) * (start - corner) + (1 - np.cos(_ANGLES)) * (end - corner))
    return np.concatenate(pieces)


def _square_ends(mask: np.ndarray, points: np.ndarray, is_round: list[bool], stroke: float) -> None:
    """Squares off the sharp points that a level or upright stroke runs into."""
    for at, point in enumerate(points):
        neighbours = points[max(at - 1, 0) : at + 2]
        is_on_axis = (np.abs(neighbours - point).min(1) < 0.5).sum() > 1
        if is_on_axis and not is_round[at]:
            corners = _fixed(np.array([point - stroke / 2, point + stroke / 2])).tolist()
            cv2.rectangle(mask, *corners, 255, -1, cv2.LINE_8, _SUBPIXEL_BITS)
