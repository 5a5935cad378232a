import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk.errors import DataError
from sdk.plates.chinese import PROVINCES
from tests.drawn import save
from trainers.datasets import plates
from trainers.synthesis.plate_designs import DESIGNS

PIXEL = np.zeros((4, 4, 3), np.uint8)
CCPD_NAME = "01-90_85-10&20_110&50-110&50_10&51_11&20_109&21-12_1_25_0_33_8_24-99-9.jpg"
QUAD = [[10, 30], [110, 10], [115, 35], [14, 56]]


def texts_of(place):
    return [[label.text for label in photo.plates] for photo in plates.read(place)]


@pytest.mark.parametrize(
    "content",
    [
        "image,text\na.jpg,京A12345\n",
        "\ufeffText;File\r\n京a·12345 ;a.jpg\r\n;\r\n",
        "gate 2, March\n\n图片\t车牌号\tnote\n.\\a.jpg\t京Ａ １２３４５\tdirty\n",
        'sep=,\n"image", "text"\n"a.jpg", "京A-12345"',
    ],
)
def test_label_tables_as_spreadsheets_save_them(content, tmp_path):
    save(tmp_path / "a.jpg", PIXEL)
    (tmp_path / "labels.csv").write_bytes(content.encode())
    (photo,) = plates.read(tmp_path)
    assert (photo.path, photo.plates[0].text) == (tmp_path / "a.jpg", "京A12345")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("labels.csv", "image,text\na.jpg,京A12345\na.jpg,京A1234?".encode(), "line 3: '京A1234.' is no plate"),
        ("labels.csv", "image,text\na.jpg,\u0410B1234".encode(), "line 2.*mixes Cyrillic and Latin"),
        ("labels.csv", "image,text\na.jpg,KÖAB123".encode("cp1252"), "line 2.*UTF-8"),
        ("labels.csv", "image,text\na.jpg,ČK123AB\na.jpg,Č1".encode("cp1250"), "line 2.*UTF-8"),
        ("labels.jsonl", b'{"image": "a.jpg", "text": 1234}', "line 1.*quotes"),
        ("labels.jsonl", b'{"image": "a.jpg", "text": "A1", "box": [50, 50, 40, 10]}', "line 1.*left, top, right"),
        ("Label.txt", b'a.jpg\t[]\na.jpg\t[{"transcription": "A1"}]', "line 2: it has no 'points'"),
        ("labels.csv", "image,text\nb.jpg,京A12345".encode(), "line 2: there is no picture 'b.jpg'"),
        ("labels.csv", b"image,text\na.jpg", "line 2: the plate's text is empty"),
        ("labels.csv", "a.jpg,京A12345".encode(), "no header"),
        ("labels.jsonl", b'\n{"image": "a.jpg"', "line 2"),
        ("labels.jsonl", b'{"image": "a.jpg"}', "line 1: it has no 'text'"),
        ("labels.jsonl", json.dumps({"image": "a.jpg", "plates": [{"corners": [1, 2]}]}).encode(), "four"),
    ],
)
def test_a_bad_row_is_named(name, content, message, tmp_path):
    save(tmp_path / "a.jpg", PIXEL)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        plates.read(tmp_path)


@given(
    st.sampled_from([design for design in DESIGNS if design.kind != "unknown"]),
    st.integers(0, 2**32),
    st.sampled_from(["{}", "{}_2", "{} (3)", "{}-1", "{} - 副本", "20270102_{}", "0001-{}"]),
)
def test_text_in_a_file_name(tmp_path_factory, design, seed, pattern):
    text, folder = design.random_text(np.random.default_rng(seed)), tmp_path_factory.mktemp("named")
    save(folder / f"{pattern.format(text)}.jpg", PIXEL)
    assert plates.read(folder)[0].plates[0].text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_label_tables_in_excels_encodings(encoding, tmp_path):
    save(tmp_path / "a.jpg", PIXEL)
    for provinces in *PROVINCES, PROVINCES:
        texts = [f"{province}A1234{number}" for province in provinces for number in range(9)]
        (tmp_path / "labels.csv").write_text(
            "\r\n".join(["image,text", *(f"a.jpg,{text}" for text in texts)]), encoding
        )
        if provinces in ("鲁", "豫") and encoding == "gbk":  # these bytes are valid UTF-8 too
            with pytest.raises(DataError, match="line 2.*UTF-8"):
                plates.read(tmp_path)
        else:
            assert [label.text for label in plates.read(tmp_path)[0].plates] == texts


