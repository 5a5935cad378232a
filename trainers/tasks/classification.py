"""Pictures with one class each."""

import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from sdk.errors import DataError, ImageError
from sdk.media.pictures import load_image
from sdk.media.resizing import shrink
from sdk.runtime.spec import ModelSpec
from sdk.vision.preprocess import prepare
from sdk.vision.scores import softmax
from trainers.datasets.pictures import LabelledPictures
from trainers.tasks import losses
from trainers.tasks.task import Batch, Ops, Task, Tensor, Verdict

Augment = Callable[[np.ndarray, np.random.Generator], np.ndarray]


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
    ) -> None:
        """Pictures of one group (by default, exact copies) stay on one side of the validation split.

        An epoch shows each picture `repeats` times. `balance`, from 0 to 1, evens out the classes. With `spare_rare`,
        a class too small to fill its share of validation gives none. `mirrors` maps a class to its mirror image's.
        """
        self.spec = replace(spec, labels=pictures.labels)
        loaded = _load(pictures, 2 * max(spec.size))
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
        self._augment, self._label_smoothing = augment, label_smoothing
        self._plain = None if augment else self._stack(self._images)
        counts = np.bincount(self._targets)[self._targets]
        shows = repeats * np.maximum((counts.mean() / counts) ** balance, 1)
        self._order = np.repeat(np.arange(len(counts)), shows.round().astype(int))
        self.epoch_size = len(self._order)

    def batches(self, rng: np.random.Generator, size: int) -> Iterator[Batch]:
        order = rng.permutation(self._order)
        for start in range(0, max(len(order) - size, 0) + 1, size):
            chosen = order[start : start + size]
            if self._augment:
                yield self._stack([self._augment(self._images[index], rng) for index in chosen]), self._targets[chosen]
            elif self._plain is not None:
                yield self._plain[chosen], self._targets[chosen]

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
        return replace(spec, calibration={"temperature": round(float(temperature), 3)})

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


def _log_loss(logits: np.ndarray, targets: np.ndarray, temperature: float) -> float:
    return float(-np.log(softmax(logits, temperature)[np.arange(len(targets)), targets] + 1e-12).mean())


def _load(pictures: LabelledPictures, short_side: int) -> dict[int, np.ndarray]:
    """The readable pictures by index, reduced so that a folder of phone photos fits in memory."""
    loaded = {}
    for index, source in enumerate(pictures.images):
        try:
            image = load_image(source)
        except ImageError as error:
            print(f"skipped: {error}", file=sys.stderr)
            continue
        loaded[index] = shrink(image, short_side / min(image.shape[:2]))
    return loaded


def _hold_out(targets: np.ndarray, groups: np.ndarray, share: float, spare_rare: bool) -> np.ndarray:
    """That share of each class's groups; unless rare classes are spared, at least one of any two."""
    is_held = np.zeros(len(targets), bool)
    for target in np.unique(targets):
        members = np.unique(groups[targets == target])
        count = int(share * len(members)) if spare_rare else min(max(round(share * len(members)), 1), len(members) - 1)
        is_held |= (targets == target) & np.isin(groups, members[:count])
    return is_held
