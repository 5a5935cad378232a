"""The outputs of YOLOX, YOLOv5 and YOLOv8: a row for each candidate box, over grids of strides 8, 16, 32 and maybe 64.

| Layout | Shape | A row |
|---|---|---|
| YOLOX | cells, 5 + classes | Offsets in the cell, the size's logarithms, objectness, the classes' scores |
| YOLOv5 | 3 x cells, 5 + classes | Centre and size in pixels, objectness, the classes' scores |
| YOLOv8 and 11 | 4 + classes, cells | Centre and size in pixels, the classes' scores |
"""

from dataclasses import dataclass, field
from math import ceil

import numpy as np
import onnx

from export.graph.edit import Builder, set_outputs
from export.request import ExportError
from export.sources.heads.head import Head
from export.sources.hints import Hints

_STRIDES = (8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32)
_ANCHORS = 3  # of YOLOv5, in each cell
_MEGVII = Hints(colour="bgr", fit="letterbox", mean=(0.0,), std=(1.0,), is_bilinear=True)
_ULTRALYTICS = Hints(colour="rgb", fit="letterbox-centre", mean=(0.0,), std=(255.0,), is_bilinear=True)


@dataclass(frozen=True)
class YoloHead(Head):
    """It ends in each candidate's corners, in the input's pixels, and its score for each class."""

    name: str
    conventions: Hints = field()
    thresholds: dict[str, float] = field()  # those of the layout's own demo
    classes: int
    has_objectness: bool = True
    is_transposed: bool = False
    cells: np.ndarray | None = None  # each row's column, row and stride, if its box is relative to them

    kind = "detector"
    fits = "letterbox", "letterbox-centre"

    @classmethod
    def recognise(cls, outputs: list[np.ndarray], size: tuple[int, int]) -> Head | None:
        """As many rows as the grids have cells. Older YOLOv5 files also give their raw grids, which are dropped."""
        if outputs[0].ndim != 3 or any(each.ndim != 5 for each in outputs[1:]):
            return None
        rows = outputs[0][0]
        for strides in _STRIDES:
            cells = _cells(size, strides)
            if rows.shape[1] == len(cells) and _hold_boxes(rows.T, size):
                thresholds = {"min_score": 0.25, "iou": 0.7}
                return cls("a YOLOv8 detector", _ULTRALYTICS, thresholds, len(rows) - 4, False, is_transposed=True)
            if len(rows) == _ANCHORS * len(cells) and _hold_boxes(rows, size):
                return cls("a YOLOv5 detector", _ULTRALYTICS, {"min_score": 0.25, "iou": 0.45}, rows.shape[1] - 5)
            if len(rows) == len(cells) and _hold_scores(rows):
                relative_to = None if _hold_boxes(rows, size) else cells  # its exporter can decode them too
                thresholds = {"min_score": 0.3, "iou": 0.45}
                return cls("a YOLOX detector", _MEGVII, thresholds, rows.shape[1] - 5, cells=relative_to)
        return None

    def check_labels(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """One a class."""
        if len(labels) != self.classes:
            raise ExportError(f"the model is {self.name} of {self.classes} classes, but --labels names {len(labels)}")
        return labels

    def attach(self, model: onnx.ModelProto, outputs: np.ndarray) -> list[np.ndarray]:
        """End in boxes and scores."""
        builder = Builder(model.graph)
        rows = builder.add("Cast", model.graph.output[0].name, to=onnx.TensorProto.FLOAT)
        if self.is_transposed:
            rows = builder.add("Transpose", rows, perm=[0, 2, 1])
        centres, sizes = builder.slice(rows, 0, 2, axis=2), builder.slice(rows, 2, 4, axis=2)
        if self.cells is not None:
            places, strides = self.cells[None, :, :2], self.cells[None, :, 2:].repeat(2, axis=2)
            centres = builder.add("Mul", builder.add("Add", centres, places), strides)
            sizes = builder.add("Mul", builder.add("Exp", sizes), strides)
        halves = builder.add("Mul", sizes, np.array(0.5, np.float32))
        boxes = builder.add("Concat", builder.add("Sub", centres, halves), builder.add("Add", centres, halves), axis=2)
        first_class = 5 if self.has_objectness else 4
        scores = builder.slice(rows, first_class, first_class + self.classes, axis=2)
        if self.has_objectness:
            scores = builder.add("Mul", scores, builder.slice(rows, 4, 5, axis=2))
        model.graph.node.extend(builder.nodes)
        set_outputs(model.graph, [boxes, scores])
        return self._decoded(outputs.astype(np.float32))

    def _decoded(self, rows: np.ndarray) -> list[np.ndarray]:
        """The same ending in numpy, against which the graph's is verified."""
        if self.is_transposed:
            rows = rows.transpose(0, 2, 1)
        centres, sizes = rows[..., :2], rows[..., 2:4]
        if self.cells is not None:
            centres, sizes = (centres + self.cells[:, :2]) * self.cells[:, 2:], np.exp(sizes) * self.cells[:, 2:]
        scores = rows[..., 5:] * rows[..., 4:5] if self.has_objectness else rows[..., 4:]
        return [np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=2), scores]


def _cells(size: tuple[int, int], strides: tuple[int, ...]) -> np.ndarray:
    cells = [
        (column, row, stride)
        for stride in strides
        for row in range(ceil(size[0] / stride))
        for column in range(ceil(size[1] / stride))
    ]
    return np.array(cells, np.float32)


def _hold_scores(rows: np.ndarray) -> bool:
    """Whether all after the box are probabilities. Models that also give key points or masks have more there."""
    return rows.shape[1] > 4 and bool(((rows[:, 4:] >= 0) & (rows[:, 4:] <= 1)).all())


def _hold_boxes(rows: np.ndarray, size: tuple[int, int]) -> bool:
    """Whether the rows begin with a centre and a size in pixels. The centres then spread over the whole input."""
    if not _hold_scores(rows):
        return False
    is_centred = np.allclose(rows[:, :2].mean(0), np.array(size[::-1]) / 2, rtol=0.2)
    # Corners would put the third number beyond the first in every row.
    return bool(is_centred and (rows[:, 2] < rows[:, 0]).any())
