"""The shipped traffic sign classifier: most of a pretrained MobileNetV4 on BelgiumTS (Keras)."""

from pathlib import Path

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.datasets.signs import MIRRORS, sign_task
from trainers.keras_backend import mobilenet
from trainers.keras_backend.layers import pixels, pooled_logits
from trainers.recipe import Recipe, Schedule
from trainers.synthesis import augment
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    return sign_task(
        folder,
        ModelSpec("classifier", 80, 80, "rgb", doubts_blanks=True),
        augment=augment.sign,
        balance=0.5,
        label_smoothing=0.1,
        mirrors=MIRRORS,
    )


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    return keras.Model(image, pooled_logits(mobilenet.features(image, blocks=8), spec))


SCHEDULE = Schedule("muon", 0.003, batch=48, epochs=18, head_rate=5e-3)
RECIPE = Recipe(
    "keras", data, f"{credits.BELGIUMTS}; {mobilenet.TERMS}", network, SCHEDULE, mobilenet.load_imagenet_weights
)
