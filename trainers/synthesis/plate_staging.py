"""Putting rendered plates, and lettering that is no plate, into real surroundings."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from sdk.plates.chinese import DIGITS, LETTERS, PROVINCES
from sdk.text.format import ONE_ROW
from sdk.vision.geometry import bounding_box, frame_of, project, rectangle, sides
from trainers.datasets.plate_corpus import NOT_A_PLATE, PlateSample
from trainers.synthesis.chance import pick
from trainers.synthesis.glyphs import lettering
from trainers.synthesis.plate_designs import DESIGNS

_SIGN_WORDS = "停车场出入口禁止通行注意安全中国银行电话有限公司路街东西南北市区小心危险品载重货运物流收费站"
_PANEL_PAINTS = (170, 70, 10), (30, 40, 170), (60, 140, 30), (220, 220, 220), (30, 190, 230), (20, 170, 240)
_HOST_SHAPE = 3.14  # the width, in heights, of the real plates that others are pasted over
_KEPT_LETTERINGS = 400  # setting type is slow, so each is used many times


class Scenery:
    """Surroundings for plates, cut from these photos."""

    def __init__(self, backgrounds: list[np.ndarray]) -> None:
        self._backgrounds = backgrounds

    def backdrop(self, rng: Generator, size: tuple[int, int]) -> np.ndarray:
        """A part of a photo, at this size."""
        photo = pick(self._backgrounds, rng)
        share, across, down = rng.random(3).tolist()
        width, height = (max(int(side * (0.05 + 0.45 * share)), 1) for side in photo.shape[1::-1])
        left, top = int(across * (photo.shape[1] - width)), int(down * (photo.shape[0] - height))
        return cv2.resize(photo[top : top + height, left : left + width], size)

    def mount(self, plate: PlateSample, rng: Generator, margin: float = 0.2) -> PlateSample:
        """The plate square on a backdrop, a grille or paint like its own, often in a holder. It stays sharp."""
        height, width = plate.image.shape[:2]
        left, top = round(margin * width), round(1.8 * margin * height)
        image, choice = self.backdrop(rng, (width + 2 * left, height + 2 * top)), rng.random()
        if choice < 0.15:
            image = _grille(image, rng)
        elif choice < 0.25:
            image = tinted(image, plate.image[height // 2, width // 3], rng.uniform(0.6, 0.95))
        if rng.random() < 0.55:
            across, down = rng.integers(1, 8, 2).tolist()
            shade = (int(rng.integers(230)),) * 3
            cv2.rectangle(image, (left - across, top - down), (left + width + across, top + height + down), shade, -1)
        image[top : top + height, left : left + width] = plate.image
        return replace(plate, image=image, corners=plate.corners + np.array([left, top], np.float32))

    def lettering(self, rng: Generator) -> PlateSample:
        """A timestamp, a sign, or the enlarged number painted on a lorry."""
        cover = np.pad(pick(self._letterings, rng), ((50, 50), (72, 72))).astype(np.float32) / 255
        image = self.backdrop(rng, cover.shape[::-1])
        if rng.random() < 0.5:  # a panel far larger than the text
            image = tinted(image, pick(_PANEL_PAINTS, rng), 0.85)
        shade = rng.integers(190, 256) if cv2.mean(image)[1] < rng.uniform(90, 170) else rng.integers(60)
        image = cv2.blendLinear(np.full_like(image, shade), image, cover, 1 - cover)
        return PlateSample(image, rectangle(66, 42, 238, 94), None, layout=NOT_A_PLATE)

    def board(self, rng: Generator) -> np.ndarray:
        """A sign such as hangs under the plate of a lorry with dangerous goods."""
        ink = np.pad(pick(self._board_texts, rng), int(rng.integers(3, 9)))
        ink[1:3] = ink[-3:-1] = ink[:, 1:3] = ink[:, -3:-1] = 255 * rng.integers(2)
        ground = np.empty((*ink.shape, 3), np.uint8)
        ground[:] = pick(_PANEL_PAINTS + _PANEL_PAINTS[-2:] * 2, rng)
        cover = ink.astype(np.float32) / 255
        return cv2.blendLinear(np.full_like(ground, 20 if ground[0, 0, 1] > 150 else 230), ground, cover, 1 - cover)

    @cached_property
    def _letterings(self) -> list[np.ndarray]:
        rng = np.random.default_rng(0)
        texts = (_text_of_no_plate(rng) for _ in range(_KEPT_LETTERINGS))
        return [cv2.resize(lettering(text, 32, int(rng.integers(2))), (160, 36)) for text in texts]

    @cached_property
    def _board_texts(self) -> list[np.ndarray]:
        rng = np.random.default_rng(0)
        texts = ("".join(pick(_SIGN_WORDS, rng) for _ in range(rng.integers(2, 7))) for _ in range(40))
        return [cv2.resize(lettering(text, 32, 1), (100, 34)) for text in texts]


def _text_of_no_plate(rng: Generator) -> str:
    choice = rng.random()
    if choice < 0.3:
        moment = rng.integers([2005, 1, 1, 0, 0, 0], [2035, 13, 29, 24, 60, 60])
        start = rng.integers(12)
        return "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*moment)[start : start + rng.integers(7, 12)]
    if choice < 0.6:
        return DESIGNS[0].random_text(rng)
    symbols = pick([_SIGN_WORDS + PROVINCES, DIGITS, LETTERS + DIGITS + " -"], rng)
    return pick(symbols[:10], rng) + "".join(pick(symbols, rng) for _ in range(rng.integers(3, 9)))


def tinted(image: np.ndarray, colour: np.ndarray | tuple[int, int, int], share: float) -> np.ndarray:
    """The picture with this share of a BGR colour mixed in."""
    return cv2.transform(image, np.column_stack([(1 - share) * np.eye(3), share * np.asarray(colour)]))


def _grille(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Bright bars on dark, upright or level or both."""
    height, width = image.shape[:2]
    across, down = (np.arange(side) % rng.uniform(7, 26) < rng.uniform(2, 8) for side in (width, height))
    bars = pick([across[None].repeat(height, 0), down[:, None].repeat(width, 1), across | down[:, None]], rng)
    shine = cv2.merge([bars.astype(np.uint8) * np.uint8(rng.integers(90, 230))] * 3)
    return cv2.addWeighted(image, 0.25, shine, 1, 0)


