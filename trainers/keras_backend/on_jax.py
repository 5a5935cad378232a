"""Training steps on JAX, tuned for a GPU: the whole step is one compiled call, and the state stays on the device."""

import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, SupportsFloat

import jax
import jax.numpy as jnp
import keras
import numpy as np

from sdk.errors import SdkError
from trainers.keras_backend.learner import KerasLearner, named_variables
from trainers.learner import Arrays, Loss
from trainers.recipe import Schedule
from trainers.run_folder import Weights

State = tuple[list[Any], list[Any], list[Any]]  # trainable, other and optimizer arrays

# Training times cuDNN's convolutions without checking each one's result (level 2), and validation does not time them.
# Tuning Triton's matrix products as well would take minutes, for Muon's many small ones.
_TRAINING_OPTIONS = {"xla_gpu_autotune_level": 2, "xla_gpu_enable_triton_gemm": False}
_PREDICTING_OPTIONS = {**_TRAINING_OPTIONS, "xla_gpu_autotune_level": 0}


class BackendLearner(KerasLearner):
    """Keras' variables hold the first weights only. From the first use on, the arrays here are the true ones."""

    def __init__(self, build: Callable[[], keras.Model]) -> None:
        with _on_the_host():
            self.network = build()
        self._arrays: dict[int, Any] = {}  # by the id of their variable
        self._optimizer_arrays: list[Any] = []
        self._forward = jax.jit(self._outputs, compiler_options=_unless_set(_PREDICTING_OPTIONS))
        self._step = jax.jit(self._learn, donate_argnums=0, compiler_options=_unless_set(_TRAINING_OPTIONS))

    def prepare(self, schedule: Schedule, loss: Loss) -> None:
        with _on_the_host():
            super().prepare(schedule, loss)
        first = self._muon.first_state() if self._muon else [each.numpy() for each in self._optimizer.variables]
        self.set_optimizer_state(first)
        # Keras walks all the layers each time it is asked for these.
        self._groups = self.network.trainable_variables, self.network.non_trainable_variables

    def step(self, images: np.ndarray, targets: np.ndarray, rate_share: float) -> SupportsFloat:
        state = self._get(self._groups[0]), self._get(self._groups[1]), self._optimizer_arrays
        loss, (*groups, self._optimizer_arrays) = self._step(state, images, targets, np.float32(rate_share))
        for variables, arrays in zip(self._groups, groups, strict=True):
            self._arrays.update(zip(map(id, variables), arrays, strict=True))
        return loss

    def _learn(self, state: State, images: jax.Array, targets: jax.Array, rate_share: jax.Array) -> tuple[Any, State]:
        trainable, others, optimizer_state = state

        def loss_of(weights: list[jax.Array]) -> tuple[jax.Array, list[jax.Array]]:
            outputs, updated = self.network.stateless_call(weights, others, images.astype("float32"), training=True)
            return self._loss(targets, outputs), updated

        (loss, others), gradients = jax.value_and_grad(loss_of, has_aux=True)(trainable)
        if self._muon:
            trainable, optimizer_state = self._muon.step(trainable, gradients, optimizer_state, rate_share, _by_shape)
        else:
            trainable, optimizer_state = self._optimizer.stateless_apply(optimizer_state, gradients, trainable)
        return loss, (trainable, others, optimizer_state)

    def _outputs(self, trainable: list[jax.Array], others: list[jax.Array], images: jax.Array) -> list[jax.Array]:
        return self._without_auxiliary(self.network.stateless_call(trainable, others, images.astype("float32"))[0])

    def forward(self, images: np.ndarray) -> Arrays:
        trainable, others = self._get(self.network.trainable_variables), self._get(self.network.non_trainable_variables)
        return _to_numpy(self._forward(trainable, others, images))

    def _get(self, variables: list[keras.Variable]) -> list[jax.Array]:
        for variable in variables:
            if id(variable) not in self._arrays:
                self._put(variable, variable.numpy())
        return [self._arrays[id(variable)] for variable in variables]

    def _put(self, variable: keras.Variable, value: Any) -> None:
        self._arrays[id(variable)] = _to_device(np.array(value, variable.dtype))

    def weights(self) -> Weights:
        named = named_variables(self.network)
        return dict(zip(named, _to_numpy(self._get(list(named.values()))), strict=True))

    def set_weights(self, weights: Weights) -> None:
        for name, variable in named_variables(self.network).items():
            self._put(variable, weights[name])

    def optimizer_state(self) -> Arrays:
        return _to_numpy(self._optimizer_arrays)

    def set_optimizer_state(self, arrays: Arrays) -> None:
        self._optimizer_arrays = [_to_device(np.array(each)) for each in arrays]

    def reseed(self, seed: int) -> None:
        for index, state in enumerate(self._random_states()):
            self._put(state, [seed + index, 0])

    def save_for_inference(self, folder: Path) -> None:
        raise SdkError("a Keras run is exported through TensorFlow; set KERAS_BACKEND=tensorflow")


def _unless_set(options: dict[str, Any]) -> dict[str, Any]:
    """The user's XLA_FLAGS go first."""
    return {name: value for name, value in options.items() if name not in os.environ.get("XLA_FLAGS", "")}


def _on_the_host() -> Any:
    """Making first weights compiles a small program for each shape, which takes far longer for a GPU."""
    return jax.default_device(jax.devices("cpu")[0])


def _to_device(array: np.ndarray) -> jax.Array:
    return jax.device_put(array, jax.devices()[0])


def _to_numpy(arrays: list[jax.Array]) -> Arrays:
    return [np.array(each) for each in jax.device_get(arrays)]  # copies, since a step reuses the arrays' memory


def _by_shape(function: Callable, rows: list[tuple]) -> list[tuple]:
    """Map `function` over `rows`, with one batched call for all of a shape: less to compile, and fewer kernels."""
    alike = defaultdict(list)
    for index, row in enumerate(rows):
        alike[row[0].shape].append(index)
    results: dict[int, tuple] = {}
    for indices in alike.values():
        columns = jax.vmap(function)(*map(jnp.stack, zip(*(rows[index] for index in indices), strict=True)))
        results |= {index: tuple(column[place] for column in columns) for place, index in enumerate(indices)}
    return [results[index] for index in range(len(rows))]
