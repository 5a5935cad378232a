"""How far apart the outputs of two forms of one network are."""

from collections.abc import Callable

import numpy as np

Network = Callable[[np.ndarray], list[np.ndarray]]

_LEAST_RANGE = 0.01  # outputs that hardly vary would make any rounding look large


def largest_difference(expected: list[np.ndarray], found: list[np.ndarray]) -> float:
    """The largest difference, as a share of its output's range. It is infinite if either holds a NaN."""
    shares = [np.abs(a - b).max() / _range_of(a) for a, b in zip(expected, found, strict=True)]
    return float(np.nan_to_num(np.max(shares), nan=np.inf))


def _range_of(output: np.ndarray) -> float:
    """A single value, such as one picture's one logit, spans nothing, so it is measured against its own size."""
    return max(float(np.ptp(output)), _LEAST_RANGE) if output.size > 1 else max(abs(output.item()), 1.0)


def run_singly(network: Network, inputs: np.ndarray) -> list[np.ndarray]:
    """The outputs for a batch, from a network that may take only one input at a time."""
    return [np.concatenate(output) for output in zip(*map(network, inputs[:, None]), strict=True)]
