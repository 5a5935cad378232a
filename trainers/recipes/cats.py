"""The shipped cat classifier: a pretrained MobileNetV4 on whole photos, with the cat anywhere (Keras)."""

from pathlib import Path

import keras

from sdk.runtime.spec import ModelSpec
from sdk.vision.closer_views import PLACES
from trainers.datasets import cat_photos, credits
from trainers.keras_backend import mobilenet
from trainers.keras_backend.layers import pixels
from trainers.recipe import Recipe, Schedule
from trainers.tasks.cat_spotting import CatTask

_FIRST_TUNED_LAYER = "blocks.3.0.pw_proj.conv"  # from here on the grid is 7 by 7, and learning is cheap


def data(folder: Path) -> CatTask:
    """Photos from one set, or from both `cat-photos` and `cats`."""
    spec = ModelSpec("classifier", 224, 224, "rgb", doubts_blanks=True, outputs=("logits", PLACES))
    return CatTask(cat_photos.read(folder), spec)


def network(spec: ModelSpec) -> keras.Model:
    """The mean over the photo speaks for a large cat, and the strongest cell for a small one."""
    image, layers = pixels(spec), keras.layers
    cells = mobilenet.features(image, frozen_norm=True)
    places = layers.Conv2D(1, 1, kernel_initializer="zeros", name="head_places")(cells)
    by_mean = layers.Dense(2, kernel_initializer="zeros", name="head")(layers.GlobalAveragePooling2D()(cells))
    for_cat = keras.initializers.Constant([[0.25, -0.25]])
    by_cell = layers.Dense(2, kernel_initializer=for_cat, name="head_strongest")(layers.GlobalMaxPooling2D()(places))
    model = keras.Model(image, [layers.Add()([by_mean, by_cell]), places])
    for layer in model.layers[: model.layers.index(model.get_layer(_FIRST_TUNED_LAYER))]:
        layer.trainable = False
    return model


SCHEDULE = Schedule("muon", 0.0018, batch=48, epochs=4, head_rate=3e-3)
TERMS = f"{credits.CATS}; {cat_photos.TERMS}; {mobilenet.TERMS}"
RECIPE = Recipe("keras", data, TERMS, network, SCHEDULE, mobilenet.load_imagenet_weights)
