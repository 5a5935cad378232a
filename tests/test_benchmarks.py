import json
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import conditions, tracking
from benchmarks.accuracy import score_plates, score_set
from benchmarks.models import open_model
from benchmarks.sweep.pictures import jpeg_of
from sdk.results import Reading
from sdk.text.reader import DigitReader
from tests.commands import ROOT, refusal, succeed
from tests.drawn import CORNERS, TEXT, digit, save
from tests.test_detector import WIDE, model_file
from trainers.datasets import plates


@pytest.fixture
def labelled(tmp_path, scene):
    """One photo labelled rightly, and the same labelled wrongly."""
    rows = []
    for name, text in ("right.jpg", TEXT), ("<script>.jpg", "京B7K29Q"):
        save(tmp_path / name, scene)
        rows.append(json.dumps({"image": name, "plates": [{"text": text, "corners": CORNERS}]}))
    (tmp_path / "labels.jsonl").write_text("\n".join(rows))
    return tmp_path


def test_latency_reports_and_compares(tmp_path):
    result, page = tmp_path / "result.json", tmp_path / "report.html"
    succeed("benchmarks", "latency", "plates", "digits", "--seconds", 0.01, "--json", result, "--html", page)
    reader, digits = json.loads(result.read_text())["models"]
    assert {"decode", "other", "in networks"} <= reader["mean_stage_ms"].keys()
    assert reader["providers"] == ["CPUExecutionProvider"] and len(reader["sha256"]) == 3
    assert digits["ms"]["p50"] <= digits["ms"]["p95"] <= digits["ms"]["p99"]
    assert "<svg" in page.read_text("utf-8") and "src=" not in page.read_text("utf-8")
    assert "+0%" in succeed("benchmarks", "compare", result, result)
    assert "--overwrite" in refusal("benchmarks", "latency", "--json", result)


