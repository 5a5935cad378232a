"""The shipped traffic sign classifier: most of a pretrained MobileNetV4 on BelgiumTS (Keras)."""

from pathlib import Path

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits, unfamiliar
from trainers.datasets.signs import MIRRORS, sign_task
from trainers.keras_backend import mobilenet
from trainers.keras_backend.layers import pixels, pooled_logits
from trainers.recipe import Option, Recipe, Schedule
from trainers.synthesis import augment, outliers
from trainers.tasks.classification import ClassificationTask, Rejection


def data(folder: Path, others: Path | None = None) -> ClassificationTask:
    """BelgiumTS, and what is no sign."""
    kinds: outliers.Mix = [(30, outliers.shapes), (10, outliers.shuffled)]
    if others:
        kinds.append((60, outliers.parts_of(unfamiliar.backgrounds(others), smallest=0.4)))
    return sign_task(
        folder,
        ModelSpec("classifier", 80, 80, "rgb", doubts_blanks=True),
        augment=augment.sign,
        balance=0.5,
        label_smoothing=0.1,
        mirrors=MIRRORS,
        rejection=Rejection(kinds, samples=4_000, outlier_share=0.005),
    )


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    return keras.Model(image, pooled_logits(mobilenet.features(image, blocks=8), spec))


SCHEDULE = Schedule("muon", 0.003, batch=48, epochs=18, head_rate=5e-3)
OPTIONS = (Option("others", Path, unfamiliar.OPTION_HELP),)
RECIPE = Recipe(
    "keras",
    data,
    f"{credits.BELGIUMTS}; {mobilenet.TERMS}",
    network,
    SCHEDULE,
    mobilenet.load_imagenet_weights,
    options=OPTIONS,
)
