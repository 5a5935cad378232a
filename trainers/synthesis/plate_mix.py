"""Plates of every country, for the networks that find plates and need not read them."""

from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from trainers.datasets.plate_corpus import PlateSample
from trainers.synthesis.chance import pick
from trainers.synthesis.european_plates import EuropeanPlates
from trainers.synthesis.plate_rendering import ChinesePlates

_EUROPEAN_SHARE = 0.35
_SQUARE_SHARE = 0.3  # of those; far more than on the road, since no real photo teaches them


class AnyPlates:
    """A stock of rendered Chinese and European plates. `folder` may hold `glyphs` and `fonts`.

    These networks do not mind seeing a text again, and rendering costs more than all else in their samples.
    """

    def __init__(self, folder: Path | None = None, count: int = 3000) -> None:
        self._folder, self._count = folder, count

    def face(self, rng: Generator) -> PlateSample:
        """A plate that fills its picture."""
        return pick(self._faces, rng)

    @cached_property
    def _faces(self) -> list[PlateSample]:
        chinese = ChinesePlates(self._folder and self._folder / "glyphs")
        european = EuropeanPlates(self._folder and self._folder / "fonts")
        rng = np.random.default_rng(0)

        def face() -> PlateSample:
            if rng.random() > _EUROPEAN_SHARE:
                return chinese.face(rng)
            return european.face(rng, rows=2 if rng.random() < _SQUARE_SHARE else 1)

        return [face() for _ in range(self._count)]
