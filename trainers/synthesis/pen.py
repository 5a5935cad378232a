"""Digits and marks drawn as pen strokes, in the forms of many countries' schools. MNIST has only American ones."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

# A form is its width in heights, and its strokes, parted by "|". A stroke is a curve through points, each written as
# x and y from 0 to 9, with y downwards. A point given twice is a corner.
_FORMS: dict[str, list[tuple[float, str]]] = {
    "0": [
        (0.7, "50 12 05 18 49 88 94 81 50"),
        (0.7, "60 22 05 18 49 87 93 70 31"),
        (0.8, "41 13 06 29 68 95 82 50 21 42 91"),
        (0.7, "30 04 18 49 87 93 60"),
        (0.8, "72 50 13 07 39 77 93 60 33"),
    ],
    "1": [
        (0.12, "50 55 49"),
        (0.4, "04 52 90 90 85 89"),
        (0.55, "07 44 80 80 85 99"),
        (0.6, "09 35 60 60 74 89"),
        (0.25, "02 90 90 95 99"),
        (0.6, "13 50 50 55 59|09 59 99"),
        (0.7, "06 33 60 60 65 59|19 59 99"),
    ],
    "2": [
        (0.75, "12 40 71 73 46 09 09 58 99"),
        (0.85, "12 40 71 74 48 19 07 26 58 79 98"),
        (0.8, "23 11 40 71 64 19 19 48 79 98"),
        (0.75, "01 40 70 70 45 19 19 59 99"),
        (0.8, "32 50 71 55 29 08 17 48 99"),
        (0.8, "24 43 21 50 81 74 37 09 09 38 69 98"),
    ],
    "3": [
        (0.65, "11 40 71 63 34 34 75 97 69 29 08"),
        (0.65, "10 50 80 80 53 34 34 75 87 59 08"),
        (0.6, "21 60 81 44 44 85 77 39 09"),
        (0.7, "02 30 61 53 25 34 75 97 69 39 17"),
    ],
    "4": [
        (0.75, "30 13 05 05 45 95|71 75 69"),
        (0.8, "69 65 70 70 33 06 06 56 96"),
        (0.7, "10 03 25 64 80 80 85 79"),
        (0.7, "50 23 06 06 46 85 85 87 89"),
        (0.7, "40 23 06 06 46 76 84 84 87 79"),
        (0.8, "60 33 06 06 56 96|74 67 69"),
        (0.65, "20 13 15 15 55 84|80 85 89"),
    ],
    "5": [
        (0.7, "30 22 14 14 54 86 78 39 08|30 60 90"),
        (0.65, "90 50 20 20 22 24 54 86 68 29 08"),
        (0.7, "90 51 22 34 66 68 39 08"),
        (0.8, "21 23 24 55 67 49 08|31 60 90"),
        (0.85, "31 33 56 48 19 08|31 61 90"),
        (0.7, "20 13 14 14 44 76 68 39 07|42 71 91"),
    ],
    "6": [
        (0.65, "70 32 05 18 49 88 86 55 26 18"),
        (0.65, "50 23 06 29 68 96 75 46 39"),
        (0.7, "81 60 22 05 18 59 97 75 45 06"),
        (0.7, "60 23 07 29 68 76 55 37 57 96"),
    ],
    "7": [
        (0.7, "00 40 90 90 64 39"),
        (0.8, "10 40 80 80 64 49|15 55 95"),
        (0.8, "02 10 10 41 70 70 65 59|25 55 94"),
        (0.85, "11 40 60 60 65 59 59 37 25 55 94"),
        (0.65, "03 00 00 50 90 90 85 79"),
        (0.8, "21 50 71 65 59|06 55 95"),
    ],
    "8": [
        (0.65, "81 50 11 23 55 87 59 18 26 54 81"),
        (0.65, "50 21 23 54 83 81 50|54 16 18 59 88 86 54"),
        (0.7, "60 21 23 66 68 39 08 26 63 90"),
        (0.65, "20 23 66 78 49 18 45 72 60 31"),
        (0.7, "44 12 40 71 44 07 29 68 76 44"),
    ],
    "9": [
        (0.6, "81 50 11 03 34 73 81 81 85 79"),
        (0.65, "81 50 11 13 44 73 81 81 85 78 49 08"),
        (0.65, "74 34 02 30 70 92 75 39"),
        (0.7, "73 81 50 11 13 44 73 73 76 59 28"),
        (0.7, "70 31 03 24 63 81 60 72 66 69"),
        (0.7, "80 40 12 24 54 86 68 29 08|80 72 54"),
    ],
    ".": [(0.1, "48 59 58")],
    ",": [(0.15, "77 68 29")],
    "-": [(0.6, "05 55 95"), (0.9, "06 55 94"), (0.8, "08 58 98"), (1.2, "07 36 67 95")],
    "=": [(0.5, "04 54 94|06 56 96"), (0.6, "04 53 93 93 17 17 57 96")],
}
MARKS = ".,-="
HEIGHT = 40  # of a drawn character, in pixels
_MARGIN = 8
_SUBPIXEL_BITS = 4


def draw(character: str, rng: Generator, thickness: int, form: int) -> np.ndarray:
    """The character's ink, 255 on 0. A writer keeps to one `form` of each, which may be any whole number."""
    forms = _FORMS[character]
    aspect, strokes = forms[form % len(forms)]
    size = np.array([aspect * rng.uniform(0.8, 1.25), 1]) * HEIGHT
    # Every point of the grid moves, so strokes that meet still do. The bend moves neighbours alike.
    tremor, bend = rng.normal(0, rng.uniform(0.01, 0.045), (100, 2)), rng.normal(0, 0.17, (3, 2))
    curves = []
    for codes in _strokes(strokes):
        points = np.column_stack([codes // 10, codes % 10]) / 9
        x, y = (points - 0.5).T
        points = points + tremor[codes] + np.column_stack([x * y, x * x, y * y]) @ bend
        curves.append(((_spline(len(codes)) @ points * size + _MARGIN) * 2**_SUBPIXEL_BITS).astype(np.int32))
    ink = np.zeros((HEIGHT + 2 * _MARGIN, int(size[0]) + 2 * _MARGIN), np.uint8)
    return cv2.polylines(ink, curves, False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


@cache
def _strokes(text: str) -> list[np.ndarray]:
    return [np.array([int(point) for point in stroke.split()]) for stroke in text.split("|")]


@cache
def _spline(count: int) -> np.ndarray:
    """The matrix that takes `count` points to a Catmull-Rom curve through them."""
    t = np.linspace(0, 1, 5)[:, None]
    basis = t ** np.arange(4) @ np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    padded = np.eye(count)[[0, *range(count), count - 1]]
    return np.vstack([basis @ padded[start : start + 4] for start in range(count - 1)])
