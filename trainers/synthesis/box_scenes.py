"""Training pictures for a detector: labelled pictures moved, scaled and tiled, with their boxes."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from sdk.media.pictures import open_frame
from sdk.media.resizing import shrink
from sdk.runtime.spec import ModelSpec
from sdk.vision.fitting import in_colour, letterbox
from trainers.datasets.boxes import BoxedPicture
from trainers.synthesis import camera

IGNORED = -1  # in place of a class: a box that is neither wanted nor background
_CACHE_BYTES = 1_500_000_000
_KEPT_SCALE = 1.25  # pictures are kept this much finer than the input
_LEAST_VISIBLE = 0.4  # of a box's area; less is ignored


class BoxScenes:
    """Each method gives a picture as the model takes it, and rows of left, top, right, bottom and class."""

    def __init__(self, pictures: list[BoxedPicture], spec: ModelSpec, mirror: bool) -> None:
        self.pictures, self._spec, self._mirror = pictures, spec, mirror
        self._load = lru_cache(int(_CACHE_BYTES / (3 * math.prod(spec.size) * _KEPT_SCALE**2)))(self._reduced)

    def plain(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """One picture as `Detector` fits it."""
        image, objects = self._load(index)
        fitted, scale, _ = letterbox(image, self._spec)
        return fitted, objects * [scale, scale, scale, scale, 1]

    def augmented(self, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        """One picture, or a mosaic of four, in another framing and light."""
        width, height = self._spec.size
        canvas = np.full((height, width, 3), self._spec.padding, np.uint8)
        if rng.random() < 0.25:
            x, y = (rng.uniform(0.35, 0.65, 2) * (width, height)).astype(int).tolist()
            tiles, zoom = [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)], 0.7
        else:
            tiles, zoom = [(0, 0, width, height)], 1.0
        objects = []
        for left, top, right, bottom in tiles:
            canvas[top:bottom, left:right], placed = self._tile((right - left, bottom - top), zoom, rng)
            objects.append(placed + np.array([left, top, left, top, 0]))
        return in_colour(canvas, self._spec), np.concatenate(objects)

    def _tile(self, size: tuple[int, int], zoom: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        image, objects = self._load(int(rng.integers(len(self.pictures))))
        image = camera.recolour(image, rng, 0.7)  # hues stay, since classes may differ by colour alone
        sides = np.array(image.shape[1::-1])
        scales = (self._spec.size / sides).min() * zoom * np.exp(rng.uniform(-0.35, 0.25) + rng.uniform(-0.1, 0.1, 2))
        shift = (size - sides * scales) * rng.uniform(-0.1, 1.1, 2)
        if self._mirror and rng.random() < 0.5:
            image, objects = cv2.flip(image, 1), objects.copy()
            objects[:, [0, 2]] = sides[0] - objects[:, [2, 0]]
        matrix = np.column_stack([np.diag(scales), shift + scales / 2 - 0.5])  # OpenCV counts from a pixel's centre
        tile = cv2.warpAffine(image, matrix, size, borderValue=(self._spec.padding,) * 3)

        whole = objects[:, :4] * np.tile(scales, 2) + np.tile(shift, 2)
        boxes = whole.clip(0, size * 2)
        visible = (boxes[:, 2:] - boxes[:, :2]).prod(1) / (whole[:, 2:] - whole[:, :2]).prod(1)
        classes = np.where(visible < _LEAST_VISIBLE, IGNORED, objects[:, 4])
        return tile, np.column_stack([boxes, classes])[visible > 0]

    def _reduced(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        picture = self.pictures[index]
        scale = _KEPT_SCALE * min(np.divide(self._spec.size, picture.size))
        image = open_frame(picture.path).pixels(scale)
        image = shrink(image, scale * picture.size[0] / image.shape[1])
        boxes = picture.boxes * np.tile(np.divide(image.shape[1::-1], picture.size), 2)
        return image, np.column_stack([boxes, np.where(picture.is_ignored, IGNORED, picture.classes)])
