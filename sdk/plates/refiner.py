"""A close look at each proposal, which rejects it or places its four corners."""

import numpy as np

from sdk.plates.candidates import Candidate, best_apart
from sdk.plates.rectify import SURROUNDINGS, stretch_contrast, surroundings, warp
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.vision.geometry import UNIT_SQUARE, blend_weights, sides
from sdk.vision.scores import sigmoid

_SETTLED = np.array([0.13, 0.3] * 4)  # a corner that moves further than this share of the plate gets a second look
_VIEW_ORIGIN = np.array(SURROUNDINGS[:2])
_VIEW_SIZE = np.array(SURROUNDINGS[2:]) - _VIEW_ORIGIN


class PlateRefiner:
    def __init__(self, model: ModelPath | None = None, *, device: str = "auto", threads: int | None = None) -> None:
        self.model = Model(model, "plate-refiner", device=device, threads=threads)

    def refine(self, photos: list[np.ndarray], proposals: list[Candidate]) -> list[Candidate]:
        """The proposals that are plates, best first, with exact corners."""
        spec = self.model.spec
        plates: list[Candidate] = []
        for is_last_look in False, True:
            if not proposals:
                break
            seen = [surroundings(each.corners) for each in proposals]
            views = [
                stretch_contrast(warp(photos[each.photo], quad, spec.size))
                for each, quad in zip(proposals, seen, strict=True)
            ]
            unsettled: list[Candidate] = []
            for proposal, quad, output in zip(proposals, seen, self.model.run(np.array(views))[0], strict=True):
                score, offsets = sigmoid(float(output[0])), output[1:]
                if score < spec.thresholds["plate"]:
                    continue
                corners = blend_weights((UNIT_SQUARE + offsets.reshape(4, 2) - _VIEW_ORIGIN) / _VIEW_SIZE) @ quad
                is_settled = is_last_look or (np.abs(offsets) < _SETTLED).all()
                if min(sides(corners)) >= 3:
                    (plates if is_settled else unsettled).append(Candidate(proposal.photo, corners, score))
            proposals = unsettled
        return best_apart(plates)
