"""Pictures of no class score low: with the shipped classifiers, and with a network of one's own."""

from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import sdk
from benchmarks.__main__ import main as benchmarks
from benchmarks.accuracy import score_set
from benchmarks.unfamiliar import KINDS, sure_share
from export.doubts import fit_distances
from export.graph.edit import Builder
from export.model_files import to_file_content
from export.rejection import add_rejection, rejection_layers
from sdk.errors import DataError
from sdk.runtime.model import Model
from sdk.runtime.spec import ModelSpec
from sdk.vision.classifier import class_scores, open_classifier
from tests.drawn import digit
from trainers.datasets import folders
from trainers.datasets.pictures import LabelledPictures
from trainers.synthesis import lookalikes, outliers
from trainers.tasks.classification import NO_CLASS, ClassificationTask, Rejection, calibrate_doubts

RED, GREEN, BLUE = (40, 40, 220), (40, 220, 40), (220, 40, 40)


def discs(colour, count, seed=0, dot=None):
    rng, images = np.random.default_rng(seed), []
    for _ in range(count):
        image = rng.integers(90, 130, (32, 32, 3), dtype=np.uint8)
        cv2.circle(image, rng.integers(15, 18, 2).tolist(), int(rng.integers(11, 14)), colour, -1)
        images.append(cv2.circle(image, (16, 16), 4, dot, -1) if dot else image)
    return images


