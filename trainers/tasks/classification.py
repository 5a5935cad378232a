"""Pictures with one class each."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from sdk.errors import DataError
from sdk.runtime.spec import ModelSpec
from sdk.vision.classifier import DISTANCE, OUTLIER
from sdk.vision.preprocess import prepare
from sdk.vision.scores import SURE, logit, softmax
from trainers.datasets.pictures import LabelledPictures, load_reduced
from trainers.synthesis.outliers import Mix
from trainers.tasks import losses
from trainers.tasks.task import Batch, Ops, Task, Tensor, Verdict

Augment = Callable[[np.ndarray, np.random.Generator], np.ndarray]

NO_CLASS = -1  # the target of an outlier among the kept samples
OUTLIER_SHARE, DISTANCE_SHARE = "doubted_as_outliers", "doubted_as_distant"  # in the spec's thresholds

_MOST_SAMPLE_BYTES = 200_000_000
_MOST_SAMPLES_A_PICTURE = 8
_PLAIN_SHARE = 0.3  # of the kept samples, which are not augmented
_ALMOST_SURE = logit(SURE + 0.02)  # a familiarity that leaves an answer of 0.98 just sure
_LOWEST_MIDPOINT = -2.0  # of the outlier's log-odds: a stricter one doubts unusual pictures of the classes
_DISTANCE_STEEPNESS = 3.0  # in log-odds for each standard deviation of the validation pictures' distances


@dataclass(frozen=True)
class Rejection:
    """How a classifier learns to say "none of these". Export fits that on the trained network's features.

    The two shares are the price: that many of the validation pictures that were sure may no longer be.
    """

    outliers: Mix
    samples: int  # of the classes' own pictures; the outliers are as many again
    outlier_share: float  # the most that may look like outliers
    distance_share: float = 0.0  # that lie too far from their class; with 0, distance is not measured


class ClassificationTask(Task):
    """A picture in, and a logit a class out."""

    def __init__(
        self,
        pictures: LabelledPictures,
        spec: ModelSpec,
        *,
        augment: Augment | None = None,
        held_out: float = 0.1,
        groups: Sequence[object] | None = None,
        repeats: int = 1,
        balance: float = 0.0,
        spare_rare: bool = False,
        mirrors: dict[int, int] | None = None,
        label_smoothing: float = 0.0,
        rejection: Rejection | None = None,
    ) -> None:
        """Pictures of one group (by default, exact copies) stay on one side of the validation split.

        An epoch shows each picture `repeats` times. `balance`, from 0 to 1, evens out the classes. With `spare_rare`,
        a class too small to fill its share of validation gives none. `mirrors` maps a class to its mirror image's.
        """
        self.spec = replace(spec, labels=pictures.labels)
        if rejection:
            shares = {OUTLIER_SHARE: rejection.outlier_share, DISTANCE_SHARE: rejection.distance_share}
            self.spec = replace(self.spec, thresholds=spec.thresholds | shares)
        loaded = {index: image for index, image, _ in load_reduced(pictures.images, 2 * max(spec.size))}
        images, targets = list(loaded.values()), pictures.targets[list(loaded)]
        keys = [str(groups[index]).encode() if groups else image.tobytes() for index, image in loaded.items()]
        is_held = _hold_out(targets, np.array([zlib.crc32(key) for key in keys]), held_out, spare_rare)
        if len(set(targets)) < 2 or not is_held.any():
            raise DataError("training needs at least two classes, with two or more different pictures in each")
        self.validation = self._stack([images[index] for index in np.flatnonzero(is_held)]), targets[is_held]
        self._images, self._targets = [images[index] for index in np.flatnonzero(~is_held)], targets[~is_held]
        if mirrors:
            mirrored = [at for at, target in enumerate(self._targets) if target in mirrors]
            self._images += [cv2.flip(self._images[at], 1) for at in mirrored]
            self._targets = np.array([*self._targets, *(mirrors[target] for target in self._targets[mirrored])])
        self._augment, self._label_smoothing, self._rejection = augment, label_smoothing, rejection
        self._plain = None if augment else self._stack(self._images)
        class_sizes = np.bincount(self._targets)[self._targets]  # of each picture's class
        shows = repeats * np.maximum((class_sizes.mean() / class_sizes) ** balance, 1)
        self._order = np.repeat(np.arange(len(shows)), shows.round().astype(int))
        self.epoch_size = len(self._order)

    def batches(self, rng: np.random.Generator, size: int) -> Iterator[Batch]:
        order = rng.permutation(self._order)
        for start in range(0, max(len(order) - size, 0) + 1, size):
            chosen = order[start : start + size]
            if self._augment:
                yield self._stack([self._augment(self._images[index], rng) for index in chosen]), self._targets[chosen]
            elif self._plain is not None:
                yield self._plain[chosen], self._targets[chosen]

    def kept_samples(self) -> Batch:
        """With a `rejection`, the samples that it is fitted on: the classes' own, and then as many outliers."""
        if not self._rejection:
            return super().kept_samples()
        rng, sample_bytes = np.random.default_rng(0), self.validation[0][0].nbytes
        limits = _MOST_SAMPLES_A_PICTURE * len(self._images), _MOST_SAMPLE_BYTES // (2 * sample_bytes)
        count = min(self._rejection.samples, *limits)
        chosen = np.resize(rng.permutation(self._order), count)
        inputs = np.empty((2 * count, *self.validation[0].shape[1:]), np.uint8)
        for at, index in enumerate(chosen):
            image = self._images[index]
            if self._augment and rng.random() > _PLAIN_SHARE:
                image = self._augment(image, rng)
            inputs[at] = prepare(image, self.spec)
        weights, makers = zip(*self._rejection.outliers, strict=True)
        for at, index in enumerate(rng.choice(len(makers), count, p=np.array(weights) / sum(weights)), count):
            inputs[at] = prepare(makers[index](self._images, rng), self.spec)
        return inputs, np.concatenate([self._targets[chosen], np.full(count, NO_CLASS)])

    def loss(self, ops: Ops, targets: Tensor, logits: Tensor) -> Tensor:
        return losses.cross_entropy(ops, targets, logits, self._label_smoothing)

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        chosen = outputs[0].argmax(1)
        return Verdict(chosen == targets, [spec.labels[index] for index in chosen], _log_loss(outputs[0], targets, 1))

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        # One imagined miss keeps a small, faultless validation set from driving every score to 1.
        logits = np.vstack([outputs[0], outputs[0][:1]])
        targets = np.append(targets, logits[-1].argsort()[-2])
        temperature = min(np.geomspace(0.2, 5, 100), key=lambda value: _log_loss(logits, targets, value))
        return calibrate_doubts(replace(spec, calibration={"temperature": round(float(temperature), 3)}), outputs)

    def draw(self, folder: Path, outputs: list[np.ndarray]) -> None:
        from trainers.plots import draw_confusion

        draw_confusion(folder / "confusion.png", self.spec.labels, self.validation[1], outputs[0].argmax(1))

    def gallery(self) -> list[tuple[np.ndarray, str]]:
        return [
            (prepare(self._images[first], self.spec), f"{self.spec.labels[target]} ({count})")
            for target, first, count in zip(*np.unique(self._targets, True, return_counts=True), strict=True)
        ]

    def _stack(self, images: list[np.ndarray]) -> np.ndarray:
        return np.stack([prepare(image, self.spec) for image in images])


