"""Models from elsewhere, and exports that go wrong."""

import json
import os
import subprocess
import sys
import textwrap

import cv2
import h5py
import numpy as np
import psutil
import pytest

import sdk
from export import pipeline
from export.request import ExportError, Request
from export.sources import source as sources
from export.sources.labels import class_names, read_labels
from sdk.runtime.model import Model
from sdk.vision.preprocess import prepare
from tests.commands import command, refusal, succeed, wait_until
from tests.networks import brightest_channel, network

RED = np.full((30, 40, 3), (10, 20, 250), np.uint8)
FLAGS = "--labels", "red,green,blue", "--colour", "rgb", "--mean", 100, 110, 120, "--std", 50
DESCRIPTION = {"labels": "red,green,blue", "colour": "rgb", "mean": [100], "std": [50]}
LOGITS = (np.array([250, 20, 10]) - [100, 110, 120]) / 50
CHANCES = np.exp(LOGITS) / np.exp(LOGITS).sum()


def assert_faithful(path):
    (result, _) = sdk.Classifier(path).predict_batch([RED, RED])
    assert dict(result.top) == pytest.approx(dict(zip(("red", "green", "blue"), CHANCES, strict=True)), abs=2e-3)


@pytest.mark.parametrize(
    "form",
    [{}, {"ending": "y = Softmax(means)", "opset": 9}, {"shape": "1,3,8,8", "flatten": "Reshape(pooled, one_row)"}],
    ids=["logits", "old and with softmax", "batch built in"],
)
def test_plain_onnx(form, tmp_path):
    succeed("export", brightest_channel(tmp_path / "plain.onnx", **form), "--out", tmp_path / "model.onnx", *FLAGS)
    assert_faithful(tmp_path / "model.onnx")


KERAS = """
    import keras
    model = keras.Sequential([keras.Input((8, 8, 3)), keras.layers.GlobalAveragePooling2D(), keras.layers.Softmax()])
    model.save("model.keras"), model.save("model.h5"), model.export("saved")
"""
PADDLE = """
    import paddle
    model = paddle.nn.Sequential(paddle.nn.Conv2D(3, 3, 1), paddle.nn.AvgPool2D(8), paddle.nn.Flatten())
    model[0].weight.set_value(paddle.eye(3).reshape([3, 3, 1, 1]))
    paddle.jit.save(model, "inference/model", [paddle.static.InputSpec([None, 3, 8, 8])])
"""


@pytest.mark.parametrize(
    ("program", "environment", "sources"),
    [
        (KERAS, {}, ["model.keras", "model.h5", "saved"]),
        (PADDLE, {}, ["inference/model.json", "inference"]),
        (PADDLE, {"FLAGS_enable_pir_api": "0"}, ["inference/model.pdmodel"]),
    ],
    ids=["keras", "paddle", "older paddle"],
)
def test_the_frameworks_own_formats(program, environment, sources, tmp_path):
    (tmp_path / "make.py").write_text(textwrap.dedent(program))
    subprocess.run([sys.executable, "make.py"], cwd=tmp_path, env=os.environ | environment, check=True)
    for source in sources:
        succeed("export", tmp_path / source, "--out", tmp_path / "model.onnx", "--overwrite", *FLAGS)
        assert_faithful(tmp_path / "model.onnx")


def test_what_cannot_be_inferred_is_asked_for(tmp_path):
    source, out = brightest_channel(tmp_path / "plain.onnx", "N,3,H,W"), tmp_path / "model.onnx"
    line = refusal("export", source, "--out", out)
    assert (
        all(flag in line for flag in ("--labels", "--colour", "--size", "--mean", "--std")) and "--layout" not in line
    )
    assert "3 scores" in refusal("export", source, "--out", out, *FLAGS, "--size", 8, "--labels", "a,b")
    assert "multiply" in refusal("export", source, "--out", out, *FLAGS, "--size", 8, "--std", 0.229)
    assert "--pictures" in refusal("export", source, "--out", out, *FLAGS, "--size", 8, "--int8")
    assert not out.exists()


@pytest.fixture
def earlier(tmp_path):
    """An earlier export, which must outlive the test unchanged and alone."""
    out = tmp_path / "out" / "model.onnx"
    out.parent.mkdir()
    out.write_text("earlier")
    yield out
    assert list(out.parent.iterdir()) == [out] and out.read_text() == "earlier"


