"""Telling the frameworks' files apart, without importing a framework."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

import onnx

from export.request import ExportError, Request
from sdk.runtime.agreement import Network

PADDLE, TENSORFLOW, ONNX = "paddle_model", "tensorflow_model", "onnx_model"  # modules of this package


class Framework(Protocol):
    """What each of those modules has."""

    to_native: Callable[[Request, Path], Path]  # the source as an inference model, written to the folder if need be
    convert: Callable[[Path, Path], onnx.ModelProto]  # from the inference model, with a work folder
    open_native: Callable[[Path], Network]  # the inference model in the framework's own runtime


def load_framework(module: str) -> Framework:
    """Import one of the modules, and its framework with it."""
    return cast(Framework, import_module(f"export.sources.{module}"))


def format_of(source: Path) -> str:
    """The module that reads this model."""
    if paddle_program(source):
        return PADDLE
    if not source.exists():
        raise ExportError(f"{source} does not exist")
    if (source / "saved_model.pb").exists() or source.suffix.lower() in (".keras", ".h5", ".hdf5"):
        return TENSORFLOW
    if source.suffix.lower() == ".onnx":
        return ONNX
    raise ExportError(
        f"cannot tell what {source} is; expected a run folder, a Paddle .json or .pdmodel beside its .pdiparams, "
        "a SavedModel folder, or a .keras, .h5 or .onnx file"
    )


def paddle_program(source: Path) -> Path | None:
    """The .json or .pdmodel file, given itself, its folder or its name with no ending."""
    weights = list(source.glob("*.pdiparams")) if source.is_dir() else [source.with_suffix(".pdiparams")]
    if len(weights) > 1:
        raise ExportError(f"{source} holds {len(weights)} Paddle models; name the .json or .pdmodel file of one")
    suffixes = [source.suffix] if source.is_file() else [".json", ".pdmodel"]
    programs = (each.with_suffix(suffix) for each in weights for suffix in suffixes if each.exists())
    return next((path for path in programs if path.suffix in (".json", ".pdmodel") and path.exists()), None)
