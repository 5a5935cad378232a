"""Where a YOLO data set keeps its pictures, label files and class names."""

import posixpath
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from sdk.errors import DataError, one_line
from sdk.files import decode_text
from sdk.media.listing import is_clutter, pictures_under
from trainers.datasets.label_text import class_name, lines_of

SUFFIXES = [".yaml", ".yml"]
_NAME_LISTS = "classes.txt", "*.names"  # LabelImg's and Darknet's


@dataclass(frozen=True)
class Layout:
    """Each picture with its label file and split. A picture whose file does not exist shows no object."""

    pictures: list[tuple[Path, Path, str | None]]
    names: dict[int, str]


def find(root: Path, descriptions: list[Path], faults: list[str]) -> Layout:
    """By a YAML file among `descriptions` if one names classes, or else by what lies under `root`."""
    described = [(file, content) for file in descriptions if "names" in (content := _load(file))]
    if len({str(_names(content["names"], file)) for file, content in described}) > 1:
        rivals = ", ".join(str(file) for file, _ in described)
        raise DataError(f"{rivals} name different classes; give the right file as the data")
    splits: dict[Path, str | None] = {}
    if described:
        file, content = described[0]
        names = _names(content["names"], file)
        for split in "test", "val", "train":  # a picture that is listed twice is trained on
            entries = content.get(split) or []
            for entry in [entries] if isinstance(entries, str) else entries:
                splits |= dict.fromkeys(_listed(file, str(content.get("path") or ""), entry, faults), split)
    else:
        lists = [path for pattern in _NAME_LISTS for path in sorted(root.rglob(pattern)) if not is_clutter(path.name)]
        names = _names(lines_of(lists[0]), lists[0]) if lists else {}
    if not names and (beside := sorted(path for end in SUFFIXES for path in root.parent.glob(f"*{end}"))):
        faults.append(f"{root} names no classes, so they are numbered; is {beside[0]} the data to give?")
    splits = splits or dict.fromkeys(map(Path, pictures_under(root)))
    return Layout(_with_label_files(splits, bool(described), faults), names)


def _with_label_files(
    splits: dict[Path, str | None], has_yaml: bool, faults: list[str]
) -> list[tuple[Path, Path, str | None]]:
    """Pair the pictures with their label files, and name what is left over on either side."""
    files = {picture: _label_file(picture) for picture in splits}
    labelled_folders = {picture.parent for picture, file in files.items() if file.exists()}
    used = set(files.values())
    for folder in sorted({file.parent for file in used}):
        for file in sorted(set(folder.glob("[!.]*.txt")) - used):
            is_list = file.stem.lower() in ("classes", "train", "val", "valid", "test") or "readme" in file.stem.lower()
            if not is_list:
                faults.append(f"skipped: the picture of {file} is missing")
    pictures = []
    for picture, file in files.items():
        # To Ultralytics, a picture with no file shows no object. In a labelling tool's folder, it awaits its turn.
        if file.exists() or (has_yaml and picture.parent in labelled_folders):
            pictures.append((picture, file, splits[picture]))
        elif picture.parent in labelled_folders:
            faults.append(f"skipped: {picture} has no label file; give it an empty one if it shows no object")
    return pictures


def _load(file: Path) -> dict[str, Any]:
    import yaml

    try:
        content = yaml.load(decode_text(file.read_bytes()), yaml.BaseLoader)  # all text: `no` and `007` are names
    except yaml.YAMLError as error:
        raise DataError(f"{file} is no sound YAML: {one_line(error)}") from error
    return content if isinstance(content, dict) else {}


def _names(names: Any, file: Path) -> dict[int, str]:
    """Class names by their numbers, from a list or from a mapping."""
    try:
        if isinstance(names, list):
            return {number: class_name(name) for number, name in enumerate(names)}
        if isinstance(names, dict) and all(number.isdecimal() for number in names):
            return dict(sorted((int(number), class_name(name)) for number, name in names.items()))
    except ValueError as error:
        raise DataError(f"{file}: {error}") from error
    raise DataError(f"{file}: `names` is {names!r}; expected a list, or names by their numbers")


def _listed(description: Path, base: str, entry: str, faults: list[str]) -> list[Path]:
    """The pictures of one entry of a YAML file: a folder, or a text file that lists them."""
    place = _locate(posixpath.join(base, entry), description.parent)
    if not place:
        faults.append(f"{description} names {entry}, which is missing")
        return []
    if place.is_dir():
        return [Path(path) for path in pictures_under(place)]
    return [_locate(line, place.parent) or place.parent / line for line in lines_of(place)]


def _locate(written: str, near: Path) -> Path | None:
    """Paths are often those of the author's machine, so ever shorter ends of one are tried in and beside `near`."""
    parts = [part for part in PurePosixPath(written.replace("\\", "/")).parts if part != ".."]
    ends = (Path(*parts[start:]) for start in range(len(parts)))
    return next((folder / end for end in ends for folder in (near, near.parent) if (folder / end).exists()), None)


def _label_file(picture: Path) -> Path:
    """Beside the picture, or at the same place under `labels` as the picture has under `images`."""
    beside = picture.with_suffix(".txt")
    folders = [folder for folder in picture.parents if folder.name.lower() in ("images", "jpegimages")]
    if beside.exists() or not folders:
        return beside
    return folders[0].with_name("labels") / beside.relative_to(folders[0])
