"""Sets of dies: the shapes that one plate maker gives the characters, drawn from skeletons or taken from a font."""

import unicodedata
from abc import ABC, abstractmethod
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from sdk.errors import DataError
from sdk.media.font import font as bundled_font
from trainers.synthesis.skeletons import FORMS, Pen, draw_form

HEIGHT = 40  # of every character's mask, in pixels

_FINE = 3 * HEIGHT  # masks are drawn at this height, and then reduced
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".woff", ".woff2")
_DRAWN_SETS = 240
_FE_SCHRIFT = "GL-Nummernschild"  # the open font that follows Germany's dies
_NO_CHARACTER = "\uffff"
# Plates in Greek or Cyrillic mostly keep to the letters that look Latin.
_AS_LATIN = str.maketrans("АВЕІКМНОРСТУХΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEIKMHOPCTYXABEZHIKMNOPTYX")
_ACCENTS = {
    "\u0308": [[(0.2, 0.06), (0.25, 0.06)], [(0.75, 0.06), (0.8, 0.06)]],
    "\u030c": [[(0.25, 0.02), (0.5, 0.1), (0.75, 0.02)]],
}


class Dies(ABC):
    """One typeface."""

    def __init__(self) -> None:
        self._masks: dict[str, np.ndarray | None] = {}

    def mask(self, character: str) -> np.ndarray | None:
        """The character at HEIGHT, with ink 255 and no margins; None if this typeface lacks it."""
        if character not in self._masks:
            fine = self._with_accent(character.translate(_AS_LATIN))
            if fine is not None:
                width = max(round(fine.shape[1] * HEIGHT / len(fine)), 1)
                fine = cv2.resize(fine, (width, HEIGHT), interpolation=cv2.INTER_AREA)
            self._masks[character] = fine
        return self._masks[character]

    @abstractmethod
    def _cut(self, character: str) -> np.ndarray | None:
        """The character at any height."""

    def _with_accent(self, character: str) -> np.ndarray | None:
        """A plate has no room above its capitals, so a letter is squeezed under its accent."""
        base, *accents = list(unicodedata.normalize("NFD", character))
        if len(accents) != 1 or accents[0] not in _ACCENTS:
            return self._cut(character)
        letter = self._cut(base)
        if letter is None:
            return None
        mask = np.pad(letter, ((len(letter) // 4, 0), (0, 0)))
        strokes = [np.int32(np.multiply(stroke, mask.shape[::-1])) for stroke in _ACCENTS[accents[0]]]
        return cv2.polylines(mask, strokes, False, 255, len(mask) // 8)


class DrawnDies(Dies):
    """A typeface made up from its seed: a pen, and one of each character's forms."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._seed = seed

    def _cut(self, character: str) -> np.ndarray | None:
        if character not in FORMS:
            return None
        rng = np.random.default_rng(self._seed)
        width, stroke, radius, waist, digit_width, wide_letters = rng.uniform(
            (0.46, 0.1, 0.09, -0.04, 0.86, 1.0), (0.68, 0.185, 0.34, 0.04, 1.0, 1.3)
        )
        is_square = rng.random() < 0.7
        choice = rng.random(len(FORMS))[list(FORMS).index(character)]
        if character.isdigit():
            width *= digit_width
        elif character in "MW":
            width *= wide_letters
        elif character in "OQ":  # where a maker tells O from 0, it is wider and rounder
            radius *= wide_letters
        forms = FORMS[character]
        return draw_form(forms[int(choice * len(forms))], Pen(width, stroke, radius, is_square, waist), _FINE)


class FontDies(Dies):
    """A font file's capitals and digits."""

    def __init__(self, font: ImageFont.FreeTypeFont) -> None:
        super().__init__()
        self._font = font

    def _cut(self, character: str) -> np.ndarray | None:
        shape = self._draw(character)
        if not shape.any() or np.array_equal(shape, self._draw(_NO_CHARACTER)):
            return None
        left, top, width, height = cv2.boundingRect(shape)
        return shape[top : top + height, left : left + width]

    def _draw(self, character: str) -> np.ndarray:
        picture = Image.new("L", (2 * _FINE, 2 * _FINE))
        ImageDraw.Draw(picture).text((_FINE, _FINE), character, 255, self._font, anchor="mm")
        return np.asarray(picture)


class Foundry:
    """Every typeface at hand: made-up ones, and the fonts in a folder if there is one."""

    def __init__(self, folder: Path | None = None) -> None:
        files = sorted(path for path in folder.glob("*") if path.suffix.lower() in _FONT_SUFFIXES) if folder else []
        fonts = {path.name: FontDies(_open_font(path)) for path in files}
        self._drawn: list[Dies] = [DrawnDies(seed) for seed in range(_DRAWN_SETS)]
        self._fonts: list[Dies] = list(fonts.values())
        self._fe_schrift: list[Dies] = [dies for name, dies in fonts.items() if name.startswith(_FE_SCHRIFT)]
        self._spares = [self._drawn[0], *self._fonts, FontDies(bundled_font(_FINE))]

    def draw(self, rng: Generator, fe_schrift: float = 0.0) -> Dies:
        """Any typeface; with the probability `fe_schrift`, Germany's."""
        if self._fe_schrift and rng.random() < fe_schrift:
            pool = self._fe_schrift
        else:
            pool = self._fonts if self._fonts and rng.random() < 0.4 else self._drawn
        return pool[int(rng.integers(len(pool)))]

    def mask(self, character: str, dies: Dies) -> np.ndarray:
        """The character from these dies, or else from the first typeface that has it."""
        for each in dies, *self._spares:
            mask = each.mask(character)
            if mask is not None:
                return mask
        raise DataError(f"no font has the character {character!r}")

    def has(self, character: str) -> bool:
        """Whether any typeface can draw the character."""
        return any(dies.mask(character) is not None for dies in self._spares)


def _open_font(path: Path) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(path, _FINE)
    except OSError as error:
        raise DataError(f"{path} cannot be read as a font: {error}") from error
