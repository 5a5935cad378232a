"""The refiner's task: a proposal's surroundings in; whether it is a plate, its corners and its neighbours out."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.runtime.spec import ModelSpec
from sdk.text.format import ONE_ROW
from sdk.vision.geometry import UNIT_SQUARE, frame_of, from_pose, homography, project, rectangle, region, to_pose
from sdk.vision.rectify import stretch_contrast, warp
from sdk.vision.refiner import MOST_SKIPPED, NEIGHBOURS, OFFSETS, SURROUNDINGS
from sdk.vision.scores import logit
from trainers.datasets.false_proposals import false_proposals
from trainers.datasets.plate_corpus import NOT_A_PLATE, Corpus, PlateSample, load_corpus
from trainers.synthesis import plate_views
from trainers.synthesis.chance import pick
from trainers.synthesis.plate_covers import cover
from trainers.synthesis.plate_mix import AnyPlates
from trainers.synthesis.plate_staging import Scenery, swap_plate, with_neighbour
from trainers.tasks import losses
from trainers.tasks.sampled import SampledTask
from trainers.tasks.task import Ops, Sample, Tensor, Verdict, stack

SPEC = ModelSpec("plate-refiner", 40, 80, thresholds={"plate": 0.3})

# A target is whether it is a plate, the weight of its corners, their offsets, and whether a plate is above and below.
_OFFSETS, _NEIGHBOURS = slice(2, 10), slice(10, 12)
_CORNER_TOLERANCE = np.array([0.04, 0.12] * 4)  # shares of the plate's width and height; more loses hard plates
_ROUGH_CORNERS = 0.1  # the weight of a crop's edges or a box's, which are only roughly the plate's
_PLATE_SHAPE = rectangle(0, 0, 3.14, 1)
_FALSE_PROPOSAL_THRESHOLD = 0.12


class RefiningTask(SampledTask):
    """Learns from the plate data in a folder."""

    spec = SPEC
    epoch_size = 64_000
    shows = 4

    def __init__(self, folder: Path) -> None:
        self._corpus, held = load_corpus(folder)
        self._scenery = Scenery(self._corpus.backgrounds)
        self._faces = AnyPlates(folder, min(10 * len(self._corpus.scenes), 3000))
        rng = np.random.default_rng(0)
        real = held.patches + held.scenes * 2 + _no_plates(held, rng)
        self._false = _no_plates(self._corpus, rng)
        self.validation = stack(_sample_of(plate, _view_of(plate, plate.corners, rng)) for plate in real)

    def sample(self, rng: Generator) -> Sample:
        choice = rng.random()
        if choice < 0.24:
            plate = pick(self._false, rng)
        elif choice < 0.28:
            plate = self._scenery.lettering(rng)
        else:
            plate = self._plate(rng)
        proposed, neighbours = plate.corners, [0.0, 0.0]
        if plate.layout != NOT_A_PLATE and not plate.is_crop and rng.random() < 0.16:
            plate, proposed, neighbours = self._in_company(plate, rng)
        elif plate.layout not in (ONE_ROW, NOT_A_PLATE) and rng.random() < 0.35:  # it may be taken for one row
            proposed = region(proposed, 0, rng.uniform(0, 0.3), 1, rng.uniform(0.65, 1))
        if rng.random() < 0.07:  # the corners lie outside the picture, and are wanted all the same
            whole, plate = plate, plate_views.cut_off(plate, rng, rng.uniform(-0.05, 0.3))
            proposed = proposed + (plate.corners[0] - whole.corners[0])
        view, seen = _view_of(plate, proposed, rng)
        if rng.random() < 0.06:
            view[10:30, 15:65] = cover(view[10:30, 15:65].copy(), rng, self._scenery.backdrop(rng, (50, 20))).view
        return _sample_of(plate, (plate_views.degrade(view, rng, 1.1)[0], seen), neighbours)

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        return sample

    def _plate(self, rng: Generator) -> PlateSample:
        corpus, choice = self._corpus, rng.random()
        if choice < 0.1:
            return self._scenery.mount(self._faces.face(rng), rng, margin=pick([0, 0.05, 0.4, 0.4], rng))
        if choice < 0.14:
            return pick(corpus.crops, rng)
        if choice < 0.2:
            return pick(pick([corpus.foreign, corpus.camera_scenes], rng) or corpus.scenes, rng)
        host = pick(corpus.varied_scenes if rng.random() < 0.18 else corpus.patches, rng)
        if choice < 0.5:
            return swap_plate(host, self._faces.face(rng), rng)
        return swap_plate(host, pick(corpus.crops, rng), rng) if choice < 0.58 else host

    def _in_company(self, plate: PlateSample, rng: Generator) -> tuple[PlateSample, np.ndarray, list[float]]:
        """With a board or a second plate beside it, which the proposal may take in as well."""
        is_plate = rng.random() < 0.45
        face = self._faces.face(rng).image if is_plate else self._scenery.board(rng)
        plate, other = with_neighbour(plate, face, rng, is_plate)
        is_above, proposed = other[0, 1] < plate.corners[0, 1], plate.corners.copy()
        if rng.random() < 0.6:
            # Of two plates the one nearer the middle is wanted, so the proposal takes in only part of the other.
            edge, share = [0, 1] if is_above else [2, 3], rng.uniform(0, 0.75 if is_plate else 1.05)
            proposed[edge] += (other[edge] - proposed[edge]).mean(0) * np.float32(share)
        return plate, proposed, [is_plate and is_above, is_plate and not is_above]

    def loss(self, ops: Ops, targets: Tensor, outputs: Tensor) -> Tensor:
        presence = losses.binary_cross_entropy(ops, targets[:, 0], outputs[:, 0])
        misses = ops.abs(outputs[:, OFFSETS] - targets[:, _OFFSETS]) * np.array([2.5, 1.0] * 4, np.float32)
        loss = presence + targets[:, 1] * ops.sum(misses, -1)
        if outputs.shape[1] > NEIGHBOURS.start:
            company = losses.binary_cross_entropy(ops, targets[:, _NEIGHBOURS], outputs[:, NEIGHBOURS])
            loss += 0.5 * targets[:, 0] * ops.sum(company, -1)
        return ops.mean(loss)

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        is_plate, found = targets[:, 0] > 0, outputs[0][:, 0] > logit(spec.thresholds["plate"])
        misses = np.abs(outputs[0][:, OFFSETS] - targets[:, _OFFSETS]) / _CORNER_TOLERANCE
        right = (found == is_plate) & (~is_plate | (misses.max(1) < 1))
        return Verdict(right, ["plate" if each else "no plate" for each in found], float(misses[is_plate].mean()))


def _view_of(plate: PlateSample, corners: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """What the refiner is shown when these corners are proposed with a detector's errors, and where that lies."""
    choice = rng.random()
    if choice < 0.2:  # a second look, from nearly right corners
        proposal = project(
            UNIT_SQUARE + np.array(rng.normal(0, (0.025, 0.07), (4, 2)) * rng.uniform(0.3, 1.5), np.float32), corners
        )
        seen = project(SURROUNDINGS, proposal)
    elif choice < 0.45:  # from the side, the far end is smaller and its characters are crowded
        near_end = rng.uniform(1, 2.4) ** pick([-1, 1], rng)
        tapered = _PLATE_SHAPE * np.array([rng.uniform(0.55, 1), 1], np.float32) - np.array(
            [0, rng.uniform(0.2, 0.8)], np.float32
        )
        tapered[[0, 3], 1] *= near_end
        to_picture = homography(corners) @ np.linalg.inv(homography(tapered))
        seen = cv2.perspectiveTransform(project(SURROUNDINGS, _as_proposed(tapered, rng, 0.9))[None], to_picture)[0]
    else:
        seen = project(SURROUNDINGS, _as_proposed(corners, rng, 1.4))
    if not cv2.isContourConvex(seen) or cv2.contourArea(seen, oriented=True) <= 0:  # it reaches past the horizon
        seen = project(SURROUNDINGS, _as_proposed(corners, rng, 1.0))
    return warp(plate.image, seen, SPEC.size, MOST_SKIPPED), seen


