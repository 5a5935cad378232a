"""Pictures with labelled boxes, from a YOLO, Pascal VOC or COCO folder, checked against the pictures themselves."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sdk.errors import DataError, ImageError
from sdk.media.pictures import open_frame
from trainers.datasets import box_formats
from trainers.datasets.box_formats import Annotated

_log = logging.getLogger(__name__)
_SLACK = 0.01  # of a picture's side, and a pixel more: labelling tools round, and VOC counts from 1
_MOST_NAMED = 20  # faults; the rest are counted


@dataclass(frozen=True)
class BoxedPicture:
    """A picture's objects, in pixels of the upright picture."""

    path: Path
    size: tuple[int, int]
    boxes: np.ndarray  # rows of left, top, right and bottom
    classes: np.ndarray  # indices into the set's labels
    is_ignored: np.ndarray  # COCO's crowds and VOC's difficult objects: neither wanted nor wrong
    split: str | None  # "train", "val", "test", or None where the folder does not say


@dataclass(frozen=True)
class BoxedPictures:
    """A data set: its pictures, and the names of its classes."""

    pictures: list[BoxedPicture]
    labels: tuple[str, ...]

    def only(self, *splits: str | None) -> "BoxedPictures":
        """The pictures of these splits."""
        return replace(self, pictures=[picture for picture in self.pictures if picture.split in splits])

    def for_testing(self) -> "BoxedPictures":
        """The test split, or else the validation split, or else all."""
        return next(part for part in (self.only("test"), self.only("val"), self) if part.pictures)

    def counts(self) -> np.ndarray:
        """How many boxes each class has."""
        classes = [picture.classes[~picture.is_ignored] for picture in self.pictures]
        return np.bincount(np.concatenate([np.zeros(0, int), *classes]), minlength=len(self.labels))


def read(place: Path) -> BoxedPictures:
    """`place` is a folder, a YOLO set's YAML file or a COCO JSON file. What has to be left out is logged by name."""
    faults: list[str] = []
    annotated, declared = box_formats.read(place, faults)
    found = Counter(each.label for picture in annotated for each in picture.objects)
    labels = (*declared, *sorted(set(found) - set(declared), key=_name_order))
    indices = {name: index for index, name in enumerate(labels)}
    checked = (_checked(picture, indices, faults) for picture in annotated)
    data = BoxedPictures([picture for picture in checked if picture], labels)
    if not data.counts().any():
        raise DataError(f"{place} has no usable box" + (f"; the first fault: {faults[0]}" if faults else ""))
    for fault in faults[:_MOST_NAMED]:
        _log.warning("%s", fault)
    if len(faults) > _MOST_NAMED:
        _log.warning("and %d more faults in the labels", len(faults) - _MOST_NAMED)
    return data


def _name_order(name: str) -> tuple[int, str]:
    """Words by the alphabet, and then numbers by their value."""
    return len(name) if name.isdigit() else 0, name


def _checked(annotated: Annotated, indices: dict[str, int], faults: list[str]) -> BoxedPicture | None:
    try:
        frame = open_frame(annotated.picture)
    except ImageError as error:
        faults.append(f"skipped: {error}")
        return None
    size = frame.width, frame.height
    if (stated := annotated.stated_size) and stated != size:
        faults.append(
            f"skipped: {annotated.picture} is {size[0]}x{size[1]} when upright, "
            f"but {annotated.origin} has boxes for {stated[0]}x{stated[1]}"
        )
        return None
    limits = np.array(size * 2, np.float32)
    boxes = np.array([each.box for each in annotated.objects], np.float32).reshape(-1, 4)
    boxes = boxes * limits if annotated.is_relative else boxes
    inside = boxes.clip(0, limits)
    is_usable = (inside[:, 2:] - inside[:, :2]).min(1) > 0
    reaches_outside = (np.abs(boxes - inside) > _SLACK * limits + 1).any(1)
    for at in np.flatnonzero(~is_usable | reaches_outside).tolist():
        fault = "reaches outside" if is_usable[at] else "is empty, or lies outside"
        faults.append(
            f"{annotated.origin}: the box of {annotated.objects[at].label!r} at "
            f"{', '.join(f'{edge:.0f}' for edge in boxes[at])} {fault} {annotated.picture.name} ({size[0]}x{size[1]}); "
            + ("it is cut to fit" if is_usable[at] else "the picture is skipped")
        )
    if not is_usable.all():  # its object would be taught as background
        return None
    classes = np.array([indices[each.label] for each in annotated.objects], int)
    is_ignored = np.array([each.is_ignored for each in annotated.objects], bool)
    return BoxedPicture(annotated.picture, size, inside, classes, is_ignored, annotated.split)
