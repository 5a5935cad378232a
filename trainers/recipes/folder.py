"""Your own classes, one folder each; 30 pictures a class are enough (Keras, from a pretrained MobileNetV4)."""

from functools import partial
from pathlib import Path

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits, folders
from trainers.datasets.pictures import load_reduced
from trainers.keras_backend import mobilenet
from trainers.keras_backend.layers import pixels, pooled_logits
from trainers.recipe import Option, Recipe, Schedule
from trainers.synthesis import augment, outliers
from trainers.tasks.classification import ClassificationTask, Rejection

SIZES = range(32, 513)


def data(folder: Path, size: int = 160) -> ClassificationTask:
    """The class folders. One named "anything else" is no class, and teaches what to score low."""
    pictures, others = folders.read_with_others(folders.split_of(folder, "train"))
    vary = partial(augment.photo, mirror=False)  # left and right may be different classes
    kinds: outliers.Mix = [(1, outliers.shapes)]
    if loaded := [image for _, image, _ in load_reduced(others, 2 * size)]:
        kinds.append((3, outliers.any_of(loaded)))
    kinds = [(weight, outliers.varied(make, vary)) for weight, make in kinds]
    return ClassificationTask(
        pictures,
        ModelSpec("classifier", size, size, "rgb"),
        augment=vary,
        held_out=0.15,
        repeats=max(300 // len(pictures), 1),
        balance=0.5,
        label_smoothing=0.05,
        rejection=Rejection(kinds, samples=1_200, outlier_share=0.02, distance_share=0.1),
    )


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    return keras.Model(image, pooled_logits(mobilenet.features(image, frozen_norm=True), spec))


def _size(text: str) -> int:
    if not text.isdecimal() or int(text) not in SIZES:
        raise ValueError(f"expected {SIZES[0]} to {SIZES[-1]} pixels")
    return int(text)


SCHEDULE = Schedule("muon", 0.001, batch=16, epochs=6)
OPTIONS = (Option("size", _size, "the input's side in pixels (160): less is faster, and more sees finer detail"),)
RECIPE = Recipe(
    "keras",
    data,
    f"{credits.OWN}; {mobilenet.TERMS}",
    network,
    SCHEDULE,
    mobilenet.load_imagenet_weights,
    options=OPTIONS,
)
