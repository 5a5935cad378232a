"""EasyPR's 20x20 plate characters, in class folders with the provinces spelt in pinyin."""

from pathlib import Path

import numpy as np

from sdk.errors import DataError
from trainers.datasets import folders
from trainers.datasets.pictures import LabelledPictures, Split

_PINYIN = (
    "yun cuan hei zhe ning jin gan hu liao jl qing zang e1 meng gan1 qiong "
    "shan min su xin wan jing xiang gui yu1 yu ji yue gui1 sx lu"
)
_PROVINCES = dict(zip(_PINYIN.split(), "云川黑浙宁津赣沪辽吉青藏鄂蒙甘琼陕闽苏新皖京湘贵渝豫冀粤桂晋鲁", strict=True))


def find(folder: Path) -> Path | None:
    """The folder that holds the class folders, if there is one."""
    return next((place for place in (folder, folder / "characters") if (place / "cuan").is_dir()), None)


def read(folder: Path, split: Split) -> LabelledPictures:
    """The set has no split of its own, so every tenth picture is test."""
    place = find(folder)
    if not place:
        raise DataError(f"{folder} has no character folders (0, A, cuan, ...); they are in github.com/liuruoze/EasyPR")
    pictures = folders.read(place, lambda name: _PROVINCES.get(name, name))
    return pictures.subset((np.arange(len(pictures)) % 10 == 0) == (split == "test"))
