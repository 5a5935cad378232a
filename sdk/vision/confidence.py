"""From named signs of doubt to the probability that an answer is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from sdk.vision.scores import logit, sigmoid

Evidence: TypeAlias = Mapping[str, float]
"""Named measurements of one answer, such as the log-odds of its text or the share of it that is out of frame."""

BIAS = "bias"


@dataclass(frozen=True)
class Confidence:
    """A logistic regression: a weight for each name of evidence, and a "bias". Evidence with no weight is ignored.

    A model file keeps the weights as its spec's `confidence`.
    """

    weights: Mapping[str, float]

    def score(self, evidence: Evidence) -> float:
        """The probability that the answer is right."""
        return sigmoid(self.weights.get(BIAS, 0.0) + self._weigh(evidence))

    def with_more(self, score: float, evidence: Evidence) -> float:
        """What `score` would have been, had this evidence been weighed along with the rest."""
        change = self._weigh(evidence)
        return sigmoid(logit(score) + change) if change else score

    def _weigh(self, evidence: Evidence) -> float:
        return sum([self.weights.get(name, 0.0) * value for name, value in evidence.items()])

    @classmethod
    def fit(
        cls,
        evidence: Sequence[Evidence],
        is_right: Sequence[bool] | np.ndarray,
        *,
        start: Mapping[str, float] | None = None,
        stiffness: float = 1.0,
    ) -> "Confidence":
        """The likeliest weights, drawn towards `start` (or zero) by `stiffness` where the answers say little."""
        start = start or {}
        names = sorted({BIAS, *start, *(name for each in evidence for name in each)})
        features = np.array([[1.0 if name == BIAS else each.get(name, 0.0) for name in names] for each in evidence])
        features, outcomes = features.reshape(-1, len(names)), np.asarray(is_right, float)
        expected = np.array([start.get(name, 0.0) for name in names])

        def loss(weights: np.ndarray) -> float:
            odds = features @ weights
            return (np.logaddexp(0, odds) - outcomes * odds).sum() + stiffness * ((weights - expected) ** 2).sum() / 2

        weights = np.zeros(len(names))
        for _ in range(50):  # Newton's method, with the step halved where it overshoots
            fitted = 0.5 + 0.5 * np.tanh(features @ weights / 2)
            curvature = features.T * (fitted * (1 - fitted)) @ features + stiffness * np.eye(len(names))
            step = np.linalg.solve(curvature, features.T @ (fitted - outcomes) + stiffness * (weights - expected))
            weights = min((weights - step / 2**halvings for halvings in range(6)), key=loss)
        return cls({name: round(float(weight), 4) for name, weight in zip(names, weights, strict=True)})
