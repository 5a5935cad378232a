"""we0091234's plate reader (YOLOv5 and a CRNN), run from its two ONNX files. They are GPL, and are not shipped.

The steps around the networks are written here to be quick, so that the comparison does not flatter edgesight.
"""

from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from sdk.runtime.engine import ort

FILES = "yolov5plate.onnx", "plate_recognition_color.onnx"

_CLASSES = (  # the first is CTC's blank
    "#京沪津渝冀晋蒙辽吉黑苏浙皖闽赣鲁豫鄂湘粤桂琼川贵云藏陕甘青宁新学警港澳挂使领民航危"
    "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ险品"
)
_DETECTOR_SIDE, _PADDING_GREY = 640, 114
_MIN_OBJECTNESS, _MAX_OVERLAP = 0.3, 0.5
_RECOGNIZER_SIZE, _MEAN, _DEVIATION = (168, 48), 0.588, 0.193
_TOP_ROW_ENDS, _BOTTOM_ROW_STARTS = 5 / 12, 1 / 3  # of a two-row plate's height


class Reader:
    """The reader whose files are in `folder`, on one thread."""

    def __init__(self, folder: str) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        self._detector, self._recognizer = (
            ort.InferenceSession(str(Path(folder, name)), options, ["CPUExecutionProvider"]) for name in FILES
        )

    def read(self, photo: np.ndarray) -> list[str]:
        """The texts of the plates in a BGR picture."""
        return [self._recognize(_rectify(photo, corners, has_two_rows)) for corners, has_two_rows in self._find(photo)]

    def _find(self, photo: np.ndarray) -> list[tuple[np.ndarray, bool]]:
        scale = _DETECTOR_SIDE / max(photo.shape[:2])
        width, height = (max(int(side * scale), 1) for side in photo.shape[1::-1])
        left, top = (_DETECTOR_SIDE - width) // 2, (_DETECTOR_SIDE - height) // 2
        canvas = np.full((_DETECTOR_SIDE, _DETECTOR_SIDE, 3), _PADDING_GREY, np.uint8)
        canvas[top : top + height, left : left + width] = cv2.resize(photo, (width, height))
        inputs = np.multiply(np.stack(cv2.split(canvas)[::-1])[None], 1 / 255, dtype=np.float32)
        # A row is a box's centre and size, its objectness, four corners, and scores for one and for two rows.
        rows = self._detector.run(None, {"input": inputs})[0][0]
        rows = rows[rows[:, 4] > _MIN_OBJECTNESS]
        boxes = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]])
        scores = rows[:, 4] * rows[:, 13:].max(axis=1)
        kept = rows[list(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, _MAX_OVERLAP))]
        return [((row[5:13].reshape(4, 2) - (left, top)) / scale, bool(row[14] > row[13])) for row in kept]

    def _recognize(self, plate: np.ndarray) -> str:
        pixels = cv2.resize(plate, _RECOGNIZER_SIZE).transpose(2, 0, 1)[None].astype(np.float32)
        steps = self._recognizer.run(None, {"images": (pixels / 255 - _MEAN) / _DEVIATION})[0][0]
        return "".join(_CLASSES[index] for index, _ in groupby(steps.argmax(axis=1)) if index)


def _rectify(photo: np.ndarray, corners: np.ndarray, has_two_rows: bool) -> np.ndarray:
    """The plate seen from the front, with two rows laid side by side."""
    corners = np.floor(corners)  # it reads more plates from whole pixels
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    width, height = max(int(top), int(bottom), 3), max(int(left), int(right), 3)
    target = np.array([(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)], np.float32)
    plate = cv2.warpPerspective(photo, cv2.getPerspectiveTransform(corners.astype(np.float32), target), (width, height))
    if not has_two_rows:
        return plate
    upper, lower = plate[: int(_TOP_ROW_ENDS * height)], plate[int(_BOTTOM_ROW_STARTS * height) :]
    return np.hstack([cv2.resize(upper, lower.shape[1::-1]), lower])
