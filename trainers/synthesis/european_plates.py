"""Rendering plates in the European manner: a row or two of stamped characters, with bands, seals and stickers."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.plates.chinese import TWO_ROWS
from sdk.text.format import ONE_ROW
from sdk.vision.geometry import frame_of
from trainers.datasets.plate_corpus import PlateSample
from trainers.synthesis import plate_trim as trim
from trainers.synthesis.chance import pick
from trainers.synthesis.dies import HEIGHT, Dies, Foundry
from trainers.synthesis.european_designs import DESIGNS, MARKS, ODD_PAINTS, OTHERS, Design, without_marks
from trainers.synthesis.plate_rendering import weather
from trainers.synthesis.plate_staging import Scenery
from trainers.synthesis.plate_trim import Box

_ONE_ROW_WIDTH = 208  # pixels, for 520 mm
_TWO_ROW_HEIGHT = 80
_TWO_ROW_SHAPES = 1.05, 2.0  # from a motorcycle's to a lorry's
# Each mark's range of widths, in heights of a character.
_MARK_WIDTHS = {
    " ": (0.15, 0.6),
    "-": (0.14, 0.36),
    ".": (0.12, 0.2),
    "@": (0.3, 0.9),
    ":": (0.3, 0.6),
    "'": (0.15, 0.35),
}


class EuropeanPlates:
    """Draws plates of these designs, in made-up typefaces and in those of the folder `fonts`."""

    def __init__(self, fonts: Path | None = None, designs: Sequence[Design] = DESIGNS + OTHERS) -> None:
        self.foundry = Foundry(fonts)
        self._designs = designs
        self._shares = np.cumsum([design.share for design in designs])
        self._small_print = trim.SmallPrint(self.foundry)

    def face(self, rng: Generator, text: str | None = None, rows: int | None = None) -> PlateSample:
        """A plate that fills its picture. `text`, which may have marks, and `rows` are chosen unless given."""
        design = self._designs[np.searchsorted(self._shares, rng.random() * self._shares[-1])]
        text = text or design.random_text(rng)
        rows = rows or (2 if len(without_marks(text)) > 2 and rng.random() < design.two_rows else 1)
        paints = ODD_PAINTS if rng.random() < 0.08 * rows else design.paints
        ink_name, _, ground_name = pick(paints, rng).partition(" on ")
        if rows == 1:
            shape = rng.uniform(*design.shape)
            width = round(_ONE_ROW_WIDTH * min(shape / 4.7, 1) ** 0.5)
            height = round(width / shape)
        else:
            width, height = round(_TWO_ROW_HEIGHT * rng.uniform(*_TWO_ROW_SHAPES)), _TWO_ROW_HEIGHT
        ground = trim.filled((width, height), trim.paint(ground_name, rng))
        ink = np.zeros((height, width), np.uint8)

        lay_out = self._one_row if rows == 1 else self._two_rows
        boxes = lay_out(ground, ink, design, rng)
        dies = self.foundry.draw(rng, design.fe_schrift)
        for line, box in zip([text] if rows == 1 else _split(text, rng), boxes, strict=True):
            self._stamp(line, dies, box, ground, ink, rng)

        face = trim.press(ink, ground, trim.paint(ink_name, rng), rng)
        trim.screws(face, rng)
        if rng.random() < 0.35:
            face = weather(face, rng)
        layout = ONE_ROW if rows == 1 else TWO_ROWS
        return PlateSample(face, frame_of(face), without_marks(text), ground_name, layout, "rendered")

    def in_holder(self, plate: PlateSample, rng: Generator) -> PlateSample:
        """The plate in a dealer's holder, which then fills the picture."""
        return trim.in_holder(plate, self._small_print, rng)

    def mounted(self, scenery: Scenery, rng: Generator, text: str | None = None) -> PlateSample:
        """A plate on a backdrop, often in a dealer's holder."""
        plate = self.face(rng, text)
        return scenery.mount(self.in_holder(plate, rng) if rng.random() < 0.4 else plate, rng)

    def _one_row(self, ground: np.ndarray, ink: np.ndarray, design: Design, rng: Generator) -> list[Box]:
        """Paints what surrounds the text, and gives the room that is left for it."""
        height, width = ink.shape
        left, right = 0, width
        if rng.random() < design.band:
            left = round(width * rng.uniform(0.07, 0.11))
            trim.blue_band(ground[:, :left], self._small_print.word(design.code), rng)
        if rng.random() < design.right_band:
            right -= round(width * rng.uniform(0.06, 0.1))
            trim.right_band(ground[:, right:], self._small_print, rng)
        top, bottom = (round(height * share) for share in 0.5 + rng.uniform(0.3, 0.41) * np.array([-1, 1]))
        if rng.random() < design.heading:
            top = round(height * rng.uniform(0.2, 0.35))
            self._small_print.write(ink[round(0.35 * top) : top - 2], rng)
        elif rng.random() < 0.1:  # the supplier's name
            top, bottom = top - 1, min(bottom, height - 7)
            self._small_print.write(ink[bottom + 2 : height - 1], rng)
        margin = round(width * rng.uniform(0.012, 0.045))
        return [(left + margin, top, right - margin, bottom)]

    def _two_rows(self, ground: np.ndarray, ink: np.ndarray, design: Design, rng: Generator) -> list[Box]:
        height, width = ink.shape
        middle = round(height * rng.uniform(0.47, 0.52))
        lefts, rights = [0, 0], [width, width]
        if rng.random() < design.band:
            band_width, place = round(width * rng.uniform(0.11, 0.2)), rng.random()
            if place < 0.75:
                band, lefts = ground[: middle + int(rng.integers(-3, 3))], [band_width, 0]
            elif place < 0.88:
                band, lefts = ground[middle:], [0, band_width]
            else:
                band, lefts = ground, [band_width, band_width]
            trim.blue_band(band[:, :band_width], self._small_print.word(design.code), rng)
        if rng.random() < design.right_band:
            rights[0] -= round(width * rng.uniform(0.11, 0.18))
            trim.right_band(ground[:middle, rights[0] :], self._small_print, rng)
        side, edge, gap = (round(value) for value in rng.uniform((2, 3, 1.6), (9, 9, 5)))
        return [
            (lefts[0] + side, edge, rights[0] - side, middle - gap),
            (lefts[1] + side, middle + gap, rights[1] - side, height - edge),
        ]

    def _stamp(self, line: str, dies: Dies, box: Box, ground: np.ndarray, ink: np.ndarray, rng: Generator) -> None:
        """Sets a line in the box, squeezed if it is too long. Characters go in `ink`, and emblems on `ground`."""
        strip, emblems = self._set_line(line, dies, rng)
        left, top, right, bottom = box
        natural_width = strip.shape[1] * (bottom - top) / HEIGHT
        width = min(round(natural_width * rng.uniform(0.9, 1.3)), right - left)
        left += round((right - left - width) * (0.5 if rng.random() < 0.7 else rng.random()))
        ink[top:bottom, left : left + width] = cv2.resize(strip, (width, bottom - top), interpolation=cv2.INTER_AREA)
        scale = width / strip.shape[1]
        for mark, start, end in emblems:
            trim.emblem(mark, ground[top:bottom, left + int(start * scale) : left + int(end * scale) + 1], rng)

    def _set_line(self, line: str, dies: Dies, rng: Generator) -> tuple[np.ndarray, list[tuple[str, int, int]]]:
        """The line's ink at the dies' height, and each emblem's mark with its left and right edge."""
        gap = round(HEIGHT * rng.uniform(0.06, 0.22))
        least_width = round(HEIGHT * rng.uniform(0.4, 0.6)) if rng.random() < 0.6 else 0  # dies of one width
        mark_size, dash_weight = rng.random(), int(rng.integers(2, 4))
        strip = np.zeros((HEIGHT, 3 * HEIGHT * len(line)), np.uint8)
        emblems, x = [], 0
        for character in line:
            if character in MARKS:
                narrowest, widest = _MARK_WIDTHS[character]
                width = round(HEIGHT * (narrowest + mark_size * (widest - narrowest)))
                if character in "-.":
                    strip[HEIGHT // 2 - dash_weight : HEIGHT // 2 + dash_weight, x : x + width] = 255
                if character in "@:'" or (character == "-" and rng.random() < 0.15):
                    emblems.append((character, x, x + width))
            else:
                mask = self.foundry.mask(character, dies)[:, : 2 * HEIGHT]
                width = max(mask.shape[1], least_width)
                start = x + (width - mask.shape[1]) // 2
                strip[:, start : start + mask.shape[1]] = mask
            x += width + gap
        return strip[:, : x - gap], emblems


def _split(text: str, rng: Generator) -> list[str]:
    """The two rows: mostly parted at the mark nearest the middle, whose emblem stays on the top row."""
    count = len(without_marks(text))
    ends = [at for at in range(1, len(text)) if 0 < len(without_marks(text[:at])) < count and text[at] not in MARKS]
    at_marks = [at for at in ends if text[at - 1] in MARKS and len(without_marks(text[:at])) <= 5]
    middle = count / 2 + rng.uniform(-1.3, 0.6)
    candidates = at_marks if at_marks and rng.random() < 0.85 else ends
    end = min(candidates, key=lambda at: abs(len(without_marks(text[:at])) - middle))
    top = text[:end].rstrip(" ." if rng.random() < 0.3 else " .-")
    if len(top) <= 3 and rng.random() < 0.35:  # a short row leaves room for seals and stickers
        top = pick(["", "", "", "@"], rng) + top + pick(["@", "@", " @", ":", "'", "'@"], rng)
    return [top, text[end:]]
