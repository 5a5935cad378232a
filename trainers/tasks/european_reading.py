"""The European recogniser's task: rendered plates of many countries, and a few real ones for the look of a camera."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.runtime.spec import ModelSpec
from sdk.vision.geometry import frame_of
from trainers.datasets import european, plates
from trainers.datasets.own_plates import patches_of, split_by_text
from trainers.datasets.plate_corpus import NOT_A_PLATE, PlateSample, PlateSampler, load_corpus
from trainers.synthesis.chance import pick
from trainers.synthesis.european_plates import EuropeanPlates
from trainers.synthesis.plate_patterns import EUROPEAN
from trainers.synthesis.plate_staging import Scenery, swap_plate
from trainers.tasks.plate_recognizing import RecognizerTask, recognizer_spec

COLOURS = ("white", "yellow", "black", "blue", "green", "red", "unknown")

_POLISH, _CHINESE, _ON_A_CAR = 0.03, 0.09, 0.12  # shares of the plates; the rest are rendered on a backdrop
_RENDERED_FOR_VALIDATION = 1200


class EuropeanTask(RecognizerTask):
    """Learns from the plate data in a folder: its `fonts`, `abroad/poland`, and the Chinese sets under `train`."""

    epoch_size = 48_000
    shows = 2

    def __init__(self, folder: Path) -> None:
        self._corpus, _ = load_corpus(folder)
        self._hosts = [patch for patch in self._corpus.patches if patch.source != "ccpd-hard"]
        self._chinese = PlateSampler(self._corpus.crops + self._hosts)
        self._polish, held = split_by_text(patches_of(plates.read(folder / "abroad" / "poland"), recognizer=None))
        self._rendered, self.scenery = EuropeanPlates(folder / "fonts"), Scenery(self._corpus.backgrounds)
        rng = np.random.default_rng(0)
        rendered = [self._rendered.mounted(self.scenery, rng) for _ in range(_RENDERED_FOR_VALIDATION)]
        real = held + european.validation_crops(folder / "abroad")
        super().__init__(recognizer_spec(EUROPEAN, COLOURS), self.scenery, real, rendered)

    def plate(self, rng: Generator) -> PlateSample:
        choice = rng.random()
        if choice < _POLISH:
            return replace(pick(self._polish, rng), colour="white")
        if choice < _POLISH + _CHINESE:
            return _repainted(self._chinese.draw(rng), rng)
        if choice < _POLISH + _CHINESE + _ON_A_CAR:
            host = pick(self._hosts, rng)  # its plate is small, so the new one is as blurred as a real one
            return replace(swap_plate(host, self._rendered.face(rng), rng), source=host.source)
        return self._rendered.mounted(self.scenery, rng)

    def no_plate(self, rng: Generator) -> PlateSample:
        if rng.random() < 0.4:
            image = pick(self._corpus.lookalikes, rng)
            return PlateSample(image, frame_of(image), None, layout=NOT_A_PLATE)
        return super().no_plate(rng)

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        """The real validation crops are under the AGPL, so no shipped number is fitted on them."""
        return spec


def _repainted(plate: PlateSample, rng: Generator) -> PlateSample:
    """A Chinese plate has real strokes through a real lens. Its province is taught as unreadable."""
    if plate.colour != "blue" or rng.random() < 0.25:
        return plate
    dark_on_light = cv2.cvtColor(255 - plate.image[:, :, 2], cv2.COLOR_GRAY2BGR)
    return replace(plate, image=dark_on_light, colour=None)
