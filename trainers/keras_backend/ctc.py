"""The CTC loss, by the fastest route of each back end."""

import keras
from keras import ops

from trainers.tasks.task import Tensor


def ctc_loss(texts: Tensor, logits: Tensor) -> Tensor:
    """See `trainers.tasks.losses.ctc`."""
    _, steps, classes = logits.shape
    lengths = ops.sum(ops.cast(texts >= 0, "int32"), -1)
    all_steps = ops.full_like(lengths, steps)
    if keras.backend.backend() != "tensorflow":
        return ops.ctc_loss(ops.maximum(texts, 0), logits, lengths, all_steps, mask_index=classes - 1)

    import tensorflow as tf

    # Only sparse labels reach TensorFlow's compiled kernel; Keras would give it dense ones.
    # It refuses an empty text, so that gets a stand-in, and then the loss of its one path: all blanks.
    filled = tf.concat([tf.maximum(texts[:, :1], 0), texts[:, 1:]], 1)
    places = tf.where(filled >= 0)
    labels = tf.SparseTensor(places, tf.gather_nd(filled, places), tf.shape(texts, tf.int64))
    losses = tf.compat.v1.nn.ctc_loss(labels, logits, all_steps, time_major=False)
    return tf.where(lengths > 0, losses, tf.reduce_sum(tf.reduce_logsumexp(logits, -1) - logits[..., -1], -1))
