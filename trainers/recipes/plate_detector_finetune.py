"""The shipped plate detector, tuned to your own labelled photos (Keras)."""

from pathlib import Path

from trainers.datasets import credits
from trainers.datasets.site_corpus import load_site
from trainers.recipe import Recipe, Schedule
from trainers.recipes.plate_detector import network
from trainers.tasks.plate_finding import FindingTask

_SHOWS_AN_EPOCH, _EPOCH_SIZES = 16, (256, 8000)  # collages for each of the site's plates; the least and the most


def data(place: Path) -> FindingTask:
    training, held = load_site(place)
    task = FindingTask((training, held))
    least, most = _EPOCH_SIZES
    task.epoch_size = min(max(_SHOWS_AN_EPOCH * len(training.scenes), least), most)
    return task


# One site's statistics would spoil the model for all others, so batch norm is frozen.
SCHEDULE = Schedule("muon", 0.0007, batch=32, epochs=5, head_rate=2e-4, frozen_norm=True)
TERMS = f"{credits.OWN}; starts from a model of {credits.PLATES}"
RECIPE = Recipe("keras", data, TERMS, network, SCHEDULE, base="plate-detector")
