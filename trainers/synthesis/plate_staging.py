"""Putting rendered plates, and lettering that is no plate, into real surroundings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from sdk.plates.grammar import DIGITS, LETTERS, PROVINCES, Layout
from sdk.vision.geometry import bounding_box, frame_of, rectangle, region, sides
from trainers.datasets.plate_corpus import Sighting
from trainers.synthesis.glyphs import Glyphs, lettering
from trainers.synthesis.plate_designs import DESIGNS, Design
from trainers.synthesis.plate_rendering import render_face, weather

Item = TypeVar("Item")
_SHARES = np.cumsum([design.share for design in DESIGNS])
_SIGN_WORDS = "停车场出入口禁止通行注意安全中国银行电话有限公司路街东西南北市区小心危险品载重货运物流收费站"


def pick(items: Sequence[Item], rng: Generator) -> Item:
    return items[int(rng.integers(len(items)))]


class Stage:
    def __init__(self, glyphs: Glyphs, backgrounds: list[np.ndarray]) -> None:
        self._glyphs = glyphs
        self._backgrounds = backgrounds

    def face(self, rng: Generator, design: Design | None = None) -> Sighting:
        """A rendered plate that fills its picture."""
        design = design or DESIGNS[np.searchsorted(_SHARES, rng.random() * _SHARES[-1])]
        text = design.random_text(rng)
        face = render_face(design, text, self._glyphs, rng, from_font=rng.random() < 0.06)
        if rng.random() < 0.6:
            face = weather(face, rng)
        return Sighting(face, frame_of(face), text, design.colour, design.blank.layout, "rendered")

    def backdrop(self, rng: Generator, size: tuple[int, int]) -> np.ndarray:
        photo = pick(self._backgrounds, rng)
        width, height = np.ceil(np.multiply(photo.shape[1::-1], rng.uniform(0.05, 0.5))).astype(int)
        left, top = rng.integers(photo.shape[1] - width), rng.integers(photo.shape[0] - height)
        return cv2.resize(photo[top : top + height, left : left + width], size)

    def mount(self, plate: Sighting, rng: Generator, margin: float = 0.2) -> Sighting:
        """The plate square on a backdrop, often in a holder. It is not resampled, so it stays sharp."""
        height, width = plate.image.shape[:2]
        left, top = round(margin * width), round(1.6 * margin * height)
        image = self.backdrop(rng, (width + 2 * left, height + 2 * top))
        if rng.random() < 0.6:
            rim = rng.integers(1, 8, 2)
            shade = (int(rng.integers(230)),) * 3
            cv2.rectangle(
                image, (left - rim[0], top - rim[1]), (left + width + rim[0], top + height + rim[1]), shade, -1
            )
        image[top : top + height, left : left + width] = plate.image
        return replace(plate, image=image, corners=plate.corners + np.array([left, top], np.float32))

    def lettering(self, rng: Generator) -> Sighting:
        """A timestamp, a sign, or the enlarged number painted on a lorry."""
        choice = rng.random()
        if choice < 0.3:
            stamp = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(
                *rng.integers([2005, 1, 1, 0, 0, 0], [2035, 13, 29, 24, 60, 60])
            )
            start = rng.integers(12)
            text = stamp[start : start + rng.integers(7, 12)]
        elif choice < 0.6:
            text = DESIGNS[0].random_text(rng)
        else:
            symbols = pick([_SIGN_WORDS + PROVINCES, DIGITS, LETTERS + DIGITS + " -"], rng)
            text = pick(symbols[:10], rng) + "".join(pick(symbols, rng) for _ in range(rng.integers(3, 9)))
        ink = cv2.resize(lettering(text, 32, int(rng.integers(2))), (160, 36))
        cover = np.pad(ink, ((50, 50), (72, 72))).astype(np.float32) / 255
        image = self.backdrop(rng, cover.shape[::-1])
        if rng.random() < 0.5:  # a panel far larger than the text
            panel = np.full_like(
                image, pick([(170, 70, 10), (30, 40, 170), (60, 140, 30), (220, 220, 220), (30, 190, 230)], rng)
            )
            image = cv2.addWeighted(panel, 0.85, image, 0.15, 0)
        shade = rng.integers(190, 256) if cv2.mean(image)[1] < rng.uniform(90, 170) else rng.integers(60)
        image = cv2.blendLinear(np.full_like(image, shade), image, cover, 1 - cover)
        return Sighting(image, rectangle(66, 42, 238, 94), None, layout=Layout.NOT_A_PLATE)


def swap_plate(host: Sighting, plate: Sighting, rng: Generator) -> Sighting:
    """The host's picture with another plate over its own, in about the same light."""
    face = plate.image
    rows = 1.0 if plate.layout == Layout.ONE_ROW else 3.14 * face.shape[0] / face.shape[1]
    corners = region(host.corners, -0.02, 0.46 - rows / 2, 1.02, 0.54 + rows / 2)
    left, top, right, bottom = (max(round(value), 0) for value in bounding_box(host.corners))
    old = host.image[top : bottom + 1, left : right + 1]
    light = min((old.max(initial=30) + 20.0) / face.max(initial=1), 1) * rng.uniform(0.75, 1.05)
    size = np.maximum(np.multiply(sides(corners), 1.2), 4).astype(int).tolist()
    face = cv2.convertScaleAbs(cv2.resize(face, size, interpolation=cv2.INTER_AREA), alpha=light)
    matrix = cv2.getPerspectiveTransform(frame_of(face) - 0.5, corners - 0.5)
    image = host.image.copy()
    cv2.warpPerspective(face, matrix, image.shape[1::-1], image, borderMode=cv2.BORDER_TRANSPARENT)
    return replace(plate, image=image, corners=corners, others=host.others)
