"""Your own classes, one folder each; 30 pictures a class are enough (Keras, from a pretrained MobileNetV4)."""

from functools import partial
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
    pictures = folders.read(folders.split_of(folder, "train"))
    return ClassificationTask(
        pictures,
        ModelSpec("classifier", 160, 160, "rgb"),
        augment=partial(augment.photo, mirror=False),  # left and right may be different classes
        held_out=0.15,
        repeats=max(300 // len(pictures), 1),
        balance=0.5,
        label_smoothing=0.05,
    )


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    return keras.Model(image, pooled_logits(mobilenet.features(image, frozen_norm=True), spec))


SCHEDULE = Schedule("muon", 0.001, batch=16, epochs=6)
RECIPE = Recipe("keras", data, f"{credits.OWN}; {mobilenet.TERMS}", network, SCHEDULE, mobilenet.load_imagenet_weights)
