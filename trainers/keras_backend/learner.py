"""Training steps in Keras."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from sdk.runtime.spec import ModelSpec
from trainers.keras_backend.losses import loss_for
from trainers.learner import Arrays, Learner
from trainers.muon import Muon
from trainers.recipe import Recipe

_OPTIMIZERS = {"sgd": keras.optimizers.SGD, "adam": keras.optimizers.Adam, "rmsprop": keras.optimizers.RMSprop}


class BackendLearner(Learner):
    def __init__(self, recipe: Recipe, spec: ModelSpec, seed: int) -> None:
        keras.utils.set_random_seed(seed)
        self.network = network = recipe.network(spec)
        schedule, variables = recipe.schedule, network.trainable_variables
        loss_of = loss_for(spec, schedule.label_smoothing)
        self._muon = self._optimizer = None
        if schedule.optimizer == "muon":
            self._muon = Muon([(each.path, each.numpy()) for each in variables], schedule, outputs_last=True)
        else:
            self._optimizer = _OPTIMIZERS[schedule.optimizer](schedule.rate)
            self._optimizer.build(variables)

        def differentiate(images: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor], list[tf.Tensor]]:
            with tf.GradientTape() as tape:
                loss = loss_of(targets, *tf.nest.flatten(network(tf.cast(images, tf.float32), training=True)))
            gradients = tape.gradient(loss, variables)
            if self._optimizer:
                self._optimizer.apply(gradients, variables)
                return loss, [], []
            return loss, [tf.convert_to_tensor(each) for each in variables], gradients

        def assign(values: list[tf.Tensor]) -> None:
            for variable, value in zip(variables, values, strict=True):
                variable.assign(value)

        self._differentiate = tf.function(differentiate, autograph=False)
        self._assign = tf.function(assign, autograph=False)
        self._forward = tf.function(lambda images: network(tf.cast(images, tf.float32)), autograph=False)

    def step(self, images: np.ndarray, targets: np.ndarray, rate_share: float) -> float:
        loss, weights, gradients = self._differentiate(images, targets)
        if self._muon:
            self._assign(self._muon.step(_to_numpy(weights), _to_numpy(gradients), rate_share))
        return float(loss)

    def forward(self, images: np.ndarray) -> Arrays:
        return _to_numpy(tf.nest.flatten(self._forward(images)))

    def weights(self) -> Arrays:
        return list(self.network.get_weights())

    def set_weights(self, arrays: Arrays) -> None:
        self.network.set_weights(arrays)

    def optimizer_state(self) -> Arrays:
        if self._optimizer:
            return _to_numpy(self._optimizer.variables)
        assert self._muon
        return self._muon.state

    def set_optimizer_state(self, arrays: Arrays) -> None:
        if self._optimizer:
            self._optimizer.set_weights(arrays)
        if self._muon:
            self._muon.state = arrays

    def reseed(self, seed: int) -> None:
        for index, layer in enumerate(self.network.layers):
            if isinstance(layer, keras.layers.Dropout):
                layer.seed_generator.state.assign([seed + index, 0])

    def save_for_inference(self, folder: Path) -> None:
        self.network.export(str(folder), verbose=False)


def _to_numpy(tensors: list[tf.Tensor]) -> Arrays:
    return [tensor.numpy() for tensor in tensors]
