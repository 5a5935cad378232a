"""A task whose samples are made afresh, one at a time."""

from abc import abstractmethod
from collections.abc import Iterator

from numpy.random import Generator

from trainers.synthesis import camera
from trainers.tasks.task import Batch, Sample, Task, stack

__all__ = ["Sample", "SampledTask", "stack"]


class SampledTask(Task):
    """Subclasses give `sample`, and the batches follow."""

    @abstractmethod
    def sample(self, rng: Generator) -> Sample:
        """One new, augmented sample."""

    def batches(self, rng: Generator, size: int) -> Iterator[Batch]:
        for _ in range(max(self.epoch_size // size, 1)):
            yield stack(self.sample(rng) for _ in range(size))

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        return camera.recolour(sample[0], rng, 0.4), sample[1]
