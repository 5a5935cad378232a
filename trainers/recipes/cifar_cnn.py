"""Reference: two convolutions and a dense layer for CIFAR-10 (Keras)."""

from pathlib import Path

import keras
from keras import layers

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.datasets.downloads import cifar_training_set
from trainers.keras_backend.layers import pixels
from trainers.recipe import Recipe, Schedule
from trainers.tasks.classification import ClassificationTask


def data(folder: Path) -> ClassificationTask:
    return ClassificationTask(cifar_training_set(folder), ModelSpec("classifier", 32, 32, "rgb"), held_out=0.04)


def network(spec: ModelSpec) -> keras.Model:
    return keras.Sequential(
        [
            pixels(spec),
            layers.Rescaling(1 / 255),
            *(layers.Conv2D(32, 3, activation="relu"), layers.MaxPooling2D()),
            *(layers.Conv2D(64, 3, activation="relu"), layers.MaxPooling2D()),
            layers.Flatten(),
            *(layers.Dense(128, "relu"), layers.Dropout(0.2)),
            layers.Dense(len(spec.labels)),
        ]
    )


RECIPE = Recipe("keras", data, credits.CIFAR, network, Schedule("adam", 0.0001, batch=50, epochs=25))
