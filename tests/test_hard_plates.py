"""Kinds of plate that make readers sure and wrong, or that they miss. Each is drawn here."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from benchmarks.hazards import HAZARDS, HIDING
from sdk import PlateReader, Reading
from sdk.media.pictures import open_frame
from sdk.vision.detections import Detections
from sdk.vision.geometry import overlap, region
from tests.drawn import CORNERS, TEXT, face, texts
from trainers.sample_scene import draw_scene
from trainers.synthesis.plate_designs import DESIGNS, Design

BLUE, BLACK, YELLOW, GREEN = (DESIGNS[index] for index in (0, 1, 2, 4))
WHITE = Design("military", "", "white", BLUE.blank, 0)
PLACE = np.array(CORNERS, np.float32)


def sure_texts(plates, least=0.9):
    return {plate.text for plate in plates if plate.score >= least}


@pytest.mark.parametrize("hazard", HIDING)
def test_a_partly_hidden_plate_is_not_surely_another(hazard, reader):
    rng = np.random.default_rng(0)
    for text in "津MN0888", "皖Z15538", "豫K91239", "苏E8B6Q0":
        scene = draw_scene(text)
        for _ in range(3):
            assert sure_texts(reader.predict(HIDING[hazard](scene, PLACE, rng)[0])) <= {text}


@pytest.mark.parametrize("hazard", [name for name in HAZARDS if name not in HIDING])
@pytest.mark.parametrize(("text", "design"), [(TEXT, BLUE), ("皖H07596", YELLOW)])
def test_a_legible_plate_is_read_once(hazard, text, design, reader):
    changed = HAZARDS[hazard](draw_scene(text, design), PLACE, np.random.default_rng(0))[0]
    assert texts(reader.predict(changed)) == [text]


@pytest.mark.parametrize(
    ("text", "design"), [("空F35023", WHITE), ("海A20417", WHITE), ("皖A1234超", YELLOW), ("苏B5678试", BLUE)]
)
def test_a_character_outside_the_alphabet_is_not_bent(text, design, reader):
    assert sure_texts(reader.predict(draw_scene(text, design)), 0.5) <= {text}


@pytest.mark.parametrize(
    ("text", "design", "kind"),
    [("皖Q04537", YELLOW, "large-vehicle"), ("粤AP06459", GREEN, "small-new-energy"), ("KA12345", WHITE, "military")],
)
def test_an_uncommon_plate_is_sure(text, design, kind, reader):
    (plate,) = reader.predict(draw_scene(text, design))
    assert (plate.text, plate.kind) == (text, kind) and plate.score >= 0.9


def test_a_black_plate_is_black(reader):
    (plate,) = reader.predict(draw_scene(TEXT, BLACK))
    assert (plate.text, plate.colour) == (TEXT, "black")


def test_two_plates_one_above_the_other(reader):
    scene = draw_scene().copy()
    scene[559:629, 530:750] = face("京A88K12", YELLOW)
    assert sorted(texts(reader.predict(scene))) == ["京A88K12", TEXT]


@pytest.mark.parametrize("width", [48, 60, 80])
def test_what_is_found_alone_is_found_in_company(width, reader, scene):
    small = cv2.resize(draw_scene("赣K11978"), None, fx=width / 220, fy=width / 220, interpolation=cv2.INTER_AREA)
    alone, together = np.full_like(scene, 110), scene.copy()
    for picture in alone, together:
        picture[: len(small), : small.shape[1]] = small
    assert len(reader.predict(alone)) == 1
    assert sorted(texts(reader.predict(together))) == sorted([*texts(reader.predict(alone)), TEXT])


@pytest.mark.parametrize("home", "琼京黑湘浙")
def test_a_home_province_settles_a_neutral_blend_of_glyphs(home, reader, scene):
    blended = scene.copy()
    any_province = np.mean([draw_scene(province + TEXT[1:])[490:550, 532:563] for province in "琼京黑湘浙"], 0)
    blended[490:550, 532:563] = cv2.GaussianBlur(any_province, (0, 0), 6)
    assert all(plate.score < 0.5 for plate in reader.predict(blended))
    assert texts(PlateReader(home_province=home).predict(blended)) == [home + TEXT[1:]]


def test_a_proposal_that_is_far_too_wide_gets_a_tighter_look(reader, scene):
    frame, refiner = open_frame(scene), reader.detector.refiner
    widths = [region(PLACE, -margin, -margin, 1 + margin, 1 + margin) for margin in np.linspace(0.3, 0.7, 9)]

    def found(score):
        proposals = [Detections.of_one_class([quad], [score]) for quad in widths]
        refined = refiner.refine([frame] * len(widths), proposals, [1.0] * len(widths))
        return sum(any(overlap(quad, PLACE, by_union=True) > 0.7 for quad in each.quads) for each in refined)

    assert found(score=0.95) > found(score=0.6)


@pytest.mark.parametrize(("first", "expected"), [("粤B7K29", (TEXT, 0.8)), ("京B7K29Q", ("京B7K29Q", 0.3))])
def test_a_loose_crop_may_bring_back_a_character_but_is_never_sure_and_guesses_none(first, expected, scene):
    answers = iter([Reading(first, 0.3, (0.9,) * len(first)), Reading(TEXT, 0.9999, (1.0,) * 7)])
    reader = PlateReader(recognizer=SimpleNamespace(predict=lambda _: next(answers)))
    (plate,) = reader.predict(scene)
    assert (plate.text, round(plate.score, 1)) == expected
