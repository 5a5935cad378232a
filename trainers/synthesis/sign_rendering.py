"""Drawn traffic signs: speed values and pictograms that the photos lack, so that a strange sign is `other`."""

from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from trainers.datasets.sign_corpus import OTHER, SPEEDS, Crop, speed_name

_SIDE = 96  # signs are drawn this large, and then reduced
_RED, _BLUE, _WHITE, _YELLOW, _BLACK = (35, 30, 200), (170, 75, 15), (235, 235, 235), (20, 195, 245), (25, 25, 25)
_UNNAMED_SPEEDS = (5, 10, 10, 15, 25, 35, 40, 40, 45, 55, 65, 75, 90, 90, 90, 110, 110, 130, 130, 140)
_RING_TEXTS = ("2m", "3m", "4m", "3,8m", "2,5m", "10m", "3,5t", "7,5t", "5t", "6t", "8t", "12t", "20t", "30t", "ZOLL")
_PICTOGRAMS = "✈✕✚⇅⇵♞♘☎⚓⚑✂☂♿⚒↶↷↰↱⊤⊢⊣≈∩#%&?AEHKMPRTWXYZ"
_FONTS = "DejaVuSans.ttf", "DejaVuSans-Bold.ttf", None  # the last is Pillow's own, which has only Latin
_ARROW = np.array([[0, -38], [24, -8], [7, -8], [7, 38], [-7, 38], [-7, -8], [-24, -8]]) / 100
_ARROW_NAMES = {0: "ahead-only", 135: "keep-right", -135: "keep-left", 90: OTHER, -90: OTHER}

Colour = tuple[int, int, int]


def rendered_crop(background: np.ndarray, rng: Generator) -> Crop:
    """A drawn sign in the middle of a square piece of background."""
    face = np.zeros((_SIDE, _SIDE, 4), np.uint8)
    designs = _speed_limit, _end_of_limit, _prohibition, _warning, _command, _plain_shape
    name = designs[rng.choice(len(designs), p=[0.44, 0.12, 0.12, 0.12, 0.12, 0.08])](face, rng)
    side = int(0.7 * len(background))
    edge = (len(background) - side) // 2
    small = cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    cover = small[..., 3:] / 255
    paint = small[..., :3] * rng.uniform(0.25, 1) * rng.uniform(0.85, 1.1, 3) + cover * rng.uniform(0, 40)
    image = background.copy()
    under = image[edge : edge + side, edge : edge + side]
    under[:] = np.clip(paint + (1 - cover) * under, 0, 255)
    image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.0))
    return Crop(image, np.array([edge, edge, edge + side, edge + side], np.float32), (name,))


def _speed_limit(face: np.ndarray, rng: Generator) -> str:
    value = int(rng.choice(SPEEDS if rng.random() < 0.5 else _UNNAMED_SPEEDS))
    if rng.random() < 0.08:  # on a gantry's lamps
        _disc(face, 1, _BLACK)
        _ring(face, _BLACK, rng)
        _number(face, value, _WHITE, rng)
    else:
        _ring(face, _field_colour(rng), rng)
        _number(face, value, _BLACK, rng)
    return speed_name(value)


def _end_of_limit(face: np.ndarray, rng: Generator) -> str:
    _disc(face, 1, _BLACK)
    _disc(face, rng.uniform(0.93, 1), _WHITE)
    value = int(rng.choice([0, 80, 80, 30, 40, 50, 60, 60, 70, 90, 100, 120]))
    if value:
        _number(face, value, (int(rng.integers(40, 130)),) * 3, rng)
    for shift in np.linspace(-1, 1, 5) * rng.uniform(0.04, 0.07):
        _polygon(face, np.array([[0.33, -0.34], [0.345, -0.325], [-0.33, 0.34], [-0.345, 0.325]]) + shift, _BLACK)
    return {0: "end-all-limits", 80: "end-speed-80"}.get(value, OTHER)


def _prohibition(face: np.ndarray, rng: Generator) -> str:
    choice = rng.random()
    if choice < 0.15:  # no parking, or no stopping
        _ring(face, _BLUE, rng)
        for slant in (1, -1)[: rng.integers(1, 3)]:
            _bar(face, 45 * slant, 0.9, 0.1, _RED)
        return OTHER
    _ring(face, _field_colour(rng), rng)
    if choice < 0.3:
        return "no-vehicles"
    if choice < 0.65:
        _write(face, str(rng.choice(_RING_TEXTS)), (rng.uniform(0.45, 0.62), rng.uniform(0.26, 0.38)), _BLACK, rng)
    else:
        _pictogram(face, 0.48, _BLACK, rng)
        if rng.random() < 0.4:
            _bar(face, 45, 0.9, 0.08, _RED)
    return OTHER


