"""What `PlateReader` asks of a detector and a recogniser, the user's or ours."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from sdk.plates.detector import PlateSearch
from sdk.results import Detection, Reading
from sdk.vision.detections import Detections


class Detector(Protocol):
    """Finds plates in a BGR array. It may also have `find`, as `PlateDetector` does, to be told where to look."""

    def predict(self, image: np.ndarray, /) -> list[Detection]: ...


class Recognizer(Protocol):
    """Reads a BGR array of one upright plate. It may also have `predict_batch`, and a `confidence` model."""

    def predict(self, crop: np.ndarray, /) -> Reading: ...


def find_plates(detector: Detector, searches: Sequence[PlateSearch]) -> list[Detections]:
    """Each picture's plates."""
    if hasattr(detector, "find"):
        return list(detector.find(searches))
    results = [detector.predict(search.frame.pixels()) for search in searches]
    return [Detections.of_one_class([one.corners for one in each], [one.score for one in each]) for each in results]


def read_crops(recognizer: Recognizer, crops: list[np.ndarray]) -> list[Reading]:
    """Each crop's reading."""
    if len(crops) > 1 and hasattr(recognizer, "predict_batch"):
        return list(recognizer.predict_batch(crops))
    return [recognizer.predict(crop) for crop in crops]
