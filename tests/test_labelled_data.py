import gzip
import hashlib
import io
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
from tests.drawn import idx, mnist_files, save, write_shapes
from trainers.datasets import belgiumts, catvnoncat, cifar, downloads, folders, mnist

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


def test_sign_names_as_excel_saves_them(tmp_path):
    save(tmp_path / "Training" / "00001" / "a.png", np.zeros((8, 8, 3), np.uint8))
    (tmp_path / "classes.csv").write_text("Signs\n\nID; Name\n0;bump\n;\n1; stop \n", "utf-16")
    assert belgiumts.read(tmp_path, "train").labels[:3] == ("bump", "stop", "2")
