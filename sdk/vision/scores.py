"""From a network's logits to calibrated probabilities."""

import math

import numpy as np

SURE = 0.9  # the score that users are told to act on


def softmax(logits: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """Probabilities along the last axis."""
    odds = logits - logits.max(-1, keepdims=True)
    odds = np.exp(odds if temperature == 1 else odds / temperature)
    return odds / odds.sum(-1, keepdims=True)


def logit(probability: float) -> float:
    """The log-odds, kept finite."""
    probability = min(max(probability, 1e-9), 1 - 1e-6)
    return math.log(probability / (1 - probability))


def sigmoid(value: float) -> float:
    """The probability of these log-odds."""
    return 0.5 + 0.5 * math.tanh(value / 2)
