"""Reading a plate's text, colour and kind from a crop, with no segmentation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sdk.errors import SdkError
from sdk.media.frame import ArrayFrame
from sdk.media.pictures import ImageLike, load_image
from sdk.media.resizing import resize
from sdk.plates import evidence
from sdk.plates.looks import Look, ViewReader, average
from sdk.plates.regions import recognizer_of
from sdk.plates.views import unfold
from sdk.results import Reading
from sdk.runtime.batching import checked_batch, chunks
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.runtime.timing import stage
from sdk.text.ctc import character_scores
from sdk.text.format import ONE_ROW
from sdk.vision.confidence import Confidence
from sdk.vision.detections import Detections
from sdk.vision.geometry import frame_of, overlap, region
from sdk.vision.refiner import Refiner

_IN_DOUBT_UNDER = 0.97  # a first look that scores less is followed by others
_CROPS_AT_ONCE = 16  # they are small, and share the cost of each call
# More looks are not worth their time under this chance of being a whole plate, or this of being read rightly.
_LEAST_WHOLE, _LEAST_CHANCE = 0.1, 0.03
_LEAST_FOLDED = 0.25  # the chance of having several rows from which a plate is unfolded
_SAME_PLACE = 0.85  # corners whose IoU with the crop's own is higher show nothing new
# In shares of the plate. They shift it either way against the network's columns, to which a doubtful read is sensitive.
_OTHER_CUTS = (-0.022, -0.04, 1.0, 1.04), (0.012, 0.05, 1.022, 0.95)


@dataclass
class _Attempt:
    """A plate's place in its crop, its layout, and the looks that it has had there."""

    crop: np.ndarray
    corners: np.ndarray | None  # None where the plate fills the crop
    layout: str
    looks: list[Look]

    @property
    def quad(self) -> np.ndarray:
        return frame_of(self.crop) if self.corners is None else self.corners

    @property
    def chance(self) -> float:
        return self.looks[0].chance * self.looks[0].whole

    @property
    def deserves_more_looks(self) -> bool:
        return self.looks[0].whole > _LEAST_WHOLE and self.chance > _LEAST_CHANCE


