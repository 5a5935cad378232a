"""A photo in, its plates out: find, read and score."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdk.errors import ImageError, SdkError
from sdk.media.frame import Frame
from sdk.media.pictures import ImageLike, open_frame
from sdk.plates import evidence
from sdk.plates.detector import LABELS, PlateDetector, PlateSearch, first_detail, narrowest_sought
from sdk.plates.parts import Detector, Recognizer, find_plates, read_crops
from sdk.plates.recognizer import PlateRecognizer
from sdk.plates.segmenting import SegmentingRecognizer
from sdk.plates.views import CROP_MARGIN, LOOSE_MARGIN, crop_plate
from sdk.results import Box, Detection, Plate
from sdk.runtime.batching import picture_batches
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.runtime.timing import stage
from sdk.text.format import UNREADABLE
from sdk.vision.confidence import Confidence
from sdk.vision.detections import NOTHING, Detections
from sdk.vision.geometry import rectangle, sides
from sdk.vision.scores import SURE
from sdk.vision.suppression import distinct

DEFAULT_MIN_SCORE = 0.02  # low enough for a clear serial after an unreadable province

_MOSTLY_WRONG = 0.1  # a read that scores less is worth giving only if one character alone is in doubt
# A loose crop can bring back a character that the corners cut off, but also hides a cover. So its read is never sure.
_RETRY_UNDER, _BEST_RETRY = 0.5, 0.8
_HOPELESS_READ = -3.5  # log-odds; what reads worse is nearly always lettering, which no crop makes a plate
_MAX_OVERLAP = 0.5  # of the smaller of two plates
_FULL_DETAIL_WIDTH = 128  # pixels; more show the recogniser nothing new
_NARROWER_ALLOWED = 0.9  # of `min_plate_width`, since corners are never exact
# A picture may be all plate if its width, in heights, is that of one row; or that of two, and it is no camera's frame.
_ONE_ROW_SHAPES, _TWO_ROW_SHAPES, _WIDEST_TWO_ROW_CROP, _LOWEST_CROP = (2.4, 7.0), (1.4, 2.4), 480, 8


class _Place(NamedTuple):
    picture: int  # in its batch
    search: PlateSearch
    detection: Detection
    corners: np.ndarray


class PlateReader:
    """Finds and reads the licence plates in a picture. Make one and keep it: threads can share it.

    Args:
        region: "cn" for Chinese plates, or "eu" for European ones.
        detector: A model file, or any object whose `predict` gives what `PlateDetector`'s does.
        recognizer: Likewise, for `PlateRecognizer`.
        min_score: Reads that score less are dropped. A barrier should act only on 0.9 or more.
        home_province: The commonest province at this site, such as "粤". It settles a blurred one.
        roi: Only plates centred in this (x0, y0, x1, y1) are sought.
        min_plate_width: Narrower plates are not sought. Both are in pixels of the upright picture.
        device: "auto", "cpu", "cuda" or another of docs/devices.md.
        threads: How many threads one call may use.

    Example:
        for plate in PlateReader().predict("car.jpg"):
            print(plate.text, plate.score, plate.box)
    """

    def __init__(
        self,
        *,
        region: str = "cn",
        detector: Detector | ModelPath | None = None,
        recognizer: Recognizer | ModelPath | None = None,
        min_score: float = DEFAULT_MIN_SCORE,
        home_province: str | None = None,
        roi: Box | None = None,
        min_plate_width: float | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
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
            recognizer = PlateRecognizer(
                recognizer, region=region, home_province=home_province, device=device, threads=threads
            )
        elif home_province:
            raise SdkError("home_province does not reach a recogniser that is already made; pass it to PlateRecognizer")
        self.detector, self.recognizer = detector, recognizer
        self.min_score, self.roi, self.min_plate_width = min_score, roi, min_plate_width
        # A recogniser that cannot say what a plate's place is worth gets the shipped one's weights.
        self.confidence: Confidence = (
            getattr(recognizer, "confidence", None) or PlateRecognizer(region=region, device="cpu").confidence
        )

    @property
    def device(self) -> str:
        """Where the networks run."""
        return str(getattr(self.detector, "device", None) or getattr(self.recognizer, "device", "cpu"))

    def predict(self, image: ImageLike, *, within: Box | None = None) -> list[Plate]:
        """The plates in the picture, best first. With `within`, an (x0, y0, x1, y1), only that part is scanned."""
        search = self._search_of(open_frame(image))
        if within is not None:
            box = _inside(within, search.box or (0, 0, *_size(search.frame)))
            if box is None:
                return []
            search = replace(search, box=box)
        return self._read([search])[0]

    def predict_batch(self, images: Iterable[ImageLike]) -> list[list[Plate]]:
        """`predict` for each picture."""
        batches = picture_batches(images, self.device)
        return [
            plates for batch in batches for plates in self._read([self._search_of(open_frame(each)) for each in batch])
        ]

    def _search_of(self, frame: Frame) -> PlateSearch:
        if self.roi is None:
            narrowest = narrowest_sought(frame.width, frame.height, self.min_plate_width)
            return PlateSearch(frame, narrowest, None, 1.0 if self.min_plate_width else first_detail(frame))
        box = _inside(self.roi, (0, 0, frame.width, frame.height))
        if box is None:
            raise ImageError(f"roi {self.roi} lies outside the picture, which is {frame.width}x{frame.height}")
        return PlateSearch(frame, narrowest_sought(box[2] - box[0], box[3] - box[1], self.min_plate_width), box)

    @stage("score")
    def _read(self, searches: list[PlateSearch]) -> list[list[Plate]]:
        results = self._recognize(searches, find_plates(self.detector, searches))
        for index, (search, plates) in enumerate(zip(searches, results, strict=True)):
            if search.detail < 1:
                plates = results[index] = self._with_full_detail(search, plates)
            if search.box is None and all(plate.score < SURE for plate in plates):
                plates += self._recognize([search], [_as_one_plate(search.frame)])[0]
        return [self._best(plates) for plates in results]

    def _with_full_detail(self, search: PlateSearch, plates: list[Plate]) -> list[Plate]:
        """Doubtful plates that were small in a reduced photo are sought again, nearby, in the whole one."""
        scale, results = _decoded_scale(search), []
        for plate in plates:
            width, (left, top, right, bottom) = _width(plate), plate.box
            nearby = left - width, top - width, right + width, bottom + width
            box = _inside(nearby, search.box or (0, 0, *_size(search.frame)))
            if scale < 1 and plate.score < SURE and width * scale < _FULL_DETAIL_WIDTH and box:
                closer = [replace(search, box=box, detail=1.0)]
                results += self._recognize(closer, find_plates(self.detector, closer))[0] or [plate]
            else:
                results.append(plate)
        return results

    def _recognize(self, searches: Sequence[PlateSearch], found: Sequence[Detections]) -> list[list[Plate]]:
        places = []
        for index, (search, detections) in enumerate(zip(searches, found, strict=True)):
            for detection in detections.to_results(LABELS, _size(search.frame)):
                corners = np.array(detection.corners, np.float32)
                if self._is_wanted(corners, search):
                    places.append(_Place(index, search, detection, corners))
        plates = self._read_at(places, is_loose=False)
        # A plate may read badly because its corners are wrong. In a loose crop, the recogniser can find it again.
        in_doubt = [at for at, plate in enumerate(plates) if _deserves_a_retry(plate)]
        for at, retry in zip(in_doubt, self._read_at([places[at] for at in in_doubt], is_loose=True), strict=True):
            if retry.score > max(plates[at].score, _MOSTLY_WRONG) and not _is_another_guess(retry, plates[at]):
                plates[at] = replace(retry, score=min(retry.score, _BEST_RETRY))

        results: list[list[Plate]] = [[] for _ in searches]
        for place, plate in zip(places, plates, strict=True):
            results[place.picture].append(plate)
        return results

    def _read_at(self, places: list[_Place], is_loose: bool) -> list[Plate]:
        if not places:
            return []
        margin = LOOSE_MARGIN if is_loose else CROP_MARGIN
        crops = [crop_plate(each.search.frame, each.corners, each.search.detail, margin) for each in places]
        plates = []
        for (_, search, detection, corners), reading in zip(places, read_crops(self.recognizer, crops), strict=True):
            signs = dict(evidence.of_place(corners, detection.score, *_size(search.frame), _decoded_scale(search)))
            signs["loose_cut"] = float(is_loose)
            if "covered" not in reading.evidence:  # this recogniser does not look for a cut, so the edge must tell
                signs["out_of_frame"] = max(signs["out_of_frame"], signs["at_edge"])
            plate = Plate(
                reading.text,
                self.confidence.with_more(reading.score, signs),
                reading.char_scores,
                reading.colour,
                reading.kind,
                detection.corners,
                detection.box,
                reading.rows,
                evidence={**reading.evidence, **signs},
            )
            plates.append(plate)
        return plates

    def _is_wanted(self, corners: np.ndarray, search: PlateSearch) -> bool:
        if search.box:
            x, y = corners.mean(0)
            if not (search.box[0] <= x <= search.box[2] and search.box[1] <= y <= search.box[3]):
                return False
        return not self.min_plate_width or sides(corners)[0] >= _NARROWER_ALLOWED * self.min_plate_width

    def _best(self, plates: list[Plate]) -> list[Plate]:
        plates = [plate for plate in plates if plate.text and _worth(plate) >= self.min_score]
        if len(plates) < 2:
            return plates
        plates.sort(key=lambda plate: -plate.score)
        return [
            plates[index] for index in distinct(np.array([plate.corners for plate in plates], np.float32), _MAX_OVERLAP)
        ]


def _size(frame: Frame) -> tuple[int, int]:
    return frame.width, frame.height


def _decoded_scale(search: PlateSearch) -> float:
    return search.frame.pixels(search.detail).shape[1] / search.frame.width


def _width(plate: Plate) -> float:
    return math.dist(*plate.corners[:2])


def _as_one_plate(frame: Frame) -> Detections:
    shape = frame.width / frame.height
    is_one_row = _ONE_ROW_SHAPES[0] < shape < _ONE_ROW_SHAPES[1]
    is_two_rows = _TWO_ROW_SHAPES[0] < shape <= _TWO_ROW_SHAPES[1] and frame.width <= _WIDEST_TWO_ROW_CROP
    if frame.height < _LOWEST_CROP or not (is_one_row or is_two_rows):
        return NOTHING
    return Detections.of_one_class([rectangle(0, 0, *_size(frame))], [1.0])


def _deserves_a_retry(plate: Plate) -> bool:
    if plate.score >= _RETRY_UNDER:
        return False
    is_large = not plate.evidence["small"]  # a small plate's doubt is from its few pixels
    return is_large and plate.evidence.get("read", 0.0) > _HOPELESS_READ


def _is_another_guess(retry: Plate, first: Plate) -> bool:
    """Whether a second try only guesses again at the one character that could not be read."""
    if len(retry.text) != len(first.text) or _worth(first) < DEFAULT_MIN_SCORE:
        return False
    return sum(new != old for new, old in zip(retry.text, first.text, strict=True)) <= 1


def _worth(plate: Plate) -> float:
    """A plate with a blurred province is clear but for one character. Lettering that is no plate seldom is."""
    if UNREADABLE in plate.text:
        return 0.0
    return plate.score if plate.score >= _MOSTLY_WRONG else plate.score * math.prod(sorted(plate.char_scores)[1:])


def _inside(box: Box, bounds: Box) -> tuple[int, int, int, int] | None:
    """The whole pixels that the two share, if any."""
    left, top = round(max(box[0], bounds[0])), round(max(box[1], bounds[1]))
    right, bottom = round(min(box[2], bounds[2])), round(min(box[3], bounds[3]))
    return (left, top, right, bottom) if left < right and top < bottom else None
