"""The other runtimes. Those with converters of their own run only with EDGESIGHT_TEST_CONVERTERS=1."""

import json
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest

from benchmarks.__main__ import main as benchmarks
from export.__main__ import main
from export.graph.edit import dimensions_of
from export.model_files import rewrite_spec
from export.pipeline import export
from export.request import ExportError, Request
from export.targets import onnx_static, port
from sdk import Detector, SdkError
from sdk.runtime.agreement import largest_difference
from sdk.runtime.device_check import patterns
from sdk.runtime.model import Model
from sdk.runtime.model_file import SHIPPED, shipped, shipped_names
from sdk.runtime.ports import RUNTIMES, Port
from tests.commands import ROOT
from tests.drawn import digit, save
from tests.networks import network, yolo

DIGITS = SHIPPED / "digits.onnx"

needs_converters = pytest.mark.skipif(
    not os.environ.get("EDGESIGHT_TEST_CONVERTERS"), reason="set EDGESIGHT_TEST_CONVERTERS=1"
)
FORMATS = ["onnx-static", *(pytest.param(name, marks=needs_converters) for name in ("litert", "ncnn", "openvino"))]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("name", shipped_names())
def test_every_shipped_model_gives_its_answers_in_every_format(name, form, tmp_path, monkeypatch):
    monkeypatch.setattr(port, "run_isolated", lambda _work, _subject, build, *arguments: build(*arguments))  # quicker
    model = Model(shipped(name, on_cpu=False))
    export(Request(shipped(name, on_cpu=False), tmp_path / "port", form))
    ported, spec = Port(tmp_path / "port"), json.loads((tmp_path / "port" / "spec.json").read_bytes())
    inputs = patterns((spec["height"], spec["width"], model.spec.channels))
    tolerance = 0.25 if model.spec.provenance["precision"] == "int8" else 2e-3
    assert largest_difference(model.run(inputs), ported.run(inputs)) < tolerance
    assert ported.check_sample() < 2e-3 and tuple(spec["labels"]) == model.spec.labels
    assert list(np.load(tmp_path / "port" / "sample_input.npy").shape) == spec["port"]["input_shape"]


@pytest.mark.parametrize("form", FORMATS)
def test_an_outside_detector_goes_straight_to_a_port(form, tmp_path):
    export(Request(yolo(tmp_path / "yolo.onnx", "yolox"), tmp_path / "port", form, labels="cat,dog"))
    boxes, scores = Port(tmp_path / "port").run(np.full((1, 64, 64, 3), 204, np.uint8))
    assert boxes[0, 27] == pytest.approx([12, 20, 44, 36], abs=0.01) and scores[0, 27] == pytest.approx([0, 0.8])


@pytest.mark.parametrize("form", FORMATS)
def test_the_first_layer_of_yolox_survives(form, tmp_path, monkeypatch):
    monkeypatch.setattr(port, "run_isolated", lambda _work, _subject, build, *arguments: build(*arguments))
    corners = {f"at{row}{column}": [row, column] for column in (0, 1) for row in (0, 1)}
    slices = "\n".join(f"{name}s = Slice(x, {name}, ends, axes, steps)" for name in corners)
    body = f"""{slices}
        stacked = Concat<axis=1>(at00s, at10s, at01s, at11s)
        mixed = Conv(stacked, w)
        y = Flatten(mixed)"""
    weights = {
        "ends": [4, 4],
        "axes": [2, 3],
        "steps": [2, 2],
        "w": np.random.default_rng(0).normal(size=(3, 12, 2, 2)),
    }
    source = network(tmp_path / "plain.onnx", "1,3,4,4", body, **corners, **weights)
    export(Request(source, tmp_path / "port", form, labels="a,b,c", colour="bgr", mean=[0], std=[255]))
    assert Port(tmp_path / "port").check_sample() < 1e-4


def test_a_run_folder_goes_straight_to_a_port_that_is_judged_on_its_pictures(tmp_path):
    report = export(Request(ROOT / "tests" / "stored" / "0.1.0" / "run", tmp_path / "port", "onnx-static"))
    spec = json.loads((tmp_path / "port" / "spec.json").read_bytes())
    assert any("verified in onnxruntime" in line and "patterns" not in line for line in report)
    assert spec["calibration"] and spec["provenance"]["validation_pictures"]


def test_a_static_graph_is_float_nchw_with_no_shape_left_to_run_time(tmp_path):
    export(Request(shipped("plate-detector", on_cpu=True), tmp_path / "port", "onnx-static", size=[96, 160]))
    graph = onnx.load(tmp_path / "port" / "model.onnx").graph
    assert dimensions_of(graph.input[0]) == [1, 3, 96, 160] and all(dimensions_of(graph.output[0]))
    assert graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    assert not {"Shape", "Cast", "QuantizeLinear", "DequantizeLinear"} & {node.op_type for node in graph.node}
    with pytest.raises(ExportError, match="multiples of"):
        export(Request(shipped("plate-detector", on_cpu=False), tmp_path / "other", "onnx-static", size=[99]))


