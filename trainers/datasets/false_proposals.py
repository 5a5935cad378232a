"""Hard negatives: the places where the shipped plate detector sees plates that are not there."""

import numpy as np
from numpy.random import Generator

from sdk.media.frame import ArrayFrame
from sdk.plates.looks import ViewReader
from sdk.runtime.model import Model
from sdk.vision.finder import Finder, Search
from sdk.vision.geometry import overlap
from sdk.vision.rectify import warp
from trainers.datasets.plate_corpus import NOT_A_PLATE, Corpus, PlateSample

_MOST_A_PHOTO = 8
_SCANS_A_BACKGROUND = 3  # there are few of them
_SCALES = 0.3, 0.9
_SAME_PLACE = 0.1  # an IoU. A proposal on a small part of a large plate is false too.
_SURELY_NO_PLATE = 0.9


def false_proposals(corpus: Corpus, threshold: float, rng: Generator) -> list[PlateSample]:
    """Each one that scores `threshold` or more, with its picture's real plates as its `others`."""
    finder = Finder(Model(None, "plate-detector", device="cpu", threads=1))
    reader = ViewReader(Model(None, "plate-recognizer", device="cpu", threads=1))
    photos: list[tuple[np.ndarray, tuple[np.ndarray, ...]]] = [(image, ()) for image in corpus.backgrounds]
    photos *= _SCANS_A_BACKGROUND
    scenes = corpus.scenes + corpus.foreign + corpus.camera_scenes[::2]
    photos += [(each.image, (each.corners, *each.others)) for each in scenes]

    found = []
    for image, plates in photos:
        proposals = finder.find([Search(ArrayFrame(image), rng.uniform(*_SCALES))], threshold)[0].quads
        quads = [
            quad for quad in proposals if all(overlap(quad, plate, by_union=True) < _SAME_PLACE for plate in plates)
        ][:_MOST_A_PHOTO]
        if plates:  # scenes hold plates that nobody labelled
            looks = reader.read([warp(image, quad, reader.model.spec.size) for quad in quads])
            chances = [look.traits["layout"][NOT_A_PLATE] for look in looks]
            quads = [quad for quad, chance in zip(quads, chances, strict=True) if chance > _SURELY_NO_PLATE]
        found += [PlateSample(image, quad, None, layout=NOT_A_PLATE, others=plates) for quad in quads]
    return found
