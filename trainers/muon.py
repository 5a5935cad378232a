"""Muon (Jordan et al., 2024) in numpy, for both frameworks. Paddle has none, and Keras' skips convolutions."""

import numpy as np

from trainers.recipe import Schedule

_MOMENTUM = 0.9
_SQUARE_DECAY = 0.99
_VECTOR_SHARE = 0.25  # of the rate, for Adam on biases and scales


class Muon:
    """Kernels take orthogonalised steps of the rate times their own norm, and keep that norm: no decay needs tuning.

    That suits a kernel with batch norm after it. Layers with "head" in their name have none, and take Adam's steps.
    """

    def __init__(self, named_weights: list[tuple[str, np.ndarray]], schedule: Schedule, outputs_last: bool) -> None:
        self._rate, self._head_rate = schedule.rate, schedule.head_rate
        self._outputs_last = outputs_last
        self._is_head = ["head" in name for name, _ in named_weights]
        self._is_kernel = [weight.ndim == 4 and "head" not in name for name, weight in named_weights]
        moments = [np.zeros_like(weight) for _, weight in named_weights for _ in range(2)]
        self.state = [*moments, np.zeros((), np.int64)]

    def step(self, weights: list[np.ndarray], gradients: list[np.ndarray], rate_share: float) -> list[np.ndarray]:
        self.state[-1] += 1
        steps = int(self.state[-1])
        moved = []
        for index, (weight, gradient) in enumerate(zip(weights, gradients, strict=True)):
            mean, square = self.state[2 * index : 2 * index + 2]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            if self._is_kernel[index]:
                moved.append(self._turn(weight, _MOMENTUM * mean + (1 - _MOMENTUM) * gradient, rate_share))
                continue
            square += (1 - _SQUARE_DECAY) * (gradient * gradient - square)
            rate = rate_share * (self._head_rate if self._is_head[index] else _VECTOR_SHARE * self._rate)
            spread = np.sqrt(square / (1 - _SQUARE_DECAY**steps)) + 1e-8
            moved.append(weight - rate / (1 - _MOMENTUM**steps) * mean / spread)
        return moved

    def _turn(self, weight: np.ndarray, direction: np.ndarray, rate_share: float) -> np.ndarray:
        rows = direction.reshape(-1, weight.shape[-1]) if self._outputs_last else direction.reshape(len(weight), -1)
        update = _orthogonalise(rows).reshape(weight.shape)
        norm = np.linalg.norm(weight)
        turned = weight - update * (rate_share * self._rate * norm / (np.linalg.norm(update) + 1e-12))
        return turned * (norm / np.linalg.norm(turned))


def _orthogonalise(matrix: np.ndarray) -> np.ndarray:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(5):  # Newton-Schulz, with the paper's coefficients
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
