"""A picture's reduced copies, packed into one input so that a network scans them all in one call."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from sdk.media.resizing import resize
from sdk.runtime.spec import ModelSpec, Scan
from sdk.vision.rectify import LARGEST_SOURCE

_GAP = 4  # pixels between two levels
_LONGEST_OBJECT = 5  # in its own heights; a long, low picture holds nothing wider
_MOST_SKIPPED = 5.4  # the quick kinds of sampling skip pixels; beyond this reduction, more are averaged in
_BAND_PIXELS = 65_536  # OpenCV hands larger outputs to its own threads, whatever `threads` says
_NEAREST = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP


@dataclass(frozen=True)
class Pyramid:
    """Where each level lies in the input. The finest is at the top left, and the rest are in a strip beside it."""

    size: tuple[int, int]  # of the input
    places: list[tuple[int, int, int, int]]  # each level's left, top, width and height
    origins: np.ndarray  # each level's top left corner
    borders: np.ndarray  # the x, and the y, that a point must pass to be in each level after the finest
    zooms: np.ndarray  # the picture's pixels to one of each level's, across and down

    def pack(self, image: np.ndarray, spec: ModelSpec) -> np.ndarray:
        """The input of this model. `image` is the picture at any scale."""
        packed = np.full((self.size[1], self.size[0], 3), spec.padding, np.uint8)
        finest, *coarser = (packed[top : top + height, left : left + width] for left, top, width, height in self.places)
        step = image.shape[1] / finest.shape[1]
        if spec.interpolation == "nearest" and step < _MOST_SKIPPED and max(image.shape) <= LARGEST_SOURCE:
            _sample_nearest(image, finest)
        else:
            finest[:] = resize(image, finest.shape[1::-1], 1 if step < _MOST_SKIPPED else 2)
        for source, level in zip([finest, *coarser], coarser, strict=False):
            level[:] = resize(source, level.shape[1::-1], 2)
        return packed

    def levels_at(self, points: np.ndarray) -> np.ndarray:
        """The level that holds each point of the input."""
        # Levels run to the right and down, so the last whose origin a point has passed is its own.
        return np.minimum(self.borders[0].searchsorted(points[:, 0]), self.borders[1].searchsorted(points[:, 1]))

    def to_picture(self, quads: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Quads of the input, each in its level, in the picture's pixels."""
        return (quads - self.origins[levels, None]) * self.zooms[levels, None]


@lru_cache(maxsize=256)
def plan_pyramid(width: int, height: int, scale: float, scan: Scan) -> Pyramid:
    """From `scale` down to where an object as large as the picture is found."""
    sizes = [(max(round(width * scale), 1), max(round(height * scale), 1))]
    while min(max(sizes[-1]), _LONGEST_OBJECT * min(sizes[-1])) > scan.widest:
        sizes.append((max(round(sizes[-1][0] / scan.level_step), 1), max(round(sizes[-1][1] / scan.level_step), 1)))

    def strip(is_below: bool) -> list[tuple[int, int, int, int]]:
        left, top = (0, sizes[0][1] + _GAP) if is_below else (sizes[0][0] + _GAP, 0)
        places = [(0, 0, *sizes[0])]
        for size in sizes[1:]:
            places.append((left, top, *size))
            left, top = (left + size[0] + _GAP, top) if is_below else (left, top + size[1] + _GAP)
        return places

    def input_size(places: list[tuple[int, int, int, int]]) -> tuple[int, int]:
        right, bottom = max(each[0] + each[2] for each in places), max(each[1] + each[3] for each in places)
        return math.ceil(right / scan.stride) * scan.stride, math.ceil(bottom / scan.stride) * scan.stride

    places = min(strip(is_below=True), strip(is_below=False), key=lambda each: math.prod(input_size(each)))
    origins = np.array([place[:2] for place in places], np.float32)
    borders = np.ascontiguousarray(origins[1:].T - _GAP / 2)
    return Pyramid(
        input_size(places),
        places,
        origins,
        borders,
        np.array([width, height], np.float32) / np.array(sizes, np.float32),
    )


def _sample_nearest(image: np.ndarray, level: np.ndarray) -> None:
    """Most of the time goes in fetching the photo from memory, and this fetches half of what bilinear sampling does."""
    height, width = level.shape[:2]
    across, down = image.shape[1] / width, image.shape[0] / height
    matrix = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
    rows = max(_BAND_PIXELS // width, 1)
    for top in range(0, height, rows):
        band = level[top : top + rows]
        cv2.warpAffine(image, matrix, (width, len(band)), band, _NEAREST, cv2.BORDER_REPLICATE)
        matrix[1, 2] += rows * down