def calibrate_doubts(spec: ModelSpec, outputs: list[np.ndarray]) -> ModelSpec:
    """The spec with the sigmoids that turn doubts into familiarity, set on the validation pictures' outputs."""
    if OUTLIER not in spec.outputs:
        return spec
    best = softmax(outputs[0], spec.calibration.get("temperature", 1.0)).max(1)
    is_sure = best >= min(SURE, np.median(best))  # the better half, where fewer are sure
    doubts = {name: output[is_sure] for name, output in zip(spec.outputs, outputs, strict=True)}

    limit = np.quantile(doubts[OUTLIER], 1 - spec.thresholds[OUTLIER_SHARE])
    fitted = {f"{OUTLIER}_slope": 1.0, f"{OUTLIER}_midpoint": max(limit + _ALMOST_SURE, _LOWEST_MIDPOINT)}
    if DISTANCE in doubts:
        limit = np.quantile(doubts[DISTANCE], 1 - spec.thresholds[DISTANCE_SHARE])
        slope = _DISTANCE_STEEPNESS / max(doubts[DISTANCE].std(), 0.1)
        fitted |= {f"{DISTANCE}_slope": slope, f"{DISTANCE}_midpoint": limit + _ALMOST_SURE / slope}
    return replace(spec, calibration=spec.calibration | {name: round(float(each), 3) for name, each in fitted.items()})


def _log_loss(logits: np.ndarray, targets: np.ndarray, temperature: float) -> float:
    return float(-np.log(softmax(logits, temperature)[np.arange(len(targets)), targets] + 1e-12).mean())


def _hold_out(targets: np.ndarray, groups: np.ndarray, share: float, spare_rare: bool) -> np.ndarray:
    """That share of each class's groups; unless rare classes are spared, at least one of any two."""
    is_held = np.zeros(len(targets), bool)
    for target in np.unique(targets):
        members = np.unique(groups[targets == target])
        count = int(share * len(members)) if spare_rare else min(max(round(share * len(members)), 1), len(members) - 1)
        is_held |= (targets == target) & np.isin(groups, members[:count])
    return is_held
