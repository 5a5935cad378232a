"""Tuning the recogniser to one site: the user's plates, mixed with rendered ones so that it forgets nothing."""

import sys
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from numpy.random import Generator

from sdk.errors import DataError, ImageError
from sdk.media.pictures import load_image
from sdk.plates.chinese import CHINESE, SMALL_TWO_ROWS, TWO_ROWS
from sdk.plates.reader import PlateReader
from sdk.text.format import ONE_ROW
from sdk.vision.geometry import frame_of, rectangle, region, sides
from sdk.vision.rectify import warp
from trainers.datasets import plates
from trainers.datasets.plate_corpus import PlateSample, PlateSampler, held_out_rank
from trainers.datasets.plates import LabelledPhoto
from trainers.synthesis.plate_rendering import ChinesePlates
from trainers.synthesis.plate_staging import Scenery
from trainers.tasks.plate_recognizing import RecognizerTask, recognizer_spec

_FEWEST_TEXTS = 10
_CROP_SHAPE = 2.2  # a picture wider than this many heights, with no plate found inside it, is a crop
_MARGIN = 0.25  # of the surroundings, kept for augmenting


class TuningTask(RecognizerTask):
    def __init__(self, place: Path) -> None:
        reader = PlateReader(min_score=0, device="cpu")
        found = [plate for photo in plates.read(place) for plate in _locate(photo, reader)]
        texts = sorted({plate.text for plate in found if plate.text}, key=held_out_rank)
        if len(texts) < _FEWEST_TEXTS:
            raise DataError(f"{place} has {len(texts)} different usable plates; tuning needs at least {_FEWEST_TEXTS}")
        held = set(texts[: len(texts) // 6 + 1])
        training = [plate for plate in found if plate.text not in held]
        self.epoch_size = min(max(8 * len(training), 512), 24_000)
        self._own, self._rendered = PlateSampler(training), ChinesePlates()
        scenery = Scenery([plate.image for plate in training])
        super().__init__(recognizer_spec(CHINESE), scenery, [plate for plate in found if plate.text in held], [])

    def plate(self, rng: Generator) -> PlateSample:
        return self._own.draw(rng) if rng.random() < 0.6 else self.scenery.mount(self._rendered.face(rng), rng)


def _locate(photo: LabelledPhoto, reader: PlateReader) -> Iterator[PlateSample]:
    """A label with no corners goes to the plate that reads most like it."""
    try:
        image = load_image(photo.path)
    except ImageError as error:
        print(f"skipped: {error}", file=sys.stderr)
        return
    read = reader.predict(image)
    for label in photo.plates:
        if not label.text:
            continue
        likeness, match = max(
            ((SequenceMatcher(None, label.text, plate.text).ratio(), plate) for plate in read),
            key=lambda pair: pair[0],
            default=(0.0, None),
        )
        match = match if likeness >= 0.4 else None
        corners = label.corners
        if corners is None and match:
            corners = np.array(match.corners, np.float32)
        elif corners is None and image.shape[1] > _CROP_SHAPE * image.shape[0]:
            corners = frame_of(image)
        if corners is None:
            print(f"skipped: found no plate like {label.text} in {photo.path}; give its corners", file=sys.stderr)
            continue
        layout = ONE_ROW
        if match and match.rows == 2:
            layout = SMALL_TWO_ROWS if match.kind == "motorcycle" else TWO_ROWS
        width = min(max(round(sides(corners)[0]), 64), 176)
        height = width // (3 if layout == ONE_ROW else 2)
        size = round(width * (1 + 2 * _MARGIN)), round(height * (1 + 2 * _MARGIN))
        patch = warp(image, region(corners, -_MARGIN, -_MARGIN, 1 + _MARGIN, 1 + _MARGIN), size)
        inner = rectangle(_MARGIN * width, _MARGIN * height, (1 + _MARGIN) * width, (1 + _MARGIN) * height)
        yield PlateSample(patch, inner, label.text, label.colour, layout)
