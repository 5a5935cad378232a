"""The detector's output grid: for each cell, a logit and the pose of the plate centred near it."""

import math

import numpy as np

STRIDE = 16
NARROWEST, WIDEST = 11, 84  # the plate widths that one pass finds, in pixels of its input
PADDING_GREY = 114

_TYPICAL = np.array([0, 0, math.log(32), math.log(11), 0, 0])
_UNITS = np.array([STRIDE / 2, STRIDE / 2, 1, 1, 1, 1])


def _origin(row: int, column: int) -> np.ndarray:
    origin = _TYPICAL.copy()
    origin[:2] = (column + 0.5) * STRIDE, (row + 0.5) * STRIDE
    return origin


def encode_pose(pose: np.ndarray, row: int, column: int) -> np.ndarray:
    return (pose - _origin(row, column)) / _UNITS


def decode_pose(values: np.ndarray, row: int, column: int) -> np.ndarray:
    return values * _UNITS + _origin(row, column)
