"""The shipped cat classifier: a pretrained MobileNetV4, fine-tuned (Keras)."""

from pathlib import Path

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits, folders
from trainers.keras_backend import mobilenet
from trainers.keras_backend.layers import pixels, pooled_logits
from trainers.recipe import Recipe, Schedule
from trainers.synthesis import augment
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    spec = ModelSpec("classifier", 128, 128, "rgb", doubts_blanks=True)
    return ClassificationTask(
        folders.read(folder / "train"), spec, augment=augment.photo, held_out=0.07, label_smoothing=0.05
    )


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    return keras.Model(image, pooled_logits(mobilenet.features(image), spec))


SCHEDULE = Schedule("muon", 0.0012, batch=64, epochs=5)
RECIPE = Recipe("keras", data, f"{credits.CATS}; {mobilenet.TERMS}", network, SCHEDULE, mobilenet.load_imagenet_weights)
