"""Files as users stored them with a release. They are never made again: a new format adds a folder beside them."""

import gzip
import json
import shutil

import h5py
import numpy as np
import pytest

from sdk import Classifier
from tests import drawn
from tests.commands import ROOT, succeed
from trainers.learner import best_learner, stored_learner
from trainers.loop import train
from trainers.run_folder import RunFolder

RELEASES = sorted((ROOT / "tests" / "stored").glob("[0-9]*"))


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
