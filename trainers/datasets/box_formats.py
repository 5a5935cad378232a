"""Finding the label files of a detection data set, and reading them: YOLO, Pascal VOC, COCO or our own JSON lines."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sdk.errors import DataError, one_line
from sdk.files import decode_text
from sdk.media.listing import is_clutter, pictures_under
from sdk.results import Box
from trainers.datasets import yolo_layout
from trainers.datasets.label_text import class_name, fault_of, json_object, lines_of, numbered_lines

_SPLIT_WORD = re.compile(r"(?<![a-z])(train|val|test)(?:val|ing|id|idation)?(?![a-z])")


@dataclass(frozen=True)
class LabelledBox:
    """One object."""

    label: str
    box: Box
    is_ignored: bool = False


@dataclass(frozen=True)
class Annotated:
    """What a label file, the `origin`, says of one picture."""

    picture: Path
    origin: Path
    objects: list[LabelledBox]
    split: str | None
    stated_size: tuple[int, int] | None = None
    is_relative: bool = False  # boxes are in shares of the picture's sides


Labels = tuple[list[Annotated], tuple[str, ...]]  # and the classes that the set declares, in its order


def read(place: Path, faults: list[str]) -> Labels:
    """The labels in the first format that `place` holds. What cannot be read is added to `faults`."""
    place = place.absolute()
    if place.is_file() and place.suffix.lower() in yolo_layout.SUFFIXES:
        return _yolo(place.parent, [place], faults)
    if place.is_file() and place.suffix.lower() == ".json":
        root = place.parent.parent if place.parent.name.lower() == "annotations" else place.parent
        return _coco(root, [place], faults)
    if not place.is_dir():
        raise DataError(f"{place} is no folder, YOLO YAML file or COCO JSON file")
    files = defaultdict(list)
    for path in sorted(place.rglob("*")):
        if not any(map(is_clutter, path.relative_to(place).parts)):
            files[path.suffix.lower()].append(path)
    for reader, suffixes in (_jsonl, [".jsonl"]), (_coco, [".json"]), (_voc, [".xml"]), (_yolo, yolo_layout.SUFFIXES):
        annotated, classes = reader(place, [path for suffix in suffixes for path in files[suffix]], faults)
        if annotated:
            return annotated, classes
    cause = faults[0] if faults else "expected COCO's JSON files, VOC's XML files or YOLO's text files"
    raise DataError(f"{place} has no labelled picture: {cause}")


def _split_in(path: Path, root: Path) -> str | None:
    """As in images/train, valid/labels, test2017 or instances_val.json."""
    word = _SPLIT_WORD.search(path.relative_to(root).as_posix().lower()) if path.is_relative_to(root) else None
    return word[1] if word else None


class _Pictures:
    """Label files name pictures by paths of the machine that they were made on, so pictures are found by stem."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_stem = defaultdict(list)
        for path in map(Path, pictures_under(root)):
            self._by_stem[path.stem].append(path)

    def find(self, name: str, origin: Path, split: str | None) -> Path | None:
        """Of several with that stem: one of the same split, with most of the same path, and then the nearest."""
        wanted = Path(name.replace("\\", "/"))

        def likeness(path: Path) -> tuple[bool, int, int, bool]:
            is_of_split = _split_in(path.parent, self._root) == split
            shared = len(set(path.parts) & set(wanted.parts)), len(set(path.parts) & set(origin.parts))
            return is_of_split, *shared, "images" in path.parent.name.lower()

        named = self._by_stem.get(wanted.stem, [])
        # A set often numbers each split from 1, and a namesake in another split is another picture.
        possible = [path for path in named if not split or _split_in(path.parent, self._root) in (split, None)]
        return max(possible, key=likeness, default=None)


def _coco(root: Path, files: list[Path], faults: list[str]) -> Labels:
    annotated: list[Annotated] = []
    classes: dict[str, None] = {}
    pictures = _Pictures(root) if files else None
    for file in [path for path in files if path.name.startswith("instances")] or files:
        try:
            content = json.loads(decode_text(file.read_bytes()))
            if pictures and isinstance(content, dict) and {"images", "annotations", "categories"} <= set(content):
                annotated += list(_coco_pictures(content, file, _split_in(file, root), pictures, faults))
                classes |= dict.fromkeys(class_name(each["name"]) for each in content["categories"])
        except (ValueError, KeyError, TypeError) as error:
            faults.append(f"skipped: {file} is no sound COCO file ({fault_of(error)})")
    return annotated, tuple(classes)


