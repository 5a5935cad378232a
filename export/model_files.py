"""Making a graph and its spec into a model file, and changing the spec of one that exists."""

from pathlib import Path

import onnx

from sdk.files import write_bytes
from sdk.runtime import model_file
from sdk.runtime.model import Model
from sdk.runtime.spec import METADATA_KEY, ModelSpec


def with_spec(content: bytes, spec: ModelSpec) -> bytes:
    """An ONNX file's bytes with this spec in place of any other metadata, and sealed."""
    model = onnx.load_from_string(content)
    onnx.helper.set_model_props(model, {METADATA_KEY: spec.to_json()})
    return model_file.seal(model.SerializeToString())


def rewrite_spec(path: Path, spec: ModelSpec) -> None:
    """Give a model file another spec, such as one with a newly fitted confidence model."""
    intact = Model(path, device="cpu", threads=1)  # sealing a damaged file would hide the damage
    write_bytes(path, with_spec(intact.content, spec))
