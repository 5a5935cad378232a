"""One loss for each kind of model."""

from collections.abc import Callable

import tensorflow as tf

from sdk.plates.grammar import Layout
from sdk.runtime.spec import ModelSpec


def loss_for(spec: ModelSpec, label_smoothing: float) -> Callable[..., tf.Tensor]:
    """The loss takes the targets, and then the network's outputs."""
    losses: dict[str, Callable[..., tf.Tensor]] = {
        "classifier": lambda targets, logits: _cross_entropy(targets, logits, label_smoothing),
        "plate-detector": _detector_loss,
        "plate-refiner": _refiner_loss,
        "plate-recognizer": _recognizer_loss,
    }
    return losses[spec.kind]


def _cross_entropy(targets: tf.Tensor, logits: tf.Tensor, smoothing: float = 0.0) -> tf.Tensor:
    """A target of -1 means not known, and costs nothing."""
    wanted = tf.one_hot(targets, logits.shape[-1]) * (1 - smoothing) + smoothing / logits.shape[-1]
    return -tf.reduce_mean(tf.reduce_sum(wanted * tf.nn.log_softmax(logits), -1))


def _detector_loss(targets: tf.Tensor, grid: tf.Tensor) -> tf.Tensor:
    is_plate, is_clear, logits = targets[..., 0], targets[..., 1], grid[..., 0]
    # The mild focal term spares the easy background; plates count double, since a miss is final and an alarm is not.
    focus = tf.abs(is_plate - tf.sigmoid(logits)) * (1 + is_plate) * is_clear
    presence = tf.reduce_sum(focus * tf.nn.sigmoid_cross_entropy_with_logits(is_plate, logits))
    nearness = tf.exp(-0.7 * targets[..., 4:5])  # a pixel matters more on a small plate
    weights = tf.concat([nearness, nearness, tf.ones_like(targets[..., 4:]) * [2.0, 1.5, 2.0, 1.0]], -1)
    pose = tf.reduce_sum(is_plate[..., None] * weights * tf.abs(grid[..., 1:] - targets[..., 2:]))
    return (presence + 0.5 * pose) / (tf.reduce_sum(is_plate) + 1)


def _refiner_loss(targets: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    presence = tf.nn.sigmoid_cross_entropy_with_logits(targets[:, 0], outputs[:, 0])
    corners = tf.reduce_sum(tf.abs(outputs[:, 1:] - targets[:, 2:]) * ([2.5, 1.0] * 4), -1)
    return tf.reduce_mean(presence + targets[:, 1] * corners)


def _recognizer_loss(targets: tf.Tensor, columns: tf.Tensor, traits: tf.Tensor) -> tf.Tensor:
    has_text = targets[:, 0] >= 0
    texts, columns = tf.boolean_mask(targets[:, :-2], has_text), tf.boolean_mask(columns, has_text)
    places = tf.where(texts >= 0)
    labels = tf.SparseTensor(places, tf.gather_nd(texts, places), tf.shape(texts, tf.int64))
    steps = tf.fill(tf.shape(columns)[:1], columns.shape[1])
    text = tf.compat.v1.nn.ctc_loss(labels, columns, steps, time_major=False)  # the blank is the last class
    text = tf.minimum(text, 3 + 0.4 * text)  # about one real label in a hundred is wrong, and should pull less
    colour = _cross_entropy(targets[:, -2], traits[:, : -len(Layout)])
    layout = _cross_entropy(targets[:, -1], traits[:, -len(Layout) :])
    return tf.reduce_sum(text) / targets.shape[0] + 0.3 * colour + layout
