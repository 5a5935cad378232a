"""The JSON spec in a model file's metadata: all that the SDK needs to feed the model and read its answer."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from sdk.errors import ModelError

METADATA_KEY = "edgesight"
SCHEMA = 1

Kind = Literal["classifier", "plate-detector", "plate-refiner", "plate-recognizer"]
Colour = Literal["bgr", "rgb", "grey"]
Fit = Literal["stretch", "crop", "ink"]


@dataclass(frozen=True)
class ModelSpec:
    kind: Kind
    height: int | None  # None for a model that takes any size
    width: int | None
    colour: Colour = "bgr"
    fit: Fit = "stretch"
    labels: tuple[str, ...] = ()
    doubts_blanks: bool = False  # a picture of one flat colour is no class; never so where classes may be colours
    thresholds: dict[str, float] = field(default_factory=dict)
    calibration: dict[str, float] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    schema: int = SCHEMA

    def __post_init__(self) -> None:
        for name, allowed in ("kind", Kind), ("colour", Colour), ("fit", Fit):
            if getattr(self, name) not in get_args(allowed):
                raise ValueError(f"{name} is {getattr(self, name)!r}, not one of {', '.join(get_args(allowed))}")

    @property
    def channels(self) -> int:
        return 1 if self.colour == "grey" else 3

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, in OpenCV's order."""
        if self.width is None or self.height is None:
            raise ModelError(f"a {self.kind} model needs a fixed input size in its spec; export it again")
        return self.width, self.height

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, indent=indent)

    @classmethod
    def from_json(cls, text: str, origin: object) -> "ModelSpec":
        try:
            fields = json.loads(text)
            if fields["schema"] > SCHEMA:
                raise ModelError(
                    f"{origin} has spec schema {fields['schema']} and this edgesight reads up to {SCHEMA}; "
                    "upgrade edgesight"
                )
            return cls(**fields | {"labels": tuple(fields["labels"])})
        except (ValueError, TypeError, KeyError) as error:
            raise ModelError(f"{origin} has a damaged spec ({error}); export it again") from error
