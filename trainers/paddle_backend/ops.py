"""The functions of `keras.ops` that classifiers' losses use, on Paddle's tensors."""

import paddle

__all__ = [
    *("abs", "cast", "exp", "log", "log_softmax", "logsumexp", "maximum", "mean", "minimum", "one_hot", "relu"),
    *("sigmoid", "softmax", "softplus", "sum", "where"),
]


def maximum(tensor: paddle.Tensor, other: paddle.Tensor | float) -> paddle.Tensor:
    """As in Keras, `other` may be a plain number."""
    return paddle.maximum(tensor, other if paddle.is_tensor(other) else paddle.full_like(tensor, other))


def minimum(tensor: paddle.Tensor, other: paddle.Tensor | float) -> paddle.Tensor:
    """As in Keras, `other` may be a plain number."""
    return -maximum(-tensor, -other)
