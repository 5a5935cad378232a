"""A detector's task: a letterboxed picture in; a box and class scores for each cell of a grid out."""

import logging
import math
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from sdk.errors import DataError
from sdk.files import write_bytes
from sdk.media.drawing import draw
from sdk.runtime.spec import ModelSpec
from sdk.vision.confidence import Confidence
from sdk.vision.detections import Detections
from sdk.vision.detector import LOG_ODDS, select_boxes
from sdk.vision.fitting import in_colour
from sdk.vision.scores import logit
from trainers.datasets import boxes
from trainers.datasets.average_precision import Evaluation, evaluate
from trainers.datasets.boxes import BoxedPicture, BoxedPictures
from trainers.synthesis.box_scenes import IGNORED, BoxScenes
from trainers.tasks.box_loss import STRIDE, box_loss
from trainers.tasks.sampled import Sample, SampledTask, stack
from trainers.tasks.task import Ops, Tensor, Verdict

_log = logging.getLogger(__name__)
_MULTIPLE = 32  # the backbone's coarsest stride
_SMALLEST_SIDE, _LARGEST_SIDE = 224, 640  # of a square as large as the input
_CLEAR_SIDE = 2.5 * STRIDE  # the input is as large as it takes to give nine boxes in ten this size
_MOST_ENLARGEMENT = 2
_HELD_OUT = 0.12
_MOST_VALIDATION_BYTES = 100_000_000  # of pictures, and of outputs
_DRAWN_WIDTH = 480
_LOWEST_JUDGED = 0.02  # a network's own score


@dataclass(frozen=True)
class BoxVerdict(Verdict):
    """Whole pictures are too coarse a measure to pick an epoch by, so `accuracy` is COCO's AP."""

    @property
    def accuracy(self) -> float:
        return 1 - self.error


class BoxDetectionTask(SampledTask):
    """A target has a row for each object: its box in shares of the input, and its class. Rows of zeros fill it up."""

    measure = "AP on the validation pictures"

    def __init__(self, place: Path, size: int | None = None, mirror: bool | None = None) -> None:
        """`size` is the input's longer side. Pictures are mirrored by default only where there is one class."""
        training, held = _split(boxes.read(place))
        for label, count in zip(training.labels, training.counts(), strict=True):
            if not count:
                _log.warning("the class %r has no box to train on, and will never be found", label)
        width, height = input_size(training.pictures, size)
        thresholds = {"min_score": 0.4, "iou": 0.5}
        self.spec = ModelSpec("detector", height, width, "rgb", "letterbox", training.labels, thresholds=thresholds)
        self._training, self._held = training.pictures, held.pictures
        self._mirror = len(training.labels) == 1 if mirror is None else mirror
        self._rows = 3 * max(len(picture.boxes) for picture in training.pictures + held.pictures) + 1  # for mosaics
        self.epoch_size = max(len(training.pictures), 320)
        self._prepare()
        print(
            f"{len(training.pictures)} pictures with {training.counts().sum()} boxes to train on, "
            f"{len(self.validation[0])} to validate on; the input is {width}x{height}"
        )

    def adopt(self, spec: ModelSpec) -> None:
        super().adopt(spec)
        self._prepare()

    def _prepare(self) -> None:
        self._scenes = BoxScenes(self._training, self.spec, self._mirror)
        bytes_each = math.prod(self.spec.size) * max(3, 4 * len(self.spec.labels) / STRIDE**2)
        held = self._held[:: math.ceil(len(self._held) * bytes_each / _MOST_VALIDATION_BYTES)]
        scenes = BoxScenes(held, self.spec, mirror=False)
        self.validation = stack(self._as_sample(*scenes.plain(index)) for index in range(len(held)))

    def sample(self, rng: Generator) -> Sample:
        image, objects = self._scenes.augmented(rng)
        while len(objects) > self._rows:  # a crowded mosaic
            image, objects = self._scenes.augmented(rng)
        return self._as_sample(image, objects)

    def _as_sample(self, image: np.ndarray, objects: np.ndarray) -> Sample:
        target = np.zeros((self._rows, 5), np.float32)
        target[: len(objects)] = objects / (*self.spec.size, *self.spec.size, 1)
        return image, target

    def loss(self, ops: Ops, targets: Tensor, *outputs: Any, **named: Any) -> Tensor:
        return box_loss(ops, self.spec, targets, *outputs)

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        """A picture is right if its best detections, as many as it has objects, are right."""
        found, evaluation = _evaluate(spec, outputs, targets)
        right, answers = [], []
        for each, outcomes, target in zip(found, evaluation.outcomes, targets, strict=True):
            count = int((_objects(target, spec)[:, 4] != IGNORED).sum())
            hits = int(outcomes[~np.isnan(outcomes)][:count].sum())
            right.append(hits == count if count else not (each.scores > spec.thresholds["min_score"]).any())
            answers.append(f"{hits} of {count} found")
        return BoxVerdict(np.array(right), answers, 1 - evaluation.ap)

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        """Fit the chance that a detection has the right class and half of its object's area."""
        found, evaluation = _evaluate(spec, outputs, targets)
        scores, outcomes = np.concatenate([each.scores for each in found]), np.concatenate(evaluation.outcomes)
        counts = ~np.isnan(outcomes)
        evidence = [{LOG_ODDS: logit(score)} for score in scores[counts].tolist()]
        fitted = Confidence.fit(evidence, outcomes[counts], start={LOG_ODDS: 1.5})
        return replace(spec, confidence=dict(fitted.weights)) if fitted.weights[LOG_ODDS] > 0 else spec

    def gallery(self) -> list[tuple[np.ndarray, str]]:
        rng, pictures = np.random.default_rng(0), []
        for image, target in (self.sample(rng) for _ in range(12)):
            objects = _objects(target, self.spec)
            objects = objects[objects[:, 4] != IGNORED]
            labelled = Detections.from_boxes(objects[:, :4], np.ones(len(objects)), objects[:, 4].astype(int))
            pictures.append((in_colour(self._drawn(image, labelled), self.spec), "as trained on"))
        return pictures

    def draw(self, folder: Path, outputs: list[np.ndarray]) -> None:
        """predictions.jpg: validation pictures, with their labels' boxes in white under what was found."""
        spec, tiles = self.calibrate(self.spec, outputs, self.validation[1]), []
        for image, target, places, scores in list(zip(*self.validation, *outputs, strict=True))[:16]:
            marked = image.copy()
            for left, top, right, bottom, _ in _objects(target, spec).astype(int).tolist():
                cv2.rectangle(marked, (left, top), (right, bottom), (255, 255, 255))
            tiles.append(self._drawn(marked, select_boxes(places, scores, spec, spec.thresholds["min_score"])))
        tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % 4)
        sheet = np.vstack([np.hstack(tiles[start : start + 4]) for start in range(0, len(tiles), 4)])
        write_bytes(folder / "predictions.jpg", cv2.imencode(".jpg", sheet)[1].tobytes())

    def _drawn(self, image: np.ndarray, found: Detections) -> np.ndarray:
        """An input as BGR with captioned boxes, enlarged so that the captions do not hide it."""
        zoom = math.ceil(_DRAWN_WIDTH / image.shape[1])
        canvas = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), None, fx=zoom, fy=zoom)
        height, width = canvas.shape[:2]
        results = replace(found, quads=found.quads * zoom).to_results(self.spec.labels, (width, height))
        return draw(canvas, results)[:height]


