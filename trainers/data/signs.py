"""BelgiumTS for training."""

from pathlib import Path

from sdk.labelled import belgiumts
from sdk.spec import ModelSpec
from trainers.tasks.classification import Augment, ClassificationTask


def sign_task(
    folder: Path, spec: ModelSpec, augment: Augment, *, repeats: int = 1, balance: float = 0
) -> ClassificationTask:
    pictures = belgiumts.read(folder, "train")
    # The views of one real sign share the start of their names, and must not straddle the validation split.
    signs = [Path(str(path)).name.partition("_")[0] for path in pictures.images]
    return ClassificationTask(pictures, spec, augment=augment, groups=signs, repeats=repeats, balance=balance)
