"""A few steps of a small CTC network on Keras' present back end: python -m tests.backend_steps OUT.npz"""

import sys

import keras
import numpy as np

from sdk.runtime.spec import ModelSpec
from trainers.keras_backend.layers import conv, pixels, residual
from trainers.keras_backend.learner import new_learner
from trainers.recipe import Schedule
from trainers.tasks import losses


def network(spec):
    image = pixels(spec)
    x = residual(residual(conv(image, 6, 3, 2)))
    x = conv(keras.layers.DepthwiseConv2D(3, padding="same", use_bias=False)(x), 8, (4, 1), pad=False)
    columns = keras.ops.squeeze(keras.layers.Conv2D(4, 1, name="head")(x), 1)
    return keras.Model(image, [columns, keras.layers.Dense(1, name="auxiliary_head")(columns)])


def loss(ops, texts, columns, auxiliary):
    return ops.mean(losses.ctc(ops, texts, columns)) + ops.mean(auxiliary**2)


if __name__ == "__main__":
    rng, results = np.random.default_rng(0), {}
    images = rng.integers(256, size=(32, 8, 16, 1), dtype=np.uint8)
    texts = np.tile(np.int32([[0, 0, 2], [1, -1, -1], [-1, -1, -1], [2, 1, -1]]), (8, 1))
    for optimizer in "muon", "adam":
        learner = new_learner(network, ModelSpec("text-reader", 8, 16, "grey"), 0)
        learner.set_weights(
            {name: rng.uniform(0.1, 1, w.shape) - 0.5 * (w.ndim > 1) for name, w in learner.weights().items()}
        )
        learner.prepare(Schedule(optimizer, 0.01, 32, 1), loss)
        results[f"{optimizer} losses"] = [float(learner.step(images, texts, 1.0)) for _ in range(4)]
        (results[f"{optimizer} outputs"],) = learner.predict(images)
        results |= {f"{optimizer} {name}": each for name, each in learner.weights().items()}
    np.savez(sys.argv[1], **results)
