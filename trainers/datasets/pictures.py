"""Pictures with a class each, whatever format they came in."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sdk.errors import ImageError
from sdk.media.pictures import ImageLike, open_frame
from sdk.media.resizing import shrink

Split = Literal["train", "test"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledPictures:
    """Pictures, as paths or arrays, and the class of each."""

    images: Sequence[ImageLike]
    targets: np.ndarray  # indices into `labels`
    labels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.images)

    def subset(self, keep: np.ndarray) -> "LabelledPictures":
        """The pictures where the mask `keep` is true."""
        images = [self.images[index] for index in np.flatnonzero(keep).tolist()]
        return replace(self, images=images, targets=self.targets[keep])


def load_reduced(images: Sequence[ImageLike], short_side: int) -> Iterator[tuple[int, np.ndarray, tuple[int, int]]]:
    """Each readable picture's index, its pixels, and its width and height before it was reduced to `short_side`.

    Reduced, a folder of phone photos fits in memory. An unreadable picture is named in the log and skipped.
    """
    for index, source in enumerate(images):
        try:
            frame = open_frame(source)
            pixels = frame.pixels(min(short_side / min(frame.width, frame.height), 1))
        except ImageError as error:
            _log.warning("skipped: %s", error)
            continue
        yield index, shrink(pixels, short_side / min(pixels.shape[:2])), (frame.width, frame.height)
