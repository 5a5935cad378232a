"""The shipped plate detector: proposes plates on a reduced photo of any size (Keras)."""

import keras
from keras import layers

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.keras_backend.layers import conv, pixels, residual
from trainers.recipe import Recipe, Schedule
from trainers.tasks.plate_finding import FindingTask


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    x = conv(image, 24, 4, 4, pad=False)
    x = residual(conv(x, 32, 3, 2))
    x = residual(residual(conv(x, 48, 3, 2)))
    mostly_empty = keras.initializers.Constant([-3.0, 0, 0, 0, 0, 0, 0])
    grid = layers.Conv2D(7, 1, kernel_initializer="zeros", bias_initializer=mostly_empty, name="head")(conv(x, 96, 1))
    return keras.Model(image, grid)


RECIPE = Recipe("keras", FindingTask, credits.PLATES, network, Schedule("muon", 0.006, batch=32, epochs=60))
