"""What the user asks of an export."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from sdk.errors import SdkError, missing_extra
from sdk.runtime.ports import RUNTIMES
from sdk.runtime.spec import Colour, Fit

Format = Literal["onnx", "onnx-static", "litert", "ncnn", "openvino"]
Layout = Literal["nchw", "nhwc"]

_CONVERTERS = {"litert": "tensorflow", "ncnn": "pnnx", "openvino": "openvino"}  # of the formats with an extra


class ExportError(SdkError):
    """The export was refused or failed, and wrote nothing."""


@dataclass(frozen=True)
class Request:
    """The command line of `python -m export`; docs/export.md explains each field."""

    source: Path
    out: Path
    format: Format = "onnx"
    overwrite: bool = False
    native: Path | None = None
    half: bool = False
    int8: bool = False
    max_drop: float = 0.5
    pictures: Path | None = None
    size: list[int] | None = None
    # The rest describe a model that was trained elsewhere.
    labels: str | None = None
    colour: Colour | None = None
    fit: Fit | None = None
    resize: int | None = None
    layout: Layout | None = None
    mean: list[float] | None = None
    std: list[float] | None = None

    @property
    def height_and_width(self) -> tuple[int, int] | None:
        """What `--size` says, in which one number stands for both."""
        return (self.size[0], self.size[-1]) if self.size else None

    def require_extra(self) -> None:
        """Raise if the format's runtime or converter is not installed."""
        if self.format not in _CONVERTERS:
            return
        for module in RUNTIMES[self.format].module, _CONVERTERS[self.format]:
            if find_spec(module) is None:
                raise ExportError(missing_extra(module, self.format))

    def refuse_description(self, source: str) -> None:
        """Raise if flags describe a source that describes itself. The other formats may need to be told a size."""
        names = ["labels", "colour", "fit", "resize", "layout", "mean", "std"]
        if self.format == "onnx":
            names.append("size")
        given = [f"--{name}" for name in names if getattr(self, name)]
        if given:
            raise ExportError(f"{source} describes itself; leave out {', '.join(given)}")
