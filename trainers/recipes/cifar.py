"""The shipped CIFAR-10 classifier: most of a pretrained MobileNetV4, with fewer strides (Keras)."""

from pathlib import Path

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits, unfamiliar
from trainers.datasets.downloads import cifar_training_set
from trainers.keras_backend import mobilenet
from trainers.keras_backend.layers import pixels, pooled_logits
from trainers.recipe import Option, Recipe, Schedule
from trainers.synthesis import augment, lookalikes, outliers
from trainers.tasks.classification import ClassificationTask, Rejection


def data(folder: Path, others: Path | None = None) -> ClassificationTask:
    """CIFAR-10, and what is of none of its classes."""
    spec = ModelSpec("classifier", 32, 32, "rgb", doubts_blanks=True)
    kinds: outliers.Mix = [(15, outliers.shapes), (15, lookalikes.sign), (20, lookalikes.face), (5, lookalikes.page)]
    if others:
        kinds.append((25, outliers.parts_of(unfamiliar.backgrounds(others), smallest=0.4)))
    return ClassificationTask(
        cifar_training_set(folder),
        spec,
        augment=augment.thumbnail,
        held_out=0.03,
        label_smoothing=0.1,
        rejection=Rejection(kinds, samples=10_000, outlier_share=0.04),
    )


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    return keras.Model(image, pooled_logits(mobilenet.features(image, thumbnail=True, blocks=9), spec))


SCHEDULE = Schedule("muon", 0.002, batch=96, epochs=12)
OPTIONS = (Option("others", Path, unfamiliar.OPTION_HELP),)
RECIPE = Recipe(
    "keras",
    data,
    f"{credits.CIFAR}; {mobilenet.TERMS}",
    network,
    SCHEDULE,
    mobilenet.load_imagenet_weights,
    options=OPTIONS,
)
