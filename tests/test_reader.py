import dataclasses
import json
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import sdk
from sdk import PlateReader
from sdk.runtime.model_file import SHIPPED
from sdk.runtime.timing import recording
from sdk.vision.rectify import even_light
from tests.drawn import CORNERS, TEXT, face, texts
from trainers.sample_scene import draw_scene
from trainers.synthesis.plate_designs import DESIGNS


def test_a_plate_is_plain_frozen_and_in_place(reader, scene):
    (plate,) = reader.predict(scene)
    assert (plate.text, plate.colour, plate.kind, plate.rows) == (TEXT, "blue", "small-car", 1)
    assert plate.score > 0.9 and len(plate.char_scores) == 7
    assert np.abs(np.subtract(plate.corners, CORNERS)).max() < 10
    assert json.loads(json.dumps(plate.to_dict())) == plate.to_dict()
    with pytest.raises(dataclasses.FrozenInstanceError):
        plate.text = ""


@pytest.mark.parametrize("design", [each for each in DESIGNS if each.kind != "unknown"], ids=lambda each: each.kind)
def test_every_kind_of_plate(design, reader):
    text = design.random_text(np.random.default_rng(1))
    (plate,) = reader.predict(draw_scene(text, design))
    assert plate.text == text
    # With no colour in it, a black or white plate looks like any plate under infrared.
    if plate.colour != "unknown" or design.colour not in ("black", "white"):
        is_low_speed = design.blank.size == (300, 165)  # laid out much as a lorry's rear plate is
        assert plate.colour == design.colour
        assert plate.kind == design.kind or (is_low_speed and plate.kind == "large-vehicle")
    assert sdk.PlateRecognizer().predict(face(text, design)).text == text


@pytest.mark.parametrize(("serial", "kept"), [(1.0, 1), (0.7, 0)])
def test_a_doubtful_read_is_kept_only_for_a_clear_serial(serial, kept, scene):
    class Doubtful:
        def predict(self, _):
            return sdk.Reading(TEXT, 0.05, (0.05, *[serial] * 6), "blue", "small-car", 1)

    assert len(sdk.PlateReader(recognizer=Doubtful()).predict(scene)) == kept


def test_o_as_the_office_letter(reader):
    assert texts(reader.predict(draw_scene("浙O20816"))) == ["浙O20816"]


def test_a_tight_crop_is_read_by_the_whole_reader(reader):
    assert texts(reader.predict(face())) == [TEXT]


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2), (40, 130), (480, 640), (16, 40_000)])
def test_nothing_is_read_in_noise_or_a_blank(shape, reader):
    assert reader.predict(np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)) == []
    assert reader.predict(np.zeros(shape, np.uint8)) == []


def test_what_is_not_a_whole_plate_scores_low(reader, scene):
    green = draw_scene("粤BD12345", DESIGNS[4])
    stamped = cv2.putText(scene[:450].copy(), "2027-01-02 12:34:56", (40, 60), 0, 1.2, (255, 255, 255), 3)
    covered = cv2.rectangle(scene.copy(), (690, 470), (770, 570), (40, 40, 40), -1)
    for image in scene[:, :705], scene[:, 575:], green[:, :728], stamped, covered:
        assert all(plate.score < 0.5 for plate in reader.predict(image))


@pytest.mark.parametrize("home", "琼京黑湘浙")
def test_a_home_province_settles_a_blurred_one_and_no_other(home, reader, scene):
    blurred = draw_scene(home + TEXT[1:]).copy()
    blurred[490:550, 532:563] = cv2.GaussianBlur(blurred[490:550, 532:563], (0, 0), 9)
    assert all(plate.score < 0.5 for plate in reader.predict(blurred))
    at_home = PlateReader(home_province=home)
    assert texts(at_home.predict(blurred)) == [home + TEXT[1:]]
    assert texts(at_home.predict(scene)) == [TEXT]


def test_roi_and_smallest_width_choose_among_plates(reader, scene):
    small = cv2.resize(draw_scene("京A88K12"), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    both = np.hstack([scene, np.pad(small, ((180, 180), (0, 0), (0, 0)), "edge")])
    assert sorted(texts(reader.predict(both))) == ["京A88K12", TEXT]
    (plate,) = PlateReader(roi=(1300, 100, 1900, 700)).predict(both)
    assert plate.text == "京A88K12" and plate.box[0] == pytest.approx(1545, abs=6)
    assert texts(PlateReader(min_plate_width=160).predict(both)) == [TEXT]


@pytest.mark.parametrize(
    "options", [{"min_score": 90}, {"roi": (9, 9, 1, 1)}, {"home_province": "粤B"}, {"threads": 0}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(sdk.SdkError, match=next(iter(options))):
        PlateReader(**options)


def test_threads_processes_and_batches_give_the_serial_answers(reader):
    rng = np.random.default_rng(0)
    images = [draw_scene(DESIGNS[0].random_text(rng))[: 720 - 16 * at] for at in range(8)]
    serial = [reader.predict(image) for image in images]
    assert reader.predict_batch(images) == serial
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(reader.predict, images * 20)) == serial * 20
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(reader.predict_batch, images).result() == serial
    assert pickle.loads(pickle.dumps(reader)).predict(images[0]) == serial[0]


def test_on_an_accelerator_each_network_takes_the_photos_together(scene, monkeypatch):
    reader = PlateReader()
    reader.predict(cv2.GaussianBlur(scene, (0, 0), 4))  # a doubt, so that every network is open
    for model in reader.detector.model, reader.detector.refiner.model, reader.recognizer.model:
        monkeypatch.setattr(model, "device", "cuda")
        monkeypatch.setattr(model, "batch_size", lambda pixels: 64)
    with recording() as record:
        assert [texts(plates) for plates in reader.predict_batch([scene] * 5)] == [[TEXT]] * 5
    assert min(len(call.inputs) for call in record.calls) >= 5


def test_a_batch_of_one_path_is_not_taken_apart(reader):
    with pytest.raises(sdk.ImageError, match="list"):
        reader.predict_batch("car.jpg")


def test_the_parts_work_alone_and_can_be_swapped(scene):
    detection = sdk.PlateDetector().predict(scene)[0]
    assert detection.box == pytest.approx((530, 485, 750, 555), abs=10)

    class Fixed:
        def predict(self, image):
            return [detection]

    assert texts(PlateReader(detector=Fixed()).predict(scene)) == [TEXT]
    (plate,) = PlateReader(recognizer=sdk.SegmentingRecognizer(), min_score=0).predict(scene)
    assert len(plate.text) == 7 and plate.score <= 0.5


def test_drawing_shows_chinese_on_a_copy(reader, scene):
    (plate,) = reader.predict(scene)
    drawings = [sdk.draw(scene, [dataclasses.replace(plate, text=text)]) for text in ("粤B12345", "赣B12345")]
    assert (drawings[0] != scene).any()
    assert (drawings[0] != drawings[1]).any()  # with no glyphs, both would show the same box


def test_a_classifier_of_something_else_is_no_recogniser():
    with pytest.raises(sdk.ModelError, match="no plate characters"):
        PlateReader(recognizer=SHIPPED / "digits.onnx")


def test_glare_on_one_end_does_not_clip_the_province():
    view = cv2.resize(face(), (128, 32), interpolation=cv2.INTER_AREA)
    glare = np.linspace(1, 0, 128)[:, None] ** 2 * 160
    dazzled, plain = (even_light((0.33 * view + each).astype(np.uint8)) for each in (glare, 0))
    assert np.abs(dazzled.astype(int) - plain)[:, 8:20].mean() < 6
