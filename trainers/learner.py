"""The little that the training loop and export need from a framework."""

from abc import ABC, abstractmethod
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from sdk.runtime.spec import ModelSpec
from trainers.recipe import Recipe

Arrays = list[np.ndarray]


class Learner(ABC):
    network: Any

    @abstractmethod
    def step(self, images: np.ndarray, targets: np.ndarray, rate_share: float) -> float:
        """Learn from one uint8 NHWC batch, and return its loss."""

    @abstractmethod
    def forward(self, images: np.ndarray) -> Arrays:
        """The outputs for one uint8 NHWC batch, with dropout off."""

    @abstractmethod
    def weights(self) -> Arrays: ...

    @abstractmethod
    def set_weights(self, arrays: Arrays) -> None: ...

    @abstractmethod
    def optimizer_state(self) -> Arrays: ...

    @abstractmethod
    def set_optimizer_state(self, arrays: Arrays) -> None: ...

    @abstractmethod
    def reseed(self, seed: int) -> None:
        """Seed dropout, so that a resumed run goes on as the unbroken one would."""

    @abstractmethod
    def save_for_inference(self, folder: Path) -> None:
        """Write the framework's own inference format."""

    def predict(self, images: np.ndarray) -> Arrays:
        batches = [self.forward(images[start : start + 64]) for start in range(0, len(images), 64)]
        return [np.concatenate(output) for output in zip(*batches, strict=True)]


def make_learner(recipe: Recipe, spec: ModelSpec, seed: int) -> Learner:
    learner: Learner = import_module(f"trainers.{recipe.framework}_backend.learner").BackendLearner(recipe, spec, seed)
    return learner
