"""Making a graph and its spec into a model file, and changing the spec of one that exists."""

from copy import deepcopy
from pathlib import Path

import onnx

from export.graph.storage import number_names, separate_uneven_padding
from sdk.files import write_bytes
from sdk.runtime import model_file
from sdk.runtime.model import Model
from sdk.runtime.spec import METADATA_KEY, ModelSpec


def to_file_content(model: onnx.ModelProto, spec: ModelSpec) -> bytes:
    """The bytes of the model file for a graph that takes pixels."""
    stored = deepcopy(model)
    # A Pad would part an INT8 convolution from its integers, and INT8 files are for CPUs.
    if not is_quantized(stored):
        separate_uneven_padding(stored)
    number_names(stored)
    return with_spec(stored.SerializeToString(), spec)


def is_quantized(model: onnx.ModelProto) -> bool:
    """Whether the graph computes in INT8."""
    return any(node.op_type == "DequantizeLinear" for node in model.graph.node)


def with_spec(content: bytes, spec: ModelSpec) -> bytes:
    """An ONNX file's bytes with this spec in place of any other metadata, and sealed."""
    model = onnx.load_from_string(content)
    onnx.helper.set_model_props(model, {METADATA_KEY: spec.to_json()})
    return model_file.seal(model.SerializeToString())


def rewrite_spec(path: Path, spec: ModelSpec) -> None:
    """Give a model file another spec, such as one with a newly fitted confidence model."""
    intact = Model(path, device="cpu", threads=1)  # sealing a damaged file would hide the damage
    write_bytes(path, with_spec(intact.content, spec))
