"""Models from elsewhere, and exports that go wrong."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper

import sdk
from export import graph, pipeline
from export.request import ExportError, Request
from tests.commands import command, refusal, succeed, wait_until
from tests.drawn import write_shapes

RED = np.full((30, 40, 3), (10, 20, 250), np.uint8)
FLAGS = "--labels", "red,green,blue", "--colour", "rgb", "--mean", 100, 110, 120, "--std", 50
DESCRIPTION = {"labels": "red,green,blue", "colour": "rgb", "mean": [100], "std": [50]}
LOGITS = (np.array([250, 20, 10]) - [100, 110, 120]) / 50
CHANCES = np.exp(LOGITS) / np.exp(LOGITS).sum()


def brightest_channel(path, shape="N,3,8,8", ending="y = Identity(means)", opset=13, flatten="Flatten(pooled)"):
    model = onnx.parser.parse_model(f"""
        <ir_version: 7, opset_import: ["": {opset}, "custom": 1]>
        g (float[{shape}] x) => (float[N,3] y) <int64[2] one_row = {{1, 3}}> {{
            mixed = Conv(x, w)
            pooled = GlobalAveragePool(mixed)
            means = {flatten}
            {ending}
        }}""")
    model.graph.initializer.append(numpy_helper.from_array(np.eye(3, dtype=np.float32)[..., None, None], "w"))
    onnx.save(model, path)
    return path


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
    take_pixels = graph.take_pixels
    monkeypatch.setattr(
        graph, "take_pixels", lambda model, spec, feeding, batch: take_pixels(model, spec, type(feeding)(True), batch)
    )
    with pytest.raises(ExportError, match="disagree"):
        pipeline.export(Request(brightest_channel(tmp_path / "plain.onnx"), earlier, overwrite=True, **DESCRIPTION))


def test_int8_past_its_limit_is_refused(earlier, tmp_path):
    pictures = write_shapes(tmp_path / "pictures")
    source = brightest_channel(tmp_path / "plain.onnx")
    line = refusal(
        "export", source, "--out", earlier, "--overwrite", *FLAGS, "--int8", "--pictures", pictures, "--max-drop", -1
    )
    assert "past the limit" in line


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
