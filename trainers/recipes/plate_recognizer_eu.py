"""The shipped recogniser of European plates: the Chinese one's network, taught mostly on rendered plates (Keras)."""

from trainers.datasets import credits
from trainers.recipe import Recipe, Schedule
from trainers.recipes.plate_recognizer import network
from trainers.tasks.european_reading import EuropeanTask

TERMS = (
    "plates rendered in our own dies and in open fonts (OFL-1.1, MIT and Gutenberg Labo's free licence); "
    f"photos of PiotrZawiej/license_plate_detector (terms unstated); {credits.PLATES}"
)
RECIPE = Recipe("keras", EuropeanTask, TERMS, network, Schedule("muon", 0.005, batch=64, epochs=100))
