"""What the training loop needs from a data set."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from sdk.runtime.spec import ModelSpec

Batch = tuple[np.ndarray, np.ndarray]  # uint8 NHWC pictures as the model takes them, and their targets


class Task(Protocol):
    spec: ModelSpec
    epoch_size: int
    validation: Batch

    def batches(self, rng: np.random.Generator, size: int) -> Iterator[Batch]:
        """One epoch of augmented samples."""

    def gallery(self) -> list[tuple[np.ndarray, str]]:
        """One captioned picture a class, as the model takes it."""
