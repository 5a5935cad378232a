"""A picture that is decoded when, and as finely as, it is asked for."""

from abc import ABC, abstractmethod

import numpy as np


class Frame(ABC):
    """An upright picture of `width` x `height` pixels. Every predictor takes one in place of a path or an array."""

    width: int
    height: int

    @abstractmethod
    def pixels(self, scale: float = 1.0) -> np.ndarray:
        """The whole picture as 8-bit BGR, at `scale` of its size or finer: whichever is cheapest to get.

        The array's shape tells the scale that came. It is kept for the next call, and must not be written to.
        """


class ArrayFrame(Frame):
    """A picture that is decoded already."""

    def __init__(self, pixels: np.ndarray) -> None:
        self._pixels = pixels
        self.height, self.width = pixels.shape[:2]

    def pixels(self, scale: float = 1.0) -> np.ndarray:
        """The pixels at their full size, whatever the scale."""
        return self._pixels
