"""Finding plates: one network proposes them on a reduced photo, and a second checks each at full resolution."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sdk.media.frame import Frame
from sdk.media.pictures import ImageLike, open_frame
from sdk.results import Detection
from sdk.runtime.batching import picture_batches
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.vision.detections import Detections
from sdk.vision.finder import Finder, Search
from sdk.vision.refiner import Refiner

LABELS = ("plate",)

# A picture's side is that of a square of its area. The narrowest plate that is sought grows with it, to a limit.
_PLATES_A_SIDE = 18
_NARROWEST_IN_SMALL_PICTURES, _NARROWEST_IN_LARGE_PICTURES = 22, 36  # pixels
_MOST_PLATES_A_SIDE = 100  # past 13 megapixels, this bounds the scan
_LARGEST_SCAN_SIDE = 3000  # whatever `min_plate_width` asks for
_HEADROOM = 1.5  # a network is reliable from this many times the narrowest width that it can find
_DETAIL_BY_MEGAPIXELS = (30, 1 / 4), (6, 1 / 2), (0, 1.0)


@dataclass(frozen=True)
class PlateSearch:
    """A picture to search for plates from `narrowest` pixels wide, within `box`, decoded at the scale `detail`."""

    frame: Frame
    narrowest: float
    box: tuple[int, int, int, int] | None = None
    detail: float = 1.0


def narrowest_sought(width: float, height: float, min_plate_width: float | None = None) -> float:
    """The width of the narrowest plate to look for in a picture of this size."""
    side = math.sqrt(width * height)
    if min_plate_width:
        return min_plate_width / _HEADROOM
    usual = min(max(side / _PLATES_A_SIDE, _NARROWEST_IN_SMALL_PICTURES), _NARROWEST_IN_LARGE_PICTURES)
    return max(usual, side / _MOST_PLATES_A_SIDE)


def first_detail(frame: Frame) -> float:
    """The scale at which to decode a picture first. Most plates in a large photo are legible in a reduced copy."""
    megapixels = frame.width * frame.height / 1e6
    return next(scale for least, scale in _DETAIL_BY_MEGAPIXELS if megapixels >= least)


class PlateDetector:
    """Finds the plates of any country, and places their corners.

    Args:
        model: A file for the network that proposes plates, in place of the shipped one.
        refiner: Likewise, for the network that checks them and places their corners.
        device: "auto", "cpu", "cuda" or another of docs/devices.md.
        threads: How many threads one call may use.

    Example:
        boxes = [detection.box for detection in PlateDetector().predict("car.jpg")]
    """

    def __init__(
        self,
        model: ModelPath | None = None,
        *,
        refiner: ModelPath | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.model = Model(model, "plate-detector", device=device, threads=threads)
        self.finder = Finder(self.model)
        self.refiner = Refiner(Model(refiner, "plate-refiner", device=device, threads=threads))

    @property
    def device(self) -> str:
        """Where the networks run."""
        return self.model.device

    def predict(self, image: ImageLike) -> list[Detection]:
        """Best first. These only look like plates; `PlateReader` also drops those that do not read as one."""
        return self.predict_batch([image])[0]

    def predict_batch(self, images: Iterable[ImageLike]) -> list[list[Detection]]:
        """`predict` for each picture."""
        results = []
        for batch in picture_batches(images, self.device):
            frames = [open_frame(image) for image in batch]
            found = self.find([PlateSearch(frame, narrowest_sought(frame.width, frame.height)) for frame in frames])
            for frame, detections in zip(frames, found, strict=True):
                results.append(detections.to_results(LABELS, (frame.width, frame.height)))
        return results

    def find(self, searches: Sequence[PlateSearch]) -> list[Detections]:
        """Each picture's plates, as arrays."""
        frames, details = [each.frame for each in searches], [each.detail for each in searches]
        for frame, detail in zip(frames, details, strict=True):
            frame.pixels(detail)  # one decoding then serves both networks
        return self.refiner.refine(frames, self.finder.find([self.scan_of(each) for each in searches]), details)

    def scan_of(self, search: PlateSearch) -> Search:
        """What the first network is asked to scan."""
        left, top, right, bottom = search.box or (0, 0, search.frame.width, search.frame.height)
        largest = min(_LARGEST_SCAN_SIDE / math.sqrt((right - left) * (bottom - top)), 1.0)
        return Search(search.frame, min(self.finder.scan.narrowest / search.narrowest, largest), search.box)
