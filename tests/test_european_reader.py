"""The shipped European recogniser, through the public API."""

import numpy as np
import pytest

import sdk
from tests import drawn, drawn_abroad
from tests.commands import succeed
from trainers.datasets import european, plates


@pytest.fixture(scope="module")
def european_reader():
    return sdk.PlateReader(region="eu")


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize(
    ("stamped", "text"),
    [("AB-234-CD", "AB234CD"), ("TÜ:XY 752", "TÜXY752"), ("KR@486AE", "KR486AE"), ("4827 KLM", "4827KLM")],
)
def test_a_text_has_no_marks_or_country_code(european_reader, stamped, text, rows):
    (plate,) = european_reader.predict(drawn_abroad.scene(stamped, rows)[0])
    assert (plate.text, plate.rows, plate.colour, plate.kind) == (text, rows, "white", "ordinary")


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_a_crop_of_two_rows(european_reader, seed):
    reading = european_reader.recognizer.predict(drawn_abroad.face("AB-234-CD", rows=2, seed=seed))
    assert (reading.text, reading.rows) == ("AB234CD", 2)


def test_the_command_takes_a_region(tmp_path):
    photo = drawn.save(tmp_path / "car.jpg", drawn_abroad.scene("AB-234-CD")[0])
    assert "AB234CD" in succeed("sdk", "plates", photo, "--region", "eu")


def test_a_chinese_plate_is_not_read_as_a_european_one(european_reader, scene):
    assert all(plate.score < 0.5 for plate in european_reader.predict(scene))


def test_a_plate_that_is_cut_off_is_not_sure(european_reader):
    image, (left, _, right, _) = drawn_abroad.scene("WA 53864")
    for lost in np.linspace(0.12, 0.4, 8):
        cut = image[:, : round(right - lost * (right - left))]
        assert all(plate.score < 0.9 or plate.text == "WA53864" for plate in european_reader.predict(cut))


def test_real_photos(european_reader, real_data):
    """The set's labels mix O and 0."""
    right = sure_and_wrong = 0
    photos = plates.read(real_data / "plates/test/eu")
    for photo in photos:
        text, reads = photo.plates[0].text.replace("O", "0"), european_reader.predict(photo.path)
        is_right = any(plate.text.replace("O", "0") == text for plate in reads)
        right += is_right
        sure_and_wrong += not is_right and any(plate.score >= 0.9 for plate in reads)
    assert right >= 0.92 * len(photos) and sure_and_wrong <= 0.02 * len(photos)


@pytest.mark.parametrize(("layout", "floor"), [("one-row", 0.9), ("two-rows", 0.85)])
def test_real_crops(layout, floor, real_data):
    crops = [crop for crop in european.validation_crops(real_data / "plates/abroad") if crop.layout == layout]
    if not crops:
        pytest.skip("needs OpenALPR's European crops under plates/abroad")
    readings = sdk.PlateRecognizer(region="eu").predict_batch(crop.image for crop in crops)
    assert np.mean([reading.text == crop.text for reading, crop in zip(readings, crops, strict=True)]) >= floor
