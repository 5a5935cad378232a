"""A scanning network's output grid: for each cell, a logit and the pose of the object centred near it."""

import math
from functools import lru_cache

import numpy as np

from sdk.runtime.spec import Scan


@lru_cache(maxsize=32)
def _anchors(scan: Scan, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The pose that zeros stand for in each cell, row after row, and the unit of each of its six values."""
    anchors = np.zeros((rows, columns, 6), np.float32)
    anchors[..., 0] = (np.arange(columns) + 0.5) * scan.stride
    anchors[..., 1] = (np.arange(rows)[:, None] + 0.5) * scan.stride
    anchors[..., 2:4] = [math.log(side) for side in scan.typical]
    return anchors.reshape(-1, 6), np.array([scan.stride / 2, scan.stride / 2, 1, 1, 1, 1], np.float32)


def encode_poses(poses: np.ndarray, cells: np.ndarray, shape: tuple[int, ...], scan: Scan) -> np.ndarray:
    """What these cells, counted row after row in a grid of this shape, should say."""
    anchors, units = _anchors(scan, *shape[:2])
    return (poses - anchors[cells]) / units


def decode_poses(values: np.ndarray, cells: np.ndarray, shape: tuple[int, ...], scan: Scan) -> np.ndarray:
    """The inverse of `encode_poses`."""
    anchors, units = _anchors(scan, *shape[:2])
    return values * units + anchors[cells]
