"""Named parts of a camera's picture."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from sdk.errors import SdkError
from sdk.vision.geometry import rectangle

Outline = Sequence[float] | Sequence[Sequence[float]]


class Zones:
    """Each outline is a box (x0, y0, x1, y1), or the (x, y) corners of a polygon, in pixels."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        if not isinstance(outlines, Mapping):
            raise SdkError(f"zones is {outlines!r}; expected a name for each, as in {{'entry': (0, 300, 900, 720)}}")
        self._polygons = {name: _polygon(name, outline) for name, outline in outlines.items()}

    def __bool__(self) -> bool:
        return bool(self._polygons)

    def at(self, x: float, y: float) -> str | None:
        """The name of the first zone that holds this point."""
        inside = (name for name, polygon in self._polygons.items() if cv2.pointPolygonTest(polygon, (x, y), False) >= 0)
        return next(inside, None)


def _polygon(name: str, outline: Outline) -> np.ndarray:
    try:
        corners = np.array(outline, np.float32)
    except (TypeError, ValueError):
        corners = np.zeros(0, np.float32)
    if corners.shape == (4,) and (corners[:2] < corners[2:]).all():
        corners = rectangle(*corners)
    if corners.shape[1:] != (2,) or not np.isfinite(corners).all() or not cv2.contourArea(cv2.convexHull(corners)):
        raise SdkError(
            f"zones.{name} is {outline!r}; expected (x0, y0, x1, y1), or three or more (x, y) corners, in pixels"
        )
    return corners
