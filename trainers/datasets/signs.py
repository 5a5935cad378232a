"""BelgiumTS for training."""

from pathlib import Path
from typing import Any

from sdk.runtime.spec import ModelSpec
from trainers.datasets import belgiumts
from trainers.tasks.classification import ClassificationTask

_SYMMETRIC = 0, 1, 11, 13, 14, 17, 18, 19, 22, 28, 34, 35, 53, 54, 59, 61
_LEFT_AND_RIGHT = (3, 4), (5, 6), (15, 16), (29, 30)
MIRRORS = {each: each for each in _SYMMETRIC} | dict(_LEFT_AND_RIGHT) | {right: left for left, right in _LEFT_AND_RIGHT}


def sign_task(folder: Path, spec: ModelSpec, **options: Any) -> ClassificationTask:
    """The training half as a task, which takes the `options`."""
    pictures = belgiumts.read(folder, "train")
    # The views of one real sign share the start of their names, and must not straddle the validation split.
    signs = [Path(str(path)).name.partition("_")[0] for path in pictures.images]
    return ClassificationTask(pictures, spec, groups=signs, spare_rare=True, **options)
