"""Finding plates: a small network proposes them on a reduced photo, and a second one checks each at full resolution."""

from collections import defaultdict
from collections.abc import Iterable

import cv2
import numpy as np

from sdk.media.pictures import ImageLike, load_image
from sdk.plates.candidates import MOST_CANDIDATES, Candidate, best_apart
from sdk.plates.grid import decode_pose
from sdk.plates.pyramid import NARROWEST_LEGIBLE, levels, scan_scales
from sdk.plates.refiner import PlateRefiner
from sdk.results import Detection
from sdk.runtime.batching import chunks, several
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.vision.geometry import from_pose, sides
from sdk.vision.scores import logit, sigmoid

PHOTOS_AT_ONCE = 8  # on an accelerator
_NEIGHBOURS = np.ones((1, 3), np.uint8)  # in its row only: the row below can hold another plate
_MOST_CELLS = 6 * MOST_CANDIDATES


class PlateDetector:
    def __init__(
        self,
        model: ModelPath | None = None,
        *,
        refiner: ModelPath | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.model = Model(model, "plate-detector", device=device, threads=threads)
        self.refiner = PlateRefiner(refiner, device=device, threads=threads)

    @property
    def device(self) -> str:
        return self.model.device

    def predict(self, image: ImageLike) -> list[Detection]:
        """Best first. These only look like plates; `PlateReader` also drops those that do not read as one."""
        return self.predict_batch([image])[0]

    def predict_batch(self, images: Iterable[ImageLike]) -> list[list[Detection]]:
        results = []
        for photos in chunks(map(load_image, several(images)), 1 if self.device == "cpu" else PHOTOS_AT_ONCE):
            scans = {index: (photo, scan_scales(photo.shape)[0]) for index, photo in enumerate(photos)}
            found = self.refiner.refine(photos, self.propose(scans))
            results += [
                [each.to_detection(photo) for each in found if each.photo == at] for at, photo in enumerate(photos)
            ]
        return results

    def propose(self, scans: dict[int, tuple[np.ndarray, float]], is_retry: bool = False) -> list[Candidate]:
        """Rough places. `scans` gives, by index, each photo and the scale at which to scan it.

        A retry scans only at that scale, and takes weaker proposals.
        """
        by_shape = defaultdict(list)
        for index, (photo, scale) in scans.items():
            for level, factors in levels(photo, scale, only_finest=is_retry):
                by_shape[level.shape].append((index, level, factors))
        threshold = logit(self.model.spec.thresholds["proposal"])
        candidates = []
        for group in by_shape.values():
            inputs = group[0][1][None] if len(group) == 1 else np.stack([level for _, level, _ in group])
            for (index, _, factors), grid in zip(group, self.model.run(inputs)[0], strict=True):
                for row, column in _peaks(grid[..., 0], threshold):
                    corners = from_pose(decode_pose(grid[row, column, 1:], row, column)) * factors
                    if sides(corners)[0] >= NARROWEST_LEGIBLE:
                        candidates.append(Candidate(index, corners, sigmoid(float(grid[row, column, 0]))))
        return best_apart(candidates)


def _peaks(logits: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """The cells over the threshold. Several see one plate, so one that is much weaker than a neighbour is left out."""
    cells = np.flatnonzero((logits > threshold) & (logits > cv2.dilate(logits, _NEIGHBOURS) - 1))
    if len(cells) > _MOST_CELLS:
        cells = cells[np.argsort(-logits.flat[cells])[:_MOST_CELLS]]
    return [divmod(cell, logits.shape[1]) for cell in cells.tolist()]
