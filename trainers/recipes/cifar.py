"""The shipped CIFAR-10 classifier: most of a pretrained MobileNetV4, with fewer strides (Keras)."""

from pathlib import Path

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.datasets.downloads import cifar_training_set
from trainers.keras_backend import mobilenet
from trainers.keras_backend.layers import pixels, pooled_logits
from trainers.recipe import Recipe, Schedule
from trainers.synthesis import augment
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    spec = ModelSpec("classifier", 32, 32, "rgb", doubts_blanks=True)
    return ClassificationTask(
        cifar_training_set(folder), spec, augment=augment.thumbnail, held_out=0.03, label_smoothing=0.1
    )


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    return keras.Model(image, pooled_logits(mobilenet.features(image, thumbnail=True, blocks=9), spec))


SCHEDULE = Schedule("muon", 0.002, batch=96, epochs=12)
RECIPE = Recipe(
    "keras", data, f"{credits.CIFAR}; {mobilenet.TERMS}", network, SCHEDULE, mobilenet.load_imagenet_weights
)
