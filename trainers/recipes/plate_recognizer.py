"""The shipped plate recogniser: convolutions and CTC, with heads for colour, layout and cover (Keras)."""

import keras
from keras import layers

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.keras_backend.layers import conv, pixels, residual
from trainers.recipe import Recipe, Schedule
from trainers.tasks.plate_reading import ReadingTask


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    x = conv(image, 32, 4, 2)
    x = residual(conv(x, 48, 3, 2))
    x = residual(residual(conv(x, 96, 3, 2)))
    x = residual(conv(x, 192, (4, 1), pad=False), (1, 3))
    return keras.Model(image, heads(x, spec))


def heads(x: keras.KerasTensor, spec: ModelSpec) -> list[keras.KerasTensor]:
    """The text's logits and the traits', from one row of features."""
    # Two steps a column leave room for the blank between doubled characters.
    symbols = len(spec.labels) + 1
    columns = layers.Reshape((2 * x.shape[2], symbols))(layers.Conv2D(2 * symbols, 1, name="text_head")(x))
    whole = conv(conv(x, 32, 1), 64, (1, x.shape[2]), pad=False)
    traits = layers.Conv2D(sum(map(len, spec.traits.values())), 1, name="traits_head")(whole)
    return [columns, layers.Flatten()(traits)]


RECIPE = Recipe("keras", ReadingTask, credits.PLATES, network, Schedule("muon", 0.005, batch=64, epochs=100))
