"""A plain ONNX file, which needs no converting."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx

from export.request import ExportError
from sdk.runtime.session import Session
from sdk.runtime.spec import METADATA_KEY


def to_native(source: Path, folder: Path) -> Path:
    return source


def convert(native: Path, onnx_file: Path) -> None:
    model = onnx.load(native)  # this takes in weights that lie in files beside it
    if any(entry.key == METADATA_KEY for entry in model.metadata_props):
        raise ExportError(f"{native} is an edgesight export already; export its source again")
    onnx.save(model, onnx_file)


def open_native(native: Path) -> Callable[[np.ndarray], list[np.ndarray]]:
    return Session(onnx.load(native).SerializeToString(), origin=str(native)).run
