"""The blocks that the Keras recipes are built from."""

from typing import Any

import keras
import tensorflow as tf

from sdk.runtime.spec import ModelSpec

Pair = int | tuple[int, int]


class FusedBatchNorm(keras.layers.Layer):
    """Batch norm on TensorFlow's fused kernel, four times as fast on a CPU as the stock layer.

    With `frozen` it keeps its statistics, which a few hundred pictures would only spoil.
    """

    def __init__(self, frozen: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.frozen = frozen

    def build(self, shape: tuple[int, ...]) -> None:
        self.scale = self.add_weight(shape=shape[-1:], initializer="ones")
        self.offset = self.add_weight(shape=shape[-1:], initializer="zeros")
        self.mean = self.add_weight(shape=shape[-1:], initializer="zeros", trainable=False)
        self.variance = self.add_weight(shape=shape[-1:], initializer="ones", trainable=False)

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        learning = bool(training) and not self.frozen
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs,
            *(each.value for each in (self.scale, self.offset, self.mean, self.variance)),
            epsilon=2e-5,
            is_training=learning,
            exponential_avg_factor=0.05 if learning else 1.0,
        )
        if learning:
            self.mean.assign(mean)
            self.variance.assign(variance)
        return outputs

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


def pixels(spec: ModelSpec) -> keras.KerasTensor:
    return keras.Input((spec.height, spec.width, spec.channels), name="image")


def conv(x: keras.KerasTensor, filters: int, kernel: Pair = 3, stride: Pair = 1, pad: bool = True) -> keras.KerasTensor:
    """Convolution, batch norm and ReLU. The norm makes scaling the pixels needless."""
    x = keras.layers.Conv2D(filters, kernel, stride, "same" if pad else "valid", use_bias=False)(x)
    return keras.layers.ReLU()(FusedBatchNorm()(x))


def residual(x: keras.KerasTensor, kernel: Pair = 3) -> keras.KerasTensor:
    y = keras.layers.Conv2D(x.shape[-1], kernel, padding="same", use_bias=False)(x)
    return keras.layers.ReLU()(x + FusedBatchNorm()(y))


def pooled_logits(x: keras.KerasTensor, spec: ModelSpec) -> keras.KerasTensor:
    pooled = keras.layers.GlobalAveragePooling2D()(x)
    return keras.layers.Dense(len(spec.labels), kernel_initializer="zeros", name="head")(pooled)
