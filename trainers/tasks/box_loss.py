"""A detector's loss. Cells near an object's centre learn its box (GIoU) and its class (quality focal loss)."""

import numpy as np

from sdk.runtime.spec import ModelSpec
from trainers.tasks.task import Ops, Tensor

STRIDE = 8  # pixels of the input to a cell
_SPREAD = 1 / 7  # of a box's side: the deviation of the Gaussian that weighs the cells round its centre
_LEAST_SPREAD = 0.55 * STRIDE
_BOX_WEIGHT = 2.0


def cell_centres(spec: ModelSpec) -> np.ndarray:
    """The x and y of each cell, row after row."""
    rows, columns = np.indices((spec.size[1] // STRIDE, spec.size[0] // STRIDE), np.float32)
    return (np.stack([columns, rows], -1).reshape(-1, 2) + 0.5) * STRIDE


def box_loss(ops: Ops, spec: ModelSpec, targets: Tensor, boxes: Tensor, scores: Tensor) -> Tensor:
    """`targets` is [batch, objects, 5], `boxes` [batch, cells, 4] and `scores` [batch, cells, classes]."""
    objects, classes = targets[..., :4] * np.array(spec.size * 2, np.float32), targets[..., 4]
    is_object = ops.cast((objects[..., 2] > 0) & (classes >= 0), "float32")

    # Every cell (axis 1) against every object (axis 2). A cell belongs to the object that it is closest to.
    centres, sizes = (objects[..., :2] + objects[..., 2:]) / 2, objects[..., 2:] - objects[..., :2]
    across, down = (ops.abs(cell_centres(spec)[:, axis, None] - centres[:, None, :, axis]) for axis in (0, 1))
    spreads = ops.maximum(_SPREAD * sizes, _LEAST_SPREAD)[:, None]
    closeness = ops.exp(-((across / spreads[..., 0]) ** 2 + (down / spreads[..., 1]) ** 2) / 2) * is_object[:, None]
    closeness = closeness / (ops.max(closeness, axis=1, keepdims=True) + 1e-9)
    owner = ops.one_hot(ops.argmax(closeness, axis=2), targets.shape[1])
    # A large object has many cells, and must not drown out the small ones.
    shares = ops.matmul(owner, ops.rsqrt(ops.sum(closeness, axis=1) + 1)[..., None])[..., 0]
    closeness = ops.max(closeness, axis=2)
    is_inside = (across < sizes[:, None, :, 0] / 2) & (down < sizes[:, None, :, 1] / 2)
    is_ignored = ops.any(is_inside & (classes[:, None] < 0), axis=2) & (closeness < 0.05)

    iou, giou = _overlaps(ops, boxes, ops.matmul(owner, objects))
    weights = closeness * shares
    own_class = ops.matmul(owner, ops.one_hot(ops.cast(ops.maximum(classes, 0), "int32"), len(spec.labels)))
    wanted = own_class * (closeness * (0.4 + 0.6 * ops.stop_gradient(iou)))[..., None]
    cross_entropy = -wanted * ops.log(scores + 1e-7) - (1 - wanted) * ops.log(1 - scores + 1e-7)
    focal = ops.sum((wanted - scores) ** 2 * cross_entropy, axis=-1)
    focal = focal * ops.where(is_ignored, 0.0, ops.where(closeness > 0.05, 2 * shares, 1.0))
    return ops.sum(focal + _BOX_WEIGHT * weights * (1 - giou)) / (ops.sum(weights) + 1)


def _overlaps(ops: Ops, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """The IoU of each pair of boxes, and the generalised IoU, which also has a slope where they do not meet."""

    def area(starts: Tensor, ends: Tensor) -> Tensor:
        sides = ops.maximum(ends - starts, 0.0)
        return sides[..., 0] * sides[..., 1]

    starts, ends = (first[..., :2], second[..., :2]), (first[..., 2:], second[..., 2:])
    shared = area(ops.maximum(*starts), ops.minimum(*ends))
    union = area(starts[0], ends[0]) + area(starts[1], ends[1]) - shared + 1e-3
    hull = area(ops.minimum(*starts), ops.maximum(*ends)) + 1e-3
    return shared / union, shared / union - (hull - union) / hull
