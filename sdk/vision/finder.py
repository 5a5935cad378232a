"""The first stage of the pipeline: a small network scans a reduced picture, and proposes rough places."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sdk.errors import ModelError
from sdk.media.frame import Frame
from sdk.runtime.model import Model
from sdk.runtime.timing import stage
from sdk.vision.detections import NOTHING, Detections
from sdk.vision.geometry import poses_to_quads
from sdk.vision.grid import decode_poses
from sdk.vision.pyramid import Pyramid, plan_pyramid
from sdk.vision.scores import logit
from sdk.vision.suppression import suppress_by_boxes

MAX_PROPOSALS = 128  # a picture, which bounds the time that a busy one can take
_MAX_CELLS = 6 * MAX_PROPOSALS  # several cells see each object
_MAX_IOU = 0.35
_SMALL = 1.5, 2.5  # times the narrowest width; below that, weak proposals are nearly all false
_LEVEL_OVERLAP = 0.88  # a level takes over from this share of the widest object that the one before can find


@dataclass(frozen=True)
class Search:
    """A picture, the scale of its pyramid's finest level, and the part of it to scan (by default, all)."""

    frame: Frame
    scale: float
    box: tuple[int, int, int, int] | None = None


class Finder:
    """Runs a model whose spec has a `scan`, and a threshold named "proposal".

    Small objects show less, and score lower. A threshold named "small_proposal" lets them through.
    """

    def __init__(self, model: Model) -> None:
        if model.spec.scan is None:
            raise ModelError(f"{model.origin} does not scan pictures; expected a detector that edgesight trained")
        self.model, self.scan = model, model.spec.scan
        self._small_log_widths = [math.log(times * self.scan.narrowest) for times in _SMALL]
        self._least_log_width = math.log(_LEVEL_OVERLAP * self.scan.widest / self.scan.level_step)

    @stage("find")
    def find(self, searches: Sequence[Search], threshold: float | None = None) -> list[Detections]:
        """Each picture's proposals as parallelograms, best first."""
        thresholds = self.model.spec.thresholds
        usual = threshold or thresholds["proposal"]
        floors = logit(usual), logit(min(thresholds.get("small_proposal", usual), usual))
        by_size: dict[tuple[int, int], list[tuple[int, Pyramid, np.ndarray]]] = defaultdict(list)
        for index, search in enumerate(searches):
            pyramid, packed = self._pack(search)
            by_size[pyramid.size].append((index, pyramid, packed))

        found = [NOTHING] * len(searches)
        for group in by_size.values():
            inputs = group[0][2][None] if len(group) == 1 else np.stack([packed for _, _, packed in group])
            for (index, pyramid, _), grid in zip(group, self.model.run(inputs)[0], strict=True):
                found[index] = self._proposals(grid, floors, pyramid, searches[index])
        return found

    def _pack(self, search: Search) -> tuple[Pyramid, np.ndarray]:
        frame = search.frame
        image, width, height = frame.pixels(search.scale), frame.width, frame.height
        if search.box:
            width, height = search.box[2] - search.box[0], search.box[3] - search.box[1]
            left, top, right, bottom = (int(edge * image.shape[1] / frame.width) for edge in search.box)
            image = image[min(top, len(image) - 1) : max(bottom, top + 1), left : max(right, left + 1)]
        pyramid = plan_pyramid(width, height, search.scale, self.scan)
        packed = pyramid.pack(image, self.model.spec)
        return pyramid, cv2.cvtColor(packed, cv2.COLOR_BGR2RGB) if self.model.spec.colour == "rgb" else packed

    def _proposals(self, grid: np.ndarray, floors: tuple[float, float], pyramid: Pyramid, search: Search) -> Detections:
        rows = grid.reshape(-1, grid.shape[-1])
        cells = (rows[:, 0] > floors[1]).nonzero()[0]
        if not len(cells):
            return NOTHING
        if len(cells) > _MAX_CELLS:
            cells = cells[np.argsort(-rows[cells, 0])[:_MAX_CELLS]]
        rows = rows[cells]
        poses = decode_poses(rows[:, 1:], cells, grid.shape, self.scan)
        levels = pyramid.levels_at(poses[:, :2])
        wanted = [
            index
            for index, cell in enumerate(zip(rows[:, 0].tolist(), poses[:, 2].tolist(), levels.tolist(), strict=True))
            if self._is_wanted(*cell, floors[0])
        ]
        if len(wanted) < len(rows):
            rows, poses, levels = rows[wanted], poses[wanted], levels[wanted]
        quads = pyramid.to_picture(poses_to_quads(poses), levels)
        if search.box:
            quads += np.array(search.box[:2], np.float32)
        proposals = suppress_by_boxes(Detections.of_one_class(quads, 1 / (1 + np.exp(-rows[:, 0]))), _MAX_IOU)
        return proposals if len(proposals) <= MAX_PROPOSALS else proposals[:MAX_PROPOSALS]

    def _is_wanted(self, odds: float, log_width: float, level: int, usual_floor: float) -> bool:
        if level > 0:  # what is narrow in a coarse level is wide in the one before, which judges it far better
            return odds > usual_floor and log_width > self._least_log_width
        return odds > usual_floor or self._small_log_widths[0] < log_width < self._small_log_widths[1]
