"""The JSON spec in a model file's metadata: all that the SDK needs to feed the model and read its answer."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from sdk.errors import ModelError
from sdk.runtime.migration import from_schema_1
from sdk.text.format import TextFormat

METADATA_KEY = "edgesight"
SCHEMA = 2

Kind = Literal["classifier", "detector", "text-reader", "plate-detector", "plate-refiner", "plate-recognizer"]
Colour = Literal["bgr", "rgb", "grey"]
Fit = Literal["stretch", "crop", "ink", "letterbox", "letterbox-centre", "line"]


@dataclass(frozen=True)
class Scan:
    """What a network that scans a pyramid can find. Sizes are in pixels of its input.

    Its output has a cell for every `stride` pixels each way, with a logit and the pose of the object centred near it.
    Poses are relative to an object of the `typical` width and height. Each level is `level_step` times as coarse as
    the last.
    """

    stride: int
    narrowest: float
    widest: float
    typical: tuple[float, float]
    level_step: float


@dataclass(frozen=True)
class ModelSpec:
    """A model's description of itself; docs/export.md explains each field."""

    kind: Kind
    height: int | None  # None for a model that takes any size
    width: int | None
    colour: Colour = "bgr"
    fit: Fit = "stretch"
    labels: tuple[str, ...] = ()
    doubts_blanks: bool = False  # a picture of one flat colour is no class; never so where classes may be colours
    crop_share: float = 1.0  # of the picture's side, kept by the fit "crop"
    padding: int = 114  # the grey that fills what a picture leaves of the input
    interpolation: Literal["area", "linear", "nearest"] = "area"  # how a picture is reduced; the last two skip pixels
    min_width: int = 0  # to which the fit "line" pads a short line
    outputs: tuple[str, ...] = ()  # what each output holds, where the kind leaves a choice
    traits: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the classes of each side question, in order
    scan: Scan | None = None
    text: TextFormat | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
    calibration: dict[str, float] = field(default_factory=dict)
    confidence: dict[str, float] = field(default_factory=dict)  # the weight of each name of evidence
    provenance: dict[str, Any] = field(default_factory=dict)
    schema: int = SCHEMA

    def __post_init__(self) -> None:
        for name, allowed in ("kind", Kind), ("colour", Colour), ("fit", Fit):
            if getattr(self, name) not in get_args(allowed):
                raise ValueError(f"{name} is {getattr(self, name)!r}, not one of {', '.join(get_args(allowed))}")

    @property
    def channels(self) -> int:
        """Of the input."""
        return 1 if self.colour == "grey" else 3

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, in OpenCV's order."""
        if self.width is None or self.height is None:
            raise ModelError(f"a {self.kind} model needs a fixed input size in its spec; export it again")
        return self.width, self.height

    def to_json(self, indent: int | None = None) -> str:
        """The text that a model file keeps."""
        return json.dumps(asdict(self), ensure_ascii=False, indent=indent)

    @classmethod
    def from_json(cls, text: str, origin: object) -> "ModelSpec":
        """A spec of this schema or an older one. `origin` names its file in errors."""
        try:
            fields = json.loads(text)
            if fields["schema"] > SCHEMA:
                raise ModelError(
                    f"{origin} has spec schema {fields['schema']} and this edgesight reads up to {SCHEMA}; "
                    "upgrade edgesight"
                )
            if fields["schema"] == 1:
                fields = from_schema_1(fields)
            return cls(**{name: _restored(name, value) for name, value in fields.items()})
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ModelError(f"{origin} has a damaged spec ({error}); export it again") from error


def _restored(name: str, value: Any) -> Any:
    """A field as it was before JSON made lists and dicts of it."""
    if name == "text" and value:
        return TextFormat.from_dict(value)
    if name == "scan" and value:
        return Scan(**value | {"typical": tuple(value["typical"])})
    if name == "traits":
        return {trait: tuple(classes) for trait, classes in value.items()}
    return tuple(value) if isinstance(value, list) else value