def test_a_port_that_disagrees_is_not_written(tmp_path, monkeypatch):
    def write_other_weights(static, folder, half):
        largest = max(static.graph.initializer, key=lambda each: len(each.raw_data))
        largest.raw_data = bytes(len(largest.raw_data))
        onnx.save(static, folder / "model.onnx")

    monkeypatch.setattr(port, "run_isolated", lambda _work, _subject, build, *arguments: build(*arguments))
    monkeypatch.setattr(onnx_static, "write", write_other_weights)
    with pytest.raises(ExportError, match="disagree"):
        export(Request(DIGITS, tmp_path / "port", "onnx-static"))
    assert not any(tmp_path.iterdir())


def test_overwrite_replaces_a_port_and_never_other_files(tmp_path):
    export(Request(DIGITS, tmp_path / "port", "onnx-static"))
    with pytest.raises(SdkError, match="--overwrite"):
        export(Request(DIGITS, tmp_path / "port", "onnx-static"))
    export(Request(SHIPPED / "cifar.onnx", tmp_path / "port", "onnx-static", overwrite=True))
    assert Port(tmp_path / "port").input_shape[1] == 3 and list(tmp_path.iterdir()) == [tmp_path / "port"]
    (tmp_path / "port" / "notes.txt").write_text("mine")
    with pytest.raises(ExportError, match="would lose them"):
        export(Request(DIGITS, tmp_path / "port", "onnx-static", overwrite=True))


@pytest.mark.parametrize("form", ["litert", "ncnn", "openvino"])
def test_a_missing_converter_names_its_extra(form, tmp_path, monkeypatch):
    monkeypatch.setattr("export.request.find_spec", lambda _: None)
    with pytest.raises(ExportError, match=rf'pip install "\.\[{form}\]"'):
        main([str(DIGITS), "--format", form, "--out", str(tmp_path / "port")])


def test_another_runtimes_file_name_does_not_get_onnx(tmp_path):
    with pytest.raises(ExportError, match="pass --format litert"):
        export(Request(DIGITS, tmp_path / "digits.tflite"))


@needs_converters
def test_the_ncnn_example_finds_what_the_sdk_finds(tmp_path, monkeypatch):
    (example,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs" / "export.md").read_text("utf-8"), re.S)
    monkeypatch.chdir(tmp_path)
    model = tmp_path / "pets.onnx"
    shutil.copy(ROOT / "tests" / "stored" / "kinds-2" / "detector.onnx", model)
    own_spec = replace(Model(model).spec, fit="letterbox", confidence={"bias": 0.5, "log_odds": 2.0})
    rewrite_spec(model, own_spec)  # as the `detector` recipe's are
    export(Request(model, tmp_path / "raccoons-ncnn", "ncnn"))
    (expected,) = Detector(model).predict(save(tmp_path / "photo.jpg", np.full((100, 128, 3), 204, np.uint8)))
    printed = []
    exec(example, {"print": lambda *values: printed.append(values)})
    assert printed == [(expected.label, pytest.approx(expected.score, abs=0.01), pytest.approx(expected.box, abs=0.5))]


@needs_converters
@pytest.mark.parametrize(("form", "precision"), [("litert", "int8"), *((each, "half") for each in list(RUNTIMES)[1:])])
def test_a_port_can_be_smaller(form, precision, tmp_path):
    for text in "0123456789":
        save(tmp_path / "pictures" / text / "a.png", digit(text))
    export(Request(DIGITS, tmp_path / "port", form, pictures=tmp_path / "pictures", max_drop=2, **{precision: True}))
    ported = Port(tmp_path / "port")
    assert ported.check_sample() < 0.03 and ported.size < 1.3 * DIGITS.stat().st_size  # which is halved already


@needs_converters
def test_an_operator_that_litert_lacks_is_named(tmp_path):
    source = network(tmp_path / "plain.onnx", "1,3,1,1", "waves = Sinh(x)\n y = Flatten(waves)")
    flags = {"labels": "a,b,c", "colour": "rgb", "mean": [0], "std": [255], "layout": "nchw"}
    with pytest.raises(ExportError, match="lacks: Sinh"):
        export(Request(source, tmp_path / "port", "litert", **flags))


def test_the_runtimes_table_has_a_row_for_each_form_and_checks_a_folder(tmp_path):
    export(Request(DIGITS, tmp_path / "port", "onnx-static"))
    np.save(tmp_path / "port" / "sample_output_0.npy", np.load(tmp_path / "port" / "sample_output_0.npy")[:, ::-1])
    options = "--formats", "onnx-static", "--seconds", "0.01", "--json", str(tmp_path / "table.json")
    benchmarks(["runtimes", "digits", str(tmp_path / "port"), *options])
    ((stored, own, *_, ported),) = json.loads((tmp_path / "table.json").read_bytes())["tables"].values()
    assert (own["format"], ported["format"]) == ("onnx", "onnx-static") and ported["ms"] > 0 and ported["kB"] > 0
    assert float(ported["difference"]) < 1e-3 < float(stored["difference"])
