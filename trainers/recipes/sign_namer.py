"""The shipped sign namer: tells 43 traffic signs from each other, from other signs and from clutter (Keras)."""

import keras
from keras import ops

from sdk.runtime.spec import ModelSpec
from trainers.datasets import sign_corpus
from trainers.keras_backend.layers import conv, pixels, pooled_logits, residual
from trainers.recipe import Recipe, Schedule
from trainers.tasks.sign_naming import SignNamingTask

_LEAST_VARIANCE = 4.0  # a flatter view is mostly noise, and is not stretched further


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    # Each view is brought to one brightness and contrast: many signs are nearly black against the sky.
    centred = image - ops.mean(image, axis=(1, 2, 3), keepdims=True)
    x = centred / ops.sqrt(ops.mean(centred * centred, axis=(1, 2, 3), keepdims=True) + _LEAST_VARIANCE)
    x = residual(conv(conv(x, 32), 48, 3, 2))
    x = residual(conv(x, 96, 3, 2))
    x = conv(conv(x, 128, 3, 2), 256, 1)
    return keras.Model(image, pooled_logits(x, spec))


RECIPE = Recipe("keras", SignNamingTask, sign_corpus.TERMS, network, Schedule("muon", 0.004, batch=128, epochs=10))
