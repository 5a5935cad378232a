"""Where a row's characters come from: MNIST, digits cut from real rows, pen strokes and fonts.

A glyph is a picture of ink, 255 on 0. A hand gives the glyphs of one row, all in one manner.
"""

import string
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from sdk.errors import DataError
from trainers.synthesis import pen
from trainers.synthesis.chance import pick

Hand = Callable[[str], np.ndarray]
Glyphs = dict[str, list[np.ndarray]]

PRINTED_MARKS = ".,-/:$"
PRINTED_LETTERS = "".join(sorted(set(string.ascii_letters) - set("OoIl")))  # those four are digits in many fonts
_FONT_PIXELS = 52


def trimmed(ink: np.ndarray) -> np.ndarray:
    """The glyph without its margins."""
    left, top, width, height = cv2.boundingRect(cv2.compare(ink, 60, cv2.CMP_GT))
    return ink[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]


def slanted(ink: np.ndarray, slant: float, stretch: float) -> np.ndarray:
    """The glyph leaning right by `slant` of its height, and `stretch` times as wide."""
    height, width = ink.shape
    matrix = np.array([[stretch, -slant, max(slant, 0) * height], [0, 1, 0]])
    return trimmed(cv2.warpAffine(ink, matrix, (int(stretch * width + abs(slant) * height) + 2, height)))


def by_character(characters: Iterable[str], inks: Iterable[np.ndarray]) -> Glyphs:
    """Glyphs, sorted by what they show."""
    glyphs = defaultdict(list)
    for character, ink in zip(characters, inks, strict=True):
        glyphs[character].append(ink)
    return dict(glyphs)


def lift_ink(grey: np.ndarray) -> np.ndarray:
    """The writing of a scanned row, without its paper: what is far darker than its surroundings."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.7)
    paper = cv2.blur(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8)), (9, 9))
    darkness = 1 - smooth / np.maximum(paper, 1).astype(np.float32)
    pattern, pen_ink = np.percentile(darkness, [65, 97]).tolist()
    share = (darkness - pattern) / max(pen_ink - pattern, 0.05)
    return (255 * ((share - 0.2) / 0.7).clip(0, 1)).astype(np.uint8)


def scanned_hand(glyphs: Glyphs, rng: Generator) -> Hand:
    """Small scans such as MNIST's, enlarged, with their strokes made thinner or thicker alike."""
    curve = _stroke_curve(int(rng.integers(5, 22)) * 10, int(rng.integers(3, 9)) * 20)

    def hand(character: str) -> np.ndarray:
        enlarged = cv2.resize(trimmed(pick(glyphs[character], rng)), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        ink = cv2.LUT(enlarged, curve)
        return (
            ink if cv2.countNonZero(ink) > 0.5 * cv2.countNonZero(cv2.compare(enlarged, 127, cv2.CMP_GT)) else enlarged
        )

    return hand


@cache
def _stroke_curve(middle: int, softness: int) -> np.ndarray:
    start = max(middle - softness / 2, 10)
    return (255 * ((np.arange(256) - start) / min(softness, 250 - start)).clip(0, 1)).astype(np.uint8)


def pen_hand(rng: Generator) -> Hand:
    """One writer's pen strokes. Digits come trimmed, and marks keep their place between top and baseline."""
    thickness, forms = pick([1, 2, 2, 2, 3, 3, 4, 6], rng), rng.integers(1000, size=128).tolist()

    def hand(character: str) -> np.ndarray:
        is_dot = character == "."
        ink = pen.draw(character, rng, thickness + is_dot, forms[ord(character)])
        return trimmed(ink) if character.isdigit() else ink[4:-4, 4:-4]

    return hand


class Font:
    """A font's glyphs, all in one frame of `FRAME` times the digits' height, with those in its middle."""

    FRAME = 1.7

    def __init__(self, path: Path) -> None:
        try:
            font = ImageFont.truetype(path, _FONT_PIXELS)
        except OSError as error:
            raise DataError(f"{path} is not a font ({error})") from error
        _, top, _, bottom = font.getbbox("8")
        height = round(self.FRAME * (bottom - top))
        self._glyphs = {}
        for character in string.digits + PRINTED_MARKS + PRINTED_LETTERS:
            left, _, right, _ = font.getbbox(character)
            canvas = Image.new("L", (max(int(right - left), 4), height))
            ImageDraw.Draw(canvas).text((-left, (height - bottom - top) / 2), character, 255, font)
            self._glyphs[character] = np.asarray(canvas)
        # A seven-segment font's letters are digits, and a font with none draws the same box for each.
        self.has_letters = not any(np.array_equal(self._glyphs[a], self._glyphs[b]) for a, b in ("Aa", "KM"))

    def __call__(self, character: str) -> np.ndarray:
        return self._glyphs[character]
