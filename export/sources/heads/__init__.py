"""What an outside network's output means, and the ending that turns it into what the SDK reads."""

import numpy as np

from export.request import ExportError
from export.sources.heads.classifier import ClassifierHead
from export.sources.heads.ctc import CtcHead
from export.sources.heads.head import Head
from export.sources.heads.yolo import YoloHead

__all__ = ["Head", "recognise_head"]


def recognise_head(outputs: list[np.ndarray], size: tuple[int, int], name: str) -> Head:
    """The head that gives these outputs for one flat picture of this height and width."""
    for kind in ClassifierHead, YoloHead, CtcHead:
        if head := kind.recognise(outputs, size):
            return head
    shapes = " and ".join("x".join(map(str, each.shape)) for each in outputs)
    raise ExportError(
        f"{name} is a model of another kind: it gives {shapes}. Expected a classifier, a YOLOX, YOLOv5 or YOLOv8 "
        "detector exported without suppression, or a CTC line recogniser"
    )
