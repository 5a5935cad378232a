"""The shipped traffic sign classifier: a small residual network on BelgiumTS (Keras)."""

from pathlib import Path

import keras

from sdk.spec import ModelSpec
from trainers.data import augment, credits
from trainers.data.signs import MIRRORS, sign_task
from trainers.keras_backend.layers import conv, pixels, pooled_logits, residual
from trainers.recipe import Recipe, Schedule
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    return sign_task(
        folder, ModelSpec("classifier", 48, 48, doubts_blanks=True), augment=augment.sign, balance=0.5, mirrors=MIRRORS
    )


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    x = conv(image, 32, 4, 2)
    x = residual(conv(x, 64, 3, 2))
    x = residual(conv(x, 96, 3, 2))
    return keras.Model(image, pooled_logits(conv(x, 160, 3, 2), spec))


SCHEDULE = Schedule("muon", 0.015, batch=64, epochs=24, label_smoothing=0.1)
RECIPE = Recipe("keras", data, credits.BELGIUMTS, network, SCHEDULE)
