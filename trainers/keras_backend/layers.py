"""The blocks that the Keras recipes are built from."""

from typing import Any

import keras
from keras import ops

from sdk.runtime.spec import ModelSpec
from trainers.tasks.task import Tensor

Pair = int | tuple[int, int]

_EPSILON = 2e-5
_BATCH_SHARE = 0.05  # of each batch in the running statistics


@keras.saving.register_keras_serializable("edgesight")
class FusedBatchNorm(keras.layers.Layer):
    """Batch norm that on TensorFlow uses the fused kernel, four times as fast on a CPU as the stock layer.

    With `frozen` it keeps its statistics, which a few hundred pictures would only spoil.
    """

    def __init__(self, frozen: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.frozen = frozen

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "frozen": self.frozen}

    def build(self, shape: tuple[int, ...]) -> None:
        self.scale = self.add_weight(name="scale", shape=shape[-1:], initializer="ones")
        self.offset = self.add_weight(name="offset", shape=shape[-1:], initializer="zeros")
        self.mean = self.add_weight(name="mean", shape=shape[-1:], initializer="zeros", trainable=False)
        self.variance = self.add_weight(name="variance", shape=shape[-1:], initializer="ones", trainable=False)

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        learning = bool(training) and not self.frozen
        normalise = _fused_norm if keras.backend.backend() == "tensorflow" else _plain_norm
        weights = (each.value for each in (self.scale, self.offset, self.mean, self.variance))
        outputs, mean, variance = normalise(inputs, *weights, learning=learning)
        if learning:
            self.mean.assign(mean)
            self.variance.assign(variance)
        return outputs

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


def _fused_norm(inputs: Tensor, *weights: Tensor, learning: bool) -> tuple[Tensor, ...]:
    import tensorflow as tf

    share = _BATCH_SHARE if learning else 1.0
    return tuple(
        tf.compat.v1.nn.fused_batch_norm(
            inputs, *weights, epsilon=_EPSILON, is_training=learning, exponential_avg_factor=share
        )
    )


def _plain_norm(inputs: Tensor, *weights: Tensor, learning: bool) -> tuple[Tensor, ...]:
    """The same in plain operations, which JAX's compiler fuses by itself."""
    scale, offset, running_mean, running_variance = weights
    mean, variance = running_mean, running_variance
    if learning:
        mean, variance = ops.mean(inputs, (0, 1, 2)), ops.var(inputs, (0, 1, 2))
        running_mean += _BATCH_SHARE * (mean - running_mean)
        running_variance += _BATCH_SHARE * (variance - running_variance)
    return (inputs - mean) * (scale * ops.rsqrt(variance + _EPSILON)) + offset, running_mean, running_variance


def pixels(spec: ModelSpec) -> keras.KerasTensor:
    """The network's input."""
    return keras.Input((spec.height, spec.width, spec.channels), name="image")


def conv(x: keras.KerasTensor, filters: int, kernel: Pair = 3, stride: Pair = 1, pad: bool = True) -> keras.KerasTensor:
    """Convolution, batch norm and ReLU. The norm makes scaling the pixels needless."""
    x = keras.layers.Conv2D(filters, kernel, stride, "same" if pad else "valid", use_bias=False)(x)
    return keras.layers.ReLU()(FusedBatchNorm()(x))


def residual(x: keras.KerasTensor, kernel: Pair = 3) -> keras.KerasTensor:
    """One convolution with batch norm, added to its input."""
    y = keras.layers.Conv2D(x.shape[-1], kernel, padding="same", use_bias=False)(x)
    return keras.layers.ReLU()(x + FusedBatchNorm()(y))


def pooled_logits(x: keras.KerasTensor, spec: ModelSpec) -> keras.KerasTensor:
    """A classifier's head: the mean over the picture, and a logit a class."""
    pooled = keras.layers.GlobalAveragePooling2D()(x)
    return keras.layers.Dense(len(spec.labels), kernel_initializer="zeros", name="head")(pooled)
