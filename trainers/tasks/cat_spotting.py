"""Whether a photo has a cat anywhere in it."""

import zlib
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from sdk.errors import DataError
from sdk.runtime.spec import ModelSpec
from sdk.vision.preprocess import prepare
from trainers.datasets.cat_photos import LABELS, Photo
from trainers.synthesis import cat_views
from trainers.tasks import losses
from trainers.tasks.classification import ClassificationTask
from trainers.tasks.sampled import SampledTask
from trainers.tasks.task import Ops, Sample, Tensor, Verdict, stack

STRIDE = 32  # pixels of the input for each cell of the network's grid

_PASTED_SHARE = 0.2
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.12, 100  # of each source's cats, and of its other photos
_PLACE_WEIGHT = 0.5
_CAT_SHARE = 0.45


class CatTask(SampledTask):
    """A photo in; a logit a class, and a grid of logits that tells where a cat is, out.

    A target is the class, and then for each cell whether it lies in a cat's box.
    """

    most_shows = 4

    def __init__(self, photos: list[Photo], spec: ModelSpec) -> None:
        self.spec = replace(spec, labels=LABELS)
        held_out, self._photos = _split(photos)
        if len({photo.has_cat for photo in self._photos}) < 2 or not held_out:
            raise DataError("training needs two or more different photos with a cat, and as many without")
        self.epoch_size = len(self._photos)
        self.validation = stack(self._sample_of((each.image, cat_views.cat_boxes(each))) for each in held_out)
        self._cats = _Sampler([photo for photo in self._photos if photo.has_cat])
        self._others = _Sampler([photo for photo in self._photos if not photo.has_cat])

    def sample(self, rng: Generator) -> Sample:
        photo, side = (self._cats if rng.random() < _CAT_SHARE else self._others).draw(rng), self.spec.size[0]
        if rng.random() < _PASTED_SHARE:
            image, boxes = cat_views.pasted(photo, self._others.draw(rng), side, rng)
        else:
            image, boxes = cat_views.reframed(photo, side, rng)
        return self._sample_of((cat_views.worn(image, rng), boxes))

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        image, target = sample
        if rng.random() < 0.4:
            return sample
        cells = target[1:].reshape(len(image) // STRIDE, -1)
        return cv2.flip(image, 1), np.append(target[:1], cells[:, ::-1])

    def loss(self, ops: Ops, targets: Tensor, logits: Tensor, places: Tensor = None) -> Tensor:
        loss = losses.cross_entropy(ops, ops.cast(targets[:, 0], "int32"), logits, smoothing=0.04)
        if places is None:  # --start or --resume brought a plain classifier
            return loss
        in_box, places = targets[:, 1:], ops.reshape(places, (-1, targets.shape[1] - 1))
        # Some cell in a box must answer, and none outside.
        best_inside = ops.max(places - 100 * (1 - in_box), 1)
        missed = ops.max(in_box, 1) * losses.binary_cross_entropy(ops, 1.0, best_inside)
        stray = 4 * ops.mean((1 - in_box) * losses.binary_cross_entropy(ops, 0.0, places), 1)
        return loss + _PLACE_WEIGHT * ops.mean(missed + stray)

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        return ClassificationTask.judge(spec, outputs, targets[:, 0].astype(int))

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        return ClassificationTask.calibrate(spec, outputs, targets[:, 0].astype(int))

    def _sample_of(self, view: cat_views.View) -> Sample:
        image, boxes = view
        side = self.spec.size[0] // STRIDE
        in_box = np.zeros((side, side), np.float32)
        for left, top, right, bottom in side * boxes:
            in_box[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = 1
        label = LABELS.index("cat" if len(boxes) else "non-cat")
        return prepare(image, self.spec), np.append(np.float32(label), in_box)


class _Sampler:
    """Draws a source by the root of its size, so that the few photos of scenes are not lost among pets' portraits."""

    def __init__(self, photos: list[Photo]) -> None:
        counts = Counter(photo.source for photo in photos)
        self._photos, self._bounds = photos, np.cumsum([counts[photo.source] ** -0.5 for photo in photos])

    def draw(self, rng: Generator) -> Photo:
        return self._photos[np.searchsorted(self._bounds, rng.random() * self._bounds[-1])]


def _split(photos: list[Photo]) -> tuple[list[Photo], list[Photo]]:
    """The validation photos and the rest. Names decide, so that a reduced copy of the data splits alike."""
    groups: dict[tuple[str, bool], list[Photo]] = {}
    for photo in sorted(photos, key=lambda each: zlib.crc32(each.name.encode())):
        groups.setdefault((photo.source, photo.has_cat), []).append(photo)
    held_out, rest = [], []
    for group in groups.values():
        count = min(int(np.ceil(_HELD_OUT_SHARE * (len(group) - 1))), _MOST_HELD_OUT)
        held_out += group[:count]
        rest += group[count:]
    return held_out, rest