def _warning(face: np.ndarray, rng: Generator) -> str:
    outline = np.array([[0, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    middle = outline.mean(0)
    inside = (outline - middle) * rng.uniform(0.62, 0.8) + middle
    choice = rng.random()
    upright = -1 if choice < 0.1 else 1
    _polygon(face, upright * outline, _RED)
    _polygon(face, upright * inside, _field_colour(rng))
    if choice < 0.1:
        return "give-way"
    if choice < 0.25:
        _write(face, "!", (rng.uniform(0.07, 0.11), 0.46), _BLACK, rng, down=0.12)
        return "danger"
    _pictogram(face, 0.32, _BLACK, rng, down=0.19)
    return OTHER


def _command(face: np.ndarray, rng: Generator) -> str:
    _disc(face, 1, _WHITE)
    _disc(face, rng.uniform(0.92, 1), _BLUE)
    choice = rng.random()
    if choice < 0.25:  # a least speed
        _number(face, int(rng.choice(SPEEDS)), _WHITE, rng)
        return OTHER
    if choice < 0.5:
        _write(face, str(rng.choice(list("♞☎⚓✂☂♿⚒AHKMPRW"))), (0.55, 0.6), _WHITE, rng)
        return OTHER
    degrees = int(rng.choice(list(_ARROW_NAMES)))
    _polygon(face, _turned(_ARROW * (rng.uniform(0.8, 1.2), 1), degrees), _WHITE)
    return _ARROW_NAMES[degrees]


def _plain_shape(face: np.ndarray, rng: Generator) -> str:
    if rng.random() < 0.3:
        _disc(face, 1, _RED)
        _bar(face, 0, 0.78, rng.uniform(0.14, 0.22), _field_colour(rng))
        return "no-entry"
    diamond = np.array([[0, -0.5], [0.5, 0], [0, 0.5], [-0.5, 0]])
    _polygon(face, diamond, _WHITE)
    _polygon(face, diamond * rng.uniform(0.55, 0.7), _YELLOW)
    if rng.random() < 0.5:
        return "priority-road"
    _bar(face, -45, 0.7, rng.uniform(0.1, 0.18), _BLACK)  # its end
    return OTHER


def _field_colour(rng: Generator) -> Colour:
    """Yellow in Poland and the Nordic countries, and at road works."""
    return _YELLOW if rng.random() < 0.2 else _WHITE


def _disc(face: np.ndarray, diameter: float, colour: Colour) -> None:
    cv2.circle(face, (_SIDE // 2, _SIDE // 2), round(diameter * (_SIDE / 2 - 1)), (*colour, 255), -1)


def _ring(face: np.ndarray, inside: Colour, rng: Generator) -> None:
    _disc(face, 1, _WHITE)
    _disc(face, rng.uniform(0.94, 1), _RED)
    _disc(face, rng.uniform(0.68, 0.82), inside)


def _polygon(face: np.ndarray, points: np.ndarray, colour: Colour) -> None:
    """`points` are shares of the side, from the middle."""
    cv2.fillPoly(face, [np.round((points + 0.5) * (_SIDE - 1)).astype(np.int32)], (*colour, 255))


def _bar(face: np.ndarray, degrees: float, length: float, width: float, colour: Colour) -> None:
    _polygon(face, _turned(np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (length / 2, width / 2), degrees), colour)


def _turned(points: np.ndarray, degrees: float) -> np.ndarray:
    """Clockwise, as seen."""
    return points @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]


def _number(face: np.ndarray, value: int, colour: Colour, rng: Generator) -> None:
    width = {1: 0.26, 2: 0.52, 3: 0.62}[len(str(value))] * rng.uniform(0.85, 1.08)
    _write(face, str(value), (width, rng.uniform(0.3, 0.45)), colour, rng)


def _pictogram(face: np.ndarray, side: float, colour: Colour, rng: Generator, down: float = 0.0) -> None:
    width, height = side * rng.uniform(0.75, 1.1, 2)
    _write(face, str(rng.choice(list(_PICTOGRAMS))), (width, height), colour, rng, down)


def _write(
    face: np.ndarray, text: str, size: tuple[float, float], colour: Colour, rng: Generator, down: float = 0.0
) -> None:
    """Stretch the text to `size`, in shares of the side."""
    font = _FONTS[rng.integers(len(_FONTS) if text.isascii() else 2)]
    stroke = 0 if font and "Bold" in font else int(rng.integers(3))
    width, height = round(size[0] * _SIDE), round(size[1] * _SIDE)
    ink = cv2.resize(_ink(text, font, stroke), (width, height), interpolation=cv2.INTER_AREA)[..., None] / 255
    left, top = (_SIDE - width) // 2, round((_SIDE - height) / 2 + down * _SIDE)
    under = face[top : top + height, left : left + width, :3]
    under[:] = ink * colour + (1 - ink) * under


@cache
def _ink(text: str, font: str | None, stroke: int) -> np.ndarray:
    fonts = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
    typeface = ImageFont.truetype(fonts / font, 64) if font else ImageFont.load_default(64)
    sheet = Image.new("L", (320, 120))
    ImageDraw.Draw(sheet).text((10, 10), text, 255, typeface, stroke_width=stroke)
    return np.asarray(sheet.crop(sheet.getbbox()))
