"""Reference: a perceptron with two hidden layers, for MNIST (Paddle)."""

from pathlib import Path

from paddle import nn

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.datasets.downloads import mnist_training_set
from trainers.paddle_backend.layers import Rescale
from trainers.recipe import Recipe, Schedule
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    return ClassificationTask(mnist_training_set(folder), ModelSpec("classifier", 28, 28, "grey", "ink"), held_out=0.05)


def network(spec: ModelSpec, hidden_layers: int = 2) -> nn.Layer:
    layers = [Rescale(127.5, 127.5), nn.Flatten()]
    for inputs in [784] + [100] * (hidden_layers - 1):
        layers += [nn.Linear(inputs, 100), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(100, len(spec.labels)))


RECIPE = Recipe("paddle", data, credits.MNIST, network, Schedule("adam", 0.001, batch=64, epochs=10))
