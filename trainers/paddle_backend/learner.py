"""Training steps in Paddle, for classifiers."""

from pathlib import Path

import numpy as np
import paddle

from sdk.runtime.spec import ModelSpec
from trainers.learner import Arrays, Learner
from trainers.muon import Muon
from trainers.recipe import Recipe

_OPTIMIZERS = {"sgd": paddle.optimizer.SGD, "adam": paddle.optimizer.Adam, "rmsprop": paddle.optimizer.RMSProp}


class BackendLearner(Learner):
    def __init__(self, recipe: Recipe, spec: ModelSpec, seed: int) -> None:
        paddle.seed(seed)
        self.network = recipe.network(spec)
        self._spec, self._schedule = spec, recipe.schedule
        named = [(name, each) for name, each in self.network.named_parameters() if not each.stop_gradient]
        self._parameters = [each for _, each in named]
        self._muon = self._optimizer = None
        if self._schedule.optimizer == "muon":
            self._muon = Muon([(name, each.numpy()) for name, each in named], self._schedule, outputs_last=False)
        else:
            self._optimizer = _OPTIMIZERS[self._schedule.optimizer](self._schedule.rate, parameters=self._parameters)

    def step(self, images: np.ndarray, targets: np.ndarray, rate_share: float) -> float:
        self.network.train()
        logits = self.network(_to_tensor(images))
        smoothing = self._schedule.label_smoothing
        classes = logits.shape[-1]
        wanted = paddle.to_tensor(np.eye(classes, dtype=np.float32)[targets] * (1 - smoothing) + smoothing / classes)
        loss = paddle.nn.functional.cross_entropy(logits, wanted, soft_label=True)
        loss.backward()
        if self._optimizer:
            self._optimizer.step()
        if self._muon:
            weights = [each.numpy() for each in self._parameters]
            moved = self._muon.step(weights, [each.grad.numpy() for each in self._parameters], rate_share)
            for parameter, value in zip(self._parameters, moved, strict=True):
                parameter.set_value(value)
        self.network.clear_gradients()
        return float(loss)

    def forward(self, images: np.ndarray) -> Arrays:
        self.network.eval()
        with paddle.no_grad():
            return [self.network(_to_tensor(images)).numpy()]

    def weights(self) -> Arrays:
        return [tensor.numpy() for tensor in self.network.state_dict().values()]

    def set_weights(self, arrays: Arrays) -> None:
        for tensor, array in zip(self.network.state_dict().values(), arrays, strict=True):
            tensor.set_value(array.astype(np.float32))

    def optimizer_state(self) -> Arrays:
        return self._muon.state if self._muon else [tensor.numpy() for tensor in self._moments()]

    def set_optimizer_state(self, arrays: Arrays) -> None:
        if self._muon:
            self._muon.state = arrays
            return
        # Paddle makes its moments on the first step, so take one and undo it.
        weights = self.weights()
        self.step(np.zeros((2, *self._spec.size[::-1], self._spec.channels), np.uint8), np.zeros(2, int), 0)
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
