"""Finding plates: a small network proposes them on a reduced photo, and a second one checks each at full resolution."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sdk.batching import chunks, several
from sdk.images import ImageLike, load_image
from sdk.model_file import ModelPath
from sdk.plates.geometry import blend_weights, bounding_box, distinct, from_pose, rectangle, sides
from sdk.plates.grid import decode_pose
from sdk.plates.pyramid import levels, scan_scales
from sdk.plates.rectify import SURROUNDINGS, stretch_contrast, surroundings, warp
from sdk.results import Detection
from sdk.scores import logit, sigmoid
from sdk.session import Session

MOST_PROPOSALS = 128  # a picture, which bounds the time that a busy one can take
PHOTOS_AT_ONCE = 8  # on an accelerator
_MOST_CELLS = 6 * MOST_PROPOSALS
_SETTLED = np.array([0.13, 0.3] * 4)  # a corner that moves further than this share of the plate gets a second look
_UNIT = rectangle(0, 0, 1, 1)
_VIEW_ORIGIN = np.array(SURROUNDINGS[:2])
_VIEW_SIZE = np.array(SURROUNDINGS[2:]) - _VIEW_ORIGIN


@dataclass(frozen=True)
class Candidate:
    photo: int  # its index in the batch
    corners: np.ndarray
    score: float

    def to_detection(self, image: np.ndarray) -> Detection:
        """The box stays inside the picture, so that it can be sliced; the corners of a cut-off plate do not."""
        corners = tuple((round(x, 1), round(y, 1)) for x, y in self.corners.tolist())
        limits = image.shape[1::-1] * 2
        left, top, right, bottom = (
            round(min(max(edge, 0.0), float(limit)), 1)
            for edge, limit in zip(bounding_box(self.corners), limits, strict=True)
        )
        return Detection(corners, (left, top, right, bottom), self.score)


class PlateDetector:
    def __init__(
        self,
        model: ModelPath | None = None,
        *,
        refiner: ModelPath | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.session = Session(model, "plate-detector", device=device, threads=threads)
        self.refiner_session = Session(refiner, "plate-refiner", device=device, threads=threads)

    @property
    def device(self) -> str:
        return self.session.device

    def predict(self, image: ImageLike) -> list[Detection]:
        """Best first. These only look like plates; `PlateReader` also drops those that do not read as one."""
        return self.predict_batch([image])[0]

    def predict_batch(self, images: Iterable[ImageLike]) -> list[list[Detection]]:
        results = []
        for photos in chunks(map(load_image, several(images)), 1 if self.device == "cpu" else PHOTOS_AT_ONCE):
            scans = {index: (photo, scan_scales(*photo.shape[1::-1], None)[0]) for index, photo in enumerate(photos)}
            found = self.refine(photos, self.propose(scans))
            results += [
                [each.to_detection(photo) for each in found if each.photo == at] for at, photo in enumerate(photos)
            ]
        return results

    def propose(self, scans: dict[int, tuple[np.ndarray, float]], only_finest: bool = False) -> list[Candidate]:
        """Rough places. `scans` gives, by index, each photo and the scale at which to scan it."""
        by_shape = defaultdict(list)
        for index, (photo, scale) in scans.items():
            for level, factors in levels(photo, scale, only_finest):
                by_shape[level.shape].append((index, level, factors))
        threshold = logit(self.session.spec.thresholds["proposal"])
        candidates = []
        for group in by_shape.values():
            inputs = group[0][1][None] if len(group) == 1 else np.stack([level for _, level, _ in group])
            for (index, _, factors), grid in zip(group, self.session.run(inputs)[0], strict=True):
                for row, column in _peaks(grid[..., 0], threshold):
                    corners = from_pose(decode_pose(grid[row, column, 1:], row, column)) * factors
                    candidates.append(Candidate(index, corners, sigmoid(float(grid[row, column, 0]))))
        return _best_apart(candidates)

    def refine(self, photos: list[np.ndarray], proposals: list[Candidate]) -> list[Candidate]:
        """The proposals that are plates, best first, with exact corners."""
        spec = self.refiner_session.spec
        plates = []
        for is_last_look in False, True:
            if not proposals:
                break
            seen = [surroundings(each.corners) for each in proposals]
            views = [
                stretch_contrast(warp(photos[each.photo], quad, spec.size))
                for each, quad in zip(proposals, seen, strict=True)
            ]
            unsettled = []
            for proposal, quad, output in zip(
                proposals, seen, self.refiner_session.run(np.array(views))[0], strict=True
            ):
                score, offsets = sigmoid(float(output[0])), output[1:]
                if score < spec.thresholds["plate"]:
                    continue
                corners = blend_weights((_UNIT + offsets.reshape(4, 2) - _VIEW_ORIGIN) / _VIEW_SIZE) @ quad
                is_settled = is_last_look or (np.abs(offsets) < _SETTLED).all()
                if min(sides(corners)) >= 3:
                    (plates if is_settled else unsettled).append(Candidate(proposal.photo, corners, score))
            proposals = unsettled
        return _best_apart(plates)


def _peaks(logits: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    cells = np.flatnonzero(logits > threshold)
    if len(cells) > _MOST_CELLS:
        cells = cells[np.argsort(-logits.flat[cells])[:_MOST_CELLS]]
    return [divmod(cell, logits.shape[1]) for cell in cells.tolist()]


def _best_apart(candidates: list[Candidate]) -> list[Candidate]:
    if len(candidates) < 2:
        return candidates
    by_photo = defaultdict(list)
    for candidate in sorted(candidates, key=lambda each: -each.score):
        by_photo[candidate.photo].append(candidate)
    return [
        group[index]
        for group in by_photo.values()
        for index in distinct([each.corners for each in group], 0.35, by_union=True)[:MOST_PROPOSALS]
    ]
