"""The detector's task: a collage of reduced scenes in; a grid of plate poses out."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.plates.grammar import Layout
from sdk.plates.grid import NARROWEST, PADDING_GREY, STRIDE, WIDEST, encode_pose
from sdk.runtime.spec import ModelSpec
from sdk.vision.geometry import bounding_box, sides, to_pose
from trainers.datasets.plate_corpus import Corpus, Sighting, load_corpus
from trainers.synthesis import camera
from trainers.synthesis.glyphs import Glyphs
from trainers.synthesis.plate_staging import Stage, pick, swap_plate
from trainers.tasks import losses
from trainers.tasks.sampled import Sample, SampledTask, stack
from trainers.tasks.task import Ops, Tensor, Verdict

SPEC = ModelSpec("plate-detector", None, None, thresholds={"proposal": 0.5, "retry": 0.4})
_SIDE = 192
_FINE = 2  # the collage is drawn this much larger and then averaged, as the SDK reduces a photo
_CELL_CENTRES = (np.arange(_SIDE // STRIDE) + 0.5) * STRIDE


class FindingTask(SampledTask):
    spec = SPEC
    epoch_size = 16_000
    shows = 4

    def __init__(self, folder: Path) -> None:
        training, held = load_corpus(folder)
        glyphs = Glyphs(folder / "glyphs")
        self._collages = _Collages(training, glyphs)
        held_collages, rng = _Collages(held, glyphs), np.random.default_rng(0)
        self.validation = stack(held_collages.draw(rng) for _ in range(min(3 * len(held.scenes), 500)))

    def sample(self, rng: Generator) -> Sample:
        return self._collages.draw(rng)

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        image, target = super().repeat(sample, rng)
        if rng.random() < 0.6:  # a mirror negates the offset across and both angles
            image, target = cv2.flip(image, 1), target[:, ::-1] * np.array([1, 1, -1, 1, 1, 1, -1, -1], np.float32)
        return image, target

    def loss(self, ops: Ops, targets: Tensor, grid: Tensor) -> Tensor:
        is_plate, is_clear, logits = targets[..., 0], targets[..., 1], grid[..., 0]
        # The mild focal term spares the easy background; plates count double, since a miss is final.
        focus = ops.abs(is_plate - ops.sigmoid(logits)) * (1 + is_plate) * is_clear
        presence = ops.sum(focus * losses.binary_cross_entropy(ops, is_plate, logits))
        nearness = ops.exp(-0.7 * targets[..., 4:5])  # a pixel matters more on a small plate
        others = ops.ones_like(targets[..., 4:]) * np.array([2.0, 1.5, 2.0, 1.0], np.float32)
        weights = ops.concatenate([nearness, nearness, others], -1)
        pose = ops.sum(is_plate[..., None] * weights * ops.abs(grid[..., 1:] - targets[..., 2:]))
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


class _Collages:
    def __init__(self, corpus: Corpus, glyphs: Glyphs) -> None:
        self._corpus = corpus
        self._stage = Stage(glyphs, corpus.backgrounds)

    def draw(self, rng: Generator) -> Sample:
        photo = pick(self._corpus.backgrounds, rng)
        side = int(min(photo.shape[:2]) * rng.uniform(0.5, 1))
        top, left = rng.integers(photo.shape[0] - side + 1), rng.integers(photo.shape[1] - side + 1)
        canvas = cv2.resize(photo[top : top + side, left : left + side], (_SIDE * _FINE,) * 2)
        cuts = [[0, *([int(rng.integers(72, 120))] if rng.random() < 0.85 else []), _SIDE] for _ in range(2)]
        target = np.zeros((_SIDE // STRIDE, _SIDE // STRIDE, 8), np.float32)
        target[..., 1] = 1
        for left, right in zip(cuts[0], cuts[0][1:], strict=False):
            for top, bottom in zip(cuts[1], cuts[1][1:], strict=False):
                if rng.random() < 0.88:
                    tile = canvas[top * _FINE : bottom * _FINE, left * _FINE : right * _FINE]
                    for quad in self._paste(self._plate(rng), tile, rng):
                        _mark(target, quad + np.array([left, top], np.float32), (left, top, right, bottom))
                    if rng.random() < 0.06:
                        tile[:] = camera.headlamp(tile, rng)
        return _photograph(cv2.resize(canvas, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), rng), target

    def _plate(self, rng: Generator) -> Sighting:
        corpus, choice = self._corpus, rng.random()
        if choice < 0.03:
            return self._stage.lettering(rng)
        if choice < 0.08:
            face = self._stage.face(rng) if rng.random() < 0.5 else pick(corpus.crops, rng)
            return self._stage.mount(face, rng, margin=pick([0, 0.2], rng))
        host = pick(
            pick([corpus.scenes] * 4 + [corpus.varied_scenes] * 3 + [corpus.patches] * 2 + [corpus.foreign], rng), rng
        )
        if choice < (0.8 if host.text is None else 0.32):
            return swap_plate(host, self._stage.face(rng), rng)
        return swap_plate(host, pick(corpus.crops, rng), rng) if choice > 0.85 else host

    @staticmethod
    def _paste(plate: Sighting, tile: np.ndarray, rng: Generator) -> list[np.ndarray]:
        """Draw the plate's picture into the tile, and give its plates' corners in the tile's final pixels."""
        size = np.array(tile.shape[1::-1]) / _FINE
        width = NARROWEST * (WIDEST / NARROWEST) ** (rng.random() ** 1.25)
        if rng.random() < 0.04:  # too near for this level of the pyramid
            width = rng.uniform(1.5, 3.5) * WIDEST
        degrees = rng.uniform(-55, 55) if rng.random() < 0.22 else rng.normal(0, 5)
        side_view = (
            np.array([[rng.uniform(0.6, 1.15), 0], [rng.normal(0, 0.2), 1]]) if rng.random() < 0.3 else np.eye(2)
        )
        linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] @ side_view
        corners = [plate.corners, *plate.others]
        if rng.random() < 0.3:  # mirrored text does no harm at this size, and doubles the cars
            linear[:, 0] *= -1
            corners = [quad[[1, 0, 3, 2]] for quad in corners]
        linear *= width / sides(corners[0] @ linear.T)[0]
        room = np.maximum(size - np.ptp(corners[0] @ linear.T, axis=0), 0)
        shift = size / 2 + room * rng.uniform(-0.53, 0.53, 2) - linear @ corners[0].mean(0)
        matrix = np.column_stack([linear, shift + linear @ (0.5, 0.5)]) * _FINE - [[0, 0, 0.5]]
        if rng.random() < 0.15:
            tile[:] = PADDING_GREY if rng.random() < 0.7 else rng.integers(2) * 255
        cv2.warpAffine(plate.image, matrix, tile.shape[1::-1], tile, borderMode=cv2.BORDER_TRANSPARENT)
        return (
            []
            if plate.layout == Layout.NOT_A_PLATE
            else [np.array(quad @ linear.T + shift, np.float32) for quad in corners]
        )


