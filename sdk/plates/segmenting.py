"""The classical way to read a clean plate: threshold, column projection, and a classifier for each character."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from sdk.errors import ModelError
from sdk.media.pictures import ImageLike, load_image
from sdk.media.resizing import resize
from sdk.plates.chinese import CHINESE, PROVINCES
from sdk.results import Reading
from sdk.runtime.batching import checked_batch
from sdk.runtime.model_file import ModelPath, shipped
from sdk.vision.classifier import Classifier

_SIZE = 378, 100  # the shape of the 136x36 plates that the training characters were cut from
_BOLDER = np.ones((2, 2), np.uint8)  # their strokes are bold, too
_WIDEST_CHARACTER = 0.135 * _SIZE[0]
_RIM, _WIDEST_FRAME = 8, 14  # pixels: a stroke that reaches the rim and is no wider is the plate's frame
_FEWEST_EDGES = 10  # that a row of pixels crosses in the text
_SPECK_HEIGHT = 3  # pixels; a column with no more ink is a gap
_MOST_SCORE = 0.5  # nothing calibrates the cutting, so no reading counts as sure


class SegmentingRecognizer:
    """A baseline for clean, upright, one-row plates. `model` is an export of the recipe plate-chars-lenet."""

    def __init__(self, model: ModelPath | None = None, *, device: str = "auto", threads: int | None = None) -> None:
        self.classifier = Classifier(
            model or shipped("plate-chars-lenet", on_cpu=False), device=device, threads=threads
        )
        if not set(self.classifier.labels) & set(PROVINCES):
            raise ModelError(
                f"{model} classifies no plate characters; expected a plate recogniser or plate-chars-lenet"
            )

    @property
    def device(self) -> str:
        """Where the classifier runs."""
        return self.classifier.device

    def predict(self, crop: ImageLike) -> Reading:
        """The plate's text, with a score of at most 0.5."""
        text, scores = "", []
        for result in self.classifier.predict_batch(segment(load_image(crop)), top_k=len(self.classifier.labels)):
            is_first = not text  # a province comes first, and nowhere else
            label, score = next((each for each in result.top if (each[0] in PROVINCES) == is_first), result.top[0])
            text += label
            scores.append(score)
        text = CHINESE.as_written(text)
        return Reading(
            text,
            _MOST_SCORE * math.prod(scores) if CHINESE.is_legal(text) else 0.0,
            tuple(scores),
            kind=CHINESE.kind_of(text),
        )

    def predict_batch(self, crops: Iterable[ImageLike]) -> list[Reading]:
        """`predict` for each crop."""
        return [self.predict(crop) for crop in checked_batch(crops)]


def segment(plate: np.ndarray) -> list[np.ndarray]:
    """Each character, light on black and padded to a square, from left to right."""
    grey = cv2.cvtColor(resize(plate, _SIZE), cv2.COLOR_BGR2GRAY)
    middle = grey[20:-20, 15:-15]
    level, light = cv2.threshold(middle, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    ink = grey > level if light.mean() < 0.5 else grey <= level
    # The rows of the text cross many strokes; those of the frame and the bolts do not.
    rows = _runs(np.diff(ink, axis=1).sum(1) >= _FEWEST_EDGES)
    top, bottom = max(rows, key=lambda run: run[1] - run[0], default=(0, 0))
    band = ink[top:bottom]

    spans: list[tuple[int, int]] = []
    for left, right in _runs(band.sum(0) > _SPECK_HEIGHT):
        if (left < _RIM or right > _SIZE[0] - _RIM) and right - left < _WIDEST_FRAME:  # the frame
            continue
        if left < _RIM and band[:, left:right].mean() > 0.75:  # the ground beside the plate; no province is solid
            continue
        if len(spans) == 1 and right - spans[0][0] <= _WIDEST_CHARACTER:  # 川 and others fall into strokes
            spans[0] = spans[0][0], right
        elif band[:, left:right].any(1).mean() > 0.5:  # not the dot
            spans.append((left, right))
    # The bar of an E or L at the very top or bottom crosses too few strokes to be in the band.
    return [_square(ink[max(top - 4, 0) : bottom + 4, left:right]) for left, right in spans]


def _runs(flags: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _square(character: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(character.any(1))
    character = cv2.dilate(np.pad(character[rows[0] : rows[-1] + 1], 1).astype(np.uint8) * 255, _BOLDER)
    spare = [max(character.shape) - side for side in character.shape]
    return np.pad(character, [(each // 2, each - each // 2) for each in spare])
