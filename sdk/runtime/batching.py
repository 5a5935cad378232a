"""Taking a long run of pictures a few at a time, so that memory stays flat."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np

from sdk.errors import ImageError
from sdk.media.pictures import ImageLike

Item = TypeVar("Item")

_PICTURES_ON_AN_ACCELERATOR = 16


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """The items in lists of `size`; the last may be shorter."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def checked_batch(images: Iterable[ImageLike]) -> Iterable[ImageLike]:
    """The pictures, unless they are one path or one array, which would be taken apart into letters or rows."""
    is_one_array = isinstance(images, np.ndarray) and (images.ndim < 3 or (images.ndim == 3 and images.shape[2] <= 4))
    if is_one_array or isinstance(images, str | bytes | os.PathLike) or not isinstance(images, Iterable):
        raise ImageError(f"predict_batch takes a list of pictures, got one {type(images).__name__}; use predict")
    return images


def picture_batches(images: Iterable[ImageLike], device: str) -> Iterator[list[ImageLike]]:
    """The pictures that go through a pipeline together. A CPU is quickest while one picture stays in its cache."""
    return chunks(checked_batch(images), 1 if device == "cpu" else _PICTURES_ON_AN_ACCELERATOR)
