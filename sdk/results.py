"""What the predictors give: frozen dataclasses of plain values. Pixels are those of the upright input."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

Point = tuple[float, float]
Box = tuple[float, float, float, float]


class _Result:
    def to_dict(self) -> dict[str, Any]:
        """The fields as values that `json.dumps` takes."""
        return {each.name: _plain(getattr(self, each.name)) for each in fields(self) if each.repr}  # type: ignore[arg-type]


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return value.to_dict() if isinstance(value, _Result) else value


@dataclass(frozen=True)
class Classification(_Result):
    label: str
    index: int
    score: float
    top: tuple[tuple[str, float], ...]  # labels and scores, best first


@dataclass(frozen=True)
class Detection(_Result):
    corners: tuple[Point, ...]  # top-left, top-right, bottom-right, bottom-left of the plate as it reads
    box: Box
    score: float


@dataclass(frozen=True)
class Reading(_Result):
    text: str
    score: float  # the probability that the whole text is right
    char_scores: tuple[float, ...]
    colour: str = "unknown"
    kind: str = "unknown"
    rows: int = 1


@dataclass(frozen=True)
class Plate(_Result):
    text: str
    score: float
    char_scores: tuple[float, ...]
    colour: str
    kind: str
    corners: tuple[Point, ...]
    box: Box
    rows: int = 1


@dataclass(frozen=True)
class PlateEvent(_Result):
    """One vehicle. The times run up to the moment of the event, which comes as soon as the text is sure."""

    text: str
    score: float
    first_time: float
    last_time: float
    frames: int  # in which the plate was read
    best_time: float
    plate: Plate  # as read in the best frame
    best_frame: np.ndarray = field(repr=False, compare=False)


def to_record(result: list[Plate] | Classification) -> dict[str, Any]:
    """One picture's result, as the command line and the server give it."""
    return result.to_dict() if isinstance(result, Classification) else {"plates": [each.to_dict() for each in result]}
