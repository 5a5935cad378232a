"""The shipped second opinion on doubtful plates: the recogniser, wider and deeper (Keras)."""

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.keras_backend.layers import conv, pixels, residual
from trainers.recipe import Recipe, Schedule
from trainers.recipes.plate_recognizer import heads
from trainers.tasks.plate_reading import ReadingTask


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    x = residual(conv(image, 32, 4, 2))
    x = residual(residual(residual(conv(x, 80, 3, 2))))
    x = residual(residual(residual(conv(x, 128, 3, 2))))
    x = residual(residual(conv(x, 224, (4, 1), pad=False), (1, 3)), (1, 3))
    return keras.Model(image, heads(x, spec))


RECIPE = Recipe("keras", ReadingTask, credits.PLATES, network, Schedule("muon", 0.005, batch=64, epochs=100))
