"""Reference: LeNet-5 for MNIST (Paddle)."""

from dataclasses import replace

from paddle import nn

from sdk.runtime.spec import ModelSpec
from trainers.paddle_backend.layers import Rescale
from trainers.recipes import digits_mlp


def network(spec: ModelSpec) -> nn.Layer:
    return nn.Sequential(
        Rescale(127.5, 127.5),
        *(nn.Conv2D(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2D(2)),
        *(nn.Conv2D(6, 16, 5), nn.ReLU(), nn.MaxPool2D(2)),
        nn.Flatten(),
        *(nn.Linear(16 * 5 * 5, 120), nn.ReLU()),
        *(nn.Linear(120, 84), nn.ReLU()),
        nn.Linear(84, len(spec.labels)),
    )


RECIPE = replace(digits_mlp.RECIPE, network=network)