def test_utf8_among_many_numbers_is_not_taken_for_gbk(tmp_path):
    rng, lines = np.random.default_rng(0), []
    save(tmp_path / "00000.jpg", PIXEL)
    for number in range(40):
        plate = {"text": f"皖AWL{number:03}", "corners": rng.uniform(0, 700, (4, 2)).tolist(), "colour": "blue"}
        lines.append(json.dumps({"image": "00000.jpg", "plates": [plate]}, ensure_ascii=False))
    (tmp_path / "labels.jsonl").write_text("\n".join(lines), "utf-8")
    assert plates.read(tmp_path)[0].plates[0].text == "皖AWL000"


def test_a_ccpd_name(tmp_path):
    save(tmp_path / CCPD_NAME, PIXEL)
    (label,) = plates.read(tmp_path)[0].plates
    assert (label.text, label.corners.tolist()) == ("京B1A9J0", [[11, 20], [109, 21], [110, 50], [10, 51]])


def test_paddleocrs_labels_after_a_spreadsheet(tmp_path):
    save(tmp_path / "a.jpg", PIXEL)
    regions = json.dumps([{"transcription": "AB123", "points": [[0, 0], [9, 0], [9, 3], [0, 3]]}])
    (tmp_path / "Label.txt").write_text('"a.jpg"\t"{}"\tchecked\n'.format(regions.replace('"', '""')))
    assert [plate.text for photo in plates.read(tmp_path) for plate in photo.plates] == ["AB123"]


def test_ccpds_root_folder_and_split_lists(tmp_path):
    save(tmp_path / "ccpd_base" / CCPD_NAME, PIXEL)
    save(tmp_path / "ccpd_np" / "1005.jpg", PIXEL)
    (tmp_path / "splits").mkdir()
    (tmp_path / "splits" / "train.txt").write_text(f"ccpd_base/{CCPD_NAME}\n")
    assert texts_of(tmp_path) == [["京B1A9J0"], []]
    assert texts_of(tmp_path / "splits" / "train.txt") == [["京B1A9J0"]]


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("ab-123-cd", "AB123CD"),
        ("KÖ:AB 12", "KÖAB12"),
        ("KO\u0308 1", "KÖ1"),
        ("12가 3456", "12가3456"),
        ("0071", "0071"),
    ],
)
def test_any_countrys_text(typed, text, tmp_path):
    save(tmp_path / "a.jpg", PIXEL)
    (tmp_path / "labels.csv").write_text(f"image,text\na.jpg,{typed}", "utf-8")
    assert texts_of(tmp_path) == [[text]]


@pytest.mark.parametrize("name", ["ABC-1234", "abc1234_2", "ABC1234 (3)", "20270102_ABC 1234", "ABC1234 - Copy"])
def test_any_countrys_text_in_a_file_name(name, tmp_path):
    save(tmp_path / f"{name}.jpg", PIXEL)
    assert texts_of(tmp_path) == [["ABC1234"]]


@pytest.mark.parametrize("pattern", ["{:05}", "IMG_{:04}", "DSC{:05}", "frame-{}", "cam1_ABC123{}", "图片{}"])
def test_a_cameras_file_names_are_not_taken_for_texts(pattern, tmp_path):
    for number in range(3):
        save(tmp_path / f"{pattern.format(number)}.jpg", PIXEL)
    with pytest.raises(DataError, match="pass a label file"):
        plates.read(tmp_path)


@given(st.permutations(QUAD))
def test_paddleocrs_detection_labels_with_corners_in_any_order(tmp_path_factory, points):
    folder = tmp_path_factory.mktemp("site")
    save(folder / "a.jpg", PIXEL)
    regions = [{"transcription": text, "points": points, "difficult": False} for text in ("京A·12345", "###")]
    (folder / "Label.txt").write_text(f"{folder.name}/a.jpg\t{json.dumps(regions)}\n")
    (photo,) = plates.read(folder)
    assert [(label.text, label.corners.tolist()) for label in photo.plates] == [("京A12345", QUAD), (None, QUAD)]


def test_paddleocrs_recognition_labels(tmp_path):
    save(tmp_path / "crop_img" / "a 1.jpg", PIXEL)
    (tmp_path / "rec_gt.txt").write_text("crop_img/a 1.jpg\tAB 123\r\n")
    assert texts_of(tmp_path) == [["AB123"]]
