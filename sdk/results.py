"""What the predictors give: frozen dataclasses of plain values. Pixels are those of the upright input."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # x0, y0, x1, y1


class Result:
    """The base of every result."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as values that `json.dumps` takes."""
        return {each.name: _plain(getattr(self, each.name)) for each in fields(self) if each.repr}  # type: ignore[arg-type]


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return value.to_dict() if isinstance(value, Result) else value


@dataclass(frozen=True)
class Classification(Result):
    """A picture's likeliest class, and the probability that it is right. `top` has labels and scores, best first."""

    label: str
    index: int
    score: float
    top: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Detection(Result):
    """An object in a picture. `corners` run top-left, top-right, bottom-right, bottom-left of the object itself."""

    corners: tuple[Point, ...]
    box: Box
    score: float
    label: str = "plate"
    index: int = 0


@dataclass(frozen=True)
class Line(Result):
    """A line of text, the probability that all of it is right, and how far the likely texts agree on each character."""

    text: str
    score: float
    char_scores: tuple[float, ...]


@dataclass(frozen=True)
class Reading(Line):
    """What a crop of one plate says. `evidence` holds the named signs of doubt that its score was made from."""

    colour: str = "unknown"
    kind: str = "unknown"
    rows: int = 1
    evidence: Mapping[str, float] = field(default_factory=dict, repr=False, compare=False, kw_only=True)


@dataclass(frozen=True)
class Plate(Result):
    """A plate in a picture: the fields of a `Reading`, with the `corners` and `box` of a `Detection`."""

    text: str
    score: float
    char_scores: tuple[float, ...]
    colour: str
    kind: str
    corners: tuple[Point, ...]
    box: Box
    rows: int = 1
    evidence: Mapping[str, float] = field(default_factory=dict, repr=False, compare=False, kw_only=True)


def to_record(result: list[Plate] | list[Detection] | Classification | Line, key: str = "plates") -> dict[str, Any]:
    """One picture's result, as the command line and the server give it. A list goes under `key`."""
    return {key: [each.to_dict() for each in result]} if isinstance(result, list) else result.to_dict()
