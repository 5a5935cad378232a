"""The signs of doubt about a plate. The confidence model in the recogniser's file weighs them into its score."""

import math
from collections.abc import Sequence

import numpy as np

from sdk.plates.looks import Look
from sdk.text.format import TextFormat
from sdk.vision.confidence import Evidence
from sdk.vision.geometry import region, share_outside, sides
from sdk.vision.scores import logit

_SUREST = 0.999  # beyond this, a network's probabilities differ only by chance
_LEAST_LIKELY = 1e-4
_SURELY_COVERED = 0.5  # more adds no doubt, so that a covered plate which can be read is still reported
_CHARACTERS = 0.035, 0.18, 0.965, 0.82  # the part of a plate that holds them, in its shares
_ONE_CHARACTER = 0.1  # about its share of that part
_CLEAR_WIDTH = 80  # pixels; a narrower plate has strokes of about one pixel


def of_reading(merged: Look, looks: Sequence[Look], text_format: TextFormat) -> Evidence:
    """What the pixels of a crop say. `merged` is the average of the `looks`."""
    return {
        "read": logit(min(merged.chance * merged.whole, _SUREST)),
        "covered": min((1 - merged.uncovered) / _SURELY_COVERED, 1.0),
        "wrong_colour": _wrong_colour(merged, text_format),
        "second_look": float(len(looks) > 1),
        "looks_disagree": sum([look.text != merged.text for look in looks]) / len(looks),
    }


def of_place(corners: np.ndarray, score: float, width: int, height: int, scale: float) -> Evidence:
    """What its place in a picture, decoded at `scale`, adds. For a plain plate in full view, it is all zero."""
    return {
        "unlike_a_plate": _surprise(score),
        "out_of_frame": min(share_outside(region(corners, *_CHARACTERS), width, height) / _ONE_CHARACTER, 1.0) ** 0.5,
        "at_edge": float(_ends_at_one_edge(corners, width)),
        "small": max(math.log(_CLEAR_WIDTH / max(sides(corners)[0] * scale, 1)), 0.0),
    }


def _ends_at_one_edge(corners: np.ndarray, width: int) -> bool:
    """Where texts vary in length, what is left of a cut plate looks whole. A crop reaches both edges."""
    across = corners[:, 0].tolist()
    reach = _ONE_CHARACTER / 2 * (max(across) - min(across))
    return (min(across) < reach) != (max(across) > width - reach)


def _surprise(probability: float) -> float:
    return -math.log(max(probability, _LEAST_LIKELY))


def _wrong_colour(look: Look, text_format: TextFormat) -> float:
    """A text with its last character lost or invented can look legal, but then for a plate of another colour."""
    patterns = text_format.matching(look.text)
    if not patterns or not all(pattern.colours for pattern in patterns):
        return 0.0
    fitting = {"unknown"}.union(*[pattern.colours for pattern in patterns])
    return sum([chance for colour, chance in look.traits["colour"].items() if colour not in fitting])
