import json

import onnx
import pytest

import sdk
from sdk.cli.inspection import doubled_installs
from sdk.runtime.devices import provider_for
from sdk.runtime.model_file import SHIPPED
from sdk.runtime.spec import METADATA_KEY
from tests.commands import succeed

DIGITS = (SHIPPED / "digits.onnx").read_bytes()


def with_spec(change):
    model = onnx.load_from_string(DIGITS)
    spec = json.loads(model.metadata_props[0].value)
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(spec | change)} if change else {})
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"", "damaged"),
        (DIGITS[:5000], "damaged"),
        (DIGITS[:90_000] + bytes(8) + DIGITS[90_008:], "changed since its export"),
        (with_spec(None), "python -m export"),
        (with_spec({"schema": 99}), "upgrade edgesight"),
        (with_spec({"fit": "squash"}), "damaged spec"),
        ((SHIPPED / "plate-refiner.onnx").read_bytes(), "plate-refiner model, where a classifier"),
    ],
    ids=["empty", "cut", "corrupt weights", "no spec", "newer", "bad spec", "wrong kind"],
)
def test_a_bad_model_says_what_to_do(content, advice, tmp_path):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(sdk.ModelError, match=advice):
        sdk.Classifier(tmp_path / "model.onnx")


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.onnx")), ids=lambda path: path.stem)
def test_a_shipped_model_is_standard_and_says_where_it_came_from(path):
    model = onnx.load(path)
    assert [(each.domain, each.version) for each in model.opset_import] == [("", 13)]
    image = model.graph.input[0].type.tensor_type
    assert image.elem_type == onnx.TensorProto.UINT8 and image.shape.dim[0].dim_param
    assert {"recipe", "seed", "data", "precision", "validation_accuracy"} < json.loads(model.metadata_props[0].value)[
        "provenance"
    ].keys()


@pytest.mark.parametrize("device", ["cuda", "cuda:1", "gpu", "cuda:x", "azure"])
def test_a_device_that_is_not_there_is_refused(device):
    with pytest.raises(sdk.DeviceError):
        sdk.PlateReader(device=device)


def test_a_device_takes_a_number_and_options():
    assert provider_for("cpu:1,use_arena=0") == ("CPUExecutionProvider", {"device_id": "1", "use_arena": "0"})


def test_doctor_and_info():
    assert "device cpu: works" in succeed("sdk", "doctor")
    assert json.loads(succeed("sdk", "info", SHIPPED / "digits.onnx"))["labels"] == list("0123456789")
    (problem,) = doubled_installs({"opencv-python", "opencv-python-headless", "onnxruntime"})
    assert "pip uninstall -y opencv-python opencv-python-headless" in problem
