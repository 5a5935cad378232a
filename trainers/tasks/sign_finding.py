"""The sign finder's task: a collage of reduced road scenes in; a grid of logits and boxes out."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from sdk.runtime.spec import ModelSpec, Scan
from sdk.vision.geometry import overlap, poses_to_quads, rectangle
from sdk.vision.grid import decode_poses
from sdk.vision.scores import logit
from trainers.datasets.sign_corpus import load_corpus
from trainers.synthesis.sign_collages import SIDE, Mark, SignCollages
from trainers.tasks.losses import binary_cross_entropy
from trainers.tasks.sampled import Sample, SampledTask, stack
from trainers.tasks.task import Ops, Tensor, Verdict

SCAN = Scan(stride=8, narrowest=8, widest=40, typical=(18, 18), level_step=4)
_THRESHOLDS = {"proposal": 0.55, "small_proposal": 0.4}
_CELLS = SIDE // SCAN.stride
_SIGN_WEIGHT = 1.5  # a miss is final, and the namer drops a false alarm
_UNSURE_WEIGHT = 0.1
_WORST_ALARM = 4.0  # a cell this sure of a sign that has no box is probably right, and is not pushed further


class SignFindingTask(SampledTask):
    """Targets are lists of boxes; the loss assigns them to cells."""

    epoch_size = 100_000
    shows = 2

    def __init__(self, folder: Path) -> None:
        self.spec = ModelSpec("detector", None, None, labels=("sign",), scan=SCAN, thresholds=_THRESHOLDS)
        training, held = load_corpus(folder)
        self._collages = SignCollages(training, SCAN, rendered=1500)
        held_collages, rng = SignCollages(held, SCAN, rendered=100), np.random.default_rng(0)
        self.validation = stack(held_collages.draw(rng) for _ in range(1500))

    def sample(self, rng: Generator) -> Sample:
        return self._collages.draw(rng)

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        image, marks = super().repeat(sample, rng)
        if rng.random() < 0.6:
            image, marks = cv2.flip(image, 1), marks.copy()
            marks[:, [0, 2]] = SIDE - marks[:, [2, 0]]
        return image, marks

    def loss(self, ops: Ops, targets: Tensor, *outputs: Any, **named: Any) -> Tensor:
        grid = ops.reshape(outputs[0], (-1, _CELLS * _CELLS, 7))
        anchors, units = _poses(0)[:, :4], (_poses(1) - _poses(0))[:, :4]

        # Every cell (axis 1) against every mark (axis 2).
        boxes, marks = targets[:, None, :, :4], targets[:, None, :, 4]
        centres, sizes = (boxes[..., :2] + boxes[..., 2:]) / 2, ops.maximum(boxes[..., 2:] - boxes[..., :2], 1.0)
        offsets = ops.abs(centres - anchors[:, None, :2])
        distance, side = ops.max(offsets, axis=-1), ops.max(sizes, axis=-1)
        is_sign = (marks == int(Mark.SIGN)) | (marks == int(Mark.ROUGH_SIGN))
        is_own = is_sign & (side < 1.4 * SCAN.widest) & (distance < 0.7 * SCAN.stride)
        is_near = is_sign & (side < 1.6 * SCAN.widest) & (distance < ops.maximum(0.35 * side, 1.1 * SCAN.stride))
        is_unsure = (marks == int(Mark.UNSURE)) & ops.all(offsets < sizes / 2, axis=-1)

        # A sign just out of range is for another level to find. It learns its box, in case this level is surer.
        is_in_range = (side > SCAN.narrowest - 0.5) & (side < 1.1 * SCAN.widest)
        has_box = ops.cast(ops.any(is_own, axis=2), "float32")
        wanted = ops.cast(ops.any(is_own & is_in_range, axis=2), "float32")
        background = ops.where(ops.any(is_unsure, axis=2), _UNSURE_WEIGHT, 1.0)
        background = ops.where(ops.any(is_near, axis=2), _UNSURE_WEIGHT * (has_box - wanted), background)
        logits = ops.where(wanted > 0, grid[..., 0], ops.minimum(grid[..., 0], _WORST_ALARM))
        focus = ops.abs(wanted - ops.sigmoid(logits))  # a mild focal term spares the easy background
        presence = (_SIGN_WEIGHT * wanted + background) * focus * binary_cross_entropy(ops, wanted, logits)

        nearest = ops.one_hot(ops.argmin(ops.where(is_own, distance, float(SIDE)), axis=2), targets.shape[1])
        poses = ops.sum(nearest[..., None] * ops.concatenate([centres, ops.log(sizes)], axis=-1), axis=2)
        errors = ops.abs(grid[..., 1:5] * units + anchors - poses)
        shifts = ops.sum(errors[..., :2] * ops.exp(-poses[..., 2:]), axis=-1)  # in the sign's own sides
        size_weight = ops.sum(nearest * ops.where(marks == int(Mark.SIGN), 1.0, 0.3), axis=2)
        fit = has_box * (3 * shifts + 2 * size_weight * ops.sum(errors[..., 2:], axis=-1))
        return ops.sum(presence + fit) / (ops.sum(wanted) + 1)

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        """A collage is right if all its signs are proposed, and no cell is sure of one elsewhere."""
        floor, right, answers, doubts = logit(spec.thresholds["proposal"]), [], [], []
        for grid, marks in zip(outputs[0], targets, strict=True):
            rows = grid.reshape(-1, 7)
            cells = np.argsort(-rows[:, 0])[:24]
            quads = poses_to_quads(decode_poses(rows[cells, 1:], cells, grid.shape, SCAN))
            boxes = marks[np.isin(marks[:, 4], (Mark.SIGN, Mark.ROUGH_SIGN)), :4]
            overlaps = np.array([[overlap(rectangle(*box), quad, True) for quad in quads] for box in boxes])
            overlaps, sides = overlaps.reshape(len(boxes), len(cells)), (boxes[:, 2:] - boxes[:, :2]).max(1)
            best = np.where(overlaps > 0.5, rows[cells, 0], -5).max(1)[
                (sides >= SCAN.narrowest) & (sides <= SCAN.widest)
            ]
            is_alarm = (rows[cells, 0] > logit(0.8)) & (overlaps < 0.1).all(0) & (Mark.UNSURE not in marks[:, 4])
            right.append((best > floor).all() and not is_alarm.any())
            answers.append(f"{(best > floor).sum()} of {len(best)} found")
            doubts += np.logaddexp(0, -best).tolist()
        return Verdict(np.array(right), answers, float(np.mean(doubts or [0])))


def _poses(value: float) -> np.ndarray:
    """What each cell means by this value in all its channels."""
    cells = np.arange(_CELLS * _CELLS)
    return decode_poses(np.full((len(cells), 6), value, np.float32), cells, (_CELLS, _CELLS), SCAN)