def test_nothing_is_overwritten_unasked(earlier, tmp_path):
    assert "--overwrite" in refusal("export", brightest_channel(tmp_path / "plain.onnx"), "--out", earlier, *FLAGS)


def test_a_mismatch_fails(earlier, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "network_of", lambda _: lambda inputs: [np.zeros((len(inputs), 3))])
    with pytest.raises(ExportError, match="disagree"):
        pipeline.export(Request(brightest_channel(tmp_path / "plain.onnx"), earlier, overwrite=True, **DESCRIPTION))


def test_an_unsupported_operator_is_named(earlier, tmp_path):
    source = brightest_channel(tmp_path / "plain.onnx", ending="y = custom.Sparkle(means)")
    assert "Sparkle" in refusal("export", source, "--out", earlier, "--overwrite", *FLAGS)
    program = """
        import tensorflow as tf
        module = tf.Module()
        module.call = tf.function(lambda x: tf.math.lgamma(tf.reduce_mean(x, (1, 2))), [tf.TensorSpec((None, 8, 8, 3))])
        tf.saved_model.save(module, "saved", module.call)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], cwd=tmp_path, check=True)
    assert "Lgamma" in refusal("export", tmp_path / "saved", "--out", earlier, "--overwrite", *FLAGS)


def test_a_converter_that_crashes_gives_one_line(earlier, tmp_path):
    for name in "model.json", "model.pdiparams":
        (tmp_path / name).write_text("damaged")
    assert "model.json" in refusal("export", tmp_path / "model.json", "--out", earlier, "--overwrite", *FLAGS)


def test_a_kill_halfway_says_so_and_leaves_nothing(earlier, tmp_path):
    (tmp_path / "scratch").mkdir()
    arguments = command("export", brightest_channel(tmp_path / "plain.onnx"), "--out", earlier, "--overwrite", *FLAGS)
    with subprocess.Popen(
        arguments, env=os.environ | {"TMPDIR": str(tmp_path / "scratch")}, stderr=subprocess.PIPE
    ) as process:
        wait_until(lambda: any((tmp_path / "scratch").glob("edgesight-*")))
        process.terminate()
        assert b"interrupted" in process.stderr.read()
    assert process.returncode and not any((tmp_path / "scratch").glob("edgesight-*"))


def test_the_next_export_clears_away_what_a_killed_one_left(tmp_path):
    scratch, out = tmp_path / "scratch", tmp_path / "out" / "model.onnx"
    scratch.mkdir()
    arguments = command("export", brightest_channel(tmp_path / "plain.onnx"), "--out", out, *FLAGS)
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(arguments, env=environment) as process:
        wait_until(lambda: any(scratch.glob("edgesight-*/log.txt")))
        converters = psutil.Process(process.pid).children()
        process.kill()
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in converters))
    assert any(scratch.iterdir()) and not out.exists()
    out.parent.mkdir()
    out.with_name(".0123456789ab.partial.onnx").write_text("half a file")
    subprocess.run(arguments, env=environment, check=True)
    assert not any(scratch.glob("edgesight-*")) and list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(
    "content",
    [
        "猫\n\n狗, 大\n \n\n".encode(),
        "猫\r\n狗, 大\r\n".encode("utf-8-sig"),
        "猫\r\n狗, 大".encode("utf-16"),
        "猫 \n狗, 大".encode("gbk"),
    ],
    ids=["blank lines", "notepad", "utf-16", "gbk"],
)
def test_a_labels_file_is_read_as_people_save_it(content, tmp_path):
    path = tmp_path / "Smith, J" / "labels.txt"
    path.parent.mkdir()
    path.write_bytes(content)
    assert class_names(read_labels(str(path))) == ("猫", "狗, 大")


def test_a_missing_labels_file_is_not_taken_for_names():
    with pytest.raises(ExportError, match="no such file"):
        read_labels("Smith, J/labels.txt")
    assert read_labels("km/h, mph,") == ("km/h", "mph")


DEPLOY_FILE = """
PreProcess:
  transform_ops:
  - ResizeImage: {resize_short: 16}
  - CropImage: {size: 8}
  - NormalizeImage: {mean: [0.4, 0.5, 0.6], std: [0.2, 0.2, 0.25], scale: 1.0/255.0, order: ''}
  - ToCHWImage: null
PostProcess:
  Topk: {topk: 1, label_list: [red, green, 90]}
