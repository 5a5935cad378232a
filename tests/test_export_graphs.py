"""The edits to graphs, INT8, and its guard."""

from copy import deepcopy

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sdk
from export import losses
from export.calibration import equalise, measure_ranges
from export.graph.edit import attributes_of, users_of
from export.graph.pixels import Feeding
from export.graph.stem import widen_stem
from export.model_files import is_quantized, to_file_content
from export.pipeline import export
from export.quantize import dequantize, quantize
from export.request import ExportError, Request
from export.sources.source import network_of, with_pixel_input
from sdk.runtime.agreement import largest_difference
from sdk.runtime.engine import ort
from sdk.runtime.model import Model
from sdk.runtime.model_file import SHIPPED, shipped_names
from sdk.runtime.spec import ModelSpec
from tests.drawn import save
from tests.networks import network

SPEC = ModelSpec("plate-refiner", 24, 24)
PICTURES = np.random.default_rng(0).integers(256, size=(8, 24, 24, 3), dtype=np.uint8)
IMAGENET = Feeding(True, (123.7, 116.3, 103.5), (58.4, 57.1, 57.4))


def small_network(folder, kernel=3, stride=2, pads=(0, 0, 1, 1), feeding=IMAGENET):
    """The plain graph's outputs for PICTURES, and the tidied graph: a stem, an inverted residual, and a grid."""
    body = f"""
        stem = Conv<strides=[{stride}, {stride}], pads={list(pads)}>(x, w0, b0)
        a = Relu(stem)
        wide = Conv(a, w1)
        b = Relu(wide)
        deep = Conv<group=16, pads=[1, 1, 1, 1]>(b, w2)
        narrow = Conv(deep, w3)
        sum = Add(a, narrow)
        c = Relu(sum)
        grid = Conv(c, w4)
        y = Transpose<perm=[0, 2, 3, 1]>(grid)"""
    shapes = (8, 3, kernel, kernel), (16, 8, 1, 1), (16, 1, 3, 3), (8, 16, 1, 1), (5, 8, 1, 1)
    rng = np.random.default_rng(0)
    weights = {f"w{index}": rng.normal(0, 0.3, shape) for index, shape in enumerate(shapes)}
    plain = onnx.load(network(folder / "plain.onnx", "N,3,24,24", body, b0=rng.normal(size=8), **weights))
    return network_of(plain)(feeding.apply(PICTURES)), with_pixel_input(plain, SPEC, feeding, PICTURES, folder)


def operators_as_run(content, folder):
    options = ort.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(folder / "run.onnx"), 4
    ort.InferenceSession(content, options)
    return [node.op_type for node in onnx.load(folder / "run.onnx").graph.node]


@settings(max_examples=15)
@given(kernel=st.integers(1, 5), stride=st.integers(1, 4), pads=st.lists(st.integers(0, 2), min_size=4, max_size=4))
def test_no_edit_changes_what_a_graph_computes(kernel, stride, pads, tmp_path_factory):
    expected, model = small_network(tmp_path_factory.mktemp("graph"), kernel, stride, pads)
    assert largest_difference(expected, Model(to_file_content(model, SPEC)).run(PICTURES)) < 1e-4
    widen_stem(model, 24)
    equalise(model, measure_ranges(model, PICTURES))
    assert largest_difference(expected, network_of(model)(PICTURES)) < 1e-4


def assert_suits_gpus(graph):
    assert [node.op_type for node in users_of(graph)["image"]] == ["Cast"]
    for attributes in (attributes_of(node) for node in graph.node if node.op_type == "Conv"):
        pads = attributes.get("pads", [0] * 4)
        assert pads[:2] == pads[2:] and not attributes.get("auto_pad", "").startswith("SAME")


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_float_model_suits_tensorrt_and_cudnn(name):
    model = onnx.load(SHIPPED / f"{name}.onnx")
    if is_quantized(model):
        pytest.skip("it is shipped only in INT8, which is for CPUs")
    assert_suits_gpus(model.graph)


def test_a_float_file_suits_tensorrt_and_cudnn_at_no_cost_on_a_cpu(tmp_path):
    content = to_file_content(small_network(tmp_path)[1], SPEC)
    assert_suits_gpus(onnx.load_from_string(content).graph)
    assert not {"Pad", "Mul"} & set(operators_as_run(content, tmp_path))


@pytest.mark.parametrize("feeding", [IMAGENET, Feeding(True)], ids=["scaled", "plain"])
def test_int8_keeps_bytes_from_the_pixels_to_the_last_layer(feeding, tmp_path):
    expected, model = small_network(tmp_path, feeding=feeding)
    widen_stem(model, 24)
    quantized = quantize(model, measure_ranges(model, PICTURES))
    content = to_file_content(quantized, SPEC)
    assert largest_difference(expected, Model(content).run(PICTURES)) < 0.05
    convolutions = ["QLinearConv"] * 4
    assert operators_as_run(content, tmp_path) == [
        "Reshape",
        *convolutions,
        "QLinearAdd",
        "MatMulIntegerToFloat",
        "Add",
    ]
    widened = deepcopy(quantized)
    dequantize(widened)
    assert largest_difference(expected, network_of(widened)(PICTURES)) < 0.05


