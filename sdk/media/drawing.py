"""Drawing results on a copy of their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from sdk.media.pictures import ImageLike, load_image
from sdk.results import Box, Classification, Detection, Line, Plate
from sdk.vision.geometry import boxes_intersect
from sdk.vision.scores import SURE

_SURE_COLOUR, _UNSURE_COLOUR = (60, 150, 20), (0, 110, 230)  # BGR
_SMALLEST_WIDTH = 320  # a thumbnail is enlarged to hold its caption
_SMALLEST_TEXT, _LARGEST_TEXT = 14, 200  # pixels


def draw(image: ImageLike, results: Sequence[Plate | Detection] | Classification | Line) -> np.ndarray:
    """A new BGR array. Results that score under 0.9 are orange, and the others green.

    A caption never covers the text that it gives: where the picture has no room, it goes on a strip added below.
    """
    canvas = load_image(image).copy()
    if isinstance(results, Classification):
        canvas = _enlarge(canvas)
        _paste(canvas, _caption(results.label, results.score, canvas), 0, 0)
        return canvas
    if isinstance(results, Line):
        canvas = _enlarge(canvas)
        return _add_below(canvas, _caption(results.text, results.score, canvas))
    return _draw_places(canvas, results)


def _draw_places(canvas: np.ndarray, results: Sequence[Plate | Detection]) -> np.ndarray:
    thickness = max(_text_size(canvas) // 8, 1)
    for result in results:
        outline = np.round(result.corners).astype(np.int32)
        cv2.polylines(canvas, [outline], True, _colour(result.score), thickness, cv2.LINE_AA)
    taken = [result.box for result in results if isinstance(result, Plate)]
    left_over = []
    for result in results:
        caption = _caption(result.text if isinstance(result, Plate) else result.label, result.score, canvas)
        place = _free_place(caption, result.box, taken, canvas)
        if place:
            taken.append(_paste(canvas, caption, *place))
        elif isinstance(result, Plate):
            left_over.append(caption)
        else:
            _paste(canvas, caption, int(result.box[0]), int(result.box[1]))
    for caption in left_over:
        canvas = _add_below(canvas, caption)
    return canvas


def _free_place(caption: np.ndarray, box: Box, taken: list[Box], canvas: np.ndarray) -> tuple[int, int] | None:
    """The caption's top left corner above, below or beside the box, inside the picture and clear of what is taken."""
    height, width = caption.shape[:2]
    x0, y0, x1, y1 = int(box[0]), int(box[1]), int(box[2]) + 1, int(box[3]) + 1
    last_left, last_top = canvas.shape[1] - width, canvas.shape[0] - height
    above, below = (min(x0, last_left), y0 - height), (min(x0, last_left), y1)
    right_of, left_of = (x1, min(y0, last_top)), (x0 - width, min(y0, last_top))
    for left, top in above, below, right_of, left_of:
        is_inside = 0 <= left <= last_left and 0 <= top <= last_top
        if is_inside and not any(boxes_intersect((left, top, left + width, top + height), other) for other in taken):
            return left, top
    return None


def _enlarge(canvas: np.ndarray) -> np.ndarray:
    scale = _SMALLEST_WIDTH // max(canvas.shape[:2]) + 1
    return cv2.resize(canvas, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)


def _colour(score: float) -> tuple[int, int, int]:
    return _SURE_COLOUR if score >= SURE else _UNSURE_COLOUR


def _text_size(canvas: np.ndarray) -> int:
    return min(max(max(canvas.shape[:2]) // 36, _SMALLEST_TEXT), _LARGEST_TEXT)


def _caption(name: str, score: float, canvas: np.ndarray) -> np.ndarray:
    """A name and its score on a coloured ground, in a size that suits the canvas."""
    from PIL import Image, ImageDraw  # with the font, 25 ms that most programs need not spend

    from sdk.media.font import font

    size, text = _text_size(canvas), " ".join(f"{name} {score:.2f}".split())
    width, height = int(font(size).getlength(text)) + size // 2, size * 3 // 2
    caption = Image.new("RGB", (width, height), _colour(score))
    ImageDraw.Draw(caption).text((size // 4, height // 2), text, "white", font(size), anchor="lm")
    return np.asarray(caption)


def _paste(canvas: np.ndarray, caption: np.ndarray, left: int, top: int) -> Box:
    """Put a caption as near to (left, top) as it fits, and give the box that it covers."""
    caption = caption[: canvas.shape[0], : canvas.shape[1]]
    height, width = caption.shape[:2]
    left, top = min(max(left, 0), canvas.shape[1] - width), min(max(top, 0), canvas.shape[0] - height)
    canvas[top : top + height, left : left + width] = caption
    return left, top, left + width, top + height


def _add_below(canvas: np.ndarray, caption: np.ndarray) -> np.ndarray:
    wider_by = max(caption.shape[1] - canvas.shape[1], 0)
    extended = cv2.copyMakeBorder(canvas, 0, len(caption), 0, wider_by, cv2.BORDER_CONSTANT, value=0)
    _paste(extended, caption, 0, len(canvas))
    return extended
