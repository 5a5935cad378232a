import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk import CifarClassifier
from sdk.media.frame import ArrayFrame
from sdk.runtime.spec import ModelSpec
from sdk.vision.preprocess import prepare


def blotches(width, height):
    return cv2.resize(np.random.default_rng(0).integers(256, size=(9, 9, 3), dtype=np.uint8), (width, height))


@given(st.integers(100, 400), st.integers(100, 400), st.sampled_from([("linear", 0.01), ("area", 3)]))
def test_a_crop_share_is_a_resize_and_then_a_centre_crop(width, height, way):
    image, (interpolation, tolerance) = blotches(width, height), way
    scale = 64 / min(width, height)
    resized = cv2.resize(image, (round(width * scale), round(height * scale)))
    top, left = (np.array(resized.shape[:2]) - 56) // 2
    spec = ModelSpec("classifier", 56, 56, fit="crop", crop_share=56 / 64, interpolation=interpolation)
    assert cv2.absdiff(prepare(image, spec), resized[top : top + 56, left : left + 56]).mean() < tolerance


@pytest.mark.parametrize("interpolation", ["linear", "area"])
@pytest.mark.parametrize("size", [(1, 1), (65_535, 1), (2, 40_000)])
def test_any_shape_is_cropped_to_the_input(size, interpolation):
    spec = ModelSpec("classifier", 24, 48, fit="crop", crop_share=0.875, interpolation=interpolation)
    prepared = prepare(np.full((*size, 3), 77, np.uint8), spec)
    assert prepared.shape == (24, 48, 3) and (prepared == 77).all()


def test_a_large_picture_is_asked_for_coarsely_and_once():
    asked = []

    class Watched(ArrayFrame):
        def pixels(self, scale=1.0):
            asked.append(scale)
            return super().pixels(scale)

    CifarClassifier().predict_batch([Watched(np.zeros((*size, 3), np.uint8)) for size in [(4096, 5000), (300, 400)]])
    assert asked == [1 / 8, 1]


def test_a_large_jpeg_gets_the_answer_of_its_pixels(scene):
    content = cv2.imencode(".jpg", cv2.resize(scene, (4000, 3000)))[1]
    whole, coarse = CifarClassifier().predict_batch([cv2.imdecode(content, cv2.IMREAD_COLOR), content.tobytes()])
    assert coarse.label == whole.label and coarse.score == pytest.approx(whole.score, abs=0.05)
