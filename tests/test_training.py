"""Each framework trains a few steps, exports, and predicts."""

import os
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import sdk
from sdk.errors import DataError
from tests import drawn
from tests.commands import ROOT, command, refusal, succeed, wait_until
from trainers.loop import train
from trainers.recipe import load_recipe, summaries
from trainers.run_folder import RunFolder
from trainers.tasks import plate_finding, plate_reading, plate_refining

PICTURES = {"classes.png", "augmented.png", "curves.png", "confusion.png", "predictions.png"}


@pytest.fixture(scope="module")
def mnist(tmp_path_factory):
    return drawn.write_mnist(tmp_path_factory.mktemp("mnist"))


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    return drawn.write_shapes(tmp_path_factory.mktemp("signs") / "Training", ("00000", "00001"), 40, ".ppm").parent


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return drawn.write_plate_corpus(tmp_path_factory.mktemp("plates"))


def train_pretrained(*arguments, **options):
    try:
        train(*arguments, **options)
    except DataError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(str(error))


def test_paddle_from_data_to_prediction(mnist, tmp_path):
    succeed("trainers", "digits-lenet", "--data", mnist, "--out", tmp_path / "run", "--epochs", 6)
    assert {path.name for path in (tmp_path / "run").iterdir()} > PICTURES
    succeed("export", tmp_path / "run", "--out", tmp_path / "model.onnx", "--native", tmp_path / "native")
    assert (tmp_path / "native" / "inference.pdiparams").exists()
    assert sdk.Classifier(tmp_path / "model.onnx").predict(drawn.digit("7")).label == "7"
    assert "100" in succeed("benchmarks", "accuracy", tmp_path / "model.onnx", "--data", mnist).splitlines()[-1]
    report = succeed("export", tmp_path / "run", "--out", tmp_path / "int8.onnx", "--int8")
    assert all(word in report for word in ("float32", "int8", "kB", "ms", "accuracy"))
    assert sdk.Classifier(tmp_path / "int8.onnx").predict(drawn.digit("7")).label == "7"


def test_keras_from_data_to_prediction(signs, tmp_path):
    train_pretrained("signs", signs, tmp_path / "run", epochs=20)
    succeed("export", tmp_path / "run", "--out", tmp_path / "model.onnx", "--half", "--native", tmp_path / "native")
    assert (tmp_path / "native" / "saved_model.pb").exists()
    squares = sdk.Classifier(tmp_path / "model.onnx").predict_batch(sorted((signs / "Training" / "00001").iterdir()))
    assert np.mean([result.index == 1 for result in squares]) > 0.8


@pytest.mark.parametrize(("recipe", "data"), [("digits-mlp", "mnist"), ("digits", "mnist"), ("signs-mlp", "signs")])
def test_a_killed_run_resumes_to_the_same_weights(recipe, data, tmp_path, request):
    arguments = "trainers", recipe, "--data", request.getfixturevalue(data), "--epochs", 12, "--out"
    succeed(*arguments, tmp_path / "unbroken")
    with subprocess.Popen(command(*arguments, tmp_path / "killed")) as process:
        wait_until((tmp_path / "killed" / "checkpoint.npz").exists)
        process.kill()
    assert "--resume" in refusal(*arguments, tmp_path / "killed")
    succeed(*arguments, tmp_path / "killed", "--resume")
    unbroken, resumed = (RunFolder(tmp_path / name).load() for name in ("unbroken", "killed"))
    assert len(resumed.history) == 12
    assert all(
        np.allclose(a, b, atol=1e-5) for a, b in zip(unbroken.weights.values(), resumed.weights.values(), strict=True)
    )


@pytest.mark.parametrize(
    ("recipe", "task"),
    [
        ("plate-detector", plate_finding.FindingTask),
        ("plate-refiner", plate_refining.RefiningTask),
        ("plate-recognizer", plate_reading.ReadingTask),
    ],
)
def test_a_plate_network_trains_on_from_the_shipped_weights(recipe, task, corpus, scene, tmp_path, monkeypatch):
    monkeypatch.setattr(task, "epoch_size", 128)
    slow = replace(load_recipe(recipe), schedule=replace(load_recipe(recipe).schedule, rate=1e-4))
    monkeypatch.setattr("trainers.loop.load_recipe", lambda _: slow)
    train(recipe, corpus, tmp_path / "run", epochs=1, start="shipped")
    succeed("export", tmp_path / "run", "--out", tmp_path / "model.onnx")
    assert drawn.TEXT in succeed(
        "sdk", "plates", drawn.save(tmp_path / "car.jpg", scene), f"--{recipe[6:]}", tmp_path / "model.onnx"
    )


