"""Normalising a handwritten character: light ink on black, cropped, centred and of even weight."""

import cv2
import numpy as np

_THUMBNAIL_SIDE = 40  # up to here a picture is all character, with no room for uneven light
_INK_SHARE = 20 / 28  # of the side, as in MNIST
_FAINTEST_INK = 16
_SMALLEST_CHARACTER = 7  # pixels; anything less is dust
_THINNEST_STROKE = 0.08  # of the character's longer side
_STROKE_LEVEL = 0.3  # of the strongest ink; anything fainter is not part of a stroke
_SPECK_AREA = 0.08  # of the largest piece of ink


def centre_ink(grey: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The character in a grey picture, laid out as in MNIST on a canvas of `size`; all black if there is no ink."""
    canvas = np.zeros(size[::-1], np.uint8)
    is_thumbnail = max(grey.shape) <= _THUMBNAIL_SIDE
    ink = _ink_on_even_ground(grey) if is_thumbnail else _ink_on_paper(grey)
    peak = cv2.minMaxLoc(ink)[1]
    if peak < _FAINTEST_INK:
        return canvas
    strokes = cv2.threshold(ink, _STROKE_LEVEL * peak, 255, cv2.THRESH_BINARY)[1]
    if not is_thumbnail:
        ink = strokes = _thicken(_drop_specks(strokes))
    x, y, width, height = cv2.boundingRect(strokes)
    if max(width, height) < _SMALLEST_CHARACTER:
        return canvas
    scale = _INK_SHARE * min(size) / max(width, height)
    fitted = max(1, round(width * scale)), max(1, round(height * scale))
    method = cv2.INTER_AREA if scale < 0.8 else cv2.INTER_LINEAR
    character = cv2.resize(ink[y : y + height, x : x + width], fitted, interpolation=method)
    left, top = (size[0] - fitted[0]) // 2, (size[1] - fitted[1]) // 2
    canvas[top : top + fitted[1], left : left + fitted[0]] = character
    return cv2.normalize(canvas, canvas, 255, 0, cv2.NORM_INF)


def _ink_on_even_ground(grey: np.ndarray) -> np.ndarray:
    """How far each pixel stands out from the ground, whose shade and grain are those of the picture's border."""
    border = np.concatenate((grey[0], grey[-1], grey[:, 0], grey[:, -1]))
    border.sort()
    darkest, lightest = cv2.minMaxLoc(grey)[:2]
    ground = float(border[len(border) // 2])
    if ground - darkest > lightest - ground:  # the ink is dark
        grey, ground, border = 255 - grey, 255 - ground, 255 - border[::-1]
    grain = ground - float(border[len(border) // 10])  # measured on the side that ink does not reach
    return cv2.subtract(grey, np.full_like(grey, min(ground + 1.5 * grain, 255)))


def _ink_on_paper(grey: np.ndarray) -> np.ndarray:
    """How far each pixel stands out from unevenly lit paper, less the paper's grain."""
    grey, size = cv2.GaussianBlur(grey, (3, 3), 0.7), grey.shape[::-1]
    if _has_dark_ink(grey):
        grey = 255 - grey
    # Whatever is wider than any stroke is lighting, which a coarse grid of darkest pixels holds well enough.
    step = max(max(size) // 64, 1)
    coarse = cv2.erode(grey, np.ones((step, step), np.uint8))[::step, ::step]
    margin = max(coarse.shape) // 6
    padded = cv2.copyMakeBorder(coarse, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    lighting = cv2.morphologyEx(padded, cv2.MORPH_OPEN, np.ones((2 * margin + 1,) * 2, np.uint8))
    ink = cv2.subtract(grey, cv2.resize(lighting[margin:-margin, margin:-margin], size))
    levels = np.sort(ink[::step, ::step], axis=None, kind="stable")
    grain = min(2 * int(levels[len(levels) // 2]), 255)
    return cv2.subtract(ink, np.full_like(ink, grain))


def _has_dark_ink(grey: np.ndarray) -> bool:
    """Ink is the few pixels that lie far from the paper's shade, so it decides the sign of their third moment."""
    paper = cv2.medianBlur(cv2.resize(grey, (16, 16)), 11)
    residue = cv2.subtract(grey, cv2.resize(paper, grey.shape[::-1]), dtype=cv2.CV_32F).ravel()
    return bool(np.einsum("i,i,i", residue, residue, residue) < 0)


def _drop_specks(strokes: np.ndarray) -> np.ndarray:
    """The strokes without their small loose pieces, cut to the ink with a blank rim."""
    x, y, width, height = cv2.boundingRect(strokes)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(
        strokes[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]
    )
    areas = stats[:, cv2.CC_STAT_AREA]
    areas[0] = 0  # the background
    return np.where(areas > _SPECK_AREA * areas.max(), 255, 0).astype(np.uint8).take(parts)


def _thicken(strokes: np.ndarray) -> np.ndarray:
    """Widen strokes that would fade away when the character is reduced."""
    outlines = cv2.findContours(strokes, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    perimeter = max(sum(cv2.arcLength(line, True) for line in outlines), 1)
    stroke_width = 2 * cv2.countNonZero(strokes) / perimeter  # a stroke is half as long as its outline
    missing = round(_THINNEST_STROKE * max(cv2.boundingRect(strokes)[2:]) - stroke_width)
    if missing < 1:
        return strokes
    return cv2.dilate(np.pad(strokes, missing), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (missing + 1,) * 2))
