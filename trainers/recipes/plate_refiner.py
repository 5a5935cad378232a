"""The shipped plate refiner: rejects a proposal, or places its four corners (Keras)."""

import keras
from keras import layers

from sdk.runtime.spec import ModelSpec
from sdk.vision.refiner import NEIGHBOURS
from trainers.datasets import credits
from trainers.keras_backend.layers import conv, pixels, residual
from trainers.recipe import Recipe, Schedule
from trainers.tasks.plate_refining import RefiningTask


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    x = conv(image, 16, 4, 2)
    x = residual(conv(x, 32, 3, 2))
    x = conv(residual(conv(x, 48, 3, 2)), 24, 1)
    x = conv(x, 128, x.shape[1:3], pad=False)
    return keras.Model(
        image, layers.Flatten()(layers.Conv2D(NEIGHBOURS.stop, 1, kernel_initializer="zeros", name="head")(x))
    )


RECIPE = Recipe("keras", RefiningTask, credits.PLATES, network, Schedule("muon", 0.007, batch=128, epochs=40))
