"""What learning in Keras is on either back end. `KERAS_BACKEND` chooses between TensorFlow and JAX."""

import json
import pkgutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import keras
import numpy as np

from sdk.errors import SdkError
from sdk.runtime.spec import ModelSpec
from trainers.keras_backend.layers import FusedBatchNorm
from trainers.learner import Learner, Loss
from trainers.muon import Muon
from trainers.recipe import Schedule
from trainers.run_folder import Weights

_OPTIMIZERS = {"sgd": keras.optimizers.SGD, "adam": keras.optimizers.Adam, "rmsprop": keras.optimizers.RMSprop}
_BACK_ENDS = "tensorflow", "jax"


def new_learner(build: Callable[[ModelSpec], keras.Model], spec: ModelSpec, seed: int) -> Learner:
    """Build a network on Keras' present back end."""
    backend = keras.backend.backend()
    if backend not in _BACK_ENDS:
        raise SdkError(f"KERAS_BACKEND is {backend}; set it to {' or '.join(_BACK_ENDS)}")

    def build_seeded() -> keras.Model:
        keras.backend.clear_session(free_memory=False)  # layers are numbered from 0, so weights get the same names
        keras.utils.set_random_seed(seed)
        return build(spec)

    learner: Learner = import_module(f"{__package__}.on_{backend}").BackendLearner(build_seeded)
    return learner


def rebuild(description: dict[str, Any]) -> keras.Model:
    """The network that `describe` gave. Keras' safe mode runs no code from it."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("on_"):
            import_module(f"{__package__}.{module.name}")  # registers its layers
    return keras.saving.deserialize_keras_object(description, safe_mode=True)


def named_variables(network: keras.Model) -> dict[str, keras.Variable]:
    """The weights as a run folder names them, such as `head/kernel`."""
    named = {each.path.removeprefix(f"{network.name}/"): each for each in network.weights}
    if len(named) < len(network.weights):
        raise SdkError("two of the network's weights have one name; give their layers names of their own")
    return named


class KerasLearner(Learner):
    """Holds either `_muon` or a Keras `_optimizer`; the back ends take the steps."""

    network: keras.Model
    _muon: Muon | None = None
    _optimizer: Any = None

    def prepare(self, schedule: Schedule, loss: Loss) -> None:
        self._loss = lambda targets, outputs: loss(keras.ops, targets, *keras.tree.flatten(outputs))
        if schedule.frozen_norm:
            for layer in self.network.layers:
                if isinstance(layer, FusedBatchNorm):
                    layer.frozen = True
        variables = self.network.trainable_variables
        if schedule.optimizer == "muon":
            self._muon = Muon({each.path: tuple(each.shape) for each in variables}, schedule, outputs_last=True)
        else:
            self._optimizer = _OPTIMIZERS[schedule.optimizer](schedule.rate)
            self._optimizer.build(variables)

    def describe(self) -> dict[str, Any] | None:
        if not all(map(_can_be_rebuilt, [self.network, *self.network.layers])):
            return None
        description: dict[str, Any] = json.loads(self.network.to_json())
        return description

    def weights(self) -> Weights:
        return {name: np.array(each.numpy()) for name, each in named_variables(self.network).items()}

    def set_weights(self, weights: Weights) -> None:
        for name, variable in named_variables(self.network).items():
            variable.assign(weights[name])

    def reseed(self, seed: int) -> None:
        for index, state in enumerate(self._random_states()):
            state.assign(np.array([seed + index, 0], state.dtype))

    def _without_auxiliary(self, outputs: Any) -> list[Any]:
        """The outputs that are judged and exported."""
        outputs = keras.tree.flatten(outputs)
        names = getattr(self.network, "output_names", None) or [""] * len(outputs)
        return [each for name, each in zip(names, outputs, strict=True) if not name.startswith("auxiliary")]

    def _random_states(self) -> list[keras.Variable]:
        weights = {id(each) for each in self.network.weights}
        return [each for each in self.network.non_trainable_variables if id(each) not in weights]


def _can_be_rebuilt(layer: keras.Layer) -> bool:
    module = type(layer).__module__
    if module.startswith("keras."):
        return not isinstance(layer, keras.layers.Lambda)
    return module.startswith(f"{__package__}.") and ">" in keras.saving.get_registered_name(type(layer))
