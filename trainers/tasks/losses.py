"""Losses that tasks share. `ops` is the namespace that `Task.loss` is given."""

from trainers.tasks.task import Ops, Tensor


def cross_entropy(ops: Ops, targets: Tensor, logits: Tensor, smoothing: float = 0.0) -> Tensor:
    """The mean over the batch. A target of -1 means not known, and costs nothing."""
    classes = logits.shape[-1]
    is_known = ops.cast(targets >= 0, "float32")
    wanted = ops.one_hot(ops.maximum(targets, 0), classes) * (1 - smoothing) + smoothing / classes
    return -ops.mean(is_known * ops.sum(wanted * ops.log_softmax(logits), -1))


def binary_cross_entropy(ops: Ops, wanted: Tensor, logits: Tensor) -> Tensor:
    """One loss for each logit, against probabilities of the same shape."""
    return ops.softplus(logits) - wanted * logits


def ctc(ops: Ops, texts: Tensor, logits: Tensor) -> Tensor:
    """One CTC loss a sample (Keras only).

    `logits` is [batch, steps, symbols + 1], with the blank last. `texts` holds the symbols' indices, padded with -1,
    so a row of -1 alone is the empty text. Each text must fit: a step a symbol, and one more between two alike.
    """
    from trainers.keras_backend.ctc import ctc_loss

    return ctc_loss(ops.cast(texts, "int32"), logits)