def input_size(pictures: list[BoxedPicture], longer_side: int | None = None) -> tuple[int, int]:
    """The least width and height, in the pictures' usual shape, at which their small objects are still clear."""
    aspect = float(np.clip(np.median([each.size[0] / each.size[1] for each in pictures]), 1 / 3, 3))
    shape = np.array([aspect, 1]) / math.sqrt(aspect)  # of area 1
    scales = [(shape / each.size).min() for each in pictures]
    sides = [np.sqrt((each.boxes[:, 2:] - each.boxes[:, :2]).prod(1))[~each.is_ignored] for each in pictures]
    small_side = np.percentile(np.concatenate([side * scale for side, scale in zip(sides, scales, strict=True)]), 10)
    side = min(_CLEAR_SIDE / small_side, _MOST_ENLARGEMENT / np.median(scales))
    side = longer_side / shape.max() if longer_side else np.clip(side, _SMALLEST_SIDE, _LARGEST_SIDE)
    if side * small_side < STRIDE:
        message = "a tenth of the boxes are under %.0f pixels in the input, and will often be missed; raise --size"
        _log.warning(message, max(side * small_side, 1))
    width, height = (max(round(each / _MULTIPLE), 2) * _MULTIPLE for each in shape * side)
    return width, height


def _split(data: BoxedPictures) -> tuple[BoxedPictures, BoxedPictures]:
    """What to train and to validate on. A test split is left alone."""
    training, held = data.only("train", None), data.only("val")
    if not training.counts().any():  # only a validation split was given
        training, held = held, training
    if not held.counts().any():
        training, held = _hold_out(training)
    if not training.counts().any() or not held.counts().any():
        raise DataError("training needs two or more different pictures with boxes, outside any test split")
    return training, held


def _hold_out(data: BoxedPictures) -> tuple[BoxedPictures, BoxedPictures]:
    """A share of the pictures with objects, and of those with none. Copies of one picture stay together."""
    checksums = {each.path: zlib.crc32(each.path.read_bytes()) for each in data.pictures}
    held_checksums: set[int] = set()
    for has_objects in True, False:
        group = sorted({checksums[each.path] for each in data.pictures if bool(len(each.boxes)) == has_objects})
        held_checksums.update(group[: math.ceil(_HELD_OUT * len(group))])
    training = [each for each in data.pictures if checksums[each.path] not in held_checksums]
    held = [each for each in data.pictures if checksums[each.path] in held_checksums]
    return replace(data, pictures=training), replace(data, pictures=held)


def _objects(target: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """A target's real rows, in pixels of the input."""
    return target[target[:, 2] > 0] * (*spec.size, *spec.size, 1)


def _evaluate(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> tuple[list[Detections], Evaluation]:
    spec, most = replace(spec, confidence={}), targets.shape[1] + 20
    found = [select_boxes(places, scores, spec, _LOWEST_JUDGED)[:most] for places, scores in zip(*outputs, strict=True)]
    truths = []
    for objects in (_objects(target, spec) for target in targets):
        # An ignored box has lost its class, so it excuses a detection of any.
        ignored = objects[objects[:, 4] == IGNORED, :4]
        excuses = [[*box, index] for box in ignored for index in range(len(spec.labels))]
        rows = np.array([*objects[objects[:, 4] != IGNORED], *excuses]).reshape(-1, 5)
        truths.append((rows[:, :4], rows[:, 4], np.arange(len(rows)) >= len(rows) - len(excuses)))
    return found, evaluate(truths, found, len(spec.labels))
