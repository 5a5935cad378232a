"""The functions of `keras.ops` that classifiers' losses use, on Paddle's tensors."""

import paddle
from paddle.nn import functional

abs, cast, exp, log, logsumexp = paddle.abs, paddle.cast, paddle.exp, paddle.log, paddle.logsumexp
mean, sum, where = paddle.mean, paddle.sum, paddle.where
log_softmax, softmax, one_hot = functional.log_softmax, functional.softmax, functional.one_hot
relu, sigmoid, softplus = functional.relu, functional.sigmoid, functional.softplus


def maximum(tensor: paddle.Tensor, other: paddle.Tensor | float) -> paddle.Tensor:
    """As in Keras, `other` may be a plain number."""
    return paddle.maximum(tensor, other if paddle.is_tensor(other) else paddle.full_like(tensor, other))


def minimum(tensor: paddle.Tensor, other: paddle.Tensor | float) -> paddle.Tensor:
    """As in Keras, `other` may be a plain number."""
    return -maximum(-tensor, -other)
