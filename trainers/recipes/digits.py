"""The shipped digit classifier: six small convolutions on MNIST (Paddle)."""

from pathlib import Path

from paddle import nn

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits, unfamiliar
from trainers.datasets.downloads import mnist_training_set
from trainers.paddle_backend.layers import conv
from trainers.recipe import Option, Recipe, Schedule
from trainers.synthesis import augment, outliers
from trainers.tasks.classification import ClassificationTask, Rejection


def data(folder: Path, others: Path | None = None) -> ClassificationTask:
    """MNIST, and what is no digit."""
    spec = ModelSpec("classifier", 28, 28, "grey", "ink")
    written: outliers.Mix = [(15, outliers.scribble), (6, outliers.overlaid)]
    unwritten: outliers.Mix = [(15, outliers.row), (6, outliers.shapes)]
    if others:
        written.append((45, outliers.any_of(unfamiliar.letters(others, "fitting"))))
        unwritten.append((13, outliers.parts_of(unfamiliar.backgrounds(others), smallest=0.5)))
    kinds = unwritten + [(weight, outliers.varied(make, augment.handwriting)) for weight, make in written]
    return ClassificationTask(
        mnist_training_set(folder),
        spec,
        augment=augment.handwriting,
        held_out=0.03,
        label_smoothing=0.05,
        rejection=Rejection(kinds, samples=40_000, outlier_share=0.03),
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
OPTIONS = (Option("others", Path, unfamiliar.OPTION_HELP),)
RECIPE = Recipe("paddle", data, credits.MNIST, network, SCHEDULE, options=OPTIONS)
