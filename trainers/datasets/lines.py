"""Pictures of one line of text each: a folder with a `labels.jsonl`, or folders named after the texts."""

from dataclasses import dataclass
from pathlib import Path

from sdk.errors import DataError
from trainers.datasets import folders
from trainers.datasets.label_text import fault_of, json_object, numbered_lines


@dataclass(frozen=True)
class LabelledLine:
    """A picture and its text. `boxes` has one (x0, y0, x1, y1) a character, or none at all."""

    path: Path
    text: str
    boxes: tuple[tuple[int, int, int, int], ...] = ()


def read(folder: Path) -> list[LabelledLine]:
    """Rows of `labels.jsonl` are `{"image", "text"}`, with an optional `"objects": [{"box"}]`, one a character."""
    labels = folder / "labels.jsonl"
    if not labels.exists():
        classes = folders.read(folder)
        pairs = zip(classes.images, classes.targets, strict=True)
        return [LabelledLine(Path(str(path)), classes.labels[target]) for path, target in pairs]
    lines = []
    for number, row in numbered_lines(labels):
        try:
            lines.append(_line(folder, json_object(row)))
        except (ValueError, KeyError, TypeError, OverflowError) as error:
            raise DataError(f"{labels}, line {number}: {fault_of(error)}") from error
    if not lines:
        raise DataError(f"{labels} is empty")
    return lines


def _line(folder: Path, fields: dict) -> LabelledLine:
    text = fields["text"]
    if not isinstance(text, str):
        raise TypeError("the text needs quotes, or its leading zeros are lost")
    boxes = tuple(_whole_pixels(each["box"]) for each in fields.get("objects", ()))
    if boxes and len(boxes) != len(text):
        raise ValueError(f"{len(boxes)} boxes for {len(text)} characters")
    return LabelledLine(folder / fields["image"], text, boxes)


def _whole_pixels(box: list[float]) -> tuple[int, int, int, int]:
    left, top, right, bottom = (round(float(edge)) for edge in box)
    return left, top, right, bottom
