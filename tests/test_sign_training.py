"""The sign recipes' samples and losses, on a few drawn scenes."""

import json

import cv2
import numpy as np
import pytest

from sdk.vision.geometry import boxes_to_quads, to_pose
from sdk.vision.grid import encode_poses
from trainers.datasets.sign_corpus import Corpus, Crop, Scene, is_held_out, load_corpus
from trainers.synthesis import sign_views
from trainers.synthesis.sign_collages import SIDE, Mark, SignCollages
from trainers.tasks.sign_finding import SCAN, SignFindingTask


def scene(path):
    """A green square on grey."""
    image = np.random.default_rng(0).integers(100, 130, (400, 680, 3), np.uint8)
    image[200:240, 300:340] = 0, 255, 0
    levels = [cv2.resize(image, None, fx=0.5**at, fy=0.5**at, interpolation=cv2.INTER_AREA) for at in range(4)]
    return Scene(levels, np.float32([[300, 200, 340, 240]]), path)


def test_a_collages_boxes_lie_on_its_signs(tmp_path):
    crop = Crop(scene(tmp_path).levels[0][195:245, 295:345], np.float32([5, 5, 45, 45]), ("stop",))
    scenes = [scene(tmp_path)]
    collages = SignCollages(Corpus(scenes, scenes, scenes, scenes, [crop], [crop]), SCAN, rendered=0)
    rng, shares = np.random.default_rng(0), []
    for image, marks in (collages.draw(rng) for _ in range(60)):
        is_green = image[..., 1].astype(int) - image[..., 2] > 40
        for box in marks[np.isin(marks[:, 4], (Mark.SIGN, Mark.ROUGH_SIGN)), :4]:
            left, top, right, bottom = box.round().clip(0, SIDE).astype(int)
            shares.append(is_green[top:bottom, left:right].mean())
    assert len(shares) > 100 and np.median(shares) > 0.93


def test_the_finders_loss_is_least_for_what_the_sdk_decodes():
    ops = pytest.importorskip("keras").ops
    marks = np.float32([[[40, 50, 60, 74, Mark.SIGN], [0, 0, 0, 0, Mark.NONE]]])
    cells, shape = np.arange((SIDE // SCAN.stride) ** 2), (SIDE // SCAN.stride,) * 2
    poses = encode_poses(to_pose(boxes_to_quads(marks[0, :1, :4])[0]), cells, shape, SCAN)
    logits = np.where(np.abs(poses[:, :2]).max(1) < 1.4, 9, -9)
    grid = np.column_stack([logits, poses]).astype(np.float32).reshape(1, *shape, 7)
    task = SignFindingTask.__new__(SignFindingTask)
    assert float(task.loss(ops, ops.array(marks), ops.array(grid))) < 1e-3
    assert float(task.loss(ops, ops.array(marks), ops.array(np.roll(grid, 1, axis=1)))) > 1


def test_a_mirror_swaps_left_and_right_and_spares_numbers():
    image, box = np.zeros((32, 32, 3), np.uint8), np.float32([2, 4, 26, 28])
    crops = [Crop(image, box, (name,)) for name in ("keep-left", "speed-50", "road-narrows-right", "give-way")]
    mirrored = sign_views.with_mirrors(crops)[4:]
    assert [crop.names for crop in mirrored] == [("keep-right",), ("other",), ("give-way",)]
    assert mirrored[0].box.tolist() == [6, 4, 30, 28]


def test_views_of_one_sign_stay_on_one_side(tmp_path):
    def save(name, image):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(tmp_path / name), image)

    sources = [
        "signs/train/scenes",
        "signs/train/belgian-scenes",
        "signs/train/street-scenes",
        "plates/train/backgrounds",
    ]
    for source in sources:
        rows = []
        for name in "00000.png", "00060.png":
            save(f"{source}/{name}", scene(tmp_path).levels[1])
            rows.append(
                {"image": name, "source": "bsds500", "objects": [{"label": "stop", "box": [150, 100, 170, 120]}]}
            )
        (tmp_path / source / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for label in "stop", "danger":
        save(f"signs/train/gtsrb/{label}/00000_00000.png", np.zeros((3 * 32, 32, 3), np.uint8))  # three views
        for view in range(2):
            save(f"signs/train/gtsrb/{label}/00011_0000{view}.png", np.zeros((32, 32, 3), np.uint8))
    for number in 1, 32:
        save(f"belgiumts/Training/{number:05}/00001_00000.png", np.zeros((40, 40, 3), np.uint8))
    training, held = load_corpus(tmp_path)
    assert (len(training.gtsrb), len(held.gtsrb)) == (6, 4)
    assert [is_held_out(each.path) for each in training.german + held.german] == [False, True]
    assert [len(crop.names) for crop in training.belgiumts] == [1, 9]  # a hump is `other`; any speed may be any