def _mark(target: np.ndarray, quad: np.ndarray, tile: tuple[int, int, int, int]) -> None:
    """A cell holds whether a plate is centred near it, whether that is clear enough to learn, and the pose."""
    pose = to_pose(quad)
    x, y, width = pose[0], pose[1], math.exp(pose[2])
    if width > 1.45 * WIDEST or not (tile[0] - 4 < x < tile[2] + 4 and tile[1] - 4 < y < tile[3] + 4):
        return
    left, top, right, bottom = bounding_box(quad)
    across, down = np.abs(_CELL_CENTRES - x), np.abs(_CELL_CENTRES - y)
    unclear = np.outer(down < max(1.1 * STRIDE, (bottom - top) / 3), across < max(1.1 * STRIDE, (right - left) / 3))
    target[unclear & (target[..., 0] == 0), 1] = 0
    if NARROWEST - 1 <= width <= WIDEST + 1:
        for row in np.flatnonzero(down < 0.7 * STRIDE).tolist():
            for column in np.flatnonzero(across < 0.7 * STRIDE).tolist():
                target[row, column] = 1, 1, *encode_pose(pose, row, column)


def _photograph(image: np.ndarray, rng: Generator) -> np.ndarray:
    draws = rng.random(5)
    if draws[0] < 0.15:
        image = camera.lighting(image, rng)
    image = camera.recolour(image, rng)
    if draws[1] < 0.15:
        image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.4, 0.9))
    if draws[2] < 0.15:
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.25, 0.7))
    if draws[3] < 0.3:
        image = camera.noise(image, rng, rng.uniform(1, 8))
    return camera.grey(image, rng) if draws[4] < 0.14 else image
