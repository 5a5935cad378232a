"""Reading YOLO, VOC and COCO folders as their tools write them, and COCO's AP."""

import json
import logging

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sdk.errors import DataError
from sdk.vision.detections import NOTHING, Detections
from trainers.datasets import boxes
from trainers.datasets.average_precision import evaluate

BOX = [20, 10, 60, 50]  # in a picture of 200x100
LINE = "0.2 0.3 0.2 0.4"


def write(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        content = cv2.imencode(path.suffix.lower(), np.zeros((100, 200, 3), np.uint8))[1].tobytes()
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def voc(name, label="cat", box=BOX, size=(200, 100), difficult=0):
    edges = "".join(f"<{tag}>{edge}</{tag}>" for tag, edge in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    return (
        f"<annotation><filename>{name}</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>{label}</name><difficult>{difficult}</difficult><bndbox>{edges}</bndbox></object></annotation>"
    )


def coco(*names, crowd=0):
    return json.dumps(
        {
            "images": [{"id": at, "file_name": name, "width": 200, "height": 100} for at, name in enumerate(names)],
            "categories": [{"id": 1, "name": "dog"}, {"id": 7, "name": "猫"}],
            "annotations": [
                {"id": at, "image_id": at, "category_id": 7, "bbox": [20, 10, 40, 40], "iscrowd": crowd * at}
                for at in range(len(names))
            ],
        },
        ensure_ascii=False,
    )


def summary(place):
    data = boxes.read(place)
    return sorted(
        (each.path.stem, each.split or "", [data.labels[index] for index in each.classes], each.boxes.round().tolist())
        for each in data.pictures
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("set.json", coco("a.jpg").replace("dog", "狗").encode("gbk")),
        ("set.json", coco("a.jpg").replace('"id": 7', '"id": "7"').replace('"iscrowd": 0', '"iscrowd": "0"')),
        ("set.json", coco("a.jpg").replace('"image_id": 0', '"image_id": "0"').replace("猫", " 猫\u00a0")),
        ("a.xml", ('<?xml version="1.0" encoding="gb2312"?>' + voc("a.jpg", "猫")).encode("gbk")),
        ("labels.jsonl", json.dumps({"image": "a.jpg", "objects": [{"label": "猫 ", "box": [*map(str, BOX)]}]})),
    ],
    ids=["gbk", "category as text", "image as text", "gbk voc", "spaces"],
)
def test_labels_as_other_programs_write_them(tmp_path, name, content):
    write(tmp_path / "a.jpg")
    write(tmp_path / name, content)
    assert summary(tmp_path) == [("a", "", ["猫"], [BOX])]
    assert boxes.read(tmp_path).counts().sum() == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"image": "a.jpg", "objects": [{"label": null, "box": [1, 1, 9, 9]}]}', "a class has no name"),
        ('{"image": "a.jpg", "objects": [{"label": "cat", "box": [1, "n/a", 9, 9]}]}', "four numbers"),
        ('{"image": "a.jpg", "objects": [{"label": "cat", "box": [1, 9, 9]}]}', "four numbers"),
        ('{"image": "a.jpg"}', "it has no 'objects'"),
        ('[{"image": "a.jpg", "objects": []}]', "one JSON object a line"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    write(tmp_path / "a.jpg")
    write(tmp_path / "labels.jsonl", f"\n{line}\n")
    with pytest.raises(DataError, match=f"line 2 .*{cause}"):
        boxes.read(tmp_path)


def test_ultralytics_folder_with_another_machines_path(tmp_path):
    description = "path: D:\\work\\pets\ntrain: images/train\nval: images/val\nnames:\n  0: dog\n  1: cat\n"
    write(tmp_path / "pets.yaml", description)
    for name in "train/a.JPG", "train/empty.png", "val/a.png":
        write(tmp_path / "pets/images" / name)
    write(tmp_path / "pets/labels/train/a.txt", f"1 {LINE}\n\n")
    write(tmp_path / "pets/labels/val/a.txt", "0 0.1 0.1 0.3 0.1 0.2 0.5")  # an outline
    expected = [("a", "train", ["cat"], [BOX]), ("a", "val", ["dog"], [BOX]), ("empty", "train", [], [])]
    assert summary(tmp_path) == summary(tmp_path / "pets.yaml") == expected


def test_roboflow_yolo_folder_beside_another_set(tmp_path):
    write(tmp_path / "set/data.yaml", "train: ../train/images\nval: ../valid/images\nnames: ['dog', 'no']\n")
    for split in "set/train", "set/valid", "train":
        write(tmp_path / split / f"images/{len(split)}.rf.1.jpg")
        write(tmp_path / split / f"labels/{len(split)}.rf.1.txt", f"1 {LINE}")
    assert summary(tmp_path / "set") == [("9.rf.1", split, ["no"], [BOX]) for split in ("train", "val")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_labelimg_folder_as_windows_saves_it(tmp_path, encoding, caplog):
    write(tmp_path / "a.jpg")
    write(tmp_path / "a.txt", f"1 {LINE}\r\n".encode(encoding))
    write(tmp_path / "._a.txt", b"\0\5\26\7")
    write(tmp_path / "classes.txt", "汽车\r\n行人\r\n".encode(encoding))
    assert summary(tmp_path) == [("a", "", ["行人"], [BOX])]
    assert not caplog.text


def test_a_picture_that_is_not_labelled_yet_is_not_taught_as_empty(tmp_path, caplog):
    for name, label in ("a", f"0 {LINE}"), ("b", None), ("c", ""):
        write(tmp_path / f"{name}.jpg")
        if label is not None:
            write(tmp_path / f"{name}.txt", label)
    assert [row[0] for row in summary(tmp_path)] == ["a", "c"]
    assert "b.jpg has no label file" in caplog.text


def test_voc_folder_with_image_sets(tmp_path):
    for name in "ab":
        write(tmp_path / f"JPEGImages/{name}.jpg")
        write(tmp_path / f"SegmentationClass/{name}.png")
    write(tmp_path / "Annotations/a.xml", voc("renamed-since.png", size=(0, 0)))
    write(tmp_path / "Annotations/b.xml", voc("b.jpg", difficult=1))
    write(tmp_path / "ImageSets/Main/train.txt", "a\n")
    write(tmp_path / "ImageSets/Main/test.txt", "b\n")
    assert summary(tmp_path) == [("a", "train", ["cat"], [BOX]), ("b", "test", ["cat"], [BOX])]
    found = [(each.path.suffix, *each.is_ignored) for each in boxes.read(tmp_path).pictures]
    assert found == [(".jpg", False), (".jpg", True)]


def test_coco_folder(tmp_path, caplog):
    for name in "train2017/1.jpg", "train2017/2.jpg", "val2017/1.jpg":
        write(tmp_path / name)
    write(tmp_path / "annotations/instances_train2017.json", coco("1.jpg", "2.jpg", crowd=1))
    write(tmp_path / "annotations/instances_val2017.json", coco("1.jpg", "2.jpg").encode("utf-8-sig"))
    write(tmp_path / "annotations/person_keypoints_val2017.json", coco("1.jpg"))
    data = boxes.read(tmp_path)
    assert data.labels == ("dog", "猫")
    assert [(each.path.parent.name, each.split, *each.is_ignored) for each in data.pictures] == [
        ("train2017", "train", False),
        ("train2017", "train", True),
        ("val2017", "val", False),
    ]
    assert "names the picture 2.jpg, which is missing" in caplog.text  # the training picture is not taken for it
    assert summary(tmp_path / "annotations/instances_val2017.json") == [("1", "val", ["猫"], [BOX])]


def test_faults_are_named(tmp_path, caplog):
    cases = {
        "good": voc("good.jpg", box=[0, 0, 201, 100]),
        "over": voc("over.jpg", box=[150, 10, 260, 50]),
        "away": voc("away.jpg", box=[300, 10, 360, 50]),
        "resized": voc("resized.jpg", size=(400, 200)),
        "broken": "<annotation><obj",
    }
    for name, content in cases.items():
        write(tmp_path / f"{name}.jpg")
        write(tmp_path / f"{name}.xml", content)
    write(tmp_path / "lost.xml", voc("lost.jpg"))
    with caplog.at_level(logging.WARNING):
        assert summary(tmp_path) == [
            ("good", "", ["cat"], [[0, 0, 200, 100]]),
            ("over", "", ["cat"], [[150, 10, 200, 50]]),
        ]
    assert len(caplog.messages) == 5
    for words in "reaches outside over.jpg", "lies outside away.jpg", "boxes for 400x200", "broken.xml", "lost.jpg":
        assert words in caplog.text


def test_boxes_are_those_of_the_upright_photo(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (100, 200)).save(tmp_path / "a.jpg", exif=exif)
    write(tmp_path / "a.txt", f"0 {LINE}")
    assert summary(tmp_path) == [("a", "", ["0"], [BOX])]


def test_a_folder_with_nothing_usable_says_why(tmp_path):
    write(tmp_path / "a.jpg")
    with pytest.raises(DataError, match="expected COCO's JSON files"):
        boxes.read(tmp_path)
    write(tmp_path / "a.txt", "0 40 30 40 40")  # pixels, where YOLO wants shares
    with pytest.raises(DataError, match="lies outside a.jpg"):
        boxes.read(tmp_path)
    write(tmp_path / "a.txt", f"3 {LINE}")
    write(tmp_path / "classes.txt", "cat")
    with pytest.raises(DataError, match="class 3 has no name"):
        boxes.read(tmp_path)


@given(st.text("01 .-e\nnaif", max_size=30))
def test_any_yolo_text_gives_sound_boxes_or_an_error(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("yolo")
    write(folder / "a.jpg")
    write(folder / "a.txt", f"0 {LINE}\n{text} 0.5 0.5 0.1")
    try:
        (picture,) = boxes.read(folder).pictures
    except DataError as error:
        assert "a.txt" in str(error)
    else:
        assert (picture.boxes >= 0).all() and (picture.boxes[:, 2:] > picture.boxes[:, :2]).all()


def test_average_precision():
    truth = np.float32([BOX, [100, 10, 140, 50], [150, 60, 190, 90]]), np.zeros(3, int), np.array([False, False, True])
    given_boxes = np.float32([[0, 60, 30, 90], BOX, [100, 10, 140, 50], [150, 60, 190, 90]])
    found = Detections.from_boxes(given_boxes, np.array([0.9, 0.8, 0.7, 0.6]), np.zeros(4, int))
    evaluation = evaluate([truth], [found], classes=2)
    assert evaluation.ap == evaluation.ap50 == pytest.approx(2 / 3)
    np.testing.assert_equal(evaluation.outcomes, [[0, 1, 1, np.nan]])
    assert evaluate([truth], [found[1:]], classes=2).ap == pytest.approx(1)
    assert evaluate([truth], [NOTHING], classes=2).ap == 0
