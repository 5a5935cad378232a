"""The shipped digit classifier: six small convolutions on MNIST (Paddle)."""

from pathlib import Path

from paddle import nn

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.datasets.downloads import mnist_training_set
from trainers.paddle_backend.layers import conv
from trainers.recipe import Recipe, Schedule
from trainers.synthesis import augment
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    spec = ModelSpec("classifier", 28, 28, "grey", "ink")
    return ClassificationTask(
        mnist_training_set(folder), spec, augment=augment.handwriting, held_out=0.03, label_smoothing=0.05
    )


def network(spec: ModelSpec) -> nn.Layer:
    body = nn.Sequential(
        conv(1, 16, 5),
        conv(16, 32, 3, 2),
        conv(32, 32),
        conv(32, 56, 3, 2),
        conv(56, 56),
        conv(56, 48, 3, 2),
        nn.Flatten(),
    )
    return nn.Sequential(("body", body), ("head", nn.Linear(48 * 4 * 4, len(spec.labels))))


SCHEDULE = Schedule("muon", 0.008, batch=128, epochs=30)
RECIPE = Recipe("paddle", data, credits.MNIST, network, SCHEDULE)
