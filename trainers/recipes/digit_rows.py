"""The shipped reader of rows of digits: convolutions and CTC, for a row of any length (Keras)."""

import keras
from keras import layers

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.keras_backend.layers import conv, pixels, residual
from trainers.recipe import Recipe, Schedule
from trainers.tasks.line_reading import DigitRowTask


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    x = residual(conv(layers.Rescaling(-1 / 255, 1)(image), 32, 5, 2))  # beyond the edge lies paper, which is 0
    x = residual(residual(conv(x, 64, 3, 2)))
    x = residual(conv(x, 96, 3, (2, 1)))
    x = conv(layers.Dropout(0.1)(x), 96, (x.shape[1], 1), pad=False)
    x = residual(residual(x, (1, 5)), (1, 5))
    columns = layers.Conv2D(len(spec.labels) + 1, 1, name="head")(x)
    return keras.Model(image, keras.ops.squeeze(columns, 1))


RECIPE = Recipe("keras", DigitRowTask, credits.DIGIT_ROWS, network, Schedule("muon", 0.005, batch=128, epochs=40))
