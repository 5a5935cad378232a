"""Files as users stored them with a release. They are never made again: a new format adds a folder beside them."""

import shutil

import h5py
import numpy as np
import pytest

from sdk import Classifier
from tests.commands import ROOT, succeed
from trainers.run_folder import RunFolder

RELEASES = sorted((ROOT / "tests" / "stored").iterdir())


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
