import json

import cv2
import numpy as np
import pytest

from benchmarks.accuracy import score_set
from sdk import CatClassifier
from sdk.errors import DataError
from sdk.runtime.spec import ModelSpec
from trainers.datasets import cat_photos
from trainers.synthesis import cat_views
from trainers.tasks.cat_spotting import CatTask

BOX = [250, 40, 370, 160]


def photo(seed, has_cat):
    """Dark blotches, and a white square for a cat."""
    image = cv2.resize(np.random.default_rng(seed).integers(90, size=(6, 8, 3), dtype=np.uint8), (400, 300))
    return cv2.rectangle(image, BOX[:2], BOX[2:], (255, 255, 255), -1) if has_cat else image


@pytest.fixture
def data(tmp_path):
    train, rows = tmp_path / "cat-photos" / "train", []
    for seed in range(12):
        name = f"{cat_photos.LABELS[seed % 2]}/{seed}.png"
        (train / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(train / name), photo(seed, seed % 2 == 0))
        rows.append({"image": name, "source": "drawn", "objects": [] if seed % 2 else [{"label": "cat", "box": BOX}]})
    (train / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path


def test_a_reduced_copy_of_a_test_photo_is_not_trained_on(data):
    for label, image in ("cat", np.rot90(photo(50, True))), ("non-cat", cv2.resize(photo(3, False), (120, 90))):
        (data / "cat-photos" / "test" / label).mkdir(parents=True)
        cv2.imwrite(str(data / "cat-photos" / "test" / label / "1.jpg"), image)
    names = {each.name for each in cat_photos.read(data)}
    assert len(names) == 11 and "non-cat/3.png" not in names


def test_a_bad_label_file_is_named(data):
    (data / "cat-photos" / "train" / "labels.jsonl").write_text('{"image": "cat/0.png"}\n')
    with pytest.raises(DataError, match="labels.jsonl"):
        cat_photos.read(data)


def test_the_marked_cells_follow_the_cat(data, monkeypatch):
    monkeypatch.setattr(cat_views, "worn", lambda image, _: image)
    task, rng = CatTask(cat_photos.read(data), ModelSpec("classifier", 224, 224, "rgb")), np.random.default_rng(0)
    for _ in range(150):
        image, target = task.repeat(task.sample(rng), rng)
        is_white = image.min(2) > 200
        assert is_white.any() == (cat_photos.LABELS[int(target[0])] == "cat") == target[1:].any()
        in_box = np.kron(target[1:].reshape(7, 7), np.ones((32, 32)))
        assert (is_white * in_box).sum() >= 0.7 * is_white.sum()


def test_the_shipped_model_on_whole_photos(real_data):
    summary = score_set(CatClassifier(), real_data / "cat-photos").summary()
    assert summary["right"] >= 0.96 * summary["total"] and summary["sure_and_wrong"] <= 0.01 * summary["total"]
