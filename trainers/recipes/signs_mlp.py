"""Reference: a perceptron on grey traffic signs from BelgiumTS (Keras)."""

from pathlib import Path

import keras
import numpy as np
from keras import layers

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.datasets.signs import sign_task
from trainers.keras_backend.layers import pixels
from trainers.recipe import Recipe, Schedule
from trainers.synthesis.augment import wobble
from trainers.tasks.classification import ClassificationTask


def shift_and_turn(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return wobble(image, rng, degrees=5, stretch=0, shift=2 / 32, fill=float(np.median(image[::4, ::4])))


def data(folder: Path) -> ClassificationTask:
    return sign_task(folder, ModelSpec("classifier", 32, 32, "grey"), augment=shift_and_turn, repeats=5)


def network(spec: ModelSpec) -> keras.Model:
    return keras.Sequential(
        [
            pixels(spec),
            layers.Rescaling(1 / 255),
            layers.Flatten(),
            *(layers.Dense(512, "relu"), layers.Dropout(0.5)),
            *(layers.Dense(512, "relu"), layers.Dropout(0.5)),
            layers.Dense(len(spec.labels)),
        ]
    )


RECIPE = Recipe("keras", data, credits.BELGIUMTS, network, Schedule("rmsprop", 0.001, batch=128, epochs=20))
