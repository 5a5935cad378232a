"""The road scenes and sign crops that the sign finder and the sign namer learn from, split for validation."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sdk.errors import DataError
from sdk.media.pictures import load_image
from sdk.media.resizing import resize, shrink
from sdk.vision.signs import NOT_A_SIGN, OTHER
from trainers.datasets import belgiumts, folders

TERMS = (
    "GTSDB (Houben et al.), GTSRB (Stallkamp et al.), Kaggle's road-sign-detection (speed values model-labelled), "
    "MSRA-TD500 and BSDS500 (terms not confirmed); BelgiumTS (Timofte, Zimmermann and Van Gool; citation asked)"
)
SPEEDS = (20, 30, 50, 60, 70, 80, 100, 120)  # the values that have a class

Names = tuple[str, ...]  # the names that a sign may have: several where its label is coarser than our classes
_ANY_SPEED = (*(f"speed-{value}" for value in SPEEDS), OTHER)
_ANY_ARROW = ("turn-left", "turn-right", "keep-left", "keep-right", OTHER)
_BELGIAN_NAMES = {
    0: "uneven-road",
    2: "slippery",
    3: "bend-left",
    4: "bend-right",
    5: "double-bend",
    7: "children",
    8: "cyclists",
    10: "road-works",
    11: "traffic-signals",
    13: "danger",
    16: "road-narrows-right",
    17: "priority-next-junction",
    19: "give-way",
    21: "stop",
    22: "no-entry",
    25: "no-trucks",
    28: "no-vehicles",
    31: "no-overtaking",
    34: "ahead-only",
    36: "ahead-or-right",
    37: "roundabout",
    61: "priority-road",
}
_BELGIAN_COARSE_NAMES = {32: _ANY_SPEED, 35: _ANY_ARROW}
_STREET_NAMES = {
    "speedlimit": _ANY_SPEED,
    "crosswalk": (OTHER, "pedestrians"),
    "stop": ("stop",),
    "trafficlight": (NOT_A_SIGN,),
}
_GTSRB_SIDE = 32
_GTSRB_VIEWS = 30  # of one real sign, from far to near
_CROP_SIGN_SIDE = 36  # a crop from a scene is reduced until its sign is this large
_SMALLEST_NAMED = 16  # pixels


@dataclass(frozen=True)
class Crop:
    """A small picture of one sign with some of its surroundings."""

    image: np.ndarray
    box: np.ndarray  # left, top, right and bottom of the sign
    names: Names


@dataclass(frozen=True)
class Scene:
    """A road scene, kept at the sizes that the finder sees, and the boxes of its signs."""

    levels: list[np.ndarray]  # each is half as large as the one before
    boxes: np.ndarray  # in pixels of the first level
    path: Path


@dataclass
class Corpus:
    """One side of the split."""

    german: list[Scene] = field(default_factory=list)  # every sign of the 43 classes is boxed, and no other
    belgian: list[Scene] = field(default_factory=list)  # some signs are not boxed
    street: list[Scene] = field(default_factory=list)  # many are not
    signless: list[Scene] = field(default_factory=list)
    gtsrb: list[Crop] = field(default_factory=list)
    belgiumts: list[Crop] = field(default_factory=list)
    scene_crops: list[Crop] = field(default_factory=list)


def class_names(folder: Path) -> tuple[str, ...]:
    """The 43 German classes in their official order, then `other` and `not-a-sign`."""
    table = folder / "signs" / "classes.csv"
    if not table.is_file():
        raise DataError(f"{table} is missing; give the folder that holds signs, belgiumts and plates")
    with table.open(encoding="utf-8-sig", newline="") as file:
        return (*(row["name"] for row in csv.DictReader(file)), OTHER, NOT_A_SIGN)


def load_corpus(folder: Path) -> tuple[Corpus, Corpus]:
    """What to train on, and what to validate on. Views of one real sign stay on one side."""
    sides = Corpus(), Corpus()
    speeds = _street_speeds()
    for source in "scenes", "belgian-scenes", "street-scenes":
        for path, objects in _labelled(folder / "signs" / "train" / source):
            side, image = sides[is_held_out(path)], load_image(path)
            boxes = np.array([each["box"] for each in objects], np.float32).reshape(-1, 4)
            if source == "belgian-scenes":  # their classes are too coarse to name a sign by
                side.belgian.append(_scene(path, image, boxes, longest_side=560))
                continue
            if source == "scenes":
                names: list[Names] = [(each["label"],) for each in objects]
                side.german.append(_scene(path, image, boxes, longest_side=680))
            else:
                names = [
                    speeds.get((int(path.stem), place), _STREET_NAMES[each["label"]])
                    for place, each in enumerate(objects)
                ]
                is_sign = np.array([each != (NOT_A_SIGN,) for each in names], bool)
                side.street.append(_scene(path, image, boxes[is_sign], longest_side=400))
            for box, sign_names in zip(boxes, names, strict=True):
                if (box[2:] - box[:2]).min() >= _SMALLEST_NAMED:
                    side.scene_crops.append(_cut_out(image, box, sign_names))
    for path in _signless_photos(folder / "plates" / "train" / "backgrounds"):
        scene = _scene(path, load_image(path), np.zeros((0, 4), np.float32), longest_side=480)
        sides[is_held_out(path)].signless.append(scene)
    for is_held, crop in _gtsrb(folder / "signs" / "train" / "gtsrb"):
        sides[is_held].gtsrb.append(crop)
    for is_held, crop in _belgiumts(folder / "belgiumts"):
        sides[is_held].belgiumts.append(crop)
    return sides


def is_held_out(scene: Path) -> bool:
    """Neighbouring scenes often show the same sign, so runs of 20 are held out together."""
    return int(scene.stem) // 20 % 7 == 3


def speed_name(value: int) -> str:
    """The class of a speed limit."""
    return f"speed-{value}" if value in SPEEDS else OTHER


def _rows(folder: Path) -> list[dict]:
    if not (folder / "labels.jsonl").is_file():
        raise DataError(f"{folder}/labels.jsonl is missing; docs/detectors.md lists what the sign recipes need")
    return [json.loads(line) for line in (folder / "labels.jsonl").read_text("utf-8").splitlines()]


def _labelled(folder: Path) -> list[tuple[Path, list[dict]]]:
    return [(folder / row["image"], row["objects"]) for row in _rows(folder)]


def _signless_photos(folder: Path) -> list[Path]:
    return [folder / row["image"] for row in _rows(folder) if row["source"] in ("bsds500", "msra-td500")]


def _street_speeds() -> dict[tuple[int, int], Names]:
    """Names by a picture's number and a sign's place among its objects."""
    speeds: dict[tuple[int, int], Names] = {}
    for line in Path(__file__).with_name("street_speeds.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            value, *signs = line.split()
            for sign in signs:
                picture, place = sign.split(".")
                speeds[int(picture), int(place)] = (speed_name(int(value)),)
    return speeds


def _scene(path: Path, image: np.ndarray, boxes: np.ndarray, longest_side: int) -> Scene:
    levels = [shrink(image, longest_side / max(image.shape))]
    while len(levels) < 4:
        levels.append(shrink(levels[-1], 0.5))
    return Scene(levels, boxes * levels[0].shape[1] / image.shape[1], path)


def _cut_out(image: np.ndarray, box: np.ndarray, names: Names) -> Crop:
    size = box[2:] - box[:2]
    corner = np.maximum(box[:2] - 0.4 * size, 0).astype(int)
    right, bottom = (box[2:] + 0.4 * size).astype(int)
    cut = image[corner[1] : bottom, corner[0] : right]
    reduced = shrink(cut, _CROP_SIGN_SIDE / size.min()).copy()
    return Crop(reduced, (box - np.tile(corner, 2)) * reduced.shape[1] / cut.shape[1], names)


def _centred(image: np.ndarray, share: float, names: Names) -> Crop:
    """A crop whose sign fills that share of each side."""
    size = np.array(image.shape[1::-1], np.float32)
    return Crop(image, np.concatenate([size * (1 - share) / 2, size * (1 + share) / 2]), names)


def _gtsrb(folder: Path) -> Iterator[tuple[bool, Crop]]:
    """Files are named SIGN_VIEW. One may hold several views, each under the last, which is quicker to copy and read."""
    pictures = folders.read(folder)
    for path, target in zip(pictures.images, pictures.targets, strict=True):
        sign, first_view = map(int, Path(str(path)).stem.split("_"))
        for view, image in enumerate(load_image(path).reshape(-1, _GTSRB_SIDE, _GTSRB_SIDE, 3), first_view):
            # The margin is a tenth of the sign, but at least 5 pixels of the camera: wide round a far one.
            share = 0.7 + 0.12 * view / _GTSRB_VIEWS
            yield sign % 12 == 11, _centred(image, share, (pictures.labels[target],))


def _belgiumts(folder: Path) -> Iterator[tuple[bool, Crop]]:
    pictures = belgiumts.read(folder, "train")
    for path, target in zip(pictures.images, pictures.targets.tolist(), strict=True):
        names = _BELGIAN_COARSE_NAMES.get(target, (_BELGIAN_NAMES.get(target, OTHER),))
        sign = int(Path(str(path)).name.partition("_")[0])
        yield sign % 10 == 3, _centred(resize(load_image(path), (44, 44)), 0.82, names)
