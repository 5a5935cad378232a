"""What a European plate has besides its text: paint, bands, emblems, small print, screws and a holder.

A reader must learn to pass over all these, so they vary more than real ones do. Most functions paint a view in place.
"""

from dataclasses import replace
from string import ascii_uppercase, digits

import cv2
import numpy as np
from numpy.random import Generator

from trainers.datasets.plate_corpus import PlateSample
from trainers.synthesis.chance import pick
from trainers.synthesis.dies import HEIGHT, Foundry

Box = tuple[int, int, int, int]  # left, top, right and bottom
Colour = tuple[float, ...]

# Two BGR shades of each paint; a plate gets one in between.
_PAINTS = {
    "white": ((185, 190, 190), (255, 255, 255)),
    "yellow": ((0, 155, 225), (60, 225, 245)),
    "black": ((0, 0, 0), (60, 55, 55)),
    "red": ((30, 15, 120), (70, 60, 225)),
    "blue": ((120, 35, 5), (230, 140, 40)),
    "green": ((50, 105, 10), (120, 190, 60)),
}
_EMBLEM_PAINTS = ("red", "red", "white", "blue", "yellow", "green", "black")
_SHIELD = np.array([[0, 0], [1, 0], [1, 0.6], [0.8, 0.86], [0.5, 1], [0.2, 0.86], [0, 0.6]])
_STARS = np.stack([np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6)], 1)


def paint(name: str, rng: Generator) -> Colour:
    """A shade of the named paint, in BGR."""
    share = rng.random()
    return tuple(dull + share * (bright - dull) for dull, bright in zip(*_PAINTS[name], strict=True))


def filled(size: tuple[int, int], colour: Colour) -> np.ndarray:
    """A picture of one colour."""
    return cv2.rectangle(np.empty((size[1], size[0], 3), np.uint8), (0, 0), size, colour, -1)


