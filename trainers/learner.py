"""The little that the training loop and export need from a framework."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, SupportsFloat

import numpy as np

from sdk.runtime.spec import ModelSpec
from trainers.recipe import Framework, Recipe, Schedule, load_recipe
from trainers.run_folder import RunFolder, Weights

Arrays = list[np.ndarray]
Loss = Callable[..., Any]  # a task's `loss`

_PREDICTION_BATCH = 64


class Learner(ABC):
    """A network in its framework. It predicts at once, and learns after `prepare`."""

    network: Any

    @abstractmethod
    def prepare(self, schedule: Schedule, loss: Loss) -> None:
        """Set up the optimizer."""

    @abstractmethod
    def step(self, images: np.ndarray, targets: np.ndarray, rate_share: float) -> SupportsFloat:
        """Learn from one uint8 NHWC batch. Taking `float` of the loss waits for the device."""

    @abstractmethod
    def forward(self, images: np.ndarray) -> Arrays:
        """The outputs for one uint8 NHWC batch, with dropout off."""

    @abstractmethod
    def describe(self) -> dict[str, Any] | None:
        """The network as JSON data, or None if a layer of it can only be built by its recipe."""

    @abstractmethod
    def weights(self) -> Weights:
        """Copies of the weights, by name."""

    @abstractmethod
    def set_weights(self, weights: Weights) -> None:
        """Set every weight, by name."""

    @abstractmethod
    def optimizer_state(self) -> Arrays:
        """The optimizer's arrays, in the order of the network's trainable weights."""

    @abstractmethod
    def set_optimizer_state(self, arrays: Arrays) -> None:
        """Restore what `optimizer_state` gave."""

    @abstractmethod
    def reseed(self, seed: int) -> None:
        """Seed dropout, so that a resumed run goes on as the unbroken one would."""

    @abstractmethod
    def save_for_inference(self, folder: Path) -> None:
        """Write the framework's own inference format."""

    def predict(self, images: np.ndarray) -> Arrays:
        """The outputs for any number of pictures."""
        size = min(len(images), _PREDICTION_BATCH)
        # The last batch is filled up, since each new shape is compiled again.
        indices = np.arange(math.ceil(len(images) / size) * size).clip(max=len(images) - 1)
        batches = [self.forward(images[chosen]) for chosen in indices.reshape(-1, size)]
        return [np.concatenate(output)[: len(images)] for output in zip(*batches, strict=True)]


def make_learner(recipe: Recipe, spec: ModelSpec, seed: int) -> Learner:
    """The recipe's network of today, with first weights."""
    learner: Learner = _backend(recipe.framework).new_learner(recipe.network, spec, seed)
    return learner


def stored_learner(run: RunFolder, seed: int = 0) -> Learner:
    """A run's own network, whatever its recipe builds today, with first weights."""
    description = run.description()
    if description.network is None:
        return make_learner(load_recipe(description.settings.recipe), description.spec, seed)
    backend = _backend(description.framework)
    learner: Learner = backend.new_learner(lambda _: backend.rebuild(description.network), description.spec, seed)
    return learner


def best_learner(run: RunFolder) -> Learner:
    """A run's own network, with the weights of its best epoch."""
    learner = stored_learner(run)
    learner.set_weights(run.best_weights())
    return learner


def _backend(framework: Framework) -> Any:
    return import_module(f"trainers.{framework}_backend.learner")
