"""The line readers: decoding, fitting, the shipped digit model, and its recipe."""

import json
import pickle
from itertools import groupby

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sdk
from benchmarks import rows
from sdk.errors import DataError, ModelError
from sdk.media.frame import ArrayFrame
from sdk.runtime.model_file import shipped
from sdk.text.ink_line import fit_ink_line, writing_in
from sdk.text.reader import best_path
from sdk.vision.scores import SURE, softmax
from tests import drawn
from tests.commands import succeed
from trainers.datasets import lines
from trainers.loop import train
from trainers.tasks.line_reading import DigitRowTask


def written(text, margin=8):
    """The text in OpenCV's font, which no recipe trains on."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 1.2, 2)
    image = np.full((height + 2 * margin, width + 2 * margin, 3), 235, np.uint8)
    return cv2.putText(image, text, (margin, margin + height), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (90, 30, 20), 2)


@pytest.fixture(scope="module")
def digits():
    return sdk.DigitReader()


@given(arrays(np.float32, st.tuples(st.integers(1, 12), st.just(4)), elements=st.floats(-50, 50, width=32)))
def test_the_best_path_is_greedy_decoding(logits):
    labels, before = ("a", "ch", " "), logits.copy()
    line = best_path(logits, labels)
    assert line.text == "".join((*labels, "")[symbol] for symbol, _ in groupby(logits.argmax(1)))
    assert len(line.char_scores) == len(line.text) and np.array_equal(logits, before)
    assert line.score <= min(line.char_scores, default=0) <= softmax(logits).max() + 1e-6


@given(st.integers(1, 300), st.integers(1, 900), st.integers(0, 255))
def test_a_picture_of_any_shape_fits(height, width, spread):
    image = np.random.default_rng(0).integers(spread + 1, size=(height, width, 3), dtype=np.uint8)
    line = fit_ink_line(writing_in(ArrayFrame(image), 40), 40)
    assert line.shape[::2] == (40, 1) and line.shape[1] % 8 == 0 and line.shape[1] <= 3200


@pytest.mark.parametrize("text", ["7", "1100", "40213", "8675309", "31415926535897932384"])
def test_rows_of_any_length_are_read(digits, text):
    line = digits.predict(written(text))
    assert (line.text, len(line.char_scores)) == (text, len(text)) and line.score >= SURE


def ruled(image):
    image = image.copy()
    image[::9], image[-8] = image[::9] * 0.8, 60
    return image


@pytest.mark.parametrize(
    "picture",
    [
        written("40213", margin=1),
        written("40213", margin=300),
        255 - written("40213"),
        written("40213") // 4 + 150,
        ruled(written("40213")),
        written("40,213.-"),
        cv2.imencode(".jpg", cv2.resize(written("40213", margin=200), None, fx=6, fy=6))[1].tobytes(),
    ],
    ids=["tight", "loose", "light on dark", "faint", "ruled", "with marks", "large JPEG"],
)
def test_margins_ink_paper_and_marks_do_not_matter(digits, picture):
    assert digits.predict(picture).text == "40213"


def test_what_is_no_row_of_digits_is_not_sure(digits, scene):
    noise = np.random.default_rng(0).integers(256, size=(60, 300, 3), dtype=np.uint8)
    two_rows = np.vstack([written("40213"), written("40213")[:, ::-1]])
    for picture in scene, noise, two_rows, drawn.face(), written("Total"), written("402K13"):
        assert digits.predict(picture).score < 0.5
    assert digits.predict(np.full((40, 200, 3), 250, np.uint8)) == sdk.Line("", 0.0, ())


def test_a_batch_a_pickle_and_the_plain_file_give_the_same(digits):
    pictures = [written(text) for text in ("12", "987654", "34", "x")]
    expected = [digits.predict(picture) for picture in pictures]
    assert digits.predict_batch(pictures) == pickle.loads(pickle.dumps(digits)).predict_batch(pictures) == expected
    assert sdk.TextReader(shipped("digit-rows", on_cpu=True)).predict(pictures[0]) == expected[0]
    with pytest.raises(ModelError, match="text-reader"):
        sdk.TextReader(shipped("digits", on_cpu=True))


def test_the_real_rows(digits, real_data):
    cases = lines.read(real_data / "digit-rows" / "test")
    read = digits.predict_batch([case.path for case in cases])
    wrong = [line for line, case in zip(read, cases, strict=True) if line.text != case.text]
    assert len(wrong) <= 0.07 * len(cases) and sum(line.score >= SURE for line in wrong) <= 3


def test_rows_joined_from_scans(digits, real_data):
    rng, scans = np.random.default_rng(1), rows.read_cases(real_data / "digit-scans")
    cases = [rows.joined(scans, count, (0.0, 0.3), rng) for count in rng.integers(1, 11, 400)]
    assert np.mean([digits.predict(image).text == text for image, text in cases]) >= 0.9


@pytest.mark.parametrize("row", ['{"image": "a.png", "text": 12}', '{"image": "a.png"}', "12", "{"])
def test_a_bad_label_is_named_by_its_line(row, tmp_path):
    (tmp_path / "labels.jsonl").write_text('{"image": "a.png", "text": "012"}\r\n\r\n' + row, "utf-16")
    with pytest.raises(DataError, match="line 3"):
        lines.read(tmp_path)


def test_the_recipe_trains_and_exports_a_reader_of_any_width(tmp_path, monkeypatch):
    drawn.write_mnist(tmp_path / "mnist")
    folder, labels = tmp_path / "digit-rows" / "train", []
    for number in range(100, 124):
        drawn.save(folder / f"{number}.png", np.hstack([cv2.resize(written(each), (30, 44)) for each in str(number)]))
        boxes = [{"box": [left + 2, 2, left + 28, 42]} for left in (0, 30, 60)]
        labels.append(json.dumps({"image": f"{number}.png", "text": str(number), "objects": boxes}))
    (folder / "labels.jsonl").write_text("\n".join(labels))
    monkeypatch.setattr(DigitRowTask, "epoch_size", 160)
    history = train("digit-rows", tmp_path, tmp_path / "run", epochs=2, batch=8).history
    assert history[1].loss < history[0].loss
    succeed("export", tmp_path / "run", "--out", tmp_path / "rows.onnx")
    reader = sdk.TextReader(tmp_path / "rows.onnx")
    assert "bias" in reader.model.spec.confidence
    assert reader.model.run(np.zeros((1, 40, 800, 1), np.uint8))[0].shape == (1, 200, 12)
