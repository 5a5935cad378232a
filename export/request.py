"""What the user asks of an export, and what kind of thing its source is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sdk.errors import SdkError
from sdk.runtime.spec import Colour, Fit
from trainers.recipe import load_recipe
from trainers.run_folder import RunFolder

Framework = Literal["paddle", "tensorflow", "onnx"]


class ExportError(SdkError):
    """The export was refused or failed, and wrote nothing."""


@dataclass(frozen=True)
class Request:
    source: Path
    out: Path
    overwrite: bool = False
    native: Path | None = None
    half: bool = False
    int8: bool = False
    max_drop: float = 0.5
    pictures: Path | None = None
    # The rest describe a model that was trained elsewhere.
    labels: str | None = None
    colour: Colour | None = None
    size: list[int] | None = None
    fit: Fit | None = None
    layout: Literal["nchw", "nhwc"] | None = None
    mean: list[float] | None = None
    std: list[float] | None = None

    @property
    def is_run(self) -> bool:
        return (self.source / "run.json").exists()


def framework_of(request: Request) -> Framework:
    source = request.source
    if request.is_run:
        return "paddle" if load_recipe(RunFolder(source).describe()[0].recipe).framework == "paddle" else "tensorflow"
    if paddle_program(source):
        return "paddle"
    if not source.exists():
        raise ExportError(f"{source} does not exist")
    if (source / "saved_model.pb").exists() or source.suffix.lower() in (".keras", ".h5", ".hdf5"):
        return "tensorflow"
    if source.suffix.lower() == ".onnx":
        return "onnx"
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
