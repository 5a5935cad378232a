"""Quads: 4x2 arrays of top-left, top-right, bottom-right and bottom-left. A picture spans (0, 0) to (width, height)."""

import math
from functools import lru_cache

import cv2
import numpy as np

from sdk.results import Box


def rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    """An upright quad."""
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


UNIT_SQUARE = rectangle(0, 0, 1, 1)
_CORNER_STEPS = np.array([[-1, 1, 1, -1], [-1j, -1j, 1j, 1j]]) / 2  # from the centre, along the rows and the columns


def frame_of(image: np.ndarray) -> np.ndarray:
    """The picture's own corners."""
    return rectangle(0, 0, image.shape[1], image.shape[0])


def blend_weights(points: np.ndarray) -> np.ndarray:
    """Weights that, times a quad, give these points of its own unit square in the picture's pixels."""
    x, y = points.T
    return np.array([(1 - x) * (1 - y), x * (1 - y), x * y, (1 - x) * y], np.float32).T


@lru_cache(maxsize=64)
def _region_weights(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return blend_weights(rectangle(left, top, right, bottom))


def region(quad: np.ndarray, left: float, top: float, right: float, bottom: float) -> np.ndarray:
    """The part of a quad between these shares of its sides, which may lie outside 0..1."""
    return _region_weights(left, top, right, bottom) @ quad


def sides(quad: np.ndarray) -> tuple[float, float]:
    """Mean width and height."""
    a, b, c, d = quad.tolist()
    return (math.dist(a, b) + math.dist(d, c)) / 2, (math.dist(a, d) + math.dist(b, c)) / 2


def bounding_box(quad: np.ndarray) -> Box:
    """Left, top, right and bottom."""
    xs, ys = quad.T.tolist()
    return min(xs), min(ys), max(xs), max(ys)


def boxes_intersect(first: Box, second: Box) -> bool:
    """Whether two boxes share any area."""
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]


def overlap(first: np.ndarray, second: np.ndarray, by_union: bool = False) -> float:
    """The area that two quads share, over the smaller one's or over their union's."""
    areas = cv2.contourArea(first), cv2.contourArea(second)
    shared = min(max(cv2.intersectConvexConvex(first, second)[0], 0), *areas)
    return shared / (sum(areas) - shared if by_union else min(areas)) if shared else 0.0


def share_outside(quad: np.ndarray, width: float, height: float) -> float:
    """How much of the quad's area lies outside a picture of this size."""
    left, top, right, bottom = bounding_box(quad)
    if left >= 0 and top >= 0 and right <= width and bottom <= height:
        return 0.0
    inside = max(cv2.intersectConvexConvex(quad, rectangle(0, 0, width, height))[0], 0)
    return max(1 - inside / max(cv2.contourArea(quad), 1e-6), 0.0)


def to_pose(quad: np.ndarray) -> np.ndarray:
    """The nearest parallelogram: centre x and y, log width, log height, the rows' angle and the columns' angle."""
    a, b, c, d = quad.tolist()
    across_x, across_y = ((b[axis] + c[axis] - a[axis] - d[axis]) / 2 for axis in (0, 1))
    down_x, down_y = ((c[axis] + d[axis] - a[axis] - b[axis]) / 2 for axis in (0, 1))
    centre = ((a[axis] + b[axis] + c[axis] + d[axis]) / 4 for axis in (0, 1))
    sizes = math.log(math.hypot(across_x, across_y) + 1e-6), math.log(math.hypot(down_x, down_y) + 1e-6)
    return np.array([*centre, *sizes, math.atan2(across_y, across_x), math.atan2(-down_x, down_y)])


def from_pose(pose: np.ndarray) -> np.ndarray:
    """The parallelogram of one pose."""
    return poses_to_quads(pose[None])[0]


def boxes_to_quads(boxes: np.ndarray) -> np.ndarray:
    """From rows of left, top, right and bottom."""
    return np.asarray(boxes, np.float32)[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def poses_to_quads(poses: np.ndarray) -> np.ndarray:
    """The parallelograms of rows of poses, as `to_pose` gives them."""
    # As complex numbers, a side is the exponential of its log length and its angle.
    centres, sides = poses[:, :1] + 1j * poses[:, 1:2], np.exp(np.minimum(poses[:, 2:4], 12) + 1j * poses[:, 4:])
    return (centres + sides @ _CORNER_STEPS).astype(np.complex64).view(np.float32).reshape(-1, 4, 2)


def homography(quad: np.ndarray) -> np.ndarray:
    """The matrix that takes the unit square to the quad, as a camera would."""
    return cv2.getPerspectiveTransform(UNIT_SQUARE, quad)


def project(points: np.ndarray, quad: np.ndarray) -> np.ndarray:
    """Points of the quad's own unit square, or around it, in the picture's pixels. Unlike `region`, in perspective."""
    return cv2.perspectiveTransform(points[None], homography(quad))[0]