def print_on(view: np.ndarray, mask: np.ndarray, colour: Colour) -> None:
    """Stretches the mask over the view, and prints it in this colour."""
    size = view.shape[1], view.shape[0]
    if view.size:
        cover = cv2.resize(mask, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
        view[:] = cv2.blendLinear(filled(size, colour), view, cover, 1 - cover)


class SmallPrint:
    """Lettering that is no part of the plate's text: a country's code, a town, a dealer's address."""

    def __init__(self, foundry: Foundry) -> None:
        self._foundry = foundry
        self._dies = foundry.draw(np.random.default_rng(1))
        self._words: dict[str, np.ndarray] = {}
        rng = np.random.default_rng(0)
        symbols = ascii_uppercase * 2 + digits + " " * 10
        ribbon = self.word("".join(pick(symbols, rng) for _ in range(400)))
        self._ribbon = cv2.resize(ribbon, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA)

    def word(self, text: str) -> np.ndarray:
        """The text's mask."""
        if text not in self._words:
            space = np.zeros((HEIGHT, HEIGHT // 3), np.uint8)
            masks = [space if each == " " else self._foundry.mask(each, self._dies) for each in text or " "]
            self._words[text] = np.hstack([np.pad(mask, ((0, 0), (3, 3))) for mask in masks])
        return self._words[text]

    def write(self, ink: np.ndarray, rng: Generator) -> None:
        """Random lettering as high as this mask, across its middle."""
        height, room = ink.shape
        if not height:
            return
        width = round(room * rng.uniform(0.3, 0.9))
        length = min(round(width * len(self._ribbon) / height * rng.uniform(0.6, 1.1)) + 1, self._ribbon.shape[1] - 1)
        start, left = int(rng.integers(self._ribbon.shape[1] - length)), (room - width) // 2
        ink[:, left : left + width] = cv2.resize(self._ribbon[:, start : start + length], (width, height))


def blue_band(band: np.ndarray, code: np.ndarray, rng: Generator) -> None:
    """The ring of stars, or a flag, over the country's code."""
    height, width = band.shape[:2]
    band[:] = filled((width, height), paint("blue" if rng.random() < 0.95 else pick(_EMBLEM_PAINTS, rng), rng))
    if rng.random() < 0.8:
        x, y = (_STARS * min(0.32 * width, 0.2 * height) + (width / 2, 0.3 * height)).astype(int).T
        band[y, x] = paint("yellow", rng)
    else:
        for stripe in np.array_split(band[height // 7 : height * 3 // 7, 2:-2], 3, axis=int(rng.integers(2))):
            stripe[:] = paint(pick(_EMBLEM_PAINTS, rng), rng)
    top = round(height * rng.uniform(0.55, 0.68))
    bottom = round(height * 0.9)
    side = max((width - code.shape[1] * (bottom - top) // HEIGHT) // 2, 1)
    print_on(band[top:bottom, side:-side], code, paint("white", rng))


def right_band(band: np.ndarray, small_print: SmallPrint, rng: Generator) -> None:
    """A region's badge over its number, or dates above each other."""
    height, width = band.shape[:2]
    ground, ink = pick([("blue", "white")] * 5 + [("yellow", "black"), ("red", "black"), ("white", "black")], rng)
    band[:] = filled((width, height), paint(ground, rng))
    halves = [band[height // 9 : height * 4 // 9, 2:-2], band[height * 5 // 9 : height * 8 // 9, 2:-2]]
    if ground == "blue":
        emblem(pick("@'", rng), halves.pop(0), rng)
    for half in halves:
        if rng.random() < 0.85:
            word = pick(digits + "MRT", rng) + pick(digits + "IO", rng)
            print_on(half, small_print.word(word), paint(ink, rng))


def emblem(mark: str, view: np.ndarray, rng: Generator) -> None:
    """A coat of arms for `@`, two seals for `:`, a sticker for `'`, or a seal over the dash for `-`."""
    height, width = view.shape[:2]
    if not view.size:
        return
    if mark == "-":
        _seal(view, (width // 2, height // 5), round(min(width / 2, height / 6)), rng)
        return
    if mark == ":":
        for share, y in (rng.uniform(0.55, 0.9), height // 4), (rng.uniform(0.7, 1), height * 3 // 4):
            if rng.random() < 0.88:
                _seal(view, (width // 2, y), round(share * min(width / 2, height / 3.6)), rng)
        return
    tall = height * (rng.uniform(0.45, 1) if mark == "@" else rng.uniform(0.2, 0.5))
    top = (height - tall) * rng.uniform(0.1, 0.6)
    pattern = np.array([paint(pick(_EMBLEM_PAINTS, rng), rng) for _ in range(2)], np.uint8)
    if rng.random() < 0.35:  # as most of central Europe's arms are
        pattern = np.array([paint("red", rng), paint("white", rng)], np.uint8)
    if mark == "'" or rng.random() < 0.3:  # a hologram is mostly grey, and arms fade
        pattern = pattern // 3 + np.uint8(rng.integers(60, 170))
    cells = rng.random((int(rng.integers(3, 12)), int(rng.integers(2, 5)))) < 0.4
    if rng.random() < 0.25:  # a cross, or bars
        cells = (rng.random((5, 1)) < 0.3) | (rng.random((1, 3)) < 0.3)
    other_half = cells[:, -2::-1] if rng.random() < 0.7 else rng.random(cells.shape) < 0.5
    design = cv2.resize(pattern[np.hstack([cells, other_half]).astype(int)], (width, height))
    outline = _SHIELD if mark == "@" and rng.random() < 0.8 else np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    points = np.int32(outline * (width - 1, tall) + (0, top))
    inside = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), points, 1)
    np.copyto(view, design, where=inside[:, :, None] > 0)
    if rng.random() < 0.4:
        cv2.polylines(view, [points], True, paint(pick(_EMBLEM_PAINTS, rng), rng), 1, cv2.LINE_AA)


def _seal(view: np.ndarray, centre: tuple[int, int], radius: int, rng: Generator) -> None:
    ground = (rng.uniform(110, 230),) * 3 if rng.random() < 0.5 else paint(pick(_EMBLEM_PAINTS, rng), rng)
    cv2.circle(view, centre, radius, ground, -1, cv2.LINE_AA)
    cv2.circle(view, centre, round(radius * rng.uniform(0.2, 0.6)), paint(pick(_EMBLEM_PAINTS, rng), rng), -1)
    if rng.random() < 0.5:
        cv2.circle(view, centre, radius, (rng.uniform(20, 140),) * 3, 1, cv2.LINE_AA)


def press(ink: np.ndarray, ground: np.ndarray, colour: Colour, rng: Generator) -> np.ndarray:
    """The finished face: the ink on the ground, bolder or finer, with a rim, wear and the embossing's shadow."""
    height, width = ink.shape
    if rng.random() < 0.6:
        inset = int(rng.integers(2))
        cv2.rectangle(ink, (inset, inset), (width - 1 - inset, height - 1 - inset), int(rng.integers(120, 256)))
    gain, level = rng.uniform(1, 1.9), rng.uniform(75, 165)  # a blurred stroke cut at another level changes weight
    ink = cv2.addWeighted(cv2.GaussianBlur(ink, (3, 3), 0.7), gain, ink, 0, min(128 - gain * level, 0))
    cover = ink.astype(np.float32) / 255
    if rng.random() < 0.2:
        cover *= 1 - rng.uniform(0.3, 0.8) * cv2.resize(rng.random((8, 24), np.float32) ** 5, (width, height))
    if rng.random() < 0.4:
        shadow = np.roll(ink, rng.integers(-1, 2, 2), (0, 1))
        ground = cv2.addWeighted(ground, 1, cv2.merge([shadow] * 3), rng.uniform(-0.3, 0.15), 0)
    return cv2.blendLinear(filled((width, height), colour), ground, cover, 1 - cover)


def screws(face: np.ndarray, rng: Generator) -> None:
    """Owners drill where it suits them, often through a character."""
    height, width = face.shape[:2]
    if rng.random() < 0.45:
        shade, radius = (rng.uniform(20, 250),) * 3, int(rng.integers(1, 4))
        inset = rng.uniform(0.04, 0.33)
        for y in pick([(0.5,), (0.12,), (0.12, 0.88), (rng.uniform(0.2, 0.6),)], rng):
            for x in inset, 1 - inset + rng.uniform(-0.02, 0.02):
                cv2.circle(face, (round(x * width), round(y * height)), radius, shade, -1, cv2.LINE_AA)


def in_holder(plate: PlateSample, small_print: SmallPrint, rng: Generator) -> PlateSample:
    """The plate in a frame whose lower bar carries a dealer's lettering."""
    side, top, bar = (int(value) for value in rng.integers((1, 1, 5), (6, 5, 13)))
    ground, ink = pick([("black", "white")] * 5 + [("white", "black"), ("white", "blue"), ("black", "yellow")], rng)
    image = cv2.copyMakeBorder(plate.image, top, bar, side, side, cv2.BORDER_CONSTANT, value=paint(ground, rng))
    lettering = np.zeros((bar - 2, image.shape[1]), np.uint8)
    small_print.write(lettering, rng)
    print_on(image[1 - bar : -1], lettering, paint(ink, rng))
    return replace(plate, image=image, corners=plate.corners + np.array([side, top], np.float32))
