"""CIFAR-10's python batches, unpickled so that a hostile file runs no code."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from sdk.errors import DataError
from trainers.datasets.pictures import LabelledPictures, Split

LABELS = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")


class _Recorded:
    """Stands in for numpy's array and dtype, and only keeps the state that the pickle holds."""

    def __init__(self, *_: object) -> None:
        self.state: Any = None

    def __setstate__(self, state: object) -> None:
        self.state = state


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        if module.partition(".")[0] == "numpy" and name in ("_reconstruct", "ndarray", "dtype"):
            return _Recorded
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def find(folder: Path) -> Path | None:
    """The folder that holds the batches, if there is one."""
    for place in folder, folder / "cifar-10-batches-py":
        if (place / "data_batch_1").exists() or (place / "test_batch").exists():
            return place
    return None


def read(folder: Path, split: Split) -> LabelledPictures:
    """The pictures of one split."""
    names = [f"data_batch_{number}" for number in range(1, 6)] if split == "train" else ["test_batch"]
    images, targets = zip(*(_read_batch((find(folder) or folder) / name) for name in names), strict=True)
    return LabelledPictures(list(np.concatenate(images)), np.concatenate(targets), LABELS)


def _read_batch(path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        with path.open("rb") as file:
            batch = _DataOnly(file, encoding="bytes").load()
        targets = np.array(batch[b"labels"], np.int64)
        _, _, _, is_fortran, pixels = batch[b"data"].state
        rows = np.frombuffer(pixels, np.uint8).reshape(len(targets), 3072, order="F" if is_fortran else "C")
    except (OSError, pickle.UnpicklingError, EOFError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise DataError(f"{path} is not a CIFAR-10 batch ({error}); download it again") from error
    return np.ascontiguousarray(rows.reshape(-1, 3, 32, 32)[:, ::-1].transpose(0, 2, 3, 1)), targets
