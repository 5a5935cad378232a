"""What the predictors give: frozen dataclasses of plain values. Pixels are those of the upright input."""

from dataclasses import dataclass, fields
from typing import Any

Point = tuple[float, float]
Box = tuple[float, float, float, float]


class Result:
    def to_dict(self) -> dict[str, Any]:
        """The fields as values that `json.dumps` takes."""
        return {each.name: _plain(getattr(self, each.name)) for each in fields(self) if each.repr}  # type: ignore[arg-type]


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return value.to_dict() if isinstance(value, Result) else value


@dataclass(frozen=True)
class Classification(Result):
    label: str
    index: int
    score: float
    top: tuple[tuple[str, float], ...]  # labels and scores, best first


@dataclass(frozen=True)
class Detection(Result):
    corners: tuple[Point, ...]  # top-left, top-right, bottom-right, bottom-left of the plate as it reads
    box: Box
    score: float
    label: str = "plate"
    index: int = 0


@dataclass(frozen=True)
class Line(Result):
    text: str
    score: float
    char_scores: tuple[float, ...]


@dataclass(frozen=True)
class Reading(Result):
    text: str
    score: float  # the probability that the whole text is right
    char_scores: tuple[float, ...]
    colour: str = "unknown"
    kind: str = "unknown"
    rows: int = 1


@dataclass(frozen=True)
class Plate(Result):
    text: str
    score: float
    char_scores: tuple[float, ...]
    colour: str
    kind: str
    corners: tuple[Point, ...]
    box: Box
    rows: int = 1


def to_record(result: list[Plate] | Classification) -> dict[str, Any]:
    """One picture's result, as the command line and the server give it."""
    return result.to_dict() if isinstance(result, Classification) else {"plates": [each.to_dict() for each in result]}
