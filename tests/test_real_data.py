"""Floors for the shipped models on real test sets, a little under the figures in the docs."""

import pytest

from benchmarks.accuracy import score_set
from benchmarks.models import open_model
from sdk import PlateReader, SegmentingRecognizer
from sdk.runtime.model_file import SHIPPED
from tests.drawn import texts


@pytest.mark.parametrize(
    ("model", "data", "floor"),
    [
        ("plates", "plates/test/street", 0.96),
        ("plates", "plates/test/traffic", 0.95),
        ("plates", "plates/test/road", 0.99),
        ("plates", "plates/test/ccpd-blue", 0.96),
        ("plates", "plates/test/ccpd-green", 0.95),
        ("crops", "plates/test/crops", 0.96),
        (str(SHIPPED / "plate-chars-lenet.onnx"), "plates/characters", 0.819),
        ("digits", "mnist", 0.995),
        ("digits", "digit-scans", 0.985),
        ("signs", "belgiumts", 0.993),
        ("cats", "cats", 0.96),
        ("cats", "catvnoncat", 0.96),
    ],
)
def test_accuracy(model, data, floor, real_data):
    summary = score_set(open_model(model), real_data / data).summary()
    assert summary["right"] / summary["total"] >= floor


@pytest.mark.parametrize(
    ("data", "least_sure", "most_wrong"),
    [("street", 0.93, 1), ("traffic", 0.88, 1), ("road", 0.93, 2), ("ccpd-blue", 0.93, 0), ("ccpd-green", 0.9, 0)],
)
def test_sure_reads_are_many_and_right(data, least_sure, most_wrong, reader, real_data):
    summary = score_set(reader, real_data / "plates/test" / data).summary()
    assert summary["sure"] >= least_sure * summary["total"] and summary["sure_and_wrong"] <= most_wrong


def test_plates_outside_the_standard_are_not_bent(reader, real_data):
    assert all(miss["score"] < 0.5 for miss in score_set(reader, real_data / "plates/test/other-kinds").misses)


def test_photos_with_no_plate(reader, real_data):
    assert len(score_set(reader, real_data / "plates/test/no-plate").unlabelled) <= 1


def test_the_tutorials_plate_by_both_recognisers(reader, real_data):
    picture = real_data / "plates" / "鲁A686EJ.png"
    assert texts(reader.predict(picture)) == [picture.stem]
    assert SegmentingRecognizer().predict(picture).text == picture.stem
    assert texts(PlateReader(recognizer=SegmentingRecognizer()).predict(picture)) == [picture.stem]
    assert texts(PlateReader(recognizer=SHIPPED / "plate-chars-lenet.onnx").predict(picture)) == [picture.stem]
