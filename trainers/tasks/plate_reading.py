"""The Chinese recogniser's task: real plates from crops, car parks and roads, and rendered ones of every kind."""

from dataclasses import replace
from pathlib import Path

from numpy.random import Generator

from sdk.plates.chinese import CHINESE
from sdk.vision.geometry import frame_of
from trainers.datasets.plate_corpus import NOT_A_PLATE, PlateSample, PlateSampler, load_corpus
from trainers.synthesis.chance import pick
from trainers.synthesis.plate_rendering import ChinesePlates
from trainers.synthesis.plate_staging import Scenery, swap_plate
from trainers.tasks.plate_recognizing import RecognizerTask, recognizer_spec


class ReadingTask(RecognizerTask):
    """Learns from the plate data in a folder."""

    epoch_size = 48_000
    shows = 2

    def __init__(self, folder: Path) -> None:
        self._corpus, held = load_corpus(folder)
        self._rendered = ChinesePlates(folder / "glyphs")
        self._crops = PlateSampler(self._corpus.crops)
        self._framed = PlateSampler(self._corpus.patches + self._corpus.scenes, evenness=0.4)
        real = [plate for plate in held.crops + held.patches[::2] + held.scenes if plate.source != "ccpd-hard"]
        super().__init__(recognizer_spec(CHINESE), Scenery(self._corpus.backgrounds), real, held.crops)

    def plate(self, rng: Generator) -> PlateSample:
        choice = rng.random()
        if choice < 0.38:
            return self._crops.draw(rng)
        if choice < 0.65:
            return self._framed.draw(rng)
        face, host = self._rendered.face(rng), pick(self._corpus.patches, rng)
        if choice < 0.72 and host.source != "ccpd-hard":
            return swap_plate(host, face, rng)
        return self.scenery.mount(face, rng)

    def no_plate(self, rng: Generator) -> PlateSample:
        choice = rng.random()
        if choice < 0.25 and self._corpus.foreign:
            return replace(pick(self._corpus.foreign, rng), layout=NOT_A_PLATE)
        if choice < 0.55:
            image = self.scenery.board(rng) if choice < 0.32 else pick(self._corpus.lookalikes, rng)
            return PlateSample(image, frame_of(image), None, layout=NOT_A_PLATE)
        return super().no_plate(rng)
