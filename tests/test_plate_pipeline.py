"""How the reader's parts fit together, whatever the networks have learnt."""

import dataclasses
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdk
from sdk import PlateDetector, PlateReader, PlateRecognizer
from sdk.runtime.timing import recording
from sdk.vision.confidence import Confidence
from sdk.vision.scores import sigmoid
from tests.drawn import TEXT, face, texts
from trainers.sample_scene import draw_scene


class PassThrough:
    def __init__(self, part):
        self._part = part

    def predict(self, image):
        assert isinstance(image, np.ndarray)
        return self._part.predict(image)


def pictures(scene):
    blurred = cv2.GaussianBlur(scene, (0, 0), 3.5)
    return [scene, blurred, scene[:, :735], face(), np.hstack([scene, draw_scene("京A88K12")])]


@pytest.mark.parametrize(("name", "part"), [("detector", PlateDetector), ("recognizer", PlateRecognizer)])
def test_a_wrapper_round_a_shipped_part_changes_no_answer(name, part, scene):
    wrapped, plain = PlateReader(min_score=0, **{name: PassThrough(part())}), PlateReader(min_score=0)
    assert wrapped.predict_batch(pictures(scene)) == plain.predict_batch(pictures(scene))


def test_the_score_is_the_files_confidence_model_on_the_evidence_and_nothing_else(scene):
    reader = PlateReader(min_score=0)
    confidence = Confidence(reader.recognizer.model.spec.confidence)
    plates = [plate for found in reader.predict_batch(pictures(scene)) for plate in found]
    assert len(plates) >= 5 and min(plate.score for plate in plates) < 0.9
    for plate in plates:
        assert plate.score == pytest.approx(confidence.score(plate.evidence), abs=1e-5)
        assert "evidence" not in plate.to_dict()


@pytest.mark.parametrize("doubt", ["covered", "wrong_colour", "looks_disagree", "out_of_frame", "unlike_a_plate"])
def test_each_sign_of_doubt_lowers_the_shipped_score(doubt, reader):
    assert reader.confidence.score({"read": 3, doubt: 1}) < reader.confidence.score({"read": 3})


def test_a_users_recogniser_keeps_its_score_but_for_a_plate_that_is_cut_off(scene):
    class British:
        def predict(self, _):
            return sdk.Reading("AB12CDE", 0.99, (1.0,) * 7)

    reader = PlateReader(recognizer=British())
    (plate,) = reader.predict(scene)
    assert plate.text == "AB12CDE" and plate.score == pytest.approx(0.99, abs=0.005)
    assert all(plate.score < 0.9 for plate in reader.predict(scene[:, :715]))


def test_a_clear_plate_costs_one_call_of_each_network(reader):
    scene = draw_scene("京A88K12")
    with recording() as record:
        reader.predict(scene)
    assert [call.model.spec.kind for call in record.calls] == ["plate-detector", "plate-refiner", "plate-recognizer"]
    assert set(record.stages) == {"find", "refine", "read", "score"}


def test_within_scans_only_that_part(reader, scene):
    assert texts(reader.predict(scene, within=(400, 400, 900, 650))) == [TEXT]
    assert reader.predict(scene, within=(0, 0, 500, 720)) == []
    assert reader.predict(scene, within=(2000, 0, 2500, 720)) == []


@pytest.mark.parametrize("scale", [0.3, 2.5])
def test_a_large_jpeg_gives_what_its_pixels_give(scale, reader, scene):
    photo = np.full((3000, 4000, 3), 110, np.uint8)
    car = cv2.resize(scene, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    photo[900 : 900 + len(car), 500 : 500 + car.shape[1]] = car
    (from_bytes,), (from_pixels,) = reader.predict(cv2.imencode(".jpg", photo)[1].tobytes()), reader.predict(photo)
    assert from_bytes.text == from_pixels.text == TEXT and from_bytes.score > 0.9
    assert from_bytes.box == pytest.approx(from_pixels.box, abs=5 + 4 * scale)


@given(st.floats(-3, 3), st.floats(-2, 2))
def test_fitting_finds_the_weights_that_made_the_answers(weight, bias):
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000)
    right = rng.random(len(values)) < [sigmoid(weight * value + bias) for value in values]
    fitted = Confidence.fit([{"sign": value} for value in values], right).weights
    assert (fitted["sign"], fitted["bias"]) == pytest.approx((weight, bias), abs=0.45)


@given(st.floats(-5, 5), st.floats(0, 2))
def test_evidence_weighs_the_same_whenever_it_comes(first, second):
    confidence = Confidence({"bias": 0.5, "first": 1.2, "second": -2})
    later = confidence.with_more(confidence.score({"first": first}), {"second": second})
    assert math.isclose(later, confidence.score({"first": first, "second": second}), abs_tol=1e-6)


def test_an_unknown_region_is_named():
    with pytest.raises(sdk.SdkError, match="cn or eu"):
        PlateReader(region="mars")


def test_every_public_name_has_a_docstring():
    for name in sdk.__all__:
        public = getattr(sdk, name)
        is_generated = dataclasses.is_dataclass(public) and public.__doc__.startswith(f"{name}(")
        assert public.__doc__ and not is_generated, name
