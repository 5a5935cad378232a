"""Reference: a LeNet with no activations, for single plate characters (Paddle)."""

from pathlib import Path

from paddle import nn

from sdk.runtime.spec import ModelSpec
from trainers.datasets import characters, credits
from trainers.paddle_backend.layers import Rescale
from trainers.recipe import Recipe, Schedule
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    return ClassificationTask(characters.read(folder, "train"), ModelSpec("classifier", 20, 20, "grey"), held_out=0.04)


def network(spec: ModelSpec) -> nn.Layer:
    return nn.Sequential(
        Rescale(0, 255),
        nn.Conv2D(1, 28, 5),
        nn.MaxPool2D(2, 1),
        nn.Conv2D(28, 32, 3),
        nn.MaxPool2D(2, 1),
        nn.Conv2D(32, 32, 3),
        nn.Flatten(),
        nn.Linear(32 * 10 * 10, len(spec.labels)),
    )


RECIPE = Recipe("paddle", data, credits.CHARACTERS, network, Schedule("sgd", 0.001, batch=128, epochs=25))
