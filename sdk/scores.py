"""From a network's logits to calibrated probabilities."""

import math

import numpy as np

SURE = 0.9  # the score that users are told to act on


def softmax(logits: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    odds = np.exp((logits - logits.max(-1, keepdims=True)) / temperature)
    return odds / odds.sum(-1, keepdims=True)


def logit(probability: float) -> float:
    probability = min(max(probability, 1e-9), 1 - 1e-6)
    return math.log(probability / (1 - probability))


def sigmoid(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)


def contested(score: float, rival: float) -> float:
    """What is left of a score when another look at the same thing gave another answer."""
    return score * (1 - rival) / max(1 - score * rival, 1e-9)