def _as_proposed(corners: np.ndarray, rng: Generator, worst: float) -> np.ndarray:
    """The nearest parallelogram, with errors from slight to `worst` times the usual."""
    pose = to_pose(corners)
    errors = rng.standard_normal(7) * rng.uniform(0.25, worst)
    width, height = np.exp(pose[2:4])
    pose[:2] += errors[:2] * (0.08 * width, 0.035 * width + 0.06 * height)
    pose[2:4] += 0.11 * errors[2] + errors[3:5] * (0.06, 0.14)
    pose[4] += 0.09 * errors[5]
    pose[5] = rng.uniform(0.4, 1) * (pose[5] - pose[4]) + pose[4] + 0.12 * errors[6]
    return from_pose(pose)


def _sample_of(
    plate: PlateSample, shown: tuple[np.ndarray, np.ndarray], neighbours: list[float] | None = None
) -> Sample:
    view, seen = shown
    offsets = (
        cv2.perspectiveTransform(plate.corners[None], cv2.getPerspectiveTransform(seen, SURROUNDINGS))[0] - UNIT_SQUARE
    )
    is_plate = plate.layout != NOT_A_PLATE
    is_exact = not plate.is_box and plate.source.startswith(("ccpd", "web", "rendered", "pku", "gate"))
    weight = is_plate * (1.0 if is_exact else _ROUGH_CORNERS)
    target = [is_plate, weight, *offsets.ravel().clip(-1.5, 1.5), *(neighbours or (0, 0))]
    return stretch_contrast(view), np.array(target, np.float32)


def _no_plates(corpus: Corpus, rng: Generator) -> list[PlateSample]:
    """What the refiner must reject."""
    whole = corpus.backgrounds + corpus.lookalikes[::4]
    mistaken = false_proposals(corpus, _FALSE_PROPOSAL_THRESHOLD, rng)
    return [PlateSample(image, frame_of(image), None, layout=NOT_A_PLATE) for image in whole] + mistaken
