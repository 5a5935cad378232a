"""Paper to write on: plain, ruled, squared, or with a cheque's security pattern."""

import cv2
import numpy as np
from numpy.random import Generator

_SHEET = 160, 900  # height and width


class Papers:
    """A stock of patterned sheets, made once. Pictures here give the share of light that comes back, 255 for all."""

    def __init__(self, rng: Generator, count: int = 160) -> None:
        self._patterns = [_pattern(rng) for _ in range(count)]

    def piece(self, rng: Generator, height: int, width: int, strength: float) -> np.ndarray:
        """A piece whose pattern takes away up to `strength` of the light."""
        sheet = self._patterns[rng.integers(len(self._patterns))]
        rows, columns = min(height, _SHEET[0]), min(width, _SHEET[1])
        top, left = rng.integers(_SHEET[0] - rows + 1), rng.integers(_SHEET[1] - columns + 1)
        pattern = cv2.resize(sheet[top : top + rows, left : left + columns], (width, height))
        return cv2.convertScaleAbs(pattern, alpha=-strength, beta=255)


def rule(paper: np.ndarray, rng: Generator, top: float, bottom: float, cell_edges: list[int]) -> None:
    """Draw a form's lines round writing that runs from `top` to `bottom`: rules, squares, or a box for each digit."""
    height, width = paper.shape
    shade, thickness, slope = int(rng.uniform(30, 200)), int(rng.integers(1, 3)), rng.normal(0, 0.01)
    choice, size = rng.random(), bottom - top
    levels = [bottom + size * rng.uniform(-0.25, 0.25)]
    edges: list[tuple[float, float, float]] = []  # upright lines: x, top and bottom
    if choice < 0.25:
        levels.append(top - size * rng.uniform(0, 0.4))
    elif choice < 0.42:  # squared paper is printed lighter than any pen
        pitch, shade = size * rng.uniform(0.5, 1.4), int(rng.uniform(140, 220))
        levels = np.arange(rng.uniform(0, pitch), height, pitch).tolist()
        edges = [(x, 0, height) for x in np.arange(rng.uniform(0, pitch), width, pitch).tolist()]
    if cell_edges:
        levels, thickness = [top - size * rng.uniform(0.15, 0.3), bottom + size * rng.uniform(0.15, 0.3)], 1
        edges = [(x, levels[0], levels[1]) for x in cell_edges]
    for level in levels:
        cv2.line(paper, (0, round(level)), (width, round(level + slope * width)), shade, thickness, cv2.LINE_AA)
    for x, first, last in edges:
        cv2.line(paper, (round(x), round(first)), (round(x), round(last)), shade, thickness, cv2.LINE_AA)


def _pattern(rng: Generator) -> np.ndarray:
    """255 where the pattern is darkest."""
    choice = rng.random()
    if choice < 0.12:  # grain and stains
        coarse = rng.random((_SHEET[0] // (step := int(rng.integers(1, 14))), _SHEET[1] // step), np.float32)
        pattern = 0.7 * cv2.resize(coarse, _SHEET[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    elif choice < 0.24:  # dots
        pattern = _waves(rng, 0.0) * _waves(rng, np.pi / 2)
    elif choice < 0.6:
        pattern = _waves(rng, rng.normal(0, 0.25))
    else:
        pattern = np.maximum(_waves(rng, rng.uniform(-0.3, 1.0)), _waves(rng, rng.uniform(-1.2, 0)))
    return (255 * pattern).astype(np.uint8)


def _waves(rng: Generator, angle: float) -> np.ndarray:
    """Fine parallel lines that wander, as a guilloche's do."""
    y, x = np.arange(_SHEET[0], dtype=np.float32)[:, None], np.arange(_SHEET[1], dtype=np.float32)
    across = y * float(np.cos(angle)) + x * float(np.sin(angle))
    across += rng.uniform(0, 14) * np.sin(x / rng.uniform(14, 60) + y / rng.uniform(30, 300))
    return (0.5 + 0.5 * np.cos(across * (2 * np.pi / rng.uniform(3.5, 11)))) ** int(rng.integers(1, 4))
