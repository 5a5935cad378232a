"""A photo in, its plates out."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

import numpy as np

from sdk.errors import ImageError, SdkError
from sdk.media.pictures import ImageLike, load_image
from sdk.plates.candidates import Candidate
from sdk.plates.detector import PHOTOS_AT_ONCE, PlateDetector
from sdk.plates.pyramid import scan_scales
from sdk.plates.recognizer import PlateRecognizer
from sdk.plates.rectify import warp
from sdk.plates.segmenting import SegmentingRecognizer
from sdk.results import Box, Detection, Plate, Reading
from sdk.runtime.batching import chunks, several
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.vision.geometry import distinct, frame_of, overlap, share_outside, sides
from sdk.vision.scores import after_second_look

DEFAULT_MIN_SCORE = 0.02  # low enough for a clear serial after an unreadable province
_ONLY_A_SERIAL_UNDER = 0.1  # a read that scores less is worth giving for its serial alone
_SEARCH_ON_UNDER = 0.8  # a photo with no plate this sure is searched further
_CROP_SHAPES = 1.4, 7.0  # the widths, in heights, of pictures that may be all plate
_CROP_SIZE = 440, 140  # of what a recogniser of the user's own is given


class Detector(Protocol):
    def predict(self, image: ImageLike, /) -> list[Detection]: ...


class Recognizer(Protocol):
    def predict(self, crop: ImageLike, /) -> Reading: ...


class PlateReader:
    def __init__(
        self,
        *,
        detector: Detector | ModelPath | None = None,
        recognizer: Recognizer | ModelPath | None = None,
        min_score: float = DEFAULT_MIN_SCORE,
        home_province: str | None = None,
        roi: Box | None = None,
        min_plate_width: float | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        """`roi` is (x0, y0, x1, y1) and `min_plate_width` a width, both in pixels of the upright picture."""
        if not 0 <= min_score <= 1:
            raise SdkError(f"min_score is {min_score}; expected a probability from 0 to 1")
        if roi is not None and not (len(roi) == 4 and 0 <= roi[0] <= roi[2] - 8 and 0 <= roi[1] <= roi[3] - 8):
            raise SdkError(f"roi is {roi}; expected (x0, y0, x1, y1) in pixels, at least 8 wide and high")
        if min_plate_width is not None and not min_plate_width >= 1:
            raise SdkError(f"min_plate_width is {min_plate_width}; expected a width in pixels")
        if detector is None or isinstance(detector, str | os.PathLike):
            detector = PlateDetector(detector, device=device, threads=threads)
        if isinstance(recognizer, str | os.PathLike) and Model(recognizer, device="cpu").spec.kind == "classifier":
            recognizer = SegmentingRecognizer(recognizer, device=device, threads=threads)
        if recognizer is None or isinstance(recognizer, str | os.PathLike):
            recognizer = PlateRecognizer(recognizer, home_province=home_province, device=device, threads=threads)
        elif home_province:
            raise SdkError("home_province does not reach a recogniser that is already made; pass it to PlateRecognizer")
        self.detector, self.recognizer = detector, recognizer
        self.min_score, self.roi, self.min_plate_width = min_score, roi, min_plate_width

    @property
    def device(self) -> str:
        return str(getattr(self.detector, "device", None) or getattr(self.recognizer, "device", "cpu"))

    def predict(self, image: ImageLike) -> list[Plate]:
        """The plates in the picture, best first."""
        return self._read([load_image(image)])[0]

    def predict_batch(self, images: Iterable[ImageLike]) -> list[list[Plate]]:
        batches = chunks(map(load_image, several(images)), 1 if self.device == "cpu" else PHOTOS_AT_ONCE)
        return [plates for photos in batches for plates in self._read(photos)]

    def _read(self, photos: list[np.ndarray]) -> list[list[Plate]]:
        found: list[list[Plate]] = [[] for _ in photos]
        pending = list(range(len(photos)))
        for search in self._scan, self._take_as_crops, self._scan_finer:
            candidates = [each for each in search(photos, pending) if self._is_wanted(each)]
            for candidate, reading in zip(candidates, self._recognize(photos, candidates), strict=True):
                found[candidate.photo].append(_to_plate(photos[candidate.photo], candidate, reading))
            pending = [index for index in pending if all(plate.score < _SEARCH_ON_UNDER for plate in found[index])]
            if not pending:
                break
        return [self._best(plates) for plates in found]

    def _scan(self, photos: list[np.ndarray], pending: list[int], finer: bool = False) -> list[Candidate]:
        if not isinstance(self.detector, PlateDetector):
            detections = [] if finer else [(at, each) for at in pending for each in self.detector.predict(photos[at])]
            return [Candidate(at, np.array(each.corners, np.float32), each.score) for at, each in detections]
        left, top, right, bottom = (round(edge) for edge in self.roi or (0, 0, 1e6, 1e6))
        scans = {}
        for index in pending:
            part = photos[index][top:bottom, left:right]
            if not part.size:
                raise ImageError(f"roi {self.roi} lies outside the picture, which is {photos[index].shape[1::-1]}")
            for scale in scan_scales(part.shape, self.min_plate_width)[finer : finer + 1]:
                scans[index] = part, scale
        proposals = self.detector.propose(scans, is_retry=finer)
        if self.roi:
            proposals = [replace(each, corners=each.corners + np.array([left, top], np.float32)) for each in proposals]
        return self.detector.refiner.refine(photos, proposals)

    def _scan_finer(self, photos: list[np.ndarray], pending: list[int]) -> list[Candidate]:
        return self._scan(photos, pending, finer=True)

    def _take_as_crops(self, photos: list[np.ndarray], pending: list[int]) -> list[Candidate]:
        shapes = {
            index: photos[index].shape[1] / photos[index].shape[0] for index in pending if len(photos[index]) >= 8
        }
        whole = [
            Candidate(at, frame_of(photos[at]), 1.0)
            for at, shape in shapes.items()
            if _CROP_SHAPES[0] < shape < _CROP_SHAPES[1]
        ]
        refined = self.detector.refiner.refine(photos, whole) if isinstance(self.detector, PlateDetector) else []
        return refined + [each for each in whole if shapes[each.photo] > 2.4]

    def _is_wanted(self, candidate: Candidate) -> bool:
        if self.roi:
            x, y = candidate.corners.mean(0)
            if not (self.roi[0] <= x <= self.roi[2] and self.roi[1] <= y <= self.roi[3]):
                return False
        return not self.min_plate_width or sides(candidate.corners)[0] >= 0.9 * self.min_plate_width

    def _recognize(self, photos: list[np.ndarray], candidates: list[Candidate]) -> list[Reading]:
        places = [(photos[each.photo], each.corners) for each in candidates]
        if isinstance(self.recognizer, PlateRecognizer):
            return self.recognizer.read(places)
        return [self.recognizer.predict(warp(*place, _CROP_SIZE)) for place in places]

    def _best(self, plates: list[Plate]) -> list[Plate]:
        plates = [plate for plate in plates if plate.text and plate.score >= self.min_score]
        if len(plates) < 2:
            return plates
        plates.sort(key=lambda plate: -plate.score)
        quads = [np.array(plate.corners, np.float32) for plate in plates]
        kept = {index: plates[index] for index in distinct(quads, 0.5)}
        for dropped in set(range(len(plates))) - set(kept):
            other = plates[dropped]
            for index, best in kept.items():
                if overlap(quads[index], quads[dropped]) > 0.5:
                    score = after_second_look(best.score, other.score, best.text == other.text)
                    kept[index] = replace(best, score=score)
        return sorted(
            (plate for plate in kept.values() if plate.score >= self.min_score), key=lambda plate: -plate.score
        )


def _to_plate(photo: np.ndarray, candidate: Candidate, reading: Reading) -> Plate:
    # A character's centre is a twelfth of the plate from its end: past that, what is read is a guess.
    in_frame = min(max((0.13 - share_outside(candidate.corners, photo)) / 0.05, 0.05), 1)
    # Most plates get a refiner's score near 1; a doubt there is worth less than the recogniser's.
    is_plate = min(candidate.score / 0.8, 1)
    place = candidate.to_detection(photo)
    score = reading.score * in_frame * is_plate
    if score < _ONLY_A_SERIAL_UNDER:  # lettering that is no plate seldom has a clear one
        score *= math.prod(reading.char_scores[1:])
    return Plate(**vars(replace(reading, score=score)), corners=place.corners, box=place.box)
