"""Pictures with a class each, whatever format they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sdk.media.pictures import ImageLike

Split = Literal["train", "test"]


@dataclass(frozen=True)
class LabelledPictures:
    images: Sequence[ImageLike]
    targets: np.ndarray  # indices into `labels`
    labels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.images)

    def subset(self, keep: np.ndarray) -> "LabelledPictures":
        return replace(
            self, images=[self.images[index] for index in np.flatnonzero(keep).tolist()], targets=self.targets[keep]
        )
