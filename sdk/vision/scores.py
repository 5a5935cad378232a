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


def after_second_look(best: float, other: float, agree: bool) -> float:
    """The better of two looks at one thing flatters itself, so the other has a say even when they agree."""
    return 0.85 * best + 0.15 * other if agree else best * (1 - other) / max(1 - best * other, 1e-9)
