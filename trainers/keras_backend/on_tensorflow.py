"""Training steps on TensorFlow, tuned for a CPU."""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from trainers.keras_backend.learner import KerasLearner
from trainers.learner import Arrays, Loss
from trainers.recipe import Schedule


class BackendLearner(KerasLearner):
    """Gradients come from a TensorFlow graph. Muon runs in numpy, whose small matrix products are faster."""

    def __init__(self, build: Callable[[], keras.Model]) -> None:
        self.network = network = build()
        self._forward = tf.function(
            lambda images: self._without_auxiliary(network(tf.cast(images, tf.float32))), autograph=False
        )

    def prepare(self, schedule: Schedule, loss: Loss) -> None:
        super().prepare(schedule, loss)
        # TensorFlow rewrites the graph, so the network itself stays in float32, and exports as ever.
        tf.config.optimizer.set_experimental_options({"auto_mixed_precision_onednn_bfloat16": schedule.bfloat16})
        self._muon_state = self._muon.first_state() if self._muon else []
        variables = self.network.trainable_variables

        def differentiate(images: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor], list[tf.Tensor]]:
            with tf.GradientTape() as tape:
                value = self._loss(targets, self.network(tf.cast(images, tf.float32), training=True))
            gradients = tape.gradient(value, variables, unconnected_gradients=tf.UnconnectedGradients.ZERO)
            if self._optimizer:
                self._optimizer.apply(gradients, variables)
                return value, [], []
            return value, [tf.convert_to_tensor(each) for each in variables], gradients

        def assign(values: list[tf.Tensor]) -> None:
            for variable, value in zip(variables, values, strict=True):
                variable.assign(value)

        self._differentiate = tf.function(differentiate, autograph=False)
        self._assign = tf.function(assign, autograph=False)

    def step(self, images: np.ndarray, targets: np.ndarray, rate_share: float) -> float:
        loss, weights, gradients = self._differentiate(images, targets)
        if self._muon:
            moved, self._muon_state = self._muon.step(
                _to_numpy(weights), _to_numpy(gradients), self._muon_state, rate_share
            )
            self._assign(moved)
        return float(loss)

    def forward(self, images: np.ndarray) -> Arrays:
        return _to_numpy(self._forward(images))

    def optimizer_state(self) -> Arrays:
        return _to_numpy(self._optimizer.variables) if self._optimizer else self._muon_state

    def set_optimizer_state(self, arrays: Arrays) -> None:
        if self._optimizer:
            self._optimizer.set_weights(arrays)
        else:
            self._muon_state = arrays

    def save_for_inference(self, folder: Path) -> None:
        network, outputs = self.network, self._without_auxiliary(self.network.outputs)
        if len(outputs) < len(network.outputs):
            network = keras.Model(network.input, outputs if len(outputs) > 1 else outputs[0])
        network.export(str(folder), verbose=False)


def _to_numpy(tensors: list[tf.Tensor]) -> Arrays:
    return [tensor.numpy() for tensor in tensors]
