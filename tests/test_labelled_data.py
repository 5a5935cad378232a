import gzip
import hashlib
import io
import json
import pickle
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk.errors import DataError
from sdk.plates.grammar import PROVINCES
from tests.drawn import idx, mnist_files, save, write_shapes
from trainers.datasets import belgiumts, catvnoncat, cifar, downloads, folders, mnist, plates
from trainers.synthesis.plate_designs import DESIGNS

PIXEL = np.zeros((4, 4, 3), np.uint8)
RED_BATCH = pickle.dumps({b"data": np.uint8([[255] * 1024 + [0] * 2048] * 2), b"labels": [3, 9]}, 4)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=3), st.booleans())
def test_idx_zipped_or_not(tmp_path_factory, shape, is_zipped):
    array = np.random.default_rng(0).integers(256, size=shape)
    path = tmp_path_factory.mktemp("idx") / "file"
    path.write_bytes(gzip.compress(idx(array)) if is_zipped else idx(array))
    assert np.array_equal(mnist.read_idx(path), array)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(DataError, match="damaged"):
        mnist.read_idx(path)


def test_cifar_as_python_2_pickled_it(tmp_path):
    pixels = bytes([255] * 1024 + [0] * 2048)
    (tmp_path / "test_batch").write_bytes(
        b"\x80\x02}(U\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x01M\x00\x0c\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"
        b"\x89T\x00\x0c\x00\x00" + pixels + b"tbU\x06labels]K\x09au."
    )
    pictures = cifar.read(tmp_path, "test")
    assert pictures.images[0][0, 0].tolist() == [0, 0, 255] and pictures.labels[pictures.targets[0]] == "truck"


def test_a_hostile_pickle_runs_no_code(tmp_path):
    (tmp_path / "test_batch").write_bytes(f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode())
    with pytest.raises(DataError, match="os.mkdir"):
        cifar.read(tmp_path, "test")
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def publisher(tmp_path):
    (tmp_path / "site").mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield tmp_path / "site", f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_missing_mnist_is_downloaded_and_checked(publisher, tmp_path, monkeypatch, capsys):
    site, address = publisher
    files = mnist_files(20)
    for name, content in files.items():
        (site / name).write_bytes(content)
    monkeypatch.setattr(downloads, "MNIST_ADDRESS", address)
    with pytest.raises(DataError, match="MD5"):
        downloads.mnist_training_set(tmp_path / "data")
    assert not list((tmp_path / "data").iterdir())
    monkeypatch.setattr(
        downloads, "MNIST_MD5", {name: hashlib.md5(content).hexdigest() for name, content in files.items()}
    )
    assert len(downloads.mnist_training_set(tmp_path / "data")) == 20
    assert "100%" in capsys.readouterr().err


def test_missing_cifar_is_downloaded_and_unpacked(publisher, tmp_path, monkeypatch):
    site, address = publisher
    with tarfile.open(site / "cifar.tar.gz", "w:gz") as archive:
        for number in range(1, 6):
            member = tarfile.TarInfo(f"cifar-10-batches-py/data_batch_{number}")
            member.size = len(RED_BATCH)
            archive.addfile(member, io.BytesIO(RED_BATCH))
    monkeypatch.setattr(downloads, "CIFAR_ADDRESS", address + "cifar.tar.gz")
    monkeypatch.setattr(downloads, "CIFAR_MD5", hashlib.md5((site / "cifar.tar.gz").read_bytes()).hexdigest())
    assert downloads.cifar_training_set(tmp_path / "data").targets.tolist() == [3, 9] * 5
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut" / "cifar-10-python.tar.gz").write_bytes((site / "cifar.tar.gz").read_bytes()[:-20])
    with pytest.raises(DataError, match="MD5.*delete"):
        downloads.cifar_training_set(tmp_path / "cut")


def test_belgiumts_keeps_its_class_numbers(tmp_path):
    write_shapes(tmp_path / "Testing", ("00007", "00061"), 1, ".ppm")
    (tmp_path / "Testing" / "00007" / "GT-00007.csv").write_text("Filename;Width")
    assert belgiumts.read(tmp_path, "test").targets.tolist() == [7, 61]


def test_the_cat_files(tmp_path):
    with h5py.File(tmp_path / "test_catvnoncat.h5", "w") as file:
        file["test_set_x"], file["test_set_y"] = np.zeros((2, 64, 64, 3), np.uint8), [1, 0]
    pictures = catvnoncat.read(tmp_path, "test")
    assert [pictures.labels[target] for target in pictures.targets] == ["cat", "non-cat"]


def test_a_missing_data_set_says_where_to_get_it(tmp_path):
    for module, source in (belgiumts, "btsd.ethz.ch"), (catvnoncat, "deeplearning.ai"):
        with pytest.raises(DataError, match=source):
            module.read(tmp_path, "train")


def test_class_folders_skip_strays(tmp_path):
    write_shapes(tmp_path, count=2)
    save(tmp_path / ".ipynb_checkpoints" / "1.png", PIXEL)
    for name in "圆/Thumbs.db", "圆/._0.png", "readme.txt":
        (tmp_path / name).write_text("stray")
    pictures = folders.read(tmp_path)
    assert (pictures.labels, len(pictures)) == (("圆", "方"), 4)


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
        ("labels.csv", "image,text\na.jpg,京A12345\na.jpg,京A1234O".encode(), "line 3: '京A1234O'"),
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
        if provinces == "鲁" and encoding == "gbk":  # these bytes are valid UTF-8 too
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
    save(tmp_path / "01-90_85-10&20_110&50-110&50_10&51_11&20_109&21-12_1_25_0_33_8_24-99-9.jpg", PIXEL)
    (label,) = plates.read(tmp_path)[0].plates
    assert (label.text, label.corners.tolist()) == ("京B1A9J0", [[11, 20], [109, 21], [110, 50], [10, 51]])
