"""A task whose samples are made afresh, one at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.random import Generator

from sdk.runtime.spec import ModelSpec
from trainers.synthesis import camera
from trainers.tasks.task import Batch

Sample = tuple[np.ndarray, np.ndarray]


def stack(samples: Iterable[Sample]) -> Batch:
    images, targets = zip(*samples, strict=True)
    return np.stack(images), np.stack(targets)


class SampledTask(ABC):
    spec: ModelSpec
    epoch_size: int
    validation: Batch
    echoes = 1  # how often an epoch shows each sample: making one can cost more than learning from it

    @abstractmethod
    def sample(self, rng: Generator) -> Sample: ...

    def batches(self, rng: Generator, size: int) -> Iterator[Batch]:
        made: list[Sample] = []
        for _ in range(max(self.epoch_size // size // self.echoes, 1)):
            made += [self.sample(rng) for _ in range(size)]
            yield stack(made[-size:])
        for _ in range(self.echoes - 1):
            for chosen in rng.permutation(len(made)).reshape(-1, size):
                yield stack(self.echo(made[index], rng) for index in chosen)

    def echo(self, sample: Sample, rng: Generator) -> Sample:
        """A cheap variation of a sample that was shown before."""
        return camera.recolour(sample[0], rng, 0.4), sample[1]

    def gallery(self) -> list[tuple[np.ndarray, str]]:
        images = self.validation[0]
        return [(image, "validation") for image in images[:: max(len(images) // 24, 1)]]
