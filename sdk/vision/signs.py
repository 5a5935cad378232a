"""European traffic signs in road scenes: a finder proposes places, and a second network names each."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sdk.errors import ModelError
from sdk.media.frame import Frame
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.runtime.timing import stage
from sdk.vision.confidence import Confidence, Evidence
from sdk.vision.detections import NOTHING, Detections
from sdk.vision.detector import BoxPredictor
from sdk.vision.finder import Finder, Search
from sdk.vision.geometry import bounding_box, poses_to_quads, rectangle, region
from sdk.vision.grid import decode_poses
from sdk.vision.rectify import cut
from sdk.vision.scores import logit, softmax
from sdk.vision.suppression import distinct

OTHER, NOT_A_SIGN = "other", "not-a-sign"  # the namer's last two classes
SIGN_SHARE = 0.78  # of each side of the namer's view; the rest is margin, as in the GTSRB's pictures

_SCAN_SCALE = 0.65  # a sign of 20 pixels, about the least that can be named, is then well inside the finder's range
_MAX_SCANNED_PIXELS = 1_000_000
_NAMING_ZOOM = 2  # signs are named at this many times the scale at which they are found
_CLEAR_SIDE = 28  # pixels; a smaller sign counts as doubtful
_PLACING_CELLS, _PLACING_SIDE = 7, 22  # the cells across a view in which a sign is placed again, and its pixels there
_SEEN_AGAIN = 0.3  # under this score, the first box stands
_MAX_OVERLAP = 0.5  # of the smaller of two signs


@dataclass(frozen=True)
class NamedProposals:
    """One picture's proposals with their likeliest classes, and the evidence for each."""

    quads: np.ndarray
    classes: np.ndarray
    evidence: list[Evidence]


class SignDetector(BoxPredictor):
    """Finds and names the 43 traffic signs of the German benchmarks, speed values included. Any other is "other".

    `finder` and `namer` replace the shipped files with ones from the recipes `sign-finder` and `sign-namer`.

    >>> [(sign.label, sign.box) for sign in SignDetector().predict("road.jpg")]
    [('speed-50', (912.0, 388.5, 955.1, 431.0))]
    """

    def __init__(
        self,
        *,
        min_score: float | None = None,
        finder: ModelPath | None = None,
        namer: ModelPath | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        super().__init__(Model(namer, "classifier", default="sign-namer", device=device, threads=threads), min_score)
        if self.model.spec.labels[-1:] != (NOT_A_SIGN,):
            raise ModelError(f"{self.model.origin} has no class {NOT_A_SIGN!r}; expected a model of `sign-namer`")
        self.finder = Finder(Model(finder, "detector", default="sign-finder", device=device, threads=threads))

    @property
    def labels(self) -> tuple[str, ...]:
        """The 43 names in the benchmarks' order, and "other"."""
        return self.model.spec.labels[:-1]

    def detect(self, frames: list[Frame]) -> list[Detections]:
        found = map(self._score, self.examine(frames))
        return [self._place_again(frame, signs) for frame, signs in zip(frames, found, strict=True)]

    def examine(self, frames: list[Frame]) -> list[NamedProposals]:
        """All that is known before a score is given; the score's weights are fitted on this."""
        searches = [Search(frame, _scan_scale(frame)) for frame in frames]
        for search in searches:  # decoding a JPEG once, finely, is quicker than decoding it twice
            search.frame.pixels(_naming_scale(search))
        return [self._name(search, found) for search, found in zip(searches, self.finder.find(searches), strict=True)]

    @stage("name")
    def _name(self, search: Search, found: Detections) -> NamedProposals:
        if not len(found):
            return NamedProposals(found.quads, found.classes, [])
        spec, margin = self.model.spec, (1 / SIGN_SHARE - 1) / 2
        surroundings = region(found.quads, -margin, -margin, 1 + margin, 1 + margin)
        views = [cut(search.frame, quad, spec.size, _naming_scale(search)) for quad in surroundings]
        chances = softmax(self.model.run(np.stack(views))[0], spec.calibration.get("temperature", 1.0))[:, :-1]
        evidence = [
            _evidence(quad, proposal, chance, search.frame)
            for quad, proposal, chance in zip(found.quads, found.scores.tolist(), chances.max(1).tolist(), strict=True)
        ]
        return NamedProposals(found.quads, chances.argmax(1), evidence)

    @stage("score")
    def _score(self, proposals: NamedProposals) -> Detections:
        if not proposals.evidence:
            return NOTHING
        confidence = Confidence(self.model.spec.confidence)
        scores = np.array([confidence.score(each) for each in proposals.evidence])
        best_first = [at for at in np.argsort(-scores, kind="stable").tolist() if scores[at] >= self.min_score]
        signs = Detections(proposals.quads, scores, proposals.classes)[best_first]
        return signs[distinct(signs.quads, _MAX_OVERLAP)]

    @stage("place")
    def _place_again(self, frame: Frame, signs: Detections) -> Detections:
        """The finder's boxes are best for a sign of middling size, centred on a cell. So each is shown to it so."""
        if not len(signs):
            return signs
        scan, scale = self.finder.scan, _naming_scale(Search(frame, _scan_scale(frame)))
        side = _PLACING_CELLS * scan.stride
        centres, zooms = signs.quads.mean(1), np.ptp(signs.quads, axis=1).max(1) / _PLACING_SIDE
        origins = centres - zooms[:, None] * side / 2
        windows = origins[:, None] + zooms[:, None, None] * rectangle(0, 0, side, side)
        grids = self.finder.model.run(np.stack([cut(frame, each, (side, side), scale) for each in windows]))[0]
        middle = _PLACING_CELLS // 2
        cells = np.full(len(signs), middle * _PLACING_CELLS + middle)
        answers = grids[:, middle, middle]
        quads = poses_to_quads(decode_poses(answers[:, 1:], cells, grids.shape[1:], scan))
        placed = origins[:, None] + zooms[:, None, None] * quads
        is_seen = answers[:, 0] > logit(_SEEN_AGAIN)
        return replace(signs, quads=np.where(is_seen[:, None, None], placed, signs.quads))


def _scan_scale(frame: Frame) -> float:
    return min(_SCAN_SCALE, math.sqrt(_MAX_SCANNED_PIXELS / (frame.width * frame.height)))


def _naming_scale(search: Search) -> float:
    return min(_NAMING_ZOOM * search.scale, 1)


def _evidence(quad: np.ndarray, proposal: float, chance: float, frame: Frame) -> Evidence:
    left, top, right, bottom = bounding_box(quad)
    width, height = max(right - left, 1), max(bottom - top, 1)
    return {
        "name": logit(chance),
        "proposal": logit(proposal),
        "smallness": max(math.log(_CLEAR_SIDE / min(width, height)), 0),
        "outside": max(
            -left / width, (right - frame.width) / width, -top / height, (bottom - frame.height) / height, 0
        ),
    }
