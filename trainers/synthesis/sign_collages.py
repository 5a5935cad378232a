"""Collages of road scenes for the sign finder, with more signs pasted in."""

import math
from enum import IntEnum

import cv2
import numpy as np
from numpy.random import Generator

from sdk.runtime.spec import Scan
from trainers.datasets.sign_corpus import Corpus, Crop, Scene
from trainers.synthesis import camera, sign_views
from trainers.synthesis.chance import pick

SIDE = 128
MAX_MARKS = 10
_PADDING = (114, 114, 114)
_PASTED_CELLS = 48  # the side of the blending mask, before it is reduced to a pasted crop's size


class Mark(IntEnum):
    """What a box in a collage holds."""

    NONE = 0  # it fills the list
    SIGN = 1
    ROUGH_SIGN = 2  # a pasted crop, whose box is only a guess
    UNSURE = 3  # a piece of a scene in which some signs are not boxed


Marks = list[list[float]]  # rows of left, top, right, bottom and a `Mark`


class SignCollages:
    """Makes pictures of four pieces of scenes each, at the scales of the finder's pyramid."""

    def __init__(self, corpus: Corpus, scan: Scan, rendered: int) -> None:
        self._corpus, self._scan = corpus, scan
        self._signs = {
            name: [(scene, box) for scene in getattr(corpus, name) for box in scene.boxes.tolist()]
            for name in ("german", "belgian", "street")
        }
        self._blobs = [(scene, *blob) for scene in corpus.german + corpus.signless for blob in sign_views.blobs(scene)]
        self._gtsrb = sign_views.balanced(corpus.gtsrb)
        self._foreign = corpus.belgiumts + sign_views.rendered(corpus.german, rendered, np.random.default_rng(0))
        distance = np.abs(np.linspace(-1, 1, _PASTED_CELLS, dtype=np.float32))
        self._mask = np.clip(7 * (1 - (distance[:, None] ** 6 + distance**6) ** (1 / 6)), 0, 1)

    def draw(self, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        """A picture and its `MAX_MARKS` marks."""
        canvas = np.empty((SIDE, SIDE, 3), np.uint8)
        marks: Marks = []
        cut_x, cut_y = rng.integers(48, SIDE - 48, 2).tolist()
        for left, right in (0, cut_x), (cut_x, SIDE):
            for top, bottom in (0, cut_y), (cut_y, SIDE):
                tile, tile_marks = self._tile(right - left, bottom - top, rng)
                canvas[top:bottom, left:right] = tile
                marks += [[x0 + left, y0 + top, x1 + left, y1 + top, mark] for x0, y0, x1, y1, mark in tile_marks]
        target = np.zeros((MAX_MARKS, 5), np.float32)
        if marks:
            target[: len(marks)] = marks[:MAX_MARKS]
        return _photograph(canvas, rng), target

    def _tile(self, width: int, height: int, rng: Generator) -> tuple[np.ndarray, Marks]:
        choice = rng.random()
        if choice < 0.33:
            source = "german" if choice < 0.27 else "belgian" if choice < 0.3 else "street"
            scene, (left, top, right, bottom) = pick(self._signs[source], rng)
            is_too_near = rng.random() < 0.05  # for this level of the pyramid
            side = rng.uniform(1.6, 3) * self._scan.widest if is_too_near else self._sign_side(rng)
            scale = min(side / max(right - left, bottom - top), 1.7)
            tile, marks = _piece(scene, ((left + right) / 2, (top + bottom) / 2), scale, (width, height), rng)
            if source != "german":
                marks.append([0, 0, width, height, Mark.UNSURE])
            return tile, marks
        if choice < 0.72:
            scene, level, x, y = pick(self._blobs, rng)
            centre, scale = (x * 2**level, y * 2**level), rng.uniform(0.75, 1.7) / 2**level
        else:
            scene = pick(self._corpus.german if choice < 0.96 else self._corpus.signless, rng)
            rows, columns = scene.levels[0].shape[:2]
            centre = rng.random() * columns, rng.random() * rows
            scale = rng.uniform(0.75, 1.35) / (1 if rng.random() < 0.85 else 4)
        tile, marks = _piece(scene, centre, scale, (width, height), rng)
        if not marks and rng.random() < 0.55:
            marks = self._paste(tile, rng)
        return tile, marks

    def _sign_side(self, rng: Generator) -> float:
        narrowest, widest = self._scan.narrowest, self._scan.widest
        if rng.random() < 0.07:
            return rng.uniform(0.7, 1) * narrowest if rng.random() < 0.6 else rng.uniform(1, 1.3) * widest
        return narrowest * (widest / narrowest) ** (rng.random() ** 1.25)

    def _paste(self, tile: np.ndarray, rng: Generator) -> Marks:
        """One sign, or two on a pole; or a piece of a scene, so that a seam alone tells nothing."""
        side, choice = self._sign_side(rng), rng.random()
        size = round(side * rng.uniform(0.8, 1.05) / 0.8), round(side / 0.8)
        if size[0] >= tile.shape[1] or size[1] >= len(tile):
            return []
        left, top = int(rng.random() * (tile.shape[1] - size[0])), int(rng.random() * (len(tile) - size[1]))
        if choice < 0.3:
            scene, level, x, y = pick(self._blobs, rng)
            decoy = cv2.getRectSubPix(scene.levels[level], (24, 24), (x, y))
            self._blend(tile, cv2.convertScaleAbs(decoy, alpha=min(rng.uniform(0.15, 1.4), 1)), left, top, size)
            return []
        marks = []
        for _ in range(2 if choice > 0.8 else 1):
            if top + size[1] > len(tile):
                break
            crop: Crop = pick(self._gtsrb if rng.random() < 0.8 else self._foreign, rng)
            gain = rng.uniform(25, 90) / (cv2.mean(crop.image)[1] + 1)  # many crops are darker than any scene
            self._blend(tile, cv2.convertScaleAbs(crop.image, alpha=max(gain, 1)), left, top, size)
            across, down = size[0] / crop.image.shape[1], size[1] / len(crop.image)
            x0, y0, x1, y1 = crop.box.tolist()
            marks.append([left + x0 * across, top + y0 * down, left + x1 * across, top + y1 * down, Mark.ROUGH_SIGN])
            top += round(0.88 * size[1])
        return marks

    def _blend(self, tile: np.ndarray, patch: np.ndarray, left: int, top: int, size: tuple[int, int]) -> None:
        under, mask = tile[top : top + size[1], left : left + size[0]], cv2.resize(self._mask, size)
        under[:] = cv2.blendLinear(cv2.resize(patch, size, interpolation=cv2.INTER_AREA), under, mask, 1 - mask)


def _piece(
    scene: Scene, centre: tuple[float, float], scale: float, size: tuple[int, int], rng: Generator
) -> tuple[np.ndarray, Marks]:
    """The scene about `centre`, at `scale` of its first level, and the signs that are centred in that piece."""
    stretch, turn, shift_x, shift_y = rng.uniform(-1, 1, 4).tolist()
    across = scale * (1 + 0.12 * stretch) * (-1 if rng.random() < 0.5 else 1)
    turn *= 0.25 if rng.random() < 0.15 else 0.06
    x, y = size[0] * (0.5 + 0.36 * shift_x), size[1] * (0.5 + 0.36 * shift_y)
    linear = np.array([[across, -turn * scale], [turn * across, scale]])
    shift = np.array([x, y]) - linear @ centre
    level = min(max(math.floor(-math.log2(scale) + 0.35), 0), len(scene.levels) - 1)
    from_level = linear * (np.array(scene.levels[0].shape[1::-1]) / scene.levels[level].shape[1::-1])
    matrix = np.column_stack([from_level, shift + from_level.sum(1) / 2 - 0.5])  # OpenCV counts from a pixel's centre
    tile = cv2.warpAffine(scene.levels[level], matrix, size, borderValue=_PADDING)
    marks = []
    for left, top, right, bottom in scene.boxes.tolist():
        x, y = (linear @ ((left + right) / 2, (top + bottom) / 2) + shift).tolist()
        reach_x, reach_y = abs(across) * (right - left) / 2, scale * (bottom - top) / 2
        if 0 < x < size[0] and 0 < y < size[1]:
            marks.append([x - reach_x, y - reach_y, x + reach_x, y + reach_y, Mark.SIGN])
    return tile, marks


def _photograph(image: np.ndarray, rng: Generator) -> np.ndarray:
    lit, blurred, dimmed, noisy = rng.random(4).tolist()
    if lit < 0.08:
        image = camera.lighting(image, rng)
    image = camera.recolour(cv2.convertScaleAbs(image, beta=7), rng, 0.75)  # the lift keeps dark signs from black
    if blurred < 0.08:
        image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.4, 0.8))
    elif blurred > 0.6:  # warping softens a picture, and the finder's own input is crisp
        image = cv2.addWeighted(image, 1.4, cv2.blur(image, (3, 3)), -0.4, 0)
    if dimmed < 0.15:
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.35, 0.8))
    elif dimmed > 0.88:
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(1.2, 1.9))
    return camera.noise(image, rng, rng.uniform(0.5, 3)) if noisy < 0.15 else image
