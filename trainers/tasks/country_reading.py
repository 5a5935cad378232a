"""A recogniser for any country: the user's plates, mixed with ones rendered to the same patterns."""

from dataclasses import replace
from pathlib import Path

from numpy.random import Generator

from sdk.errors import DataError
from sdk.plates.recognizer import PlateRecognizer
from sdk.runtime.spec import ModelSpec
from trainers.datasets import plates
from trainers.datasets.own_plates import check_characters, patches_of, split_by_text
from trainers.datasets.plate_corpus import PlateSample
from trainers.synthesis.chance import pick
from trainers.synthesis.european_designs import MARKS, without_marks
from trainers.synthesis.european_plates import EuropeanPlates
from trainers.synthesis.plate_patterns import learn_country
from trainers.tasks.plate_recognizing import LONGEST_TEXT, recognizer_spec
from trainers.tasks.plate_tuning import OwnPlatesTask

_UNPATTERNED = 0.2  # the share of rendered texts that are random, so that the network reads and does not guess


class CountryTask(OwnPlatesTask):
    """Learns from labelled crops or photos. The alphabet and the patterns are the labels', unless they are given."""

    def __init__(
        self, place: Path, alphabet: str | None = None, patterns: str | None = None, fonts: Path | None = None
    ) -> None:
        photos = plates.read(place)
        texts = [label.text for photo in photos for label in photo.plates if label.text]
        if not texts:
            raise DataError(f"{place} has no plate texts")
        if fonts and not fonts.is_dir():
            raise DataError(f"{fonts} is no folder; --fonts takes a folder of font files")
        self._design, text_format = learn_country(texts, alphabet, patterns)
        check_characters(photos, text_format, "mend the label, or add it to --alphabet")
        print(f"alphabet {text_format.alphabet}, patterns {','.join(self._design.each_template)}", flush=True)
        self._rendered = EuropeanPlates(fonts, [self._design])
        self._drawable = "".join(filter(self._rendered.foundry.has, text_format.alphabet))

        european = PlateRecognizer(region="eu", device="cpu", threads=1)
        spec = recognizer_spec(text_format, european.model.spec.traits["colour"])
        spec = replace(spec, confidence=european.model.spec.confidence)
        super().__init__(spec, *split_by_text(patches_of(photos, european)))

    def adopt(self, spec: ModelSpec) -> None:
        if hasattr(self, "spec") and spec.labels != self.spec.labels:
            raise DataError("its network has another alphabet")
        super().adopt(spec)

    def rendered(self, rng: Generator) -> PlateSample:
        if not self._drawable:
            return self._own.draw(rng)
        text = self._design.random_text(rng)
        if rng.random() < _UNPATTERNED:
            length = max(len(without_marks(text)) + int(rng.integers(-2, 2)), 1)
            text = "".join(pick(self._drawable, rng) for _ in range(length))
        # A character that no font has gives way to another, and is learnt from the real plates alone.
        text = "".join(each if each in self._drawable + MARKS else pick(self._drawable, rng) for each in text)
        if text == without_marks(text) and len(text) > 1 and rng.random() < 0.8:  # labels do not say where marks stand
            at = int(rng.integers(1, len(text)))
            text = text[:at] + pick(MARKS, rng) + text[at:]
        return self._rendered.mounted(self.scenery, rng, text[:LONGEST_TEXT])
