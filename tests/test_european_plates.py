"""The renderer of European plates, and the formats that go with it."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk.errors import DataError
from sdk.runtime.spec import ModelSpec
from tests.commands import ROOT
from trainers.synthesis.dies import HEIGHT, DrawnDies, Foundry
from trainers.synthesis.european_designs import DESIGNS, without_marks
from trainers.synthesis.european_plates import EuropeanPlates
from trainers.synthesis.plate_patterns import EUROPEAN, learn_country

RNGS = st.integers(0, 2**32).map(np.random.default_rng)
PLATES = EuropeanPlates()
BRAZILIAN = [f"A{first}{second}{number:04}" for first in "XYZ" for second in "KL" for number in range(0, 9999, 400)]


@given(st.sampled_from(DESIGNS), RNGS)
def test_every_countrys_texts_are_legal(design, rng):
    text = without_marks(design.random_text(rng))
    assert EUROPEAN.is_legal(text) and set(text) <= set(EUROPEAN.alphabet)


def test_the_format_prefers_a_series_and_survives_a_model_file():
    spec = ModelSpec("plate-recognizer", 32, 128, text=EUROPEAN)
    restored = ModelSpec.from_json(spec.to_json(), "spec").text
    assert restored.prior("AB123CD") == 1 > restored.prior("A8I2JC0D1") > 0


@given(RNGS, st.sampled_from([None, "A1", "KÖ:AB 1234"]), st.sampled_from([1, 2]))
def test_a_plate_keeps_its_place_in_a_holder(rng, text, rows):
    plate = PLATES.face(rng, text, rows)
    held = PLATES.in_holder(plate, rng)
    (left, top), (right, bottom) = held.corners[[0, 2]].astype(int)
    assert np.array_equal(held.image[top:bottom, left:right], plate.image)
    assert plate.text == (without_marks(text) if text else plate.text) and plate.text.isalnum()


def test_the_same_seed_gives_the_same_plate():
    first, second = (EuropeanPlates().face(np.random.default_rng(5)) for _ in range(2))
    assert np.array_equal(first.image, second.image)


@pytest.mark.parametrize("seed", range(12))
def test_drawn_characters_keep_their_holes_open(seed):
    for character, holes in {"B": 2, "8": 2, "0": 1, "6": 1, "9": 1, "P": 1, "C": 0, "3": 0, "S": 0}.items():
        mask = DrawnDies(seed).mask(character)
        regions, _ = cv2.connectedComponents(np.uint8(np.pad(mask, 1) < 128))
        assert (len(mask), regions - 2) == (HEIGHT, holes), character


def test_fonts_are_taken_from_a_folder(tmp_path):
    shutil.copy(ROOT / "sdk/media/fonts/NotoSansSC-Subset.otf", tmp_path)
    foundry = Foundry(tmp_path)
    assert foundry.has("京") and foundry.has("Ж") is False and foundry.has("Х")
    (tmp_path / "broken.ttf").write_text("no font")
    with pytest.raises(DataError, match="broken.ttf"):
        Foundry(tmp_path)


def test_a_countrys_patterns_are_learnt_and_a_typing_slip_is_not():
    design, learnt = learn_country([*BRAZILIAN, "AXK312S"])
    assert learnt.is_legal("QRS0001") and not learnt.is_legal("AXK312S") and len(learnt.alphabet) == 36
    assert learnt.is_legal(EuropeanPlates(designs=[replace(design, two_rows=0)]).face(np.random.default_rng(0)).text)


def test_few_labels_give_a_weak_prior():
    assert learn_country(BRAZILIAN[:12])[1].illegal_prior > 5 * learn_country(BRAZILIAN)[1].illegal_prior


def test_another_script_keeps_its_place():
    _, korean = learn_country(["12가3456", "345나6789"])
    assert korean.alphabet == "0123456789가나" and korean.is_legal("99나0000") and not korean.is_legal("가123456")


def test_given_patterns_add_what_the_labels_lack():
    _, given_format = learn_country(BRAZILIAN, patterns="lll-dddd, llldldd,CDd{2,4}")
    assert all(map(given_format.is_legal, ["ABC1234", "ABC1D23", "CD123"])) and not given_format.is_legal("CE123")


@pytest.mark.parametrize(
    ("patterns", "message"), [("LLLDDDD", "lower case"), ("[A-Z]{3}", "no pattern"), ("llldddd,", "no pattern")]
)
def test_a_bad_pattern_is_named(patterns, message):
    with pytest.raises(DataError, match=message):
        learn_country(BRAZILIAN, patterns=patterns)
