"""A plate recogniser for any country, from your own labelled crops or photos (Keras)."""

from pathlib import Path

import numpy as np

from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.recipe import Option, Recipe, Schedule
from trainers.recipes import plate_recognizer_eu
from trainers.run_folder import Weights
from trainers.tasks.country_reading import CountryTask

_UNHEARD_OF = -6.0  # the bias that a new character starts with


def with_new_alphabet(weights: Weights, old: ModelSpec, new: ModelSpec) -> Weights:
    """The text head keeps what it knows of each character that both alphabets have, and of the blank."""
    known = {label: index for index, label in enumerate(old.labels)}
    sources = np.array([known.get(label, -1) for label in new.labels] + [len(old.labels)])
    converted = dict(weights)
    for name, unknown in ("text_head/kernel", 0.0), ("text_head/bias", _UNHEARD_OF):
        *others, _ = weights[name].shape
        by_step = weights[name].reshape(*others, -1, len(old.labels) + 1)
        converted[name] = np.where(sources >= 0, by_step[..., sources], np.float32(unknown)).reshape(*others, -1)
    return converted


OPTIONS = (
    Option("alphabet", str, "every character that these plates can have (default: the labels', with A-Z and 0-9)"),
    Option("patterns", str, "such as lll-dddd,llldldd, with l a letter, d a digit and x either (default: the labels')"),
    Option("fonts", Path, "a folder of fonts to render plates in, which matters for scripts other than Latin"),
)
SCHEDULE = Schedule("muon", 0.0015, batch=64, epochs=8, head_rate=1e-3)
TERMS = f"{credits.OWN}; starts from a model of {plate_recognizer_eu.TERMS}"
RECIPE = Recipe(
    "keras",
    CountryTask,
    TERMS,
    plate_recognizer_eu.network,
    SCHEDULE,
    base="plate-recognizer-eu",
    convert=with_new_alphabet,
    options=OPTIONS,
)
