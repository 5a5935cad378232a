"""Two small models of a network's features that tell a picture of no class: one by example, and one by distance."""

from dataclasses import dataclass

import numpy as np

_BATCH, _RATE, _DECAY = 256, 3e-3, 0.05
_EPOCHS, _LEAST_STEPS = 16, 400
_NOISE = 0.2  # of each feature's spread, added in fitting, so that the model leans on no faint cue
_RIDGE = 0.1  # of the mean variance, added in every direction: a few pictures understate the weak ones


@dataclass(frozen=True)
class Dense:
    """A layer: `inputs @ weights + bias`."""

    weights: np.ndarray
    bias: np.ndarray


def fit_outliers(features: np.ndarray, is_outlier: np.ndarray, units: int) -> tuple[Dense, Dense]:
    """Two layers, with a ReLU between them, that give the log-odds of an outlier. Adam fits them."""
    rng = np.random.default_rng(0)
    mean, spread = features.mean(0), features.std(0)
    spread += 0.1 * spread.mean() + 1e-6  # a feature that hardly varies is not blown up
    inputs, width = (features - mean) / spread, features.shape[1]
    start = rng.normal(0, 0.5 / width**0.5, (width, units)), np.zeros(units), rng.normal(0, 0.1, units), np.zeros(1)
    first, first_bias, second, second_bias = weights = [each.astype(np.float32) for each in start]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    noise = _NOISE * rng.standard_normal((8 * _BATCH, width), np.float32)

    steps = max(_EPOCHS * len(inputs) // _BATCH, _LEAST_STEPS)
    for step in range(steps):
        chosen = rng.integers(len(inputs), size=_BATCH)
        batch = inputs[chosen] + noise[rng.integers(len(noise), size=_BATCH)]
        hidden = np.maximum(batch @ first + first_bias, 0)
        errors = (0.5 + 0.5 * np.tanh((hidden @ second + second_bias) / 2) - is_outlier[chosen]) / _BATCH
        hidden_errors = np.outer(errors, second) * (hidden > 0)
        gradients = batch.T @ hidden_errors, hidden_errors.sum(0), hidden.T @ errors, errors.sum()
        rate = _RATE * min(step / 30, 1 - step / steps)  # it warms up, and then decays to nothing
        for weight, gradient, moving_mean, moving_square in zip(weights, gradients, means, squares, strict=True):
            moving_mean += 0.1 * (gradient - moving_mean)
            moving_square += 0.01 * (gradient * gradient - moving_square)
            weight -= rate * (moving_mean / (np.sqrt(moving_square) + 1e-8) + _DECAY * weight)
    return Dense(first / spread[:, None], first_bias - mean / spread @ first), Dense(second[:, None], second_bias)


def fit_distances(features: np.ndarray, targets: np.ndarray) -> tuple[Dense, np.ndarray]:
    """A layer that whitens the features, and a row for each class's centre after it.

    Distances there are Mahalanobis distances, under a covariance that the classes share.
    """
    classes, members = np.unique(targets, return_inverse=True)
    centres = np.stack([features[targets == each].mean(0) for each in classes])
    residues = features - centres[members]
    variances, directions = np.linalg.eigh(residues.T @ residues / len(residues))
    whitening = directions / np.sqrt(len(variances) * (variances + _RIDGE * variances.mean() + 1e-8))
    middle = centres.mean(0)
    return Dense(whitening, -middle @ whitening), (centres - middle) @ whitening
