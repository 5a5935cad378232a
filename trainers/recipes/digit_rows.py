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
    ink = layers.Rescaling(-1 / 255, 1)(image)  # beyond the edge lies paper, which is 0
    # "Same" padding would depend on whether the row's width is even, which GPU runtimes refuse.
    x = residual(conv(layers.ZeroPadding2D(((1, 2), (1, 2)))(ink), 32, 5, 2, pad=False))
    x = residual(residual(conv(layers.ZeroPadding2D(((0, 1), (0, 1)))(x), 64, 3, 2, pad=False)))
    x = residual(conv(x, 96, 3, (2, 1)))
    x = conv(layers.Dropout(0.1)(x), 96, (x.shape[1], 1), pad=False)
    x = residual(residual(x, (1, 5)), (1, 5))
    columns = layers.Conv2D(len(spec.labels) + 1, 1, name="head")(x)
    return keras.Model(image, keras.ops.squeeze(columns, 1))


RECIPE = Recipe("keras", DigitRowTask, credits.DIGIT_ROWS, network, Schedule("muon", 0.005, batch=128, epochs=40))
