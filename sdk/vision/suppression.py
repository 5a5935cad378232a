"""Non-maximum suppression: of detections that overlap, the best stands for all."""

import cv2
import numpy as np

from sdk.vision.detections import Detections
from sdk.vision.geometry import bounding_box, boxes_intersect, overlap


def suppress_by_boxes(detections: Detections, max_iou: float, *, by_class: bool = False) -> Detections:
    """Best first. It compares upright bounding boxes, so it is quick on thousands."""
    if len(detections) < 2:
        return detections
    starts = detections.quads.min(1)
    boxes = np.concatenate([starts, detections.quads.max(1) - starts], 1)
    if by_class:
        return detections[cv2.dnn.NMSBoxesBatched(boxes, detections.scores, detections.classes, 0, max_iou)]
    return detections[cv2.dnn.NMSBoxes(boxes, detections.scores, 0, max_iou)]


def suppress_by_quads(detections: Detections, max_iou: float) -> Detections:
    """Best first. It compares the quads themselves, which keeps tilted neighbours apart."""
    if len(detections) < 2:
        return detections
    order = np.argsort(-detections.scores, kind="stable")
    return detections[order[distinct(detections.quads[order], max_iou, by_union=True)]]


def distinct(quads: np.ndarray, max_overlap: float, *, by_union: bool = False) -> list[int]:
    """The indices of the quads that no earlier, kept quad overlaps by more than this share."""
    boxes = [bounding_box(quad) for quad in quads]
    kept: list[int] = []
    for index, box in enumerate(boxes):
        near = [at for at in kept if boxes_intersect(boxes[at], box)]
        if all(overlap(quads[index], quads[at], by_union) <= max_overlap for at in near):
            kept.append(index)
    return kept
