"""A user's labelled crops and photos as training samples. The shipped models supply the corners that labels lack."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

import cv2
import numpy as np
from tqdm import tqdm

from sdk.errors import DataError, ImageError
from sdk.media.frame import ArrayFrame
from sdk.media.pictures import load_image
from sdk.plates.detector import PlateDetector, PlateSearch, narrowest_sought
from sdk.plates.recognizer import PlateRecognizer
from sdk.plates.views import crop_plate
from sdk.results import Reading
from sdk.text.format import ONE_ROW, TextFormat
from sdk.vision.detections import Detections
from sdk.vision.geometry import bounding_box, frame_of, overlap, rectangle, region, sides
from sdk.vision.rectify import warp
from trainers.datasets.plate_corpus import PlateSample, held_out_rank
from trainers.datasets.plates import LabelledPhoto, PlateLabel

_MOST_PHOTOS = 10_000  # all their plates are kept in memory
_FEWEST_TEXTS = 10
_HELD_OUT_SHARE, _MOST_HELD_OUT = 1 / 6, 300  # of the different texts
_LEAST_LIKENESS = 0.4  # of a label's text and a read, for the label to be that plate's
_LEAST_BOX_OVERLAP = 0.55  # the IoU of a label's box and a found plate's
_LEAST_SHARE_OF_CROP = 0.4  # of its area, for a plate that is found in it
# A picture may be a crop if it is wider than so many heights; a small one, from a squarer shape.
_CROP_SHAPE, _SMALL_CROP_SHAPE, _SMALL_CROP_WIDTH = 2.2, 1.4, 320
_HIGHEST_CROP = 500  # pixels; a higher picture of that shape is a panorama
_FINER = 1.6  # how much finer a second search is, where the first found no plate like a label
_PATCH_WIDTHS = 64, 176  # the range of a plate's width in its patch, in pixels
_MARGIN = 0.25  # of the surroundings, kept for augmenting

_log = logging.getLogger(__name__)


class PlateLocator:
    """Finds each label's plate in its picture. The `recognizer` tells plates apart, and counts their rows."""

    def __init__(self, recognizer: PlateRecognizer | None) -> None:
        self._detector, self._recognizer = PlateDetector(device="cpu", threads=1), recognizer

    def locate_all(
        self, photos: Sequence[LabelledPhoto], most: int
    ) -> Iterator[tuple[LabelledPhoto, np.ndarray, list[PlateSample]]]:
        """Each photo that can be opened, with its picture and the plates that were located. The rest are logged.

        More than `most` photos are thinned out evenly.
        """
        if len(photos) > most:
            _log.warning("using %d of the %d pictures, evenly spread", most, len(photos))
            photos = [photos[at * len(photos) // most] for at in range(most)]
        for photo in tqdm(photos, "locating plates", leave=False, disable=None):
            try:
                image = load_image(photo.path)
            except ImageError as error:
                _log.warning("skipped: %s", error)
                continue
            located = []
            for label in photo.plates:
                plate = self._locate(label, image)
                if plate:
                    located.append(plate)
                elif label.text:
                    _log.warning("skipped: found no plate like %s in %s; give its box", label.text, photo.path)
            yield photo, image, located

    def _locate(self, label: PlateLabel, image: np.ndarray) -> PlateSample | None:
        corners, is_box = label.corners, label.is_box
        if corners is None:
            corners = self._search(label.text, image) if label.text else None
        elif not overlap(corners, frame_of(image)):
            raise DataError(f"{label.origin}: the plate lies outside its picture; corners and boxes are in pixels")
        elif is_box and (exact := self._refined(corners, image, _LEAST_BOX_OVERLAP)) is not None:
            corners, is_box = exact, False
        if corners is None:
            return None
        layout = ONE_ROW
        if self._recognizer:
            layout = _layout_of(
                self._recognizer.predict(crop_plate(ArrayFrame(image), corners)), self._recognizer.text_format
            )
        return PlateSample(image, corners, label.text, label.colour, layout, is_box=is_box)

    def _refined(self, box: np.ndarray, image: np.ndarray, least_overlap: float) -> np.ndarray | None:
        """The corners of the plate in this box."""
        (found,) = self._detector.refiner.refine([ArrayFrame(image)], [Detections.of_one_class([box], [1.0])], [1.0])
        fitting = (quad for quad in found.quads if overlap(rectangle(*bounding_box(quad)), box, True) >= least_overlap)
        return next(fitting, None)

    def _search(self, text: str, image: np.ndarray) -> np.ndarray | None:
        """The corners of the plate that reads most like the text. A crop's are its own, if none are found inside."""
        whole, frame = frame_of(image), ArrayFrame(image)
        is_crop = _has_shape_of_crop(image)
        if is_crop and (inside := self._refined(whole, image, _LEAST_SHARE_OF_CROP)) is not None:
            return inside
        usual = narrowest_sought(frame.width, frame.height)
        for narrowest in usual, usual / _FINER:
            quads = list(self._detector.find([PlateSearch(frame, narrowest)])[0].quads)
            likenesses = [self._likeness(text, crop_plate(frame, quad)) for quad in quads]
            if quads and max(likenesses) >= _LEAST_LIKENESS:
                return quads[int(np.argmax(likenesses))]
        return whole if is_crop or self._likeness(text, image) >= _LEAST_LIKENESS else None

    def _likeness(self, text: str, crop: np.ndarray) -> float:
        return SequenceMatcher(None, text, self._recognizer.predict(crop).text).ratio() if self._recognizer else 0.0


def _has_shape_of_crop(image: np.ndarray) -> bool:
    height, width = image.shape[:2]
    least_shape = _SMALL_CROP_SHAPE if width < _SMALL_CROP_WIDTH else _CROP_SHAPE
    return height <= _HIGHEST_CROP and width / height > least_shape


def _layout_of(reading: Reading, text_format: TextFormat) -> str:
    """The layout with that many rows which the reading's kind comes in."""
    layouts = [name for name, rows in text_format.layouts.items() if len(rows) == reading.rows]
    of_kind = [name for pattern in text_format.patterns if pattern.kind == reading.kind for name in pattern.layouts]
    return next((name for name in of_kind if name in layouts), layouts[0] if layouts else ONE_ROW)


def patches_of(photos: Sequence[LabelledPhoto], recognizer: PlateRecognizer | None) -> list[PlateSample]:
    """A small picture of each plate that has a text. A crop gives two: as it came, and straightened."""
    patches = []
    for _, image, located in PlateLocator(recognizer).locate_all(photos, _MOST_PHOTOS):
        for plate in (each for each in located if each.text):
            is_loose = plate.is_box or plate.is_crop
            patches.append(_cut_out(plate, margin=0 if is_loose else _MARGIN))
            if not is_loose and fills_picture(plate):
                patches.append(_cut_out(replace(plate, corners=frame_of(image)), margin=0))
    return patches


def fills_picture(plate: PlateSample) -> bool:
    """Whether the picture is a crop of this plate, and no scene."""
    return cv2.contourArea(plate.corners) > _LEAST_SHARE_OF_CROP * plate.image.shape[0] * plate.image.shape[1]


def _cut_out(plate: PlateSample, margin: float) -> PlateSample:
    width = int(np.clip(sides(plate.corners)[0], *_PATCH_WIDTHS))
    height = width // (3 if plate.layout == ONE_ROW else 2)
    left, top = round(margin * width), round(margin * height)
    surroundings = region(plate.corners, -left / width, -top / height, 1 + left / width, 1 + top / height)
    patch = warp(plate.image, surroundings, (width + 2 * left, height + 2 * top))
    return replace(plate, image=patch, corners=rectangle(left, top, left + width, top + height), is_box=False)


def held_out_keys(keys: Sequence[str], what: str) -> set[str]:
    """The texts or names that validation gets: the same on every machine. `what` names them in the error."""
    different = sorted(set(keys), key=lambda key: (held_out_rank(key), key))
    if len(different) < _FEWEST_TEXTS:
        raise DataError(f"the data has {len(different)} different usable {what}; training needs {_FEWEST_TEXTS}")
    return set(different[: min(int(len(different) * _HELD_OUT_SHARE) + 1, _MOST_HELD_OUT)])


def split_by_text(plates: list[PlateSample]) -> tuple[list[PlateSample], list[PlateSample]]:
    """Training and validation, with all pictures of a plate on one side."""
    held = held_out_keys([plate.text or "" for plate in plates], "plates")
    return [plate for plate in plates if plate.text not in held], [plate for plate in plates if plate.text in held]


def check_characters(photos: Sequence[LabelledPhoto], text_format: TextFormat, remedy: str) -> None:
    """Raises DataError, with its place, for the first label that has a character outside the format's alphabet."""
    for label in (label for photo in photos for label in photo.plates if label.text):
        unknown = set(text_format.as_stamped(label.text or "")) - set(text_format.alphabet)
        if unknown:
            raise DataError(f"{label.origin}: {label.text} has {min(unknown)}, which is not in the alphabet; {remedy}")
