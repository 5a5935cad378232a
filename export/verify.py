"""Checking that two forms of a model give the same answers."""

import numpy as np

from export.request import ExportError
from sdk.runtime.agreement import largest_difference

EXACT, HALF_WEIGHTS = 2e-3, 3e-2  # the largest difference allowed, as a share of the outputs' range
VERIFIED_PICTURES = 32


def check_agreement(
    expected: list[np.ndarray], found: list[np.ndarray], source: str, copy: str, tolerance: float = EXACT
) -> float:
    """The largest difference, as a share of the outputs' range. Raises if it is over the tolerance."""
    shapes = [[each.shape for each in outputs] for outputs in (expected, found)]
    if shapes[0] != shapes[1]:
        raise ExportError(f"{source} gives outputs of shape {shapes[0]}, but {copy} gives {shapes[1]}")
    worst = largest_difference(expected, found)
    if worst > tolerance:
        raise ExportError(
            f"{source} and {copy} disagree by {worst:.2%} of the outputs' range; the limit is {tolerance:.1%}"
        )
    return worst