"""


def test_a_paddlex_folder_needs_no_flags(tmp_path):
    (tmp_path / "make.py").write_text(textwrap.dedent(PADDLE))
    subprocess.run([sys.executable, "make.py"], cwd=tmp_path, check=True)
    (tmp_path / "inference" / "inference.yml").write_text(DEPLOY_FILE)
    succeed("export", tmp_path / "inference", "--out", tmp_path / "model.onnx")
    picture = np.random.default_rng(0).integers(256, size=(40, 60, 3), dtype=np.uint8)
    centre = cv2.resize(picture, (24, 16))[4:12, 8:16, ::-1]
    logits = ((centre / 255 - [0.4, 0.5, 0.6]) / [0.2, 0.2, 0.25]).mean((0, 1))
    model = Model(tmp_path / "model.onnx")
    assert model.spec.labels == ("red", "green", "90")
    assert model.run(prepare(picture, model.spec)[None])[0][0] == pytest.approx(logits, abs=1e-3)


OLD_PADDLE = """
    import numpy, paddle
    paddle.enable_static()
    image, functions = paddle.static.data("x", [None, 3, 1, 8]), paddle.nn.functional
    same = paddle.nn.initializer.Assign(numpy.eye(3, dtype="float32").reshape(3, 3, 1, 1))
    mixed = paddle.static.nn.conv2d(image, 3, 1, param_attr=same)
    pooled = functions.adaptive_avg_pool2d(functions.max_pool2d(mixed, 2), 1)
    scores = paddle.reshape(pooled, [paddle.shape(pooled)[0], paddle.shape(pooled)[1]])
    executor = paddle.static.Executor()
    executor.run(paddle.static.default_startup_program())
    paddle.static.save_inference_model("model", [image], [scores], executor)
"""


def test_a_pdmodel_that_computes_a_shape_runs_at_another_size_than_it_declares(tmp_path):
    environment = os.environ | {"FLAGS_enable_pir_api": "0"}
    subprocess.run([sys.executable, "-c", textwrap.dedent(OLD_PADDLE)], cwd=tmp_path, env=environment, check=True)
    succeed("export", tmp_path / "model.pdmodel", "--out", tmp_path / "model.onnx", *FLAGS, "--size", 8, 16)
    assert_faithful(tmp_path / "model.onnx")
    assert Model(tmp_path / "model.onnx").spec.size == (16, 8)


def write_keras2_file(path, last_layer="Softmax"):
    """Nested as Teachable Machine nests its models, and with the `groups` that Keras 3 refuses."""

    def layer(kind, name, after=None, **config):
        links = {"name": name, "inbound_nodes": [[[after, 0, 0, {}]]] if after else []}
        return {"class_name": kind, "config": {"name": name, **config}, **links}

    def image(name):
        return layer("InputLayer", name, batch_input_shape=[None, 8, 8, 3], dtype="float32")

    depthwise = layer("DepthwiseConv2D", "same", "inner_image", kernel_size=[1, 1], groups=1, use_bias=False)
    ends = {"input_layers": [["inner_image", 0, 0]], "output_layers": [["same", 0, 0]]}
    inner = layer("Functional", "inner", layers=[image("inner_image"), depthwise], **ends)
    layers = [image("image"), inner, layer("GlobalAveragePooling2D", "pool"), layer(last_layer, "last")]
    with h5py.File(path, "w") as file:
        file.attrs.update(keras_version="2.4.0", model_config=json.dumps(layer("Sequential", "model", layers=layers)))
        weights = file.create_group("model_weights")
        weights.attrs["layer_names"] = ["inner"]
        weights.create_group("inner").attrs["weight_names"] = ["kernel"]
        weights["inner/kernel"] = np.ones((1, 1, 3, 1), np.float32)
    return path


def test_a_keras_2_file_loads_or_names_its_cause(tmp_path):
    succeed("export", write_keras2_file(tmp_path / "old.h5"), "--out", tmp_path / "model.onnx", *FLAGS)
    assert_faithful(tmp_path / "model.onnx")
    assert "Sparkle" in refusal("export", write_keras2_file(tmp_path / "odd.h5", "Sparkle"), "--out", "x.onnx", *FLAGS)


def test_a_model_of_another_kind_is_told_so(tmp_path):
    segmenter = network(tmp_path / "plain.onnx", "N,3,8,8", "y = Sigmoid(x)")
    assert "another kind: it gives 1x3x8x8" in refusal("export", segmenter, "--out", tmp_path / "model.onnx", *FLAGS)
