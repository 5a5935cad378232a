"""The shipped sign finder: proposes traffic signs on a reduced road scene of any size (Keras)."""

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import sign_corpus
from trainers.keras_backend.layers import conv, pixels, residual
from trainers.recipe import Recipe, Schedule
from trainers.tasks.sign_finding import SignFindingTask


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    x = conv(conv(image, 16, 4, 4, pad=False), 32, 3, 2)
    x = conv(residual(residual(x)), 64, 1)
    # The last two channels are a pose's angles. They stay at zero, since signs have upright boxes.
    mostly_empty = keras.initializers.Constant([-3.0, 0, 0, 0, 0, 0, 0])
    head = keras.layers.Conv2D(7, 1, kernel_initializer="zeros", bias_initializer=mostly_empty, name="head")
    return keras.Model(image, head(x))


RECIPE = Recipe("keras", SignFindingTask, sign_corpus.TERMS, network, Schedule("muon", 0.005, batch=64, epochs=20))
