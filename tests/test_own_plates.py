"""Training on a user's plates: locating them, and the three recipes from one folder to a working model."""

import json

import cv2
import numpy as np
import pytest

import sdk
from sdk.errors import DataError
from sdk.runtime.spec import ModelSpec
from tests import drawn, drawn_abroad
from tests.commands import run, succeed
from trainers.datasets import plates
from trainers.datasets.own_plates import PlateLocator, patches_of, split_by_text
from trainers.datasets.plate_corpus import PlateSample
from trainers.datasets.site_corpus import load_site
from trainers.recipes.plate_country import with_new_alphabet
from trainers.tasks.country_reading import CountryTask
from trainers.tasks.plate_tuning import TuningTask

CHINESE_TEXTS = [drawn.DESIGNS[0].random_text(np.random.default_rng(seed)) for seed in range(16)]
FOREIGN_TEXTS = [start + end for start in ("ABK", "HRT", "MXE", "PFN") for end in ("2345", "7689", "5397", "4826")]


def write_labels(folder, rows):
    (folder / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def write_crops(folder, texts):
    for seed, text in enumerate(texts):
        drawn.save(folder / f"{text}.png", drawn_abroad.face(text, seed=seed))
    return folder


def write_site(folder):
    for text in CHINESE_TEXTS:
        drawn.save(folder / f"{text}.jpg", drawn.draw_scene(text))
    return folder


def train(recipe, data, folder, *flags):
    result = run("trainers", recipe, "--data", data, "--out", folder / "run", "--epochs", 1, *flags)
    assert result.returncode == 0 and "skipped" not in result.stderr, result.stderr
    succeed("export", folder / "run", "--out", folder / "model.onnx")
    return folder / "model.onnx"


@pytest.mark.parametrize("place", [{}, {"box": [520, 478, 760, 562]}, {"corners": drawn.CORNERS}])
def test_a_plate_is_located_by_its_text_box_or_corners(place, scene, tmp_path):
    drawn.save(tmp_path / "car.png", scene)
    photos = plates.read(write_labels(tmp_path, [{"image": "car.png", "text": drawn.TEXT} | place]))
    ((_, _, (plate,)),) = PlateLocator(sdk.PlateRecognizer()).locate_all(photos, 1)
    assert np.abs(plate.corners - drawn.CORNERS).max() < 8 and not plate.is_box


def test_a_label_is_not_given_to_another_plate(scene, tmp_path, caplog):
    drawn.save(tmp_path / "沪C38415.png", scene)
    (tmp_path / "京A12345.jpg").write_text("no picture")
    assert patches_of(plates.read(tmp_path), sdk.PlateRecognizer()) == []
    assert "沪C38415" in caplog.text and "京A12345.jpg" in caplog.text


def test_a_box_outside_its_picture_is_named(scene, tmp_path):
    drawn.save(tmp_path / "car.png", scene)
    write_labels(tmp_path, [{"image": "car.png", "text": drawn.TEXT, "box": [2000, 10, 2200, 80]}])
    with pytest.raises(DataError, match="line 1.*outside"):
        patches_of(plates.read(tmp_path), None)


def test_two_rows_are_noticed(tmp_path):
    for seed, text in enumerate(FOREIGN_TEXTS[:4]):
        drawn.save(tmp_path / f"{text}.png", drawn_abroad.scene(text, 2, seed)[0])
    (tmp_path / "labels.csv").write_text("image,text\n" + "".join(f"{text}.png,{text}\n" for text in FOREIGN_TEXTS[:4]))
    patches = patches_of(plates.read(tmp_path), sdk.PlateRecognizer(region="eu"))
    assert [plate.layout for plate in patches] == ["two-rows"] * 4


def test_no_text_is_on_both_sides_of_the_split():
    samples = [PlateSample(drawn_abroad.face(text), np.zeros((4, 2)), text) for text in FOREIGN_TEXTS * 2]
    training, held = split_by_text(samples)
    assert len(held) == 6 and not {plate.text for plate in training} & {plate.text for plate in held}


def test_data_that_a_recipe_cannot_use_names_the_remedy(tmp_path):
    write_crops(tmp_path / "many", FOREIGN_TEXTS)
    with pytest.raises(DataError, match="no Chinese plates.*plate-country"):
        TuningTask(tmp_path / "many")
    with pytest.raises(DataError, match="HRT2345.png.*--alphabet"):
        CountryTask(tmp_path / "many", alphabet="ABK0123456789")
    with pytest.raises(DataError, match="cannot learn from crops"):
        load_site(tmp_path / "many")
    with pytest.raises(DataError, match="6 different.*needs 10"):
        CountryTask(write_crops(tmp_path / "few", FOREIGN_TEXTS[:6]))


def test_a_script_that_no_font_has_is_learnt_from_the_real_plates(tmp_path):
    write_crops(tmp_path, FOREIGN_TEXTS)
    rows = [{"image": f"{text}.png", "text": text.replace("K", "가")} for text in FOREIGN_TEXTS]
    task, rng = CountryTask(write_labels(tmp_path, rows)), np.random.default_rng(0)
    assert "가" in task.spec.labels and not any("가" in task.rendered(rng).text for _ in range(50))
    assert any("가" in task.plate(rng).text for _ in range(50))


def test_a_new_alphabet_keeps_the_weights_of_shared_characters():
    old, new = (ModelSpec("plate-recognizer", 32, 128, labels=tuple(labels)) for labels in ("AB", "BÑA"))
    steps = np.float32([1, 2, 3, 11, 12, 13])  # A, B and the blank, for two steps
    converted = with_new_alphabet({"text_head/kernel": steps.reshape(1, 1, 1, 6), "text_head/bias": steps}, old, new)
    assert converted["text_head/kernel"].tolist() == [[[[2, 0, 1, 3, 12, 0, 11, 13]]]]


def test_a_sites_backgrounds_show_no_plate(reader, tmp_path):
    training, held = load_site(write_site(tmp_path))
    assert (len(training.scenes), len(held.scenes)) == (13, 3)
    assert reader.predict(training.scenes[0].image) and not reader.predict(training.backgrounds[0])


def test_tuning_the_recogniser_on_named_photos_and_crops(tmp_path, scene):
    for number, text in enumerate(CHINESE_TEXTS):
        picture = drawn.face(text) if number % 2 else drawn.draw_scene(text)
        drawn.save(tmp_path / "site" / f"{text}_{number}.jpg", picture)
    (plate,) = sdk.PlateReader(recognizer=train("plate-finetune", tmp_path / "site", tmp_path)).predict(scene)
    assert plate.text == drawn.TEXT and plate.score > 0.9


def test_tuning_the_detector_on_one_folder(tmp_path, scene):
    model = train("plate-detector-finetune", write_site(tmp_path / "site"), tmp_path)
    assert drawn.texts(sdk.PlateReader(detector=model).predict(cv2.resize(scene, None, fx=0.7, fy=0.7))) == [drawn.TEXT]


def test_another_country_from_crops(tmp_path):
    model = train("plate-country", write_crops(tmp_path / "site", FOREIGN_TEXTS), tmp_path, "--patterns", "lll-dddd")
    reader = sdk.PlateReader(recognizer=model)
    assert drawn.texts(reader.predict(drawn_abroad.scene("SOW-2058", seed=3)[0])) == ["SOW2058"]
    assert reader.recognizer.text_format.is_legal("ZZZ0000") and not reader.recognizer.text_format.is_legal("ZZ00000")
