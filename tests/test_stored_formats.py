"""Files as users stored them with a release. They are never made again: a new format adds a folder beside them."""

import gzip
import json
import os
import shutil
from datetime import date

import h5py
import numpy as np
import pytest

from sdk import Classifier, Detector, SdkError, TextReader
from sdk.cli import journal
from sdk.runtime import spec
from sdk.runtime.ports import Port
from sdk.service import database
from sdk.service.list_file import read_list
from sdk.service.site_file import read_site_file
from tests import drawn
from tests.commands import ROOT, succeed
from trainers import run_folder
from trainers.learner import best_learner, stored_learner
from trainers.loop import train
from trainers.run_folder import RunFolder

STORED = ROOT / "tests" / "stored"
RELEASES = sorted(STORED.glob("[0-9]*"))


def write_red_cats(folder):
    """The stored runs' data, in which whatever is red is a cat."""
    colours = [(200 + number, 0, 0) if number % 2 else (0, 0, 200 + number) for number in range(40)]
    with h5py.File(folder / "train_catvnoncat.h5", "w") as file:
        file["train_set_x"] = np.tile(np.uint8(colours)[:, None, None], (1, 64, 64, 1))
        file["train_set_y"] = np.arange(40) % 2
    return folder


def assert_tells_red_from_blue(model):
    pictures = [np.full((64, 64, 3), colour, np.uint8) for colour in ((0, 0, 220), (220, 0, 0))]
    assert [result.label for result in Classifier(model).predict_batch(pictures)] == ["cat", "non-cat"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_model_opens(release):
    assert_tells_red_from_blue(release / "model.onnx")
    assert Classifier(release / "model.onnx").model.spec.provenance["recipe"] == "cat-logistic"


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_run_resumes_and_exports(release, tmp_path):
    run = shutil.copytree(release / "run", tmp_path / "run")
    earlier = RunFolder(run).load().history
    succeed("trainers", "cat-logistic", "--data", write_red_cats(tmp_path), "--out", run, "--epochs", 3, "--resume")
    assert RunFolder(run).load().history[:-1] == earlier and len(earlier) == 2
    succeed("export", run, "--out", tmp_path / "model.onnx")
    assert_tells_red_from_blue(tmp_path / "model.onnx")


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_keras_run_gives_its_outputs_and_trains_on(release, tmp_path, monkeypatch):
    """These are runs of the plate detector, cut to four validation pictures."""
    run = RunFolder(shutil.copytree(release / "keras-run", tmp_path / "run"))
    (outputs,) = best_learner(run).predict(run.validation()[0])
    assert np.allclose(outputs, np.load(release / "keras-outputs.npy"), atol=1e-3)
    monkeypatch.setattr("trainers.loop.steps_an_epoch", lambda *_: 1)
    data, names = drawn.write_plate_corpus(tmp_path / "plates"), run.best_weights().keys()
    assert (
        train("plate-detector", data, tmp_path / "started", epochs=1, batch=2, start=run.path).weights.keys() == names
    )
    assert len(train("plate-detector", data, run.path, epochs=2, batch=2, resume=True).history) == 2


FORMAT_1 = json.loads(gzip.decompress((ROOT / "trainers" / "format1.json.gz").read_bytes()))


@pytest.mark.parametrize("recipe", FORMAT_1)
def test_every_network_of_format_1_is_still_built(recipe, tmp_path):
    described = json.loads((RELEASES[0] / "run" / "run.json").read_bytes())
    described["settings"]["recipe"] = recipe
    (tmp_path / "run.json").write_text(json.dumps(described))
    run = RunFolder(tmp_path)
    weights = stored_learner(run).weights()
    assert list(weights) == FORMAT_1[recipe]["weights"] and run.task().judge
    assert run.task().__name__ != "ClassificationTask" or weights[list(weights)[-1]].shape == (2,)


def test_each_present_format_has_its_fixture():
    """Whoever raises a version finds out here that a new folder is due. The event store's test is with the store's."""
    newest_run = json.loads((RELEASES[-1] / "run" / "run.json").read_bytes())
    assert (newest_run["format"], newest_run["spec"]["schema"]) == (run_folder.FORMAT, spec.SCHEMA)
    names = f"kinds-{spec.SCHEMA}", f"port-{spec.SCHEMA}", f"events-{database.FORMAT}", f"journal-{journal.FORMAT}"
    assert [name for name in names if not (STORED / name).is_dir()] == []


RED_LINE = np.full((16, 32, 3), (0, 0, 255), np.uint8)


def test_a_stored_detector_and_text_reader_give_their_answers():
    (found,) = Detector(STORED / "kinds-2" / "detector.onnx").predict(np.full((64, 64, 3), 204, np.uint8))
    assert (found.label, found.score, found.box) == ("dog", pytest.approx(0.8), pytest.approx((12, 20, 44, 36)))
    assert TextReader(STORED / "kinds-2" / "text-reader.onnx").predict(RED_LINE).text == "r"


def test_a_stored_port_runs():
    port, labels = Port(STORED / "port-2"), json.loads((STORED / "port-2" / "spec.json").read_bytes())["labels"]
    (logits,) = port.run(RED_LINE[None])
    assert port.check_sample() < 1e-4 and {labels[index] for index in logits[0].argmax(1)} == {"r"}


def open_journal(name, folder, monkeypatch):
    """The stored journal of a run that had read a.jpg."""
    monkeypatch.chdir(shutil.copytree(STORED / name, folder / name))
    (folder / name / "a.jpg").write_bytes(b"picture")
    os.utime("a.jpg", (1_700_000_000, 1_700_000_000))
    return journal.Journal(folder / name / "out.csv", {"command": "plates"}, overwrite=False)


def test_a_stored_journal_resumes(tmp_path, monkeypatch):
    with open_journal("journal-2", tmp_path, monkeypatch) as resumed:
        (record,) = resumed.records(["a.jpg"])
    assert (record["path"], record["plates"][0]["text"]) == ("a.jpg", drawn.TEXT)


def test_an_older_journal_is_refused_and_kept(tmp_path, monkeypatch):
    with pytest.raises(SdkError, match="not from this version.*--overwrite"):
        open_journal("journal-1", tmp_path, monkeypatch)
    name = "journal-1/out.csv.partial"
    assert (tmp_path / name).read_bytes() == (STORED / name).read_bytes()


def test_a_stored_site_file_keeps_its_meaning(tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "site-1", tmp_path / "site")
    (folder / "stand-in").touch()
    monkeypatch.setenv("SITE_SECRET", "a@b")
    site = read_site_file(folder / "site.toml")
    assert (site.store, site.max_megabytes, site.mqtt.protocol) == (folder / "events", 500, "3.1.1")
    assert (site.webhooks[0].secret, site.cameras["entry"].source) == ("a@b", "rtsp://admin:a%40b@127.0.0.1:9/stream")
    allowed = read_list(site.lists.allow)
    assert (allowed.notes, allowed.last_days) == ({drawn.TEXT: "张三"}, {drawn.TEXT: date(2027, 3, 31)})
