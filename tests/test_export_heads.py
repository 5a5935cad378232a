"""Detectors and line recognisers from elsewhere."""

import numpy as np
import pytest

from export.pipeline import export
from export.request import ExportError, Request
from sdk.text.reader import TextReader
from sdk.vision.detector import Detector
from tests.networks import colour_reader, yolo


@pytest.mark.parametrize(
    ("layout", "box", "score"),
    [
        ("yolox", (24, 40, 88, 72), 0.6),  # BGR, from the top left
        ("yolox decoded", (24, 40, 88, 72), 0.6),
        ("yolov5", (24, 24, 88, 56), 0.8),  # RGB, centred
        ("yolov8", (24, 24, 88, 56), 0.8),
    ],
)
def test_a_yolo_becomes_a_detector(layout, box, score, tmp_path):
    export(Request(yolo(tmp_path / "yolo.onnx", layout), tmp_path / "model.onnx", labels="cat,dog"))
    (found,) = Detector(tmp_path / "model.onnx").predict(np.full((96, 128, 3), (153, 0, 204), np.uint8))
    assert (
        found.label == "dog" and found.box == pytest.approx(box, abs=0.1) and found.score == pytest.approx(score, 1e-3)
    )


def test_ultralytics_metadata_gives_the_labels_and_a_wrong_count_names_the_kind(tmp_path):
    source = yolo(tmp_path / "yolo.onnx", "yolov8", {"names": "{0: 'cat', 1: 'dog'}", "stride": "32"})
    export(Request(source, tmp_path / "model.onnx"))
    assert Detector(tmp_path / "model.onnx").labels == ("cat", "dog")
    with pytest.raises(ExportError, match="a YOLOv8 detector of 2 classes, but --labels names 3"):
        export(Request(source, tmp_path / "other.onnx", labels="a,b,c"))


FLAGS = {"labels": "b,g,r", "colour": "bgr", "mean": [127.5], "std": [127.5]}


@pytest.mark.parametrize(
    ("form", "flags"),
    [
        ({"metadata": {"character": "b\ng\nr"}}, {}),
        ({"blank_first": False, "ending": "y = Identity(steps)"}, FLAGS),
        ({"ending": "y = Transpose<perm=[1, 0, 2]>(steps)"}, FLAGS),
    ],
    ids=["pp-ocr", "blank last", "time first"],
)
def test_a_ctc_recogniser_becomes_a_text_reader(form, flags, tmp_path):
    export(Request(colour_reader(tmp_path / "ctc.onnx", **form), tmp_path / "model.onnx", **flags))
    colours = {"b": (255, 0, 0), "g": (0, 255, 0), "r": (0, 0, 255), "-": (128, 128, 128)}
    texts = "r-rgb", "bg" * 30  # the second is wider than the least width
    lines = [np.uint8([[colours[each] for each in text]]).repeat(32, axis=0).repeat(32, axis=1) for text in texts]
    assert [line.text for line in TextReader(tmp_path / "model.onnx").predict_batch(lines)] == ["rrgb", "bg" * 30]
