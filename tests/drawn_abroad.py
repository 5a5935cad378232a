"""Plates from outside China, drawn for the tests."""

import numpy as np

from trainers.sample_scene import PLATE_CENTRE, draw_scene
from trainers.synthesis.european_designs import Design
from trainers.synthesis.european_plates import EuropeanPlates

_PLATES = EuropeanPlates(designs=[Design("EU", 1, "lll-ddd", right_band=0, heading=0)])


def face(text, rows=1, seed=0):
    return _PLATES.face(np.random.default_rng(seed), text, rows).image


def scene(text, rows=1, seed=0):
    """The sample car with this plate in place of its own, and the plate's box."""
    image, plate, (x, y) = draw_scene(), face(text, rows, seed), PLATE_CENTRE
    image[y - 40 : y + 40, x - 115 : x + 115] = 60
    left, top = x - plate.shape[1] // 2, y - len(plate) // 2
    image[top : top + len(plate), left : left + plate.shape[1]] = plate
    return image, [left, top, left + plate.shape[1], top + len(plate)]
