"""The shipped plate recogniser, tuned to your own labelled crops or photos (Keras)."""

import keras

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.recipe import Recipe, Schedule
from trainers.recipes import plate_recognizer
from trainers.run_folder import shipped_weights
from trainers.tasks.plate_tuning import TuningTask


def network(spec: ModelSpec) -> keras.Model:
    model = plate_recognizer.network(spec)
    for layer in model.layers:
        if hasattr(layer, "frozen"):  # one site's statistics would spoil the model for all others
            layer.frozen = True
    return model


def start(model: keras.Model) -> None:
    model.set_weights(shipped_weights("plate-recognizer"))


SCHEDULE = Schedule("muon", 0.0007, batch=64, epochs=4, head_rate=2e-4)
RECIPE = Recipe(
    "keras", TuningTask, f"{credits.OWN}; starts from a model of {credits.PLATES}", network, SCHEDULE, start
)
