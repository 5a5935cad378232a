"""The refiner's task: the surroundings of a proposal in; whether it is a plate, and its corners, out."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.plates.geometry import from_pose, rectangle, region, to_pose
from sdk.plates.grammar import Layout
from sdk.plates.rectify import SURROUNDINGS, stretch_contrast, surroundings, warp
from sdk.spec import ModelSpec
from trainers.data import plate_views
from trainers.data.glyphs import Glyphs
from trainers.data.plate_corpus import Corpus, Sighting, load_corpus
from trainers.data.plate_staging import Stage, pick, swap_plate
from trainers.tasks.sampled import Sample, SampledTask, stack

SPEC = ModelSpec("plate-refiner", 40, 80, thresholds={"plate": 0.3})
_UNIT = rectangle(0, 0, 1, 1)


def _as_proposed(corners: np.ndarray, rng: Generator) -> np.ndarray:
    """The corners with a detector's errors, from slight (a second look) to gross."""
    pose = to_pose(corners)
    errors = rng.standard_normal(7) * rng.uniform(0.25, 1.3)
    width, height = np.exp(pose[2:4])
    pose[:2] += errors[:2] * (0.075 * width, 0.03 * width + 0.06 * height)
    pose[2:4] += 0.1 * errors[2] + errors[3:5] * (0.06, 0.14)
    pose[4] += 0.09 * errors[5]
    pose[5] = rng.uniform(0.4, 1) * (pose[5] - pose[4]) + pose[4] + 0.12 * errors[6]
    return from_pose(pose)


def _sample(plate: Sighting, rng: Generator, worsen: bool = True) -> Sample:
    """The target is whether it is a plate, the weight of the corners, and their offsets in shares of the proposal."""
    seen = surroundings(_as_proposed(plate.corners, rng))
    view = warp(plate.image, seen, SPEC.size)
    if worsen:
        view = plate_views.degrade(view, rng, 0.9)[0]
    to_shares = cv2.getPerspectiveTransform(seen, rectangle(*SURROUNDINGS))
    offsets = cv2.perspectiveTransform(plate.corners[None], to_shares)[0] - _UNIT
    is_plate = plate.layout != Layout.NOT_A_PLATE
    # A crop's edges are only roughly the plate's.
    weight = is_plate * (1.0 if plate.source.startswith(("ccpd", "web", "rendered")) else 0.1)
    return stretch_contrast(view), np.array([is_plate, weight, *offsets.ravel()], np.float32)


class RefiningTask(SampledTask):
    spec = SPEC
    epoch_size = 64_000
    echoes = 4

    def __init__(self, folder: Path) -> None:
        self._corpus, held = load_corpus(folder)
        self._stage = Stage(Glyphs(folder / "glyphs"), self._corpus.backgrounds)
        self._varied = [
            scene for scene in self._corpus.scenes if not scene.source.startswith("ccpd")
        ] or self._corpus.scenes
        rng = np.random.default_rng(0)
        real = held.patches + held.scenes * 2
        real += [self._elsewhere(held, rng) for _ in range(len(real) // 2)]
        self.validation = stack(_sample(plate, rng, worsen=False) for plate in real)

    def sample(self, rng: Generator) -> Sample:
        corpus, choice = self._corpus, rng.random()
        if choice < 0.22:
            return _sample(self._elsewhere(corpus, rng), rng)
        if choice < 0.26:
            return _sample(self._stage.lettering(rng), rng)
        plate = pick(self._varied if rng.random() < 0.2 else corpus.patches, rng)
        if choice < 0.46:
            plate = swap_plate(plate, self._stage.face(rng), rng)
        elif choice < 0.53:
            plate = self._stage.mount(self._stage.face(rng), rng, margin=pick([0, 0.5, 0.5], rng))
        elif choice < 0.60:
            plate = swap_plate(plate, pick(corpus.crops, rng), rng)
        elif choice < 0.62:
            plate = pick(corpus.crops, rng)
        if rng.random() < 0.05:  # the corners lie outside the picture, and are wanted all the same
            plate = plate_views.cut_off(plate, rng)
        return _sample(plate, rng)

    @staticmethod
    def _elsewhere(corpus: Corpus, rng: Generator) -> Sighting:
        """A plate-shaped place with no plate; of a few, the one with the most upright strokes."""
        host = pick(pick([corpus.scenes, corpus.foreign], rng), rng) if rng.random() < 0.45 else None
        image = host.image if host else pick(corpus.backgrounds, rng)
        plates = [host.corners, *host.others] if host else []
        best, most = rectangle(0, 0, 30, 10), -1.0
        for _ in range(6):
            width = int(np.exp(rng.uniform(np.log(24), np.log(0.6 * min(image.shape[:2]) + 24))))
            height = int(width / rng.uniform(1.8, 4))
            left, top = rng.integers(max(image.shape[1] - width, 1)), rng.integers(max(image.shape[0] - height, 1))
            quad = rectangle(left, top, left + width, top + height)
            if any(cv2.intersectConvexConvex(region(quad, 0.1, 0, 0.9, 1), plate)[0] > 0 for plate in plates):
                continue
            small = cv2.resize(image[top : top + height, left : left + width], (24, 8))
            strokes = cv2.norm(small[:, 1:], small[:, :-1], cv2.NORM_L1)
            if strokes > most:
                best, most = quad, strokes
        return replace(Sighting(image, best, None), layout=Layout.NOT_A_PLATE)
