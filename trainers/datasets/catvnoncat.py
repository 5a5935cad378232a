"""The two HDF5 files of deeplearning.ai's cat exercise."""

from pathlib import Path

import numpy as np

from sdk.errors import DataError
from trainers.datasets.pictures import LabelledPictures, Split


def find(folder: Path, split: Split) -> Path | None:
    """The split's file, if the folder has it."""
    return next(folder.glob(f"{split}_catvnoncat.h5"), None)


def read(folder: Path, split: Split) -> LabelledPictures:
    """The pictures of one split."""
    path = find(folder, split)
    if not path:
        raise DataError(
            f"{folder} has no {split}_catvnoncat.h5; it comes with week 2 of deeplearning.ai's course "
            '"Neural Networks and Deep Learning"'
        )
    import h5py

    try:
        with h5py.File(path) as file:
            rgb, is_cat = file[f"{split}_set_x"][:], file[f"{split}_set_y"][:]
    except (OSError, KeyError) as error:
        raise DataError(f"{path} is damaged ({error}); copy it again") from error
    return LabelledPictures(list(rgb[..., ::-1]), 1 - is_cat.ravel().astype(np.int64), ("cat", "non-cat"))
