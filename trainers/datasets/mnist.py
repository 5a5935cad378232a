"""MNIST's idx files, gzipped or not."""

import gzip
import zlib
from pathlib import Path

import numpy as np

from sdk.errors import DataError
from trainers.datasets.pictures import LabelledPictures, Split


def find(folder: Path, split: Split, part: str = "images") -> Path | None:
    """The split's file of `images` or `labels`, if the folder has it."""
    prefix = "train" if split == "train" else "t10k"
    return min((path for path in folder.glob(f"{prefix}-{part}[-.]idx?-ubyte*") if path.is_file()), default=None)


def read(folder: Path, split: Split) -> LabelledPictures:
    """The digits of one split."""
    images_file, labels_file = find(folder, split), find(folder, split, "labels")
    if not images_file or not labels_file:
        raise DataError(f"{folder} lacks MNIST's {split} images or labels (*-idx?-ubyte, gzipped or not)")
    images, targets = read_idx(images_file), read_idx(labels_file)
    if len(images) != len(targets):
        raise DataError(f"{images_file} has {len(images)} pictures, but {labels_file} has {len(targets)} labels")
    return LabelledPictures(list(images), targets.astype(np.int64), tuple("0123456789"))


def read_idx(path: Path) -> np.ndarray:
    """The array of bytes in an idx file."""
    data = path.read_bytes()
    try:
        if data[:2] == b"\x1f\x8b":  # browsers unpack the file and keep its name
            data = gzip.decompress(data)
        if data[:3] != b"\0\0\x08":
            raise ValueError("it has no idx header")
        shape = np.frombuffer(data, ">u4", data[3], 4)
        return np.frombuffer(data, np.uint8, offset=4 + shape.nbytes).reshape(shape)
    except (ValueError, IndexError, EOFError, OSError, zlib.error) as error:
        raise DataError(f"{path} is damaged ({error}); download it again") from error
