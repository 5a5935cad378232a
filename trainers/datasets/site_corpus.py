"""A site's labelled photos as the detector's training data, with nothing else needed."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from sdk.errors import DataError
from sdk.plates.recognizer import PlateRecognizer
from sdk.vision.geometry import region, sides
from trainers.datasets import plates
from trainers.datasets.own_plates import PlateLocator, fills_picture, held_out_keys
from trainers.datasets.plate_corpus import Corpus, PlateSample

_MOST_PHOTOS = 2000  # each is kept in memory twice
_LONGEST_SIDE = 640  # pixels; the detector sees photos reduced further than this
_NARROWEST_PLATE = 40  # pixels; a scene is not reduced so far that its plate is narrower
_AROUND_A_PLATE = -0.25, -0.5, 1.25, 1.5  # what is painted out of a background, in shares of the plate


def load_site(place: Path) -> tuple[Corpus, Corpus]:
    """Training and validation. Backgrounds are the photos with no plate, and the others with theirs painted out."""
    photos = plates.read(place)
    is_ascii = all(label.text.isascii() for photo in photos for label in photo.plates if label.text)
    locator = PlateLocator(PlateRecognizer(region="eu" if is_ascii else "cn", device="cpu", threads=1))
    scenes: list[tuple[str, list[PlateSample], np.ndarray]] = []
    empty = []
    for photo, image, located in locator.locate_all(photos, _MOST_PHOTOS):
        # A plate that was labelled and not located would be taught as background.
        if len(located) < len(photo.plates) or any(map(fills_picture, located)):
            continue
        if located:
            scenes.append((located[0].text or photo.path.name, _reduced(located), _background(image, located)))
        else:
            empty.append(_background(image, []))
    if not scenes:
        raise DataError(f"{place} has no whole photos with a plate; the detector cannot learn from crops")

    training, held = Corpus(backgrounds=empty), Corpus()
    held_keys = held_out_keys([key for key, _, _ in scenes], "plates in whole photos")
    for key, samples, background in scenes:
        corpus = held if key in held_keys else training
        corpus.scenes += samples
        corpus.backgrounds.append(background)
    return training, held


def _reduced(located: list[PlateSample]) -> list[PlateSample]:
    """The photo's plates in a reduced copy, each with the corners of the others."""
    image = located[0].image
    narrowest = min(sides(plate.corners)[0] for plate in located)
    scale = min(max(_LONGEST_SIDE / max(image.shape), _NARROWEST_PLATE / narrowest), 1.0)
    image = cv2.resize(image, None, fx=scale, fy=scale)
    quads = [plate.corners * np.float32(scale) for plate in located]
    return [
        replace(plate, image=image, corners=quads[at], others=(*quads[:at], *quads[at + 1 :]))
        for at, plate in enumerate(located)
    ]


def _background(image: np.ndarray, located: list[PlateSample]) -> np.ndarray:
    scale = min(_LONGEST_SIDE / max(image.shape), 1.0)
    background = cv2.resize(image, None, fx=scale, fy=scale)
    for plate in located:
        outline = np.int32(region(plate.corners, *_AROUND_A_PLATE) * scale)
        cv2.fillConvexPoly(background, outline, cv2.mean(background)[:3])
    return background
