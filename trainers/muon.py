"""Muon (Jordan et al., 2024), for every framework. Paddle has none, and Keras' skips convolutions.

It uses only what numpy's and JAX's arrays have in common, and changes nothing in place, so JAX can compile it.
"""

from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from trainers.recipe import Schedule

Array = Any  # numpy's or JAX's

_MOMENTUM = 0.9
_SQUARE_DECAY = 0.99
_VECTOR_SHARE = 0.25  # of the rate, for Adam on biases and scales


def _one_by_one(function: Callable, rows: list[tuple]) -> list[tuple]:
    return [function(*row) for row in rows]


class Role(Enum):
    """How a weight is moved."""

    KERNEL = "kernel"
    VECTOR = "vector"
    HEAD = "head"


class Muon:
    """Kernels take orthogonalised steps of the rate times their own norm, and keep that norm: no decay needs tuning.

    That suits a kernel with batch norm after it. Layers with "head" in their name have none, and take Adam's steps.
    The state is a mean and a mean square for each weight, and last the number of steps taken.
    """

    def __init__(self, shapes: dict[str, tuple[int, ...]], schedule: Schedule, outputs_last: bool) -> None:
        self._schedule, self._outputs_last = schedule, outputs_last
        self._shapes = list(shapes.values())
        self.roles = [_role(name, shape) for name, shape in shapes.items()]

    def first_state(self) -> list[np.ndarray]:
        """The state before any step. A kernel has no use for its mean square."""
        state = []
        for role, shape in zip(self.roles, self._shapes, strict=True):
            state += [np.zeros(shape, np.float32), np.zeros(() if role is Role.KERNEL else shape, np.float32)]
        return [*state, np.zeros((), np.float32)]

    def step(
        self,
        weights: list[Array],
        gradients: list[Array],
        state: list[Array],
        rate_share: Array,
        for_each: Callable[[Callable, list[tuple]], list[tuple]] = _one_by_one,
    ) -> tuple[list[Array], list[Array]]:
        """The new weights and state. `for_each` maps a function over rows of arguments, and may batch them."""
        steps = state[-1].astype("float32") + 1
        weights, state = list(weights), [*state[:-1], steps]
        for role in Role:
            chosen = [index for index, each in enumerate(self.roles) if each is role]
            rows = [(weights[at], gradients[at], state[2 * at], state[2 * at + 1]) for at in chosen]
            for at, moved in zip(chosen, for_each(partial(self._move, role, steps, rate_share), rows), strict=True):
                weights[at], state[2 * at], state[2 * at + 1] = moved
        return weights, state

    def _move(
        self, role: Role, steps: Array, rate_share: Array, weight: Array, gradient: Array, mean: Array, square: Array
    ) -> tuple[Array, Array, Array]:
        mean = mean + (1 - _MOMENTUM) * (gradient - mean)
        if role is Role.KERNEL:
            nesterov = _MOMENTUM * mean + (1 - _MOMENTUM) * gradient
            return self._turn(weight, nesterov, rate_share * self._schedule.rate), mean, square
        square = square + (1 - _SQUARE_DECAY) * (gradient * gradient - square)
        rate = rate_share * (self._schedule.head_rate if role is Role.HEAD else _VECTOR_SHARE * self._schedule.rate)
        spread = (square / (1 - _SQUARE_DECAY**steps)) ** 0.5 + 1e-8
        return weight - rate / (1 - _MOMENTUM**steps) * mean / spread, mean, square

    def _turn(self, weight: Array, direction: Array, rate: Array) -> Array:
        if not self._outputs_last:
            matrix = direction.reshape(len(weight), -1)
        elif weight.shape[-1] == 1:  # depthwise: the channels come before a multiplier of 1
            matrix = direction.reshape(-1, weight.shape[-2])
        else:
            matrix = direction.reshape(-1, weight.shape[-1])
        update = _orthogonalise(matrix).reshape(weight.shape)
        norm = _norm(weight)
        turned = weight - update * (rate * norm / _norm(update))
        return turned * (norm / _norm(turned))


def _role(name: str, shape: tuple[int, ...]) -> Role:
    if "head" in name:
        return Role.HEAD
    return Role.KERNEL if len(shape) == 4 else Role.VECTOR


def _norm(array: Array) -> Array:
    return (array * array).sum() ** 0.5 + 1e-12


def _orthogonalise(matrix: Array) -> Array:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / _norm(matrix)
    for _ in range(5):  # Newton-Schulz, with the paper's coefficients
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