def place_over(host: np.ndarray, plate: PlateSample) -> np.ndarray:
    """The corners at which a plate, in its own proportions, hides the host's."""
    height, width = plate.image.shape[:2]
    shape = _HOST_SHAPE if plate.layout == ONE_ROW and plate.source != "rendered" else width / height
    across, down = max(shape / _HOST_SHAPE, 1) / 2 + 0.02, max(_HOST_SHAPE / shape, 1) / 2 + 0.04
    return project(rectangle(0.5 - across, 0.5 - down, 0.5 + across, 0.5 + down), host)


def place_beside(corners: np.ndarray, rng: Generator, is_plate: bool) -> np.ndarray:
    """The corners of a board or a second plate, right under these or, less often, above."""
    width, height = (
        (rng.uniform(0.85, 1.15), rng.uniform(0.8, 1.1)) if is_plate else rng.uniform((0.55, 0.6), (1.1, 1.5))
    )
    left, gap = (1 - width) / 2 + rng.normal(0, 0.04), rng.uniform(0, 0.5) ** 2
    top = 1 + gap if rng.random() < (0.55 if is_plate else 0.8) else -gap - height
    return project(rectangle(left, top, left + width, top + height), corners)


def paste(image: np.ndarray, face: np.ndarray, corners: np.ndarray, light: float) -> None:
    """Draw the face into the picture at these corners, dimmed to `light`."""
    size = [max(int(side * 1.3), 3) for side in sides(corners)]
    if size[0] < face.shape[1]:
        face = cv2.resize(face, size)
    face = cv2.convertScaleAbs(face, alpha=light)
    matrix = cv2.getPerspectiveTransform(frame_of(face) - 0.5, corners - 0.5)
    cv2.warpPerspective(face, matrix, image.shape[1::-1], image, borderMode=cv2.BORDER_TRANSPARENT)


def light_at(image: np.ndarray, corners: np.ndarray, face: np.ndarray, rng: Generator) -> float:
    """How far to dim a face, for it to be about as bright as what lies at these corners."""
    left, top, right, bottom = (max(round(value), 0) for value in bounding_box(corners))
    brightest = image[top : bottom + 1, left : right + 1].max(initial=30)
    return min((brightest + 20.0) / max(int(face[::3].max()), 1), 1) * rng.uniform(0.75, 1.05)


def swap_plate(host: PlateSample, plate: PlateSample, rng: Generator) -> PlateSample:
    """The host's picture with another plate over its own, in about the same light."""
    image, corners = host.image.copy(), place_over(host.corners, plate)
    paste(image, plate.image, corners, light_at(image, host.corners, plate.image, rng))
    inset = plate.corners / np.array(plate.image.shape[1::-1], np.float32)  # a holder may surround the plate
    return replace(plate, image=image, corners=project(inset, corners), others=host.others)


def with_neighbour(
    plate: PlateSample, face: np.ndarray, rng: Generator, is_plate: bool
) -> tuple[PlateSample, np.ndarray]:
    """The picture with a board or a second plate right under or above its own, and that one's corners."""
    image, corners = plate.image.copy(), place_beside(plate.corners, rng, is_plate)
    paste(image, face, corners, light_at(image, plate.corners, face, rng))
    return replace(plate, image=image), corners
