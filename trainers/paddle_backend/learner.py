"""Training steps in Paddle, for classifiers."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import paddle

from sdk.runtime.spec import ModelSpec
from trainers.learner import Arrays, Learner, Loss
from trainers.muon import Muon
from trainers.paddle_backend import ops
from trainers.paddle_backend.description import Description, describe, rebuild
from trainers.recipe import Schedule
from trainers.run_folder import Weights

__all__ = ["new_learner", "rebuild"]

_OPTIMIZERS = {"sgd": paddle.optimizer.SGD, "adam": paddle.optimizer.Adam, "rmsprop": paddle.optimizer.RMSProp}


def new_learner(build: Callable[[ModelSpec], paddle.nn.Layer], spec: ModelSpec, seed: int) -> Learner:
    """Build a network in Paddle."""
    paddle.seed(seed)
    return PaddleLearner(build(spec), spec)


class PaddleLearner(Learner):
    """Holds either `_muon` or a Paddle `_optimizer`."""

    def __init__(self, network: paddle.nn.Layer, spec: ModelSpec) -> None:
        self.network, self._spec = network, spec

    def prepare(self, schedule: Schedule, loss: Loss) -> None:
        named = {name: each for name, each in self.network.named_parameters() if not each.stop_gradient}
        self._loss, self._parameters = loss, list(named.values())
        self._muon = self._optimizer = None
        if schedule.optimizer == "muon":
            self._muon = Muon({name: tuple(each.shape) for name, each in named.items()}, schedule, outputs_last=False)
            self._muon_state = self._muon.first_state()
        else:
            self._optimizer = _OPTIMIZERS[schedule.optimizer](schedule.rate, parameters=self._parameters)

    def step(self, images: np.ndarray, targets: np.ndarray, rate_share: float) -> float:
        self.network.train()
        loss = self._loss(ops, paddle.to_tensor(targets), self.network(_to_tensor(images)))
        loss.backward()
        if self._optimizer:
            self._optimizer.step()
        if self._muon:
            weights = [each.numpy() for each in self._parameters]
            gradients = [each.grad.numpy() for each in self._parameters]
            moved, self._muon_state = self._muon.step(weights, gradients, self._muon_state, rate_share)
            for parameter, value in zip(self._parameters, moved, strict=True):
                parameter.set_value(value)
        self.network.clear_gradients()
        return float(loss)

    def forward(self, images: np.ndarray) -> Arrays:
        self.network.eval()
        with paddle.no_grad():
            return [self.network(_to_tensor(images)).numpy()]

    def describe(self) -> Description | None:
        return describe(self.network)

    def weights(self) -> Weights:
        return {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}

    def set_weights(self, weights: Weights) -> None:
        for name, tensor in self.network.state_dict().items():
            tensor.set_value(weights[name])

    def optimizer_state(self) -> Arrays:
        return self._muon_state if self._muon else [tensor.numpy() for tensor in self._moments()]

    def set_optimizer_state(self, arrays: Arrays) -> None:
        if not self._optimizer:
            self._muon_state = arrays
            return
        # Paddle makes its moments on the first step, so take one and undo it.
        weights = self.weights()
        paddle.add_n([each.sum() for each in self._parameters]).backward()
        self._optimizer.step()
        self.network.clear_gradients()
        self.set_weights(weights)
        for tensor, array in zip(self._moments(), arrays, strict=True):
            tensor.set_value(array)

    def _moments(self) -> list[paddle.Tensor]:
        assert self._optimizer
        return [value for value in self._optimizer.state_dict().values() if isinstance(value, paddle.Tensor)]

    def reseed(self, seed: int) -> None:
        paddle.seed(seed)

    def save_for_inference(self, folder: Path) -> None:
        self.network.eval()
        shape = [None, self._spec.channels, self._spec.height, self._spec.width]
        static = paddle.jit.to_static(self.network, [paddle.static.InputSpec(shape, name="image")], full_graph=True)
        paddle.jit.save(static, str(folder / "inference"))


def _to_tensor(images: np.ndarray) -> paddle.Tensor:
    return paddle.to_tensor(np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32))
