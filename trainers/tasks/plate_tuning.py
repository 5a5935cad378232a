"""Tuning a shipped recogniser to a user's plates, mixed with rendered ones so that it forgets nothing."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path

from numpy.random import Generator

from sdk.errors import DataError
from sdk.plates.recognizer import PlateRecognizer
from sdk.runtime.spec import ModelSpec
from trainers.datasets import plates
from trainers.datasets.own_plates import check_characters, patches_of, split_by_text
from trainers.datasets.plate_corpus import PlateSample, PlateSampler
from trainers.synthesis.plate_rendering import ChinesePlates
from trainers.synthesis.plate_staging import Scenery
from trainers.tasks.plate_recognizing import RecognizerTask

_OWN_SHARE = 0.6
_SHOWS_AN_EPOCH, _EPOCH_SIZES = 8, (512, 24_000)  # for each of the user's plates; the least and the most samples
_WORSENED = 600  # copies of the held-out plates, which give the score the wrong reads that it is fitted on


class OwnPlatesTask(RecognizerTask):
    """Learns from the user's `training` plates and from rendered ones, and validates on the `held` plates."""

    def __init__(self, spec: ModelSpec, training: list[PlateSample], held: list[PlateSample]) -> None:
        least, most = _EPOCH_SIZES
        self.epoch_size = min(max(_SHOWS_AN_EPOCH * len(training), least), most)
        self._own = PlateSampler(training, evenness=0.25)
        worsened = [held[at % len(held)] for at in range(min(_WORSENED, _SHOWS_AN_EPOCH * len(held)))]
        super().__init__(spec, Scenery([plate.image for plate in training]), held, worsened)

    @abstractmethod
    def rendered(self, rng: Generator) -> PlateSample:
        """A rendered plate in its surroundings."""

    def plate(self, rng: Generator) -> PlateSample:
        return self._own.draw(rng) if rng.random() < _OWN_SHARE else self.rendered(rng)


class TuningTask(OwnPlatesTask):
    """Keeps the alphabet and the patterns of the shipped Chinese recogniser."""

    def __init__(self, place: Path) -> None:
        shipped, photos = PlateRecognizer(device="cpu", threads=1), plates.read(place)
        remedy = "the recipe plate-country learns other plates"
        texts = [label.text for photo in photos for label in photo.plates if label.text]
        strays = [text for text in texts if not shipped.text_format.is_legal(text)]
        if len(strays) > len(texts) / 2:
            raise DataError(f"most labels in {place}, such as {strays[0]}, are no Chinese plates; {remedy}")
        check_characters(photos, shipped.text_format, remedy)
        self._rendered = ChinesePlates()
        spec = replace(shipped.model.spec, provenance={})
        super().__init__(spec, *split_by_text(patches_of(photos, shipped)))

    def rendered(self, rng: Generator) -> PlateSample:
        return self.scenery.mount(self._rendered.face(rng), rng)