def test_a_folder_of_ones_own_classes(tmp_path, caplog):
    shapes = drawn.write_shapes(tmp_path / "shapes")
    (shapes / "圆" / "broken.jpg").write_text("no picture")
    train_pretrained("folder", shapes, tmp_path / "run", epochs=1)
    assert "broken.jpg" in caplog.text
    succeed("export", tmp_path / "run", "--out", tmp_path / "model.onnx")
    assert sdk.Classifier(tmp_path / "model.onnx").predict(shapes / "方" / "10003_0.png").label == "方"


@pytest.fixture(scope="module")
def jax_alone(tmp_path_factory):
    """An environment in which Keras runs on JAX, and TensorFlow cannot be imported."""
    folder = tmp_path_factory.mktemp("no-tensorflow")
    (folder / "tensorflow.py").write_text("raise ModuleNotFoundError(name='tensorflow')")
    return os.environ | {"KERAS_BACKEND": "jax", "PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}


def test_jax_takes_the_same_steps_as_tensorflow(jax_alone, tmp_path):
    succeed("tests.backend_steps", tmp_path / "tensorflow.npz", cwd=ROOT)
    succeed("tests.backend_steps", tmp_path / "jax.npz", env=jax_alone)
    with np.load(tmp_path / "tensorflow.npz") as expected, np.load(tmp_path / "jax.npz") as found:
        assert expected.keys() == found.keys() and found["muon losses"][-1] < found["muon losses"][0]
        for name in expected:
            assert np.allclose(expected[name], found[name], rtol=5e-3, atol=2e-3), name


def test_a_timed_run_on_jax_ends_decayed_and_exports_with_its_ancestry(jax_alone, signs, tmp_path):
    arguments = "trainers", "signs-mlp", "--data", signs, "--rate", 0.0001, "--out"
    succeed(*arguments, tmp_path / "first", "--minutes", 0.25, "--workers", 2, "--compact", env=jax_alone)
    assert RunFolder(tmp_path / "first").load().history[-1].progress == 1
    train("signs-mlp", signs, tmp_path / "second", epochs=1, start=tmp_path / "first")
    succeed("export", tmp_path / "second", "--out", tmp_path / "model.onnx", env=os.environ | {"KERAS_BACKEND": "jax"})
    provenance = sdk.Classifier(tmp_path / "model.onnx").model.spec.provenance
    assert provenance["commands"][0].endswith("--epochs 1 --start first") and str(tmp_path) not in str(provenance)
    assert "--minutes 0.25" in provenance["started_from"][0]["commands"][0]


def test_a_run_killed_in_its_first_write_goes_on(mnist, tmp_path):
    (tmp_path / ".0123456789ab.partial.json").write_text('{"form')
    (tmp_path / "run.lock").touch()
    train("digits-mlp", mnist, tmp_path, epochs=1, resume=True)
    assert {path.name for path in tmp_path.iterdir()} == PICTURES | {"run.json", "checkpoint.npz", "validation.npz"}


def test_a_run_outlives_a_change_to_its_recipe(mnist, tmp_path, monkeypatch):
    train("digits-mlp", mnist, tmp_path / "old", epochs=1)
    names = RunFolder(tmp_path / "old").best_weights().keys()
    monkeypatch.setattr("trainers.loop.load_recipe", lambda _: load_recipe("digits"))
    assert train("digits-mlp", mnist, tmp_path / "old", epochs=2, resume=True).weights.keys() == names
    assert train("digits-mlp", mnist, tmp_path / "new", epochs=1, start=tmp_path / "old").weights.keys() == names


@pytest.mark.parametrize("name", summaries())
def test_every_recipe_loads_and_credits_its_data(name):
    assert load_recipe(name).terms and summaries()[name]