def red_or_green_network():
    """Two layers of random filters, and logits that follow the mean red and green."""
    image = helper.make_tensor_value_info("image", TensorProto.UINT8, ["batch", 32, 32, 3])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 2])
    graph, rng = helper.make_graph([], "net", [image], [logits]), np.random.default_rng(0)
    builder = Builder(graph)
    x = builder.add("Transpose", builder.add("Cast", "image", to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
    for channels in 3, 48:
        kernel = rng.normal(0, 0.1, (48, channels, 2, 2)).astype(np.float32)
        kernel[:3] = np.eye(3, channels)[:, :, None, None] / 4  # the colours pass through
        x = builder.add("Relu", builder.add("Conv", x, kernel, strides=[2, 2]))
    weights = np.zeros((48, 2), np.float32)
    weights[2, 0] = weights[1, 1] = 0.1
    builder.add("Gemm", builder.add("Flatten", builder.add("GlobalAveragePool", x)), weights, output="logits")
    graph.node.extend(builder.nodes)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)


@pytest.fixture(scope="module")
def fitted():
    pictures = LabelledPictures(discs(RED, 60) + discs(GREEN, 60), np.repeat([0, 1], 60), ("red", "green"))
    rejection = Rejection([(1, outliers.shapes)], samples=200, outlier_share=0.02, distance_share=0.05)
    task = ClassificationTask(pictures, ModelSpec("classifier", 32, 32), held_out=0.3, rejection=rejection)
    samples = task.kept_samples()
    assert (samples[1] == NO_CLASS).sum() == 200 == (samples[1] != NO_CLASS).sum()
    graph, spec = add_rejection(red_or_green_network(), task.spec, samples)
    return graph, calibrate_doubts(spec, Model(to_file_content(graph, spec)).run(task.validation[0])), samples


def test_own_classes_stay_sure_and_look_alikes_do_not(fitted, tmp_path):
    graph, spec, _ = fitted
    (tmp_path / "after.onnx").write_bytes(to_file_content(graph, spec))
    (tmp_path / "before.onnx").write_bytes(to_file_content(red_or_green_network(), replace(spec, outputs=())))
    before, after = sdk.Classifier(tmp_path / "before.onnx"), sdk.Classifier(tmp_path / "after.onnx")
    own, dotted = discs(RED, 20, seed=1) + discs(GREEN, 20, seed=1), discs(RED, 20, dot=BLUE)
    assert sure_share(after, own) >= 0.8
    assert (sure_share(before, dotted), sure_share(after, dotted)) == (1, 0)
    assert [each.label for each in after.predict_batch(own + dotted)] == ["red"] * 20 + ["green"] * 20 + ["red"] * 20


def test_fitting_again_replaces_the_rejection(fitted):
    graph, spec, samples = fitted
    again, _ = add_rejection(graph, spec, samples)
    onnx.checker.check_model(again)
    assert len(again.graph.node) == len(graph.graph.node)
    assert len(again.graph.node) - len(rejection_layers(again, spec)) == len(red_or_green_network().graph.node)


def test_doubt_evens_out_the_scores_and_keeps_their_order():
    calibration = {"outlier_slope": 1.0, "outlier_midpoint": 0.0}
    spec = ModelSpec("classifier", 8, 8, labels=tuple("abcd"), outputs=("logits", "outlier"), calibration=calibration)
    scores = class_scores(spec, [np.float32([[0, 0.1, 30, 0]] * 3), np.float32([[-1e4], [0], [1e4]])])
    assert scores[:, 2] == pytest.approx([1, 0.625, 0.25], abs=1e-3)
    assert scores.sum(1) == pytest.approx(1) and scores.argmax(1).tolist() == [2, 2, 2]


def test_distance_discounts_the_ways_in_which_a_class_varies():
    features = np.random.default_rng(0).normal(0, (1, 0.01), (400, 2))
    whitening, centres = fit_distances(features, np.zeros(400, int))
    along, across = np.linalg.norm(np.eye(2) @ whitening.weights + whitening.bias - centres[0], axis=1)
    assert across > 4 * along


@pytest.mark.parametrize(
    "make", [outliers.shapes, outliers.shuffled, lookalikes.sign, lookalikes.face, lookalikes.page]
)
@pytest.mark.parametrize("size", [(1, 1), (3, 200), (64, 48)])
def test_outliers_come_of_pictures_of_any_size(make, size):
    rng = np.random.default_rng(0)
    for _ in range(10):
        image = make([rng.integers(256, size=(*size, 3), dtype=np.uint8)], rng)
        assert image.dtype == np.uint8 and image.shape[2] == 3 and min(image.shape[:2]) >= 32


@pytest.mark.parametrize("name", ["anything else", "Anything-Else", "anything_else"])
def test_a_folder_of_anything_else_is_no_class(name, tmp_path):
    def add(label):
        (tmp_path / label).mkdir()
        cv2.imwrite(str(tmp_path / label / "1.png"), digit("1"))

    add(name)
    add("pear")
    assert folders.read_with_others(tmp_path)[0].labels == (name, "pear")  # one class needs a second
    add("Apple")
    pictures, others = folders.read_with_others(tmp_path)
    assert (pictures.labels, pictures.targets.tolist()) == (("Apple", "pear"), [0, 1])
    assert others == [str(tmp_path / name / "1.png")]


def test_digits_is_sure_of_printed_digits_but_not_of_letters_numbers_or_photos(scene):
    classifier = sdk.DigitClassifier()
    numbers = [np.hstack([digit(each, 28, 22, (3, 4))[:, 2:24] for each in text]) for text in ("10", "47", "2027")]
    assert sure_share(classifier, [digit(each) for each in "0123456789"]) >= 0.9
    assert sure_share(classifier, [digit(each, 40, 20, (9, 5)) for each in "AEFHKMNRWX"] + numbers + [scene]) == 0


def test_the_benchmark_counts_a_folder_of_pictures(tmp_path, capsys):
    for name in "3", "K", "X":
        cv2.imwrite(str(tmp_path / f"{name}.png"), digit(name))
    benchmarks(["unfamiliar", "digits", "--pictures", str(tmp_path)])
    assert capsys.readouterr().out.splitlines()[-1].split()[:3] == ["all", "1", "3"]


@pytest.mark.parametrize(("model", "kind"), [(model, kind) for model in KINDS for kind in KINDS[model]])
def test_real_pictures_of_no_class_are_seldom_sure(model, kind, real_data):
    try:
        pictures = KINDS[model][kind](real_data, "test")
    except DataError as error:
        pytest.skip(str(error))
    allowed = 0.08 if kind == "colour faces" else 0.03  # two of those 27 pass for animals
    assert sure_share(open_classifier(model), pictures) <= allowed


@pytest.mark.parametrize(
    ("model", "data", "least_right", "least_sure"),
    [
        ("digits", "mnist", 0.995, 0.95),
        ("signs", "belgiumts", 0.993, 0.93),
        ("cifar", "cifar-10-batches-py", 0.943, 0.8),
    ],
)
def test_a_models_own_test_set_stays_right_and_sure(model, data, least_right, least_sure, real_data):
    if not (real_data / data).is_dir():
        pytest.skip(f"{real_data / data} is missing")
    summary = score_set(open_classifier(model), real_data / data).summary()
    assert summary["right"] >= least_right * summary["total"] and summary["sure"] >= least_sure * summary["total"]
