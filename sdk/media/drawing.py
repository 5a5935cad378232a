"""Drawing results on a copy of their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from sdk.media.pictures import ImageLike, load_image
from sdk.results import Classification, Detection, Plate
from sdk.vision.scores import SURE

_SURE_COLOUR, _UNSURE_COLOUR = (60, 150, 20), (0, 110, 230)  # BGR
_SMALLEST_WIDTH = 320  # a thumbnail is enlarged to hold its caption


def draw(image: ImageLike, results: Sequence[Plate | Detection] | Classification) -> np.ndarray:
    """A new BGR array. Results that score under 0.9 are orange, and the others green."""
    canvas = load_image(image).copy()
    if isinstance(results, Classification):
        scale = _SMALLEST_WIDTH // max(canvas.shape[:2]) + 1
        canvas = cv2.resize(canvas, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
        _caption(canvas, results.label, results.score, 0, 0)
        return canvas
    for result in results:
        outline = np.round(result.corners).astype(np.int32)
        cv2.polylines(canvas, [outline], True, _colour(result.score), max(_text_size(canvas) // 8, 1), cv2.LINE_AA)
        _caption(canvas, getattr(result, "text", ""), result.score, int(result.box[0]), int(result.box[1]))
    return canvas


def _colour(score: float) -> tuple[int, int, int]:
    return _SURE_COLOUR if score >= SURE else _UNSURE_COLOUR


def _text_size(canvas: np.ndarray) -> int:
    return int(min(max(max(canvas.shape[:2]) // 36, 14), 200))


def _caption(canvas: np.ndarray, name: str, score: float, left: int, bottom: int) -> None:
    from PIL import Image, ImageDraw  # with the font, 25 ms that most programs need not spend

    from sdk.media.font import font

    size, text = _text_size(canvas), f"{name} {score:.2f}".strip()
    width, height = min(int(font(size).getlength(text)) + size // 2, canvas.shape[1]), min(size * 3 // 2, len(canvas))
    label = Image.new("RGB", (width, height), _colour(score))
    ImageDraw.Draw(label).text((size // 4, height // 2), text, "white", font(size), anchor="lm")
    left, top = min(left, canvas.shape[1] - width), max(bottom - height, 0)
    canvas[top : top + height, left : left + width] = np.asarray(label)
