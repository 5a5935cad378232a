"""A kind of model: its samples and targets, its loss, its metric and its calibration."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sdk.errors import DataError
from sdk.runtime.spec import ModelSpec

Sample = tuple[np.ndarray, np.ndarray]  # a uint8 HWC picture as the model takes it, and its target
Batch = tuple[np.ndarray, np.ndarray]  # the same, stacked
Ops = Any  # `keras.ops`, or Paddle's few functions of the same names
Tensor = Any  # of whichever framework is training

_KEPT_SAMPLES, _KEPT_BYTES = 256, 8_000_000


def stack(samples: Iterable[Sample]) -> Batch:
    """Make one batch of samples."""
    images, targets = zip(*samples, strict=True)
    return np.stack(images), np.stack(targets)


@dataclass(frozen=True)
class Verdict:
    """How a model did on validation pictures. The best epoch has the highest accuracy, and then the lowest error."""

    right: np.ndarray  # one bool a picture
    answers: list[str]
    error: float  # a smooth measure that falls as the model improves

    @property
    def accuracy(self) -> float:
        """The share of the pictures that are right."""
        return float(self.right.mean())


class Task(ABC):
    """All that training and export know of a kind of model. A task imports no framework.

    An instance holds a data set. `judge` and `calibrate` need none, so that export can call them from the run folder
    alone, which stores the name of the class.
    """

    spec: ModelSpec
    epoch_size: int  # in samples, repeats included
    validation: Batch
    measure = "of the validation pictures right"  # what a verdict's accuracy is
    shows = 1  # how often each sample is shown: making one can cost more than learning from it
    most_shows = 16  # the limit under `--minutes` with `--workers`, where repeats keep a fast device busy

    @abstractmethod
    def batches(self, rng: np.random.Generator, size: int) -> Iterator[Batch]:
        """One epoch of fresh, augmented samples, in batches of one shape."""

    def repeat(self, sample: Sample, rng: np.random.Generator) -> Sample:
        """A cheap variation of a sample that was shown before. It must not write into the sample."""
        return sample

    def before_step(self, batch: Batch) -> Batch:
        """A last change to each batch, made in the training process, where a teacher network may run."""
        return batch

    @abstractmethod
    def loss(self, ops: Ops, targets: Tensor, *outputs: Any, **named: Any) -> Tensor:
        """The batch's loss, as a scalar. It is compiled, so no shape may depend on a value.

        It alone gets the outputs of Keras layers named "auxiliary...", which are neither judged nor exported.
        """

    @classmethod
    @abstractmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        """Mark the network's outputs for the validation pictures."""

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        """The spec with whatever is fitted on the validation outputs, such as a temperature."""
        return spec

    def adopt(self, spec: ModelSpec) -> None:
        """Make samples from now on for an earlier run's network, which the recipe may no longer build."""
        if (spec.kind, spec.labels, spec.colour) != (self.spec.kind, self.spec.labels, self.spec.colour):
            raise DataError("its network has other classes, or is of another kind")
        if (spec.width, spec.height) != (self.spec.width, self.spec.height) and spec.width and spec.height:
            images, targets = self.validation
            resized = np.stack([cv2.resize(image, spec.size, interpolation=cv2.INTER_AREA) for image in images])
            self.validation = resized.reshape(*resized.shape[:3], spec.channels), targets
        self.spec = spec

    def kept_samples(self) -> Batch:
        """Training samples for the run folder, on which export can check its quantising."""
        size, count = 16, min(_KEPT_SAMPLES, _KEPT_BYTES // self.validation[0][0].nbytes)
        batches = islice(self.batches(np.random.default_rng(0), size), max(count // size, 1))
        images, targets = zip(*batches, strict=True)
        return np.concatenate(images), np.concatenate(targets)

    def gallery(self) -> list[tuple[np.ndarray, str]]:
        """Captioned pictures that show what the data holds, as the model takes them."""
        images = self.validation[0]
        return [(image, "validation") for image in images[:: max(len(images) // 24, 1)]]

    def draw(self, folder: Path, outputs: list[np.ndarray]) -> None:  # noqa: B027
        """Add pictures of the validation outputs to the run folder, beyond those that every run gets."""
