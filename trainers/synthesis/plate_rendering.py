"""Drawing the face of a Chinese plate, new or worn."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.plates.chinese import CHINESE
from sdk.vision.geometry import frame_of
from trainers.datasets.plate_corpus import PlateSample
from trainers.synthesis.glyphs import Glyphs
from trainers.synthesis.plate_designs import DESIGNS, Design

# Two BGR shades of each paint; a plate gets one in between.
_PAINTS = {
    "blue": ((125, 35, 5), (235, 125, 35)),
    "yellow": ((0, 150, 215), (70, 220, 245)),
    "green": ((90, 200, 30), (170, 230, 140)),
    "dark-green": ((40, 90, 10), (110, 160, 60)),
    "white": ((195, 200, 200), (255, 255, 255)),
    "black": ((5, 5, 5), (55, 50, 50)),
    "red": ((20, 20, 170), (70, 60, 235)),
}


_SHARES = np.cumsum([design.share for design in DESIGNS])


class ChinesePlates:
    """Draws plates of every design, with the glyphs of this folder or else the bundled font's."""

    def __init__(self, glyphs: Path | None = None) -> None:
        self._glyphs = Glyphs(glyphs)

    def face(self, rng: Generator, design: Design | None = None) -> PlateSample:
        """A plate that fills its picture."""
        design = design or DESIGNS[_SHARES.searchsorted(rng.random() * _SHARES[-1])]
        text = design.random_text(rng)
        face = render_face(design, text, self._glyphs, rng, from_font=rng.random() < 0.1)
        if rng.random() < 0.5:
            face = weather(face, rng)
        return PlateSample(face, frame_of(face), text, design.colour, design.blank.layout, "rendered")


def render_face(
    design: Design, text: str, glyphs: Glyphs, rng: Generator, *, pixels_a_mm: float = 0.4, from_font: bool = False
) -> np.ndarray:
    """The plate, filling its picture. With `from_font`, the bundled font stands in for the standard's dies."""
    blank = design.blank
    width, height = (round(side * pixels_a_mm) for side in blank.size)

    def at(*millimetres: float) -> tuple[int, ...]:
        return tuple(round(value * pixels_a_mm) for value in millimetres)

    def paint(name: str) -> np.ndarray:
        dull, bright = np.array(_PAINTS[name], np.float32)
        return dull + (bright - dull) * np.float32(rng.random())

    ground = np.empty((height, width, 3), np.uint8)
    ground[0] = paint(design.colour.removeprefix("yellow-"))
    if design.colour == "yellow-green":
        ground[0, : at(137)[0]] = paint("yellow")
    ground[1:] = ground[0]
    if design.colour == "green":
        fade = np.linspace(1, -0.4, height).clip(0)[:, None, None]
        ground[:] = (fade * paint("white") + (1 - fade) * ground[0, 0]).astype(np.uint8)

    ink = np.zeros((height, width), np.uint8)
    colours = np.empty_like(ground)
    colours[0] = paint("white" if design.colour in ("blue", "black", "dark-green") else "black")
    jitter = rng.integers(-1, 2, (len(text), 2)) * (rng.random((len(text), 2)) < 0.3)
    other_typeface = rng.random() < 0.2  # provinces' dies differ between makers
    may_begin_in_red = design.colour == "white" and design.kind != "police"  # as military plates do
    red_until = rng.choice([0, 60, 130]) if may_begin_in_red else 0
    for character, (left, top, *size, style), nudge in zip(CHINESE.as_stamped(text), blank.slots, jitter, strict=True):
        in_font = from_font or (other_typeface and not character.isascii())
        slot_width, slot_height = at(*size)
        mask = glyphs.mask(character, "font" if in_font else style, (slot_width, slot_height))
        x, y = at(left, top) + nudge
        ink[y : y + slot_height, x : x + slot_width] = mask
        if character == "警" or (character in "使领" and rng.random() < 0.5) or left < red_until:
            colours[0, x : x + slot_width] = paint("red")
    colours[1:] = colours[0]

    if design.colour in ("green", "yellow-green"):
        cv2.circle(ground, at(*blank.dot), at(12)[0], (170, 170, 90), -1, cv2.LINE_AA)
    else:
        cv2.circle(ink, at(*blank.dot), at(4.5)[0], 255, -1, cv2.LINE_AA)
    if rng.random() < 0.85:
        cv2.rectangle(
            ink, at(3, 3), (width - 1 - at(3)[0], height - 1 - at(3)[0]), int(rng.integers(140, 256)), at(3)[0]
        )
    gain, level = rng.uniform(1, 1.9), rng.uniform(75, 165)  # a blurred stroke cut at another level is bolder or finer
    ink = cv2.addWeighted(cv2.GaussianBlur(ink, (3, 3), 0.7), gain, ink, 0, min(128 - gain * level, 0))
    cover = ink.astype(np.float32) / 255
    if rng.random() < 0.25:  # paint worn off the strokes
        cover *= 1 - rng.uniform(0.3, 0.9) * cv2.resize(rng.random((8, 24), np.float32) ** 5, (width, height))
    if rng.random() < 0.5:  # the embossing's shadow
        shadow = np.roll(ink, rng.integers(-1, 2, 2), (0, 1))
        ground = cv2.addWeighted(ground, 1, cv2.merge([shadow] * 3), -rng.uniform(0.05, 0.3), 0)
    face = cv2.blendLinear(colours, ground, cover, 1 - cover)

    if rng.random() < 0.8:
        shade, radius = (int(rng.integers(40, 240)),) * 3, at(rng.uniform(5, 11))[0]
        for x in 0.23 * blank.size[0], 0.77 * blank.size[0]:
            for y in 13, blank.size[1] - 13:
                cv2.circle(face, at(x, y), radius, shade, -1, cv2.LINE_AA)
    return face


def weather(face: np.ndarray, rng: Generator) -> np.ndarray:
    """Dust and mud."""
    size = face.shape[1::-1]
    dirt = cv2.resize(rng.random((int(rng.integers(3, 14)), int(rng.integers(6, 40))), np.float32) ** 2, size)
    dirt = dirt * np.float32(rng.uniform(0, 0.5)) + np.float32(rng.uniform(0, 0.35))
    dust = np.empty_like(face)
    dust[0] = rng.uniform(50, 170) * np.array([0.85, 0.97, 1.05])
    dust[1:] = dust[0]
    return cv2.blendLinear(dust, face, dirt, 1 - dirt)