def test_another_checkout_is_timed_in_its_own_process(labelled, tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    (checkout / "sdk").mkdir()
    (checkout / "sdk" / "__init__.py").write_text(
        "import types\n"
        "def PlateReader(**options):\n"
        "    print('a banner')\n"
        "    return types.SimpleNamespace(predict=lambda picture: [types.SimpleNamespace(text='none')] * 3)\n"
    )
    result = labelled / "result.json"
    options = "--pictures", labelled, "--seconds", 0.01, "--json", result
    succeed("benchmarks", "latency", "plates", "--baseline", checkout, *options)
    ((ours, other),) = json.loads(result.read_text())["tables"].values()
    assert [(row["reads"], row["right"], row["of"]) for row in (ours, other)] == [(2, 1, 2), (6, 0, 2)]
    assert other["median / ours"] == other["median"] / ours["median"]
    assert "yolov5plate.onnx" in refusal("benchmarks", "latency", "plates", "--peer", checkout)
    assert "checkout" in refusal("benchmarks", "latency", "plates", "--baseline", labelled)


def test_jpeg_sets_each_size_beside_decoding():
    printed = succeed("benchmarks", "jpeg", "--megapixels", 0.5, "--rounds", 1, "--baseline", ROOT)
    assert "share of imdecode" in printed and "share of baseline" in printed and "0.5 MP, trailing data" in printed


def test_accuracy_counts_and_lists_the_misses(labelled):
    result, page = labelled / "result.json", labelled / "report.html"
    succeed("benchmarks", "accuracy", "--data", labelled, "--json", result, "--html", page)
    (scored,) = json.loads(result.read_text())["sets"]
    assert (scored["right"], scored["total"], scored["sure_and_wrong"]) == (1, 2, 1)
    assert [(miss["expected"], miss["got"]) for miss in scored["misses"]] == [("京B7K29Q", TEXT)]
    assert "<script>" not in page.read_text("utf-8")
    assert "Misses" not in succeed("benchmarks", "accuracy", "--data", labelled, "--skip-province")


def test_accuracy_of_a_classifier_goes_by_class_name(tmp_path):
    for folder, shown in ("3", "3"), ("7", "7"), ("8", "4"):
        save(tmp_path / folder / "a.png", digit(shown))
    assert succeed("benchmarks", "accuracy", "digits", "--data", tmp_path).splitlines()[-1].split()[1:3] == ["2", "3"]


def test_o_and_0_are_equal_only_outside_china(tmp_path):
    save(tmp_path / "a.jpg", WIDE)
    (tmp_path / "labels.jsonl").write_text(json.dumps({"image": "a.jpg", "plates": [{"text": "WOB120"}]}))
    recognizer = SimpleNamespace(predict=lambda image: Reading("W0B12O", 0.99, ()))
    assert [score_set(recognizer, tmp_path, region=region).summary()["right"] for region in ("eu", "cn")] == [1, 0]


def test_a_line_is_right_only_as_a_whole(tmp_path):
    reader, row = DigitReader(), np.hstack([digit("4"), digit("2")])
    text = reader.predict(save(tmp_path / "a.png", row)).text
    labels = [json.dumps({"image": "a.png", "text": each}) for each in (text, text + "0")]
    (tmp_path / "labels.jsonl").write_text("\n".join(labels))
    summary = score_set(reader, tmp_path).summary()
    assert (summary["right"], summary["total"]) == (1, 2)


def test_a_detector_gets_its_average_precision(tmp_path):
    save(tmp_path / "set" / "images" / "a.png", WIDE)
    (tmp_path / "set" / "labels").mkdir()
    (tmp_path / "set" / "labels" / "a.txt").write_text("0 0.25 0.375 0.25 0.5")
    (tmp_path / "set" / "classes.txt").write_text("cat")
    result = tmp_path / "result.json"
    succeed("benchmarks", "accuracy", model_file(tmp_path), "--data", tmp_path / "set", "--json", result)
    (row,) = json.loads(result.read_text())["tables"]["Accuracy"]
    assert (row["AP50"], row["found"], row["of"]) == (1, 1, 1)


@pytest.mark.parametrize("condition", conditions.NAMES)
def test_each_condition_keeps_its_label_on_the_plate(condition, labelled, reader):
    ((_, image, labels),) = conditions.cases(plates.read(labelled)[:1], condition)
    summary = score_plates(reader, [("", image, labels)]).summary()
    if condition in conditions.UNREADABLE:
        assert summary["sure"] == 0
    else:
        assert summary["right"] == 1
        assert np.mean(reader.predict(image)[0].corners, 0) == pytest.approx(labels[0].corners.mean(0), rel=0.1)


def test_the_tracking_benchmark_counts_a_wrong_event_as_a_failure(labelled):
    right, wrong = plates.read(labelled)
    assert tracking.score_tracking([right], "cpu")["once_and_right"] == 1
    assert tracking.score_tracking([wrong], "cpu")["once_and_right"] == 0


def test_the_long_runs_in_brief():
    assert "20 photos, 1 at once" in succeed("benchmarks", "folder", "--count", 20)
    assert "100 frames" in succeed("benchmarks", "endurance", "--count", 100)


def test_the_sweep_sets_each_interface_beside_a_floor(tmp_path):
    cells = "`(SignDetector|read digits|search --format csv|POST /plates)`: small|(WebP|draw`): small|car: 360p"
    printed = succeed("benchmarks", "sweep", "--only", cells, "--json", tmp_path / "result.json")
    rows = json.loads((tmp_path / "result.json").read_text())["sweep"]
    assert len(rows) == 7 and all(row["ratio"] == row["ms"] / row["floor_ms"] > 0.5 for row in rows)
    assert "| `serve` | small |\n|---|---|\n| `POST /plates` | " in printed and "of the 7 timings" in printed
    assert "--only" in refusal("benchmarks", "sweep", "--only", "no such job")


@pytest.mark.parametrize(("name", "subject"), [("plates", "car"), ("sign-detector", "road sign")])
def test_the_sweeps_pictures_show_what_they_are_named_for(name, subject):
    predictor = open_model(name)
    counts = [len(predictor.predict(jpeg_of(subject, each))) for each in ("usual", "10 abreast", "crowd of 50")]
    assert counts == [1, 10, 50]


def test_a_set_with_no_corners_is_refused_for_conditions(tmp_path, scene):
    save(tmp_path / f"{TEXT}.jpg", scene)
    assert "corners" in refusal("benchmarks", "conditions", "--data", tmp_path)
