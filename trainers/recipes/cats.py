"""The shipped cat classifier: a pretrained MobileNetV4 on whole photos, with the cat anywhere (Keras)."""

from pathlib import Path

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import cat_photos, credits
from trainers.keras_backend import dinov2, mobilenet
from trainers.keras_backend.layers import pixels
from trainers.recipe import Option, Recipe, Schedule
from trainers.tasks.cat_spotting import STRIDE, CatTask

SIDE = 224


def data(folder: Path, teacher: str = "none") -> CatTask:
    """Photos from one set, or from both `cat-photos` and `cats`."""
    spec = ModelSpec("classifier", SIDE, SIDE, "rgb", doubts_blanks=True, outputs=("logits", "places"))
    features = dinov2.teacher(folder, SIDE, SIDE // STRIDE) if teacher == "dinov2" else None
    return CatTask(cat_photos.read(folder), spec, features)


def network(spec: ModelSpec) -> keras.Model:
    """The mean over the photo speaks for a large cat, and the strongest cell for a small one."""
    image, layers = pixels(spec), keras.layers
    cells = mobilenet.features(image, train_depthwise=True)
    mean = layers.GlobalAveragePooling2D()(cells)
    places = layers.Conv2D(1, 1, bias_initializer=keras.initializers.Constant(-2), name="head_places")(cells)
    by_mean = layers.Dense(2, kernel_initializer="zeros", name="head")(layers.Dropout(0.2)(mean))
    for_cat = keras.initializers.Constant([[0.25, -0.25]])
    by_cell = layers.Dense(2, kernel_initializer=for_cat, name="head_strongest")(layers.GlobalMaxPooling2D()(places))

    whole = layers.Reshape((1, -1))(layers.Dense(dinov2.WIDTH, name="head_imitates_whole")(mean))
    parts = layers.Reshape((-1, dinov2.WIDTH))(layers.Dense(dinov2.WIDTH, name="head_imitates_cells")(cells))
    imitation = layers.Concatenate(axis=1, name="auxiliary_imitation")([whole, parts])
    return keras.Model(image, [layers.Add()([by_mean, by_cell]), places, imitation])


def _teacher_name(text: str) -> str:
    if text not in ("none", "dinov2"):
        raise ValueError("expected none or dinov2")
    return text


SCHEDULE = Schedule("muon", 0.0008, batch=64, epochs=8, head_rate=1e-3)
OPTIONS = (Option("teacher", _teacher_name, "`dinov2` also distils that model, which is slow without a GPU"),)
TERMS = f"{credits.CATS}; {cat_photos.TERMS}; {mobilenet.TERMS}; with --teacher, {dinov2.TERMS}"
RECIPE = Recipe("keras", data, TERMS, network, SCHEDULE, mobilenet.load_imagenet_weights, options=OPTIONS)
