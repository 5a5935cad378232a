"""Plate labels that are written in a picture's name: CCPD's code, or the text itself."""

import re
from pathlib import Path

import numpy as np

from sdk.errors import DataError
from sdk.plates.chinese import CHINESE
from trainers.datasets.plate_labels import LabelledPhoto, PlateLabel, plate_text, tidy

# Area, tilt, box, corners, characters, brightness and blur, with dashes between.
_CCPD_NAME = re.compile(r"\d+-[^-]+-[^-]+-(?P<corners>(?:\d+[&_]\d+_?){4})-(?P<characters>(?:\d+_){6,7}\d+)-")
_CCPD_PROVINCES = "皖沪津渝冀晋蒙辽吉黑苏浙京闽赣鲁豫鄂湘粤桂琼川贵云藏陕甘青宁新"
_CCPD_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
_CCPD_SERIALS = _CCPD_LETTERS + "0123456789"
_CCPD_NO_PLATE = "ccpd_np"  # the folder of new cars that carry no plate yet

_MOST_WORDS = 3  # 京-A-12345
_REMEDY = "pass a label file in place of the folder"


def read_names(paths: list[Path]) -> list[LabelledPhoto]:
    """The pictures with the labels in their names. Raises DataError for a name that holds none."""
    photos = [_from_name(path) for path in paths]
    texts = {
        plate.text for photo in photos for plate in photo.plates if plate.text and not CHINESE.is_legal(plate.text)
    }
    if len(texts) > 1 and len({re.sub(r"\d", "", text) for text in texts}) == 1:
        examples = " and ".join(sorted(texts)[:2])
        raise DataError(f"names such as {examples} differ only in their numbers, so they are no plates; {_REMEDY}")
    return photos


def _from_name(path: Path) -> LabelledPhoto:
    if path.absolute().parent.name == _CCPD_NO_PLATE:
        return LabelledPhoto(path, [])
    ccpd = _CCPD_NAME.match(path.name)
    if ccpd:
        from_bottom_right = np.array(re.findall(r"\d+", ccpd["corners"]), np.float32).reshape(4, 2)
        text = _ccpd_text([int(index) for index in ccpd["characters"].split("_")])
        return LabelledPhoto(path, [PlateLabel(text, np.roll(from_bottom_right, 2, axis=0), origin=str(path))])
    text = _chinese_text(path.stem) or _other_text(path.stem)
    if not text:
        raise DataError(f"{path} has no plate text in its name, as 京A12345_2.jpg and ABC1234_2.jpg have; {_REMEDY}")
    return LabelledPhoto(path, [PlateLabel(text, origin=str(path))])


def _ccpd_text(indices: list[int]) -> str | None:
    """None where CCPD has no character for a place, which it marks with an index past its tables."""
    province, office, *serial = indices
    if province >= len(_CCPD_PROVINCES) or max(serial) >= len(_CCPD_SERIALS):
        return None
    letter = _CCPD_LETTERS[office] if office < len(_CCPD_LETTERS) else "O"
    return _CCPD_PROVINCES[province] + letter + "".join(_CCPD_SERIALS[index] for index in serial)


def _chinese_text(name: str) -> str | None:
    # A counter after the text must be set apart: 京AD12345 and 京AD1234 with a 5 are different plates.
    words = re.split(r"[_()（）\-\s]+", name)
    for count in range(1, _MOST_WORDS + 1):
        for start in range(len(words)):
            text = tidy("".join(words[start : start + count]))
            if CHINESE.is_legal(text):
                return text
    return None


def _other_text(name: str) -> str | None:
    """With no grammar to go by, the text is the one part between underscores or brackets with letters and digits."""
    parts = [tidy(part) for part in re.split(r"[_()（）]| - ", name)]
    mixed = [part for part in parts if re.search(r"\d", part) and re.search(r"[^\W\d]", part)]
    try:
        return plate_text(mixed[0]) if len(mixed) == 1 else None
    except ValueError:
        return None