def _coco_pictures(
    content: dict[str, Any], file: Path, split: str | None, pictures: _Pictures, faults: list[str]
) -> Iterable[Annotated]:
    # Some converters write an id as a number in one list, and as text in another.
    names = {str(each["id"]): class_name(each["name"]) for each in content["categories"]}
    images = {str(image["id"]): image for image in content["images"]}
    objects = defaultdict(list)
    for each in content["annotations"]:
        if str(each["category_id"]) not in names:
            raise ValueError(f"an object has the category {each['category_id']}, which is not listed")
        left, top, width, height = _four_numbers(each["bbox"])
        box, is_crowd = (left, top, left + width, top + height), bool(int(each.get("iscrowd") or 0))
        objects[str(each["image_id"])].append(LabelledBox(names[str(each["category_id"])], box, is_crowd))
    for key, image in images.items():
        picture = pictures.find(image["file_name"], file, split)
        if not picture:
            faults.append(f"skipped: {file} names the picture {image['file_name']}, which is missing")
            continue
        yield Annotated(picture, file, objects[key], split, _stated_size(image.get("width"), image.get("height")))


def _voc(root: Path, files: list[Path], faults: list[str]) -> Labels:
    if not files:
        return [], ()
    from globox import BoundingBox, ParsingError

    annotated, pictures, listed = [], _Pictures(root), _voc_splits(root)
    for file in files:
        try:
            tree = ElementTree.fromstring(decode_text(file.read_bytes()))
            if tree.tag != "annotation":
                continue
            objects = []
            for node in tree.findall("object"):
                box = BoundingBox.from_xml(node)
                objects.append(LabelledBox(class_name(box.label), box.ltrb, node.findtext("difficult") == "1"))
            size = _stated_size(tree.findtext("size/width"), tree.findtext("size/height"))
        except (ElementTree.ParseError, ParsingError, ValueError, AssertionError) as error:
            faults.append(f"skipped: {file} is no sound VOC file ({one_line(error)})")
            continue
        split, stated_name = _split_in(file.parent, root), tree.findtext("filename") or file.name
        picture = pictures.find(file.name, file, split) or pictures.find(stated_name, file, split)
        if picture:
            annotated.append(Annotated(picture, file, objects, listed.get(file.stem, split), size))
        else:
            faults.append(f"skipped: {file} names the picture {stated_name}, which is missing")
    return annotated, ()


def _voc_splits(root: Path) -> dict[str, str]:
    return {
        stem: split
        for split in ("test", "train", "val")
        for file in root.glob(f"**/ImageSets/Main/{split}.txt")
        for stem in lines_of(file)
    }


def _yolo(root: Path, descriptions: list[Path], faults: list[str]) -> Labels:
    from globox import ParsingError

    layout = yolo_layout.find(root, descriptions, faults)
    annotated = []
    for picture, file, split in layout.pictures:
        try:
            objects = [_yolo_box(line, layout.names) for line in lines_of(file)] if file.exists() else []
        except (ParsingError, ValueError, OverflowError, AssertionError) as error:
            faults.append(f"skipped: {file} is no sound YOLO file ({one_line(error)})")
            continue
        annotated.append(Annotated(picture, file, objects, split or _split_in(picture.parent, root), is_relative=True))
    return annotated, tuple(layout.names.values())


def _yolo_box(line: str, names: dict[int, str]) -> LabelledBox:
    from globox import BoundingBox

    first, *values = line.split()
    number = int(float(first))
    if names and number not in names:
        raise ValueError(f"class {number} has no name; the set names {len(names)}")
    label = names.get(number, str(number))
    if len(values) >= 6 and len(values) % 2 == 0:  # an outline, which Ultralytics also takes for its box
        xs, ys = [float(value) for value in values[::2]], [float(value) for value in values[1::2]]
        return LabelledBox(label, (min(xs), min(ys), max(xs), max(ys)))
    return LabelledBox(label, BoundingBox.from_yolo(line, image_size=(1, 1), conf_last=True).ltrb)


def _jsonl(root: Path, files: list[Path], faults: list[str]) -> Labels:
    """Our own format: a line of {"image", "objects": [{"label", "box"}]} for each picture."""
    annotated = []
    for file in (path for path in files if path.name == "labels.jsonl"):
        for number, line in numbered_lines(file):
            try:
                row = json_object(line)
                objects = [
                    LabelledBox(class_name(each["label"]), _four_numbers(each["box"])) for each in row["objects"]
                ]
                annotated.append(Annotated(file.parent / row["image"], file, objects, _split_in(file.parent, root)))
            except (ValueError, KeyError, TypeError) as error:
                faults.append(f"skipped: line {number} of {file} ({fault_of(error)})")
    return annotated, ()


def _four_numbers(box: Any) -> Box:
    try:
        first, second, third, fourth = map(float, box)
    except (ValueError, TypeError):
        raise ValueError(f"a box must be four numbers, not {box}") from None
    return first, second, third, fourth


def _stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Some tools write 0 for a size that they do not know."""
    size = int(float(width or 0)), int(float(height or 0))
    return size if all(size) else None
