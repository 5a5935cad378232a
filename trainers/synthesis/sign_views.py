"""Views of signs as the namer gets them from the finder, and of things that the finder may take for signs."""

import math
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from sdk.vision.signs import SIGN_SHARE
from trainers.datasets.sign_corpus import OTHER, Crop, Names, Scene
from trainers.synthesis import camera
from trainers.synthesis.chance import pick
from trainers.synthesis.sign_rendering import rendered_crop

_SAME_IN_A_MIRROR = (
    *("priority-next-junction", "priority-road", "give-way", "no-vehicles", "no-entry", "danger", "uneven-road"),
    *("traffic-signals", "ice-snow", "ahead-only", "no-trucks", "slippery", "road-works", "pedestrians", "children"),
    *("cyclists", "wild-animals"),  # a figure faces the road, from whichever side the sign stands on
)
_LEFT_AND_RIGHT = [(f"{stem}-left", f"{stem}-right") for stem in ("bend", "turn", "keep", "ahead-or")]
_MIRRORED = (
    {name: name for name in _SAME_IN_A_MIRROR}
    | dict(_LEFT_AND_RIGHT)
    | {right: left for left, right in _LEFT_AND_RIGHT}
    | {"road-narrows-right": OTHER, "double-bend": OTHER}
)
_DIMMEST_MEAN = 80
_BLOBS_A_LEVEL = 24, 8, 3
_COLOUR_CONTRASTS = np.array([[0.11, 0.59, 0.3], [-1, -1, 2], [2, -1, -1]], np.float32)  # light, red and blue


def with_mirrors(crops: list[Crop]) -> list[Crop]:
    """The crops, and the mirror images of those that are still a sign then."""
    mirrored = []
    for crop in crops:
        if len(crop.names) == 1 and crop.names[0] in _MIRRORED:
            left, top, right, bottom = crop.box
            box = np.array([crop.image.shape[1] - right, top, crop.image.shape[1] - left, bottom])
            mirrored.append(Crop(cv2.flip(crop.image, 1), box, (_MIRRORED[crop.names[0]],)))
    return crops + mirrored


def balanced(crops: list[Crop]) -> list[Crop]:
    """Rare classes are listed several times, by the square root of how rare they are."""
    counts: Counter[Names] = Counter(crop.names for crop in crops)
    most = max(counts.values())
    return [crop for crop in crops for _ in range(min(round(math.sqrt(most / counts[crop.names])), 4))]


def rendered(scenes: list[Scene], count: int, rng: Generator) -> list[Crop]:
    """Drawn signs in front of pieces of the scenes."""
    crops = []
    for _ in range(count):
        image, side = pick(scenes, rng).levels[0], int(rng.integers(30, 56))
        top, left = rng.integers(image.shape[0] - side), rng.integers(image.shape[1] - side)
        crops.append(rendered_crop(image[top : top + side, left : left + side], rng))
    return crops


def blobs(scene: Scene) -> list[tuple[int, float, float]]:
    """The level, x and y of the spots that stand out most in light or colour, apart from the boxed signs."""
    found = []
    for level, count in enumerate(_BLOBS_A_LEVEL):
        half = np.sqrt(scene.levels[level + 1].astype(np.float32))  # the root lets shade count as much as sun
        contrasts = cv2.transform(half, _COLOUR_CONTRASTS)
        standing_out = cv2.transform(
            np.abs(cv2.blur(contrasts, (5, 5)) - cv2.blur(contrasts, (13, 13))), np.ones((1, 3))
        )
        for left, top, right, bottom in (scene.boxes / 2 ** (level + 1)).astype(int):
            standing_out[max(top - 5, 0) : bottom + 6, max(left - 5, 0) : right + 6] = 0
        is_peak = (standing_out == cv2.dilate(standing_out, np.ones((7, 7), np.uint8))) & (standing_out > 0)
        rows, columns = is_peak.nonzero()
        best = np.argsort(-standing_out[rows, columns])[:count]
        found += [(level, 2 * x + 1.0, 2 * y + 1.0) for x, y in zip(columns[best], rows[best], strict=True)]
    return found


def view(image: np.ndarray, box: Sequence[float], side: int, rng: Generator | None = None) -> np.ndarray:
    """The box and its margin at `side` pixels. With `rng`, the box is as rough as a finder's, and seen askew."""
    left, top, right, bottom = box
    across, down = (right - left) / SIGN_SHARE / side, (bottom - top) / SIGN_SHARE / side
    x, y, turn, shear = (left + right - 1) / 2, (top + bottom - 1) / 2, 0.0, 0.0
    if rng:
        zoom, stretch, shift_x, shift_y, turn, shear = (
            rng.standard_normal(6) * (0.085, 0.05, 0.035, 0.035, 0.09, 0.05)
        ).tolist()
        across, down = across * math.exp(zoom + stretch), down * math.exp(zoom - stretch)
        x, y = x + shift_x * side * across, y + shift_y * side * down
    middle = (side - 1) / 2
    lean, rise = across * (shear - turn), down * turn
    matrix = np.array([[across, lean, x - middle * (across + lean)], [rise, down, y - middle * (rise + down)]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, (side, side), None, flags, cv2.BORDER_REPLICATE)


def weathered(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Another light, lens and sensor, and perhaps a branch or a sticker in front."""
    side = len(image)
    hidden, lit, blurred, recoloured, dimmed, glaring, noisy, packed = rng.random(8).tolist()
    gain = _DIMMEST_MEAN / (cv2.mean(image)[1] + 1)
    if gain > 1:  # or the changes below would leave nothing of a dark sign
        image = cv2.convertScaleAbs(image, alpha=min(gain, 255 / (int(image.max()) + 1) * 1.5))
    if hidden < 0.2:
        start, colour = rng.integers(side, size=2), [int(image.max() * rng.random())] * 3
        is_branch = hidden < 0.1
        end = start + rng.integers(-side, side, 2) // (1 if is_branch else 6)
        cv2.line(
            image, start.tolist(), end.tolist(), colour, int(rng.integers(1, 3) if is_branch else rng.integers(3, 7))
        )
    if lit < 0.25:
        image = camera.lighting(image, rng)
    if blurred < 0.25:
        image = camera.blur(image, rng, rng.uniform(0.3, 1.1))
    if recoloured < 0.75:
        image = camera.recolour(image, rng)
    if dimmed < 0.2:
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.15, 0.6))
    elif glaring < 0.1:
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(1.3, 2.2))
    if noisy < 0.25:
        image = camera.noise(image, rng, rng.uniform(0.01, 0.07) * cv2.mean(image)[1])
    return camera.jpeg(image, rng) if packed < 0.08 else image
