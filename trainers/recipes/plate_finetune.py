"""The shipped plate recogniser, tuned to your own labelled crops or photos (Keras)."""

from trainers.datasets import credits
from trainers.recipe import Recipe, Schedule
from trainers.recipes.plate_recognizer import network
from trainers.tasks.plate_tuning import TuningTask

# One site's statistics would spoil the model for all others, so batch norm is frozen.
SCHEDULE = Schedule("muon", 0.0007, batch=64, epochs=4, head_rate=2e-4, frozen_norm=True)
TERMS = f"{credits.OWN}; starts from a model of {credits.PLATES}"
RECIPE = Recipe("keras", TuningTask, TERMS, network, SCHEDULE, base="plate-recognizer")
