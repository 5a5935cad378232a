"""Fitting a plate reader's confidence model on what the whole pipeline makes of held-out pictures."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.plates.reader import PlateReader
from sdk.text.format import TextFormat
from sdk.vision.confidence import Confidence, Evidence
from sdk.vision.geometry import frame_of, overlap, sides
from sdk.vision.rectify import warp
from trainers.datasets.plate_corpus import NOT_A_PLATE, PlateSample, load_corpus
from trainers.synthesis import plate_views
from trainers.synthesis.chance import pick
from trainers.synthesis.plate_covers import cover
from trainers.synthesis.plate_rendering import ChinesePlates
from trainers.synthesis.plate_staging import Scenery, paste, swap_plate
from trainers.tasks.plate_recognizing import FIRST_CONFIDENCE

Outcome = tuple[Evidence, bool]  # of one read, and whether it was right

_SAME_PLATE = 0.3  # the overlap from which a read is of the labelled plate; others may be of unlabelled ones
# A network knows its own doubt under the covers and cuts that it has learnt from, so a fit finds these signs needless.
# Under other covers, and for a user's own recogniser, they are the only guard. Plates in full view lose nothing by it.
_MARGINS = {"covered": -5.0, "out_of_frame": -4.5}
FIXED_WEIGHTS = {"at_edge": 0.0}  # a Chinese text has a known length, so the edge adds nothing to the other signs
_COVER_SIZE = 256, 64
_NARROWEST = 35  # pixels, to which a plate is reduced


def chinese_samples(data: Path) -> list[PlateSample]:
    """The held-out tenth of the plate data, with hard copies of it, rendered plates of every kind, and no plates."""
    held, rng = load_corpus(data)[1], np.random.default_rng(0)
    scenery, rendered = Scenery(held.backgrounds), ChinesePlates(data / "glyphs")
    # CCPD's hard plates are labelled with provinces that cannot be seen.
    framed = [each for each in held.patches + held.scenes if each.source != "ccpd-hard"]
    pasted = [swap_plate(pick(framed, rng), crop, rng) for crop in held.crops]
    pasted += [swap_plate(pick(framed, rng), rendered.face(rng), rng) for _ in held.crops]
    no_plates = [PlateSample(image, frame_of(image), None) for image in held.backgrounds + held.lookalikes]
    no_plates += held.foreign + [scenery.lettering(rng) for _ in held.lookalikes]
    hard = hard_copies(framed + pasted, scenery, rng)
    return [*held.crops, *framed, *pasted, *hard, *(replace(each, layout=NOT_A_PLATE) for each in no_plates)]


def hard_copies(plates: list[PlateSample], scenery: Scenery, rng: Generator) -> Iterator[PlateSample]:
    """Of each plate, a copy through a poor camera, and one that is covered, cut off or reflected."""
    for plate in plates:
        yield _through_a_poor_camera(plate, rng)
        choice = rng.random()
        if choice < 0.7:
            image, view = plate.image.copy(), warp(plate.image, plate.corners, _COVER_SIZE)
            paste(image, cover(view, rng, scenery.backdrop(rng, _COVER_SIZE)).view, plate.corners, 1)
            yield replace(plate, image=image)
        elif choice < 0.92:
            yield plate_views.cut_off(plate, rng, rng.uniform(0, 0.25))
        else:
            corners = (plate.corners * (1, -1) + (0, len(plate.image)))[::-1].astype(np.float32)
            yield replace(plate, image=cv2.flip(plate.image, 0), corners=corners, layout=NOT_A_PLATE)


def _through_a_poor_camera(plate: PlateSample, rng: Generator) -> PlateSample:
    scale = min(rng.uniform(_NARROWEST, 200) / sides(plate.corners)[0], 1)
    image = cv2.resize(plate.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if image.shape[1] < 400:  # its blurs are in shares of the picture, which must be little more than the plate
        image = plate_views.degrade(image, rng, 1.0)[0]
    return replace(plate, image=image, corners=plate.corners * np.float32(scale))


def outcomes(reader: PlateReader, text_format: TextFormat, samples: Iterable[PlateSample]) -> list[Outcome]:
    """Every read of a labelled plate, or of what is labelled as none. The reader's `min_score` should be 0.

    Reads outside the format are left out. Their prior keeps them low on purpose, though most rendered ones are right.
    """
    found = []
    for sample in samples:
        text = None if sample.layout == NOT_A_PLATE else sample.text
        if sample.is_crop and text:
            reading = reader.recognizer.predict(sample.image)
            reads = [(reading.text, reading.evidence)]
        else:
            plates = reader.predict(sample.image)
            on_it = [
                each for each in plates if overlap(np.array(each.corners, np.float32), sample.corners) > _SAME_PLATE
            ]
            reads = [(each.text, each.evidence) for each in on_it]
        found += [(evidence, read == text) for read, evidence in reads if text_format.is_legal(read)]
    return found


def fit_confidence(found: list[Outcome]) -> Confidence:
    """The weights that best explain which reads were right, with `_MARGINS` added."""
    evidence, right = zip(*found, strict=True)
    weights = Confidence.fit(evidence, right, start=FIRST_CONFIDENCE).weights
    return Confidence({name: round(weight + _MARGINS.get(name, 0), 4) for name, weight in weights.items()})
