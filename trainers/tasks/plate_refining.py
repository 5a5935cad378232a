"""The refiner's task: the surroundings of a proposal in; whether it is a plate, and its corners, out."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk import PlateDetector, PlateRecognizer
from sdk.plates.grammar import Layout
from sdk.plates.rectify import SURROUNDINGS, stretch_contrast, surroundings, warp
from sdk.runtime.spec import ModelSpec
from sdk.vision.geometry import UNIT_SQUARE, frame_of, from_pose, overlap, rectangle, to_pose
from sdk.vision.scores import logit
from trainers.datasets.plate_corpus import Corpus, Sighting, load_corpus
from trainers.synthesis import plate_views
from trainers.synthesis.glyphs import Glyphs
from trainers.synthesis.plate_staging import Stage, pick, swap_plate
from trainers.tasks import losses
from trainers.tasks.sampled import Sample, SampledTask, stack
from trainers.tasks.task import Ops, Tensor, Verdict

SPEC = ModelSpec("plate-refiner", 40, 80, thresholds={"plate": 0.3})
_CORNER_TOLERANCE = np.array([0.06, 0.18] * 4)  # shares of the plate's width and height that reading survives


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
    if rng.random() < 0.3:  # seen from the side, the far end is smaller and its characters are crowded
        taper, centre = rng.uniform(-0.3, 0.3), plate.corners.mean(0)
        depths = 1 + taper * np.array([[-1], [1], [1], [-1]])
        seen = (centre + (seen - centre) / depths).astype(np.float32)
    view = warp(plate.image, seen, SPEC.size)
    if worsen:
        view = plate_views.degrade(view, rng, 0.9)[0]
    to_shares = cv2.getPerspectiveTransform(seen, rectangle(*SURROUNDINGS))
    offsets = cv2.perspectiveTransform(plate.corners[None], to_shares)[0] - UNIT_SQUARE
    is_plate = plate.layout != Layout.NOT_A_PLATE
    # A crop's edges are only roughly the plate's.
    weight = is_plate * (1.0 if plate.source.startswith(("ccpd", "web", "rendered")) else 0.1)
    return stretch_contrast(view), np.array([is_plate, weight, *offsets.ravel()], np.float32)


class RefiningTask(SampledTask):
    spec = SPEC
    epoch_size = 64_000
    shows = 4

    def __init__(self, folder: Path) -> None:
        self._corpus, held = load_corpus(folder)
        self._stage = Stage(Glyphs(folder / "glyphs"), self._corpus.backgrounds)
        rng = np.random.default_rng(0)
        real = held.patches + held.scenes * 2
        real += _false_proposals(held, rng)
        self._false = _false_proposals(self._corpus, rng)
        self.validation = stack(_sample(plate, rng, worsen=False) for plate in real)

    def sample(self, rng: Generator) -> Sample:
        corpus, choice = self._corpus, rng.random()
        if choice < 0.22:
            return _sample(pick(self._false, rng), rng)
        if choice < 0.26:
            return _sample(self._stage.lettering(rng), rng)
        plate = pick(corpus.varied_scenes if rng.random() < 0.2 else corpus.patches, rng)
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

    def loss(self, ops: Ops, targets: Tensor, outputs: Tensor) -> Tensor:
        presence = losses.binary_cross_entropy(ops, targets[:, 0], outputs[:, 0])
        corners = ops.sum(ops.abs(outputs[:, 1:] - targets[:, 2:]) * np.array([2.5, 1.0] * 4, np.float32), -1)
        return ops.mean(presence + targets[:, 1] * corners)

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        is_plate, found = targets[:, 0] > 0, outputs[0][:, 0] > logit(spec.thresholds["plate"])
        misses = np.abs(outputs[0][:, 1:] - targets[:, 2:]) / _CORNER_TOLERANCE
        right = (found == is_plate) & (~is_plate | (misses.max(1) < 1))
        return Verdict(right, ["plate" if each else "no plate" for each in found], float(misses[is_plate].mean()))


def _false_proposals(corpus: Corpus, rng: Generator) -> list[Sighting]:
    """Where the shipped detector sees plates that are not there: these are what the refiner must reject."""
    detector, recognizer = PlateDetector(device="cpu"), PlateRecognizer(device="cpu")
    detector.model.spec = replace(detector.model.spec, thresholds={"proposal": 0.15})
    photos: list[tuple[np.ndarray, list[np.ndarray]]] = [(image, []) for image in corpus.backgrounds * 3]
    photos += [(each.image, [each.corners, *each.others]) for each in corpus.scenes + corpus.foreign]
    found = [Sighting(image, frame_of(image), None, layout=Layout.NOT_A_PLATE) for image in corpus.backgrounds]
    for image, plates in photos:
        quads = [each.corners for each in detector.propose({0: (image, rng.uniform(0.45, 1))})]
        # A proposal on a part of a large plate is false too.
        quads = [quad for quad in quads if all(overlap(quad, plate, by_union=True) < 0.1 for plate in plates)][:8]
        # Scenes hold plates that nobody labelled.
        readings = recognizer.read([(image, quad) for quad in quads]) if plates else []
        unlabelled = {index for index, reading in enumerate(readings) if reading.score > 0.002}
        found += [
            Sighting(image, quad, None, layout=Layout.NOT_A_PLATE)
            for at, quad in enumerate(quads)
            if at not in unlabelled
        ]
    return found
