"""Reference: logistic regression on the pixels of 209 cat and non-cat pictures (Paddle)."""

from pathlib import Path

from paddle import nn

from sdk.runtime.spec import ModelSpec
from trainers.datasets import catvnoncat, credits
from trainers.paddle_backend.layers import Rescale
from trainers.recipe import Recipe, Schedule
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    return ClassificationTask(catvnoncat.read(folder, "train"), ModelSpec("classifier", 64, 64, "rgb"))


def network(spec: ModelSpec) -> nn.Layer:
    return nn.Sequential(Rescale(0, 255), nn.Flatten(), nn.Linear(64 * 64 * 3, len(spec.labels)))


RECIPE = Recipe("paddle", data, credits.CAT_EXERCISE, network, Schedule("adam", 0.001, batch=32, epochs=150))