@pytest.fixture
def fragile(tmp_path):
    """A colour classifier whose first layer adds a huge offset that its second takes away, and 12 easy pictures."""
    body = """
        raised = Conv(x, same, offset)
        lowered = Conv(raised, same, back)
        mixed = Conv(lowered, same)
        pooled = GlobalAveragePool(mixed)
        means = Flatten(pooled)
        y = MatMul(means, logits)"""
    weights = {"same": np.eye(3)[..., None, None], "offset": [20000.0] * 3, "back": [-20000.0] * 3}
    source = network(tmp_path / "plain.onnx", "N,3,4,4", body, logits=np.eye(3) / 5, **weights)
    for index in range(12):
        colour = np.full(3, 5 * index) + 190 * np.eye(3)[index % 3]
        save(tmp_path / "pictures" / "bgr"[index % 3] / f"{index}.png", np.full((4, 4, 3), colour, np.uint8))
    flags = {"labels": "b,g,r", "colour": "bgr", "mean": [0], "std": [1], "int8": True}
    return lambda **more: export(
        Request(source, tmp_path / "model.onnx", pictures=tmp_path / "pictures", **flags, **more)
    )


def accuracy_on_other_colours(path):
    colours = np.random.default_rng(1).integers(256, size=(400, 1, 1, 3), dtype=np.uint8)
    results = sdk.Classifier(path).predict_batch(colours.repeat(4, axis=1).repeat(4, axis=2))
    return np.mean([result.index for result in results] == colours.reshape(-1, 3).argmax(1))


def test_the_guard_sees_damage_that_twelve_pictures_hide_and_keeps_those_layers_in_float(fragile, tmp_path):
    assert "100.00% of the validation pictures right (12 pictures)" in fragile(max_drop=100)
    assert accuracy_on_other_colours(tmp_path / "model.onnx") < 0.9
    assert any("layers stay in float" in line for line in fragile(overwrite=True))
    assert accuracy_on_other_colours(tmp_path / "model.onnx") > 0.98


def test_int8_past_its_limit_is_refused(fragile, tmp_path):
    with pytest.raises(ExportError, match="past the limit"):
        fragile(max_drop=-1)
    assert not (tmp_path / "model.onnx").exists()


def test_int8_that_nothing_can_judge_is_refused(tmp_path):
    save(tmp_path / "pictures" / "a.png", PICTURES[0])
    (tmp_path / "own.onnx").write_bytes(to_file_content(small_network(tmp_path)[1], SPEC))
    with pytest.raises(ExportError, match="judged on labelled pictures"):
        export(Request(tmp_path / "own.onnx", tmp_path / "model.onnx", int8=True, pictures=tmp_path / "pictures"))


def test_a_changed_answer_costs_as_much_as_the_float_model_was_sure():
    def of_class(*logits):
        return losses.of_class(SPEC, [np.array([logits])], [np.array([[0, 1]])])[0]

    assert (of_class(0, 9), of_class(0.01, 0), of_class(20, 0)) == pytest.approx((0, 0.005, 1), abs=1e-3)

    def of_text(*paths):
        return losses.of_text(SPEC, *([20.0 * np.eye(3)[None, path]] for path in paths))[0]

    assert (of_text([0, 0, 2, 1], [0, 2, 1, 1]), of_text([0, 0, 2, 1], [0, 2, 0, 1])) == pytest.approx((0, 1))

    def of_proposals(*rows):
        return losses.of_proposals(SPEC, *([np.float32(row).reshape(1, 1, -1, 1)] for row in rows))

    assert of_proposals([9, 5, -9, -9, 9], [-9, 5, -9, -9, -9]) == pytest.approx((1, 2), abs=1e-3)

    def of_boxes(*scores):
        boxes = np.float32([[[0, 0, 10, 10], [1, 0, 11, 10], [50, 50, 60, 60]]])
        return losses.of_boxes(SPEC, *([boxes, np.float32(each).reshape(1, 3, 1)] for each in scores))

    assert of_boxes([0.9, 0.8, 0], [0.1, 0.8, 0]) == (0, 1) and of_boxes([0, 0, 0], [0, 0, 0]) == (0, 0)
    assert of_boxes([0.9, 0.8, 0], [0.1, 0, 0.5]) == pytest.approx((0.8 + 0.5, 1))


def test_our_own_file_exports_again_with_its_spec(tmp_path):
    export(Request(SHIPPED / "digits.onnx", tmp_path / "model.onnx", half=True))
    before, after = Model(SHIPPED / "digits.onnx").spec, Model(tmp_path / "model.onnx").spec
    assert (after.labels, after.fit, after.calibration) == (before.labels, before.fit, before.calibration)
    with pytest.raises(ExportError, match="describes itself; leave out --labels"):
        export(Request(SHIPPED / "digits.onnx", tmp_path / "other.onnx", labels="a,b"))