class PlateRecognizer:
    """Reads a picture that is one plate, of one row or several.

    Args:
        model: A recogniser's file, in place of the region's shipped one.
        region: "cn" or "eu".
        home_province: The commonest province at this site, such as "粤". It settles a blurred one.
        device: "auto", "cpu", "cuda" or another of docs/devices.md.
        threads: How many threads one call may use.

    Example:
        reading = PlateRecognizer().predict("plate.jpg")
        print(reading.text, reading.score)
    """

    def __init__(
        self,
        model: ModelPath | None = None,
        *,
        region: str = "cn",
        home_province: str | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.model = Model(model, "plate-recognizer", default=recognizer_of(region), device=device, threads=threads)
        provinces = self.model.spec.text.regions if self.model.spec.text else ""
        if home_province is not None and home_province not in tuple(provinces):
            expected = f"expected one of {provinces}" if provinces else "these plates have no provinces"
            raise SdkError(f"home_province is {home_province!r}; {expected}")
        self.home_province = home_province
        self.confidence = Confidence(self.model.spec.confidence)
        self._reader = ViewReader(self.model, home_province)
        self.text_format = self._reader.decoder.text_format

    @property
    def device(self) -> str:
        """Where the networks run."""
        return self.model.device

    def predict(self, crop: ImageLike) -> Reading:
        """The plate's text, score, colour and kind."""
        return self._read([load_image(crop)])[0]

    def predict_batch(self, crops: Iterable[ImageLike]) -> list[Reading]:
        """`predict` for each crop."""
        batches = chunks(checked_batch(crops), _CROPS_AT_ONCE)
        return [reading for batch in batches for reading in self._read([load_image(crop) for crop in batch])]

    @stage("read")
    def _read(self, crops: list[np.ndarray]) -> list[Reading]:
        attempts = self._first_looks(crops, [None] * len(crops))
        readings = [self._reading(each) for each in attempts]
        in_doubt = {index: attempts[index] for index, each in enumerate(readings) if each.score < _IN_DOUBT_UNDER}
        if in_doubt:
            self._straighten(list(in_doubt.values()))
            self._look_again([each for each in in_doubt.values() if each.deserves_more_looks])
            for index, attempt in in_doubt.items():
                readings[index] = self._reading(attempt)
        return readings

    def _first_looks(self, crops: Sequence[np.ndarray], places: Sequence[np.ndarray | None]) -> list[_Attempt]:
        """Each plate is taken for one row first, and read again unfolded if it shows several."""
        size, layouts = self.model.spec.size, self.text_format.layouts
        views = [
            resize(crop, size) if corners is None else unfold(crop, corners, size, ())
            for crop, corners in zip(crops, places, strict=True)
        ]
        attempts, folded = [], []
        for crop, corners, look in zip(crops, places, self._reader.read(views), strict=True):
            attempts.append(_Attempt(crop, corners, ONE_ROW, [look]))
            chances = look.traits["layout"]
            if sum([chances[name] for name in layouts]) > max(look.whole, _LEAST_FOLDED):
                attempts[-1].layout = max(layouts, key=chances.__getitem__)
                folded.append(attempts[-1])
        views = [unfold(each.crop, each.quad, size, layouts[each.layout]) for each in folded]
        for attempt, look in zip(folded, self._reader.read(views), strict=True):
            attempt.looks = [look]
        return attempts

    def _straighten(self, attempts: list[_Attempt]) -> None:
        """A crop that reads badly may be loose or slanted: look for the plate in it, and keep the clearer place."""
        whole_crops = [Detections.of_one_class([each.quad], [1.0]) for each in attempts]
        found = self._refiner.refine([ArrayFrame(each.crop) for each in attempts], whole_crops, [1.0] * len(attempts))
        moved = [
            (attempt, plates.quads[0])
            for attempt, plates in zip(attempts, found, strict=True)
            if len(plates) and overlap(plates.quads[0], attempt.quad, by_union=True) < _SAME_PLACE
        ]
        retries = self._first_looks([attempt.crop for attempt, _ in moved], [corners for _, corners in moved])
        for (attempt, _), retry in zip(moved, retries, strict=True):
            if retry.chance > attempt.chance:
                attempt.corners, attempt.layout, attempt.looks = retry.corners, retry.layout, retry.looks

    def _look_again(self, attempts: list[_Attempt]) -> None:
        size, layouts = self.model.spec.size, self.text_format.layouts
        cuts = [(attempt, region(attempt.quad, *cut)) for attempt in attempts for cut in _OTHER_CUTS]
        views = [unfold(attempt.crop, quad, size, layouts.get(attempt.layout, ())) for attempt, quad in cuts]
        for (attempt, _), look in zip(cuts, self._reader.read(views), strict=True):
            attempt.looks.append(look)

    def _reading(self, attempt: _Attempt) -> Reading:
        look = average(attempt.looks, self.text_format)
        if _is_grey(attempt.crop):  # in which a blue plate looks black, and a green one white
            look = replace(look, traits=look.traits | {"colour": {"unknown": 1.0}})
        signs = evidence.of_reading(look, attempt.looks, self.text_format)
        colour = _colour_of(look)
        return Reading(
            look.text,
            self.confidence.score(signs),
            character_scores(look.text, look.texts),
            colour,
            self.text_format.kind_of(look.text, colour, attempt.layout),
            len(self.text_format.layouts.get(attempt.layout, ())) or 1,
            evidence=signs,
        )

    @cached_property
    def _refiner(self) -> Refiner:
        """Opened at the first doubt, which many programs never meet."""
        return Refiner(Model(None, "plate-refiner", device=self.device, threads=self.model.threads))


def _colour_of(look: Look) -> str:
    """The network takes a black or white plate for one in a grey picture, which `_is_grey` tells for certain."""
    chances = {colour: chance for colour, chance in look.traits["colour"].items() if colour != "unknown"}
    return max(chances, key=chances.__getitem__, default="unknown")


def _is_grey(crop: np.ndarray) -> bool:
    middle_row = crop[len(crop) // 2].tobytes()
    return middle_row[0::3] == middle_row[1::3] == middle_row[2::3]
