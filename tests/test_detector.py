"""`Detector`, on small networks whose answers are known."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from export.model_files import with_spec
from sdk.errors import ImageError, ModelError, SdkError
from sdk.runtime.model_file import SHIPPED
from sdk.runtime.spec import ModelSpec
from sdk.vision.detector import MAX_DETECTIONS, Detector, select_boxes

SPEC = ModelSpec("detector", 64, 64, fit="letterbox", labels=("cat", "dog"), thresholds={"min_score": 0.3, "iou": 0.5})
PLACES = [
    ([8, 4, 24, 20], [0.8, 0.4]),
    ([9, 4, 25, 20], [0.7, 0.1]),  # the same cat again
    ([9, 5, 25, 21], [0.1, 0.9]),  # a dog in the same place
    ([50, 20, 80, 40], [0.5, 0.0]),  # it reaches out of the picture
    ([0, 50, 10, 60], [0.6, 0.0]),  # in the padding under a wide picture
    ([30, 4, 40, 14], [0.2, 0.0]),
]
WIDE = np.zeros((100, 200, 3), np.uint8)


def model_file(folder, spec=SPEC):
    """A model that gives `PLACES` for every picture."""
    nodes = [
        helper.make_node("Cast", ["image"], ["pixels"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMin", ["pixels"], ["least"], axes=[1, 2, 3]),
        helper.make_node("Squeeze", ["least", "last"], ["column"]),
        helper.make_node("Mul", ["column", "zero"], ["zeros"]),
        helper.make_node("Add", ["zeros", "fixed_boxes"], ["boxes"]),
        helper.make_node("Add", ["zeros", "fixed_scores"], ["scores"]),
    ]
    constants = {
        "last": np.array([3]),
        "zero": np.float32(0),
        "fixed_boxes": np.float32([box for box, _ in PLACES]),
        "fixed_scores": np.float32([scores for _, scores in PLACES]),
    }
    graph = helper.make_graph(
        nodes,
        "fixed",
        [helper.make_tensor_value_info("image", TensorProto.UINT8, ["batch", 64, 64, 3])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("boxes", "scores")],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=8)
    path = folder / "fixed.onnx"
    path.write_bytes(with_spec(model.SerializeToString(), spec))
    return path


def test_boxes_come_back_in_the_pictures_pixels_best_first(tmp_path):
    found = Detector(model_file(tmp_path)).predict(WIDE)
    assert [(each.label, each.index, round(each.score, 2)) for each in found] == [
        ("dog", 1, 0.9),
        ("cat", 0, 0.8),
        ("cat", 0, 0.5),
    ]
    assert found[1].box == (25, 12.5, 75, 62.5)
    assert found[1].corners == ((25, 12.5), (75, 12.5), (75, 62.5), (25, 62.5))
    assert found[2].box == (156.2, 62.5, 200, 100)


def test_a_centred_letterbox_is_undone(tmp_path):
    found = Detector(model_file(tmp_path, replace(SPEC, fit="letterbox-centre"))).predict(WIDE)
    assert found[-1].box == (156.2, 12.5, 200, 75)


def test_a_jpeg_that_is_decoded_small_gives_boxes_at_its_full_size(tmp_path):
    large, detector = np.zeros((800, 1600, 3), np.uint8), Detector(model_file(tmp_path))
    assert detector.predict(cv2.imencode(".jpg", large)[1].tobytes()) == detector.predict(large)
    assert detector.predict(large)[1].box == (200, 100, 600, 500)


@pytest.mark.parametrize(("min_score", "count"), [(0, 4), (0.6, 2), (1, 0)])
def test_min_score(tmp_path, min_score, count):
    assert len(Detector(model_file(tmp_path), min_score=min_score).predict(WIDE)) == count


def test_min_score_applies_to_the_calibrated_score(tmp_path):
    doubled_odds = replace(SPEC, confidence={"bias": float(np.log(2)), "log_odds": 1.0})
    scores = [each.score for each in Detector(model_file(tmp_path, doubled_odds)).predict(WIDE)]
    assert scores == pytest.approx([18 / 19, 8 / 9, 2 / 3, 1 / 3])


def test_batches_threads_and_pickles_agree(tmp_path):
    detector, pictures = Detector(model_file(tmp_path)), [WIDE, WIDE[:, :50], WIDE[:1, :1]]
    expected = [detector.predict(picture) for picture in pictures]
    assert pickle.loads(pickle.dumps(detector)).predict_batch(pictures) == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(detector.predict, pictures * 5)) == expected * 5


def test_mistakes_are_named(tmp_path):
    with pytest.raises(SdkError, match="min_score is 50"):
        Detector(model_file(tmp_path), min_score=50)
    with pytest.raises(ModelError, match="is a classifier model"):
        Detector(SHIPPED / "digits.onnx")
    with pytest.raises(ImageError, match="use predict"):
        Detector(model_file(tmp_path)).predict_batch(WIDE)


@given(st.integers(0, 1000), st.integers(1, 300), st.floats(0, 1))
def test_selected_boxes_are_sorted_and_distinct(seed, count, min_score):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 40, (count, 2))
    boxes = np.float32(np.hstack([corners, corners + rng.uniform(5, 24, (count, 2))]))
    scores = rng.random((count, 2), np.float32)
    found = select_boxes(boxes, scores, SPEC, min_score)
    assert (np.diff(found.scores) <= 0).all() and (found.scores >= np.float32(min_score)).all()
    assert found.scores[:1].tolist() == ([scores.max()] if scores.max() >= min_score else [])
    starts, ends = found.quads[:, 0], found.quads[:, 2]
    shared = (np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)).clip(0).prod(2)
    areas = (ends - starts).prod(1)
    ious = np.triu(shared / (areas[:, None] + areas - shared) * (found.classes[:, None] == found.classes), 1)
    assert (ious <= 0.5001).all()


def test_a_crowd_is_limited():
    corners = np.indices((90, 90), np.float32).reshape(2, -1).T * 10
    scores = np.random.default_rng(0).random((len(corners), 2), np.float32)
    found = select_boxes(np.hstack([corners, corners + 5]), scores, SPEC, 0)
    assert found.scores.tolist() == np.sort(scores.max(1))[::-1][:MAX_DETECTIONS].tolist()
