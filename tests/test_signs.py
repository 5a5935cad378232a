"""`SignDetector` with the shipped files, on drawn scenes and on real ones."""

import pickle

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks.detection import score_detector
from sdk.errors import ModelError
from sdk.media.font import font
from sdk.runtime.model_file import SHIPPED
from sdk.vision.classifier import Classifier
from sdk.vision.detector import Detector
from sdk.vision.geometry import overlap, rectangle
from sdk.vision.scores import SURE
from sdk.vision.signs import SignDetector
from trainers.datasets import folders

RED, WHITE, BLACK = (30, 30, 190), (235, 235, 235), (20, 20, 20)


@pytest.fixture(scope="module")
def signs():
    return SignDetector()


def road(width=1360, height=800):
    """Sky over a field, with some grain."""
    ground = cv2.resize(
        np.uint8([[[225, 190, 160]], [[190, 180, 170]], [[70, 110, 80]], [[90, 90, 90]]]), (width, height)
    )
    return cv2.add(ground, np.random.default_rng(0).integers(0, 12, ground.shape, np.uint8))


def put_sign(image, name, left, top, side):
    """A give-way or no-entry sign, or a speed limit of that value. Its digits are in a font that training lacks."""
    face = cv2.resize(image[top : top + side, left : left + side], (200, 200))
    if name == "give-way":
        cv2.fillPoly(face, [np.array([[0, 5], [199, 5], [100, 195]])], RED)
        cv2.fillPoly(face, [np.array([[35, 26], [164, 26], [100, 148]])], WHITE)
    else:
        cv2.circle(face, (100, 100), 99, RED, -1)
    if name == "no-entry":
        cv2.rectangle(face, (22, 82), (178, 118), WHITE, -1)
    elif name.isdigit():
        cv2.circle(face, (100, 100), 75, WHITE, -1)
        sheet = Image.new("L", (400, 200))
        ImageDraw.Draw(sheet).text((10, 10), name, 255, font(120), stroke_width=2)
        ink = np.asarray(sheet)
        x, y, width, height = cv2.boundingRect(ink)
        reach = 52 if len(name) == 2 else 62
        digits = cv2.resize(ink[y : y + height, x : x + width], (2 * reach, 76))
        face[62:138, 100 - reach : 100 + reach][digits > 127] = BLACK
    image[top : top + side, left : left + side] = cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA)
    return image


def is_at(sign, left, top, side):
    return overlap(np.float32(sign.corners), rectangle(left, top, left + side, top + side), by_union=True) > 0.6


@pytest.mark.parametrize("side", [24, 40, 75, 90, 200, 330, 600])
@pytest.mark.parametrize(("drawn", "label"), [("50", "speed-50"), ("give-way", "give-way"), ("no-entry", "no-entry")])
def test_a_sign_is_found_once_at_any_size(signs, drawn, label, side):
    (sign,) = signs.predict(put_sign(road(), drawn, 700, 101, side))
    assert (sign.label, signs.labels[sign.index]) == (label, label)
    assert is_at(sign, 700, 101, side)


def test_signs_on_one_pole_are_told_apart(signs):
    image = put_sign(put_sign(road(), "30", 900, 300, 40), "120", 900, 341, 40)
    found = signs.predict(image)
    assert [sign.label for sign in sorted(found, key=lambda sign: sign.box[1])] == ["speed-30", "speed-120"]
    assert found[0].score >= found[1].score


@pytest.mark.parametrize("value", ["10", "40", "90", "110", "130"])
def test_a_limit_with_no_class_is_other(signs, value):
    assert [sign.label for sign in signs.predict(put_sign(road(), value, 300, 200, 60))] == ["other"]


@pytest.mark.parametrize("kept", [0.45, 0.55, 0.65])
@pytest.mark.parametrize("value", ["30", "80", "120"])
def test_a_sign_that_the_edge_cuts_is_never_surely_wrong(signs, value, kept):
    image = put_sign(road(), value, 300, 200, 60)[:, 360 - int(60 * kept) :]
    assert all(sign.label == f"speed-{value}" for sign in signs.predict(image) if sign.score >= SURE)


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (640, 480)])
def test_an_empty_picture_has_no_sign(signs, size):
    assert signs.predict(road(*size)) == []


def test_a_phone_photo_gives_boxes_at_its_full_size(signs):
    photo = cv2.imencode(".jpg", put_sign(road(4800, 3600), "70", 3000, 1000, 120))[1].tobytes()
    (sign,) = signs.predict(photo)
    assert sign.label == "speed-70" and is_at(sign, 3000, 1000, 120)


def test_batches_and_pickles_agree(signs):
    pictures = [put_sign(road(400, 300), "60", 100, 100, 50), road(200, 100), put_sign(road(), "80", 5, 5, 40)]
    assert pickle.loads(pickle.dumps(signs)).predict_batch(pictures) == [signs.predict(each) for each in pictures]
    assert SignDetector(min_score=1).predict(pictures[0]) == []


def test_a_wrong_file_is_named():
    with pytest.raises(ModelError, match="expected a model of `sign-namer`"):
        SignDetector(namer=SHIPPED / "signs.onnx")
    with pytest.raises(ModelError, match="only proposes places"):
        Detector(SHIPPED / "sign-finder.onnx")


def test_the_files_are_small():
    assert sum(path.stat().st_size for path in SHIPPED.glob("sign-*.onnx")) < 2_000_000


def test_real_scenes(signs, real_data):
    result = score_detector(signs, real_data / "signs" / "test" / "scenes", least_side=20)
    assert result["found"] >= 0.94 * result["of"]
    assert result["sure_and_wrong"] <= 3


def test_the_namer_on_the_gtsrb(real_data):
    folder = real_data / "signs" / "test" / "gtsrb"
    if not folder.is_dir():
        pytest.skip(f"needs the GTSRB's test pictures in {folder}")
    pictures = folders.read(folder)
    answers = Classifier(SHIPPED / "sign-namer.int8.onnx").predict_batch(pictures.images)
    right = [answer.label == pictures.labels[target] for answer, target in zip(answers, pictures.targets, strict=True)]
    assert np.mean(right) >= 0.985
