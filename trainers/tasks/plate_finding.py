"""The detector's task: a collage of reduced scenes in; a grid of plate poses out."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.runtime.spec import ModelSpec, Scan
from sdk.vision.geometry import bounding_box, to_pose
from sdk.vision.grid import encode_poses
from trainers.datasets.false_proposals import false_proposals
from trainers.datasets.plate_corpus import Corpus, load_corpus
from trainers.synthesis.plate_collages import SIDE, Collages, Tile
from trainers.synthesis.plate_mix import AnyPlates
from trainers.tasks import losses
from trainers.tasks.sampled import SampledTask
from trainers.tasks.task import Ops, Sample, Tensor, Verdict, stack

SCAN = Scan(stride=16, narrowest=8, widest=84, typical=(32, 11), level_step=6)
SPEC = ModelSpec(
    "plate-detector",
    None,
    None,
    labels=("plate",),
    interpolation="nearest",
    scan=SCAN,
    thresholds={"proposal": 0.6, "small_proposal": 0.35},
)

# A cell's target is whether a plate is centred near it, whether that is clear enough to learn, and the pose.
_MIRRORED = np.array([1, 1, -1, 1, 1, 1, -1, -1], np.float32)  # a mirror negates the offset across and both angles
_NEAR, _UNCLEAR = 0.7, 1.1  # distances from a cell's centre, in strides
_CLEARLY_TOO_NARROW, _CLEARLY_TOO_WIDE = 0.65, 1.45  # times the narrowest and the widest plate that is to be found
# An unclear cell may fire. It learns the pose too, so that it then repeats its neighbour and proposes nothing new.
_UNCLEAR_POSE_WEIGHT = 0.35
_MISTAKEN_FROM = 0.35  # the score from which a false proposal is worth learning from
_MOST_VALIDATION_COLLAGES = 400


class FindingTask(SampledTask):
    """Learns from the plate data in a folder, or from a training and a validation corpus."""

    spec = SPEC
    epoch_size = 16_000
    shows = 3

    def __init__(self, data: Path | tuple[Corpus, Corpus]) -> None:
        training, held = load_corpus(data) if isinstance(data, Path) else data
        faces = AnyPlates(data if isinstance(data, Path) else None, min(10 * len(training.scenes), 3000))
        rng = np.random.default_rng(0)
        self._collages, self._held = (
            Collages(each, faces, false_proposals(each, _MISTAKEN_FROM, rng)) for each in (training, held)
        )
        self._validation_size = min(3 * len(held.scenes), _MOST_VALIDATION_COLLAGES)
        self.adopt(SPEC)

    def adopt(self, spec: ModelSpec) -> None:
        self.spec, rng = spec, np.random.default_rng(0)
        self.validation = stack(self._sample_of(self._held, rng) for _ in range(self._validation_size))

    def sample(self, rng: Generator) -> Sample:
        return self._sample_of(self._collages, rng)

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        return (cv2.flip(sample[0], 1), sample[1][:, ::-1] * _MIRRORED) if rng.random() < 0.5 else sample

    def _sample_of(self, collages: Collages, rng: Generator) -> Sample:
        scan = self.spec.scan or SCAN
        image, plates = collages.draw(rng, scan)
        target = np.zeros((SIDE // scan.stride, SIDE // scan.stride, 8), np.float32)
        target[..., 1] = 1
        for corners, tile in plates:
            _mark(target, corners, tile, scan)
        return image, target

    def loss(self, ops: Ops, targets: Tensor, grid: Tensor) -> Tensor:
        is_plate, is_clear, logits = targets[..., 0], targets[..., 1], grid[..., 0]
        # The mild focal term spares the easy background; plates count double, since a miss is final.
        focus = ops.abs(is_plate - ops.sigmoid(logits)) * (1 + is_plate) * is_clear
        presence = ops.sum(focus * losses.binary_cross_entropy(ops, is_plate, logits))
        nearness = ops.exp(-0.7 * targets[..., 4:5])  # a pixel matters more on a small plate
        others = ops.ones_like(targets[..., 4:]) * np.array([2.0, 1.5, 2.0, 1.0], np.float32)
        weights = ops.concatenate([nearness, nearness, others], -1)
        has_pose = is_plate + _UNCLEAR_POSE_WEIGHT * (1 - is_clear)
        pose = ops.sum(has_pose[..., None] * weights * ops.abs(grid[..., 1:] - targets[..., 2:]))
        return (presence + 0.5 * pose) / (ops.sum(is_plate) + 1)

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        """A picture is right if every plate is proposed, at the threshold that gives one false cell in two pictures.

        The spec's own threshold would reward whichever epoch happens to score timidly.
        """
        logits, is_plate = outputs[0][..., 0], targets[..., 0] > 0
        proposed = logits > np.sort(logits[~is_plate & (targets[..., 1] > 0)])[-len(logits) // 2]
        # The cells of one plate share its size, which tells the plates of a picture apart.
        pictures = zip(targets[..., 4], is_plate, proposed, strict=True)
        missed = np.array([len(set(sizes[plate]) - set(sizes[plate & hit])) for sizes, plate, hit in pictures])
        pose_error = np.abs(outputs[0][..., 1:] - targets[..., 2:])[is_plate].mean()
        return Verdict(missed == 0, [f"{count} missed" for count in missed], float(missed.mean() + pose_error))


def _mark(target: np.ndarray, corners: np.ndarray, tile: Tile, scan: Scan) -> None:
    pose = to_pose(corners)
    x, y, width = pose[0], pose[1], math.exp(pose[2])
    is_in_sight = tile[0] - 4 < x < tile[2] + 4 and tile[1] - 4 < y < tile[3] + 4
    if not (is_in_sight and _CLEARLY_TOO_NARROW * scan.narrowest < width < _CLEARLY_TOO_WIDE * scan.widest):
        return
    left, top, right, bottom = bounding_box(corners)
    centres = (np.arange(len(target)) + 0.5) * scan.stride
    across, down, reach = np.abs(centres - x), np.abs(centres - y), _UNCLEAR * scan.stride
    is_unclear = np.outer(down < max(reach, (bottom - top) / 3), across < max(reach, (right - left) / 3))
    rows = target.reshape(-1, 8)
    cells = np.flatnonzero(is_unclear & (target[..., 0] == 0))
    rows[cells, 1], rows[cells, 2:] = 0, encode_poses(pose, cells, target.shape, scan)
    if scan.narrowest - 1 <= width <= scan.widest + 1:
        cells = np.flatnonzero(np.outer(down < _NEAR * scan.stride, across < _NEAR * scan.stride))
        rows[cells, :2], rows[cells, 2:] = 1, encode_poses(pose, cells, target.shape, scan)
