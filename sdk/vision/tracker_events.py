"""What is reported of a track, and when."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sdk.results import Result
from sdk.vision.scores import SURE
from sdk.vision.tracker_identity import is_same_view
from sdk.vision.tracker_tracks import PLAUSIBLE, Direction, Track
from sdk.vision.tracker_votes import Read, Verdict

Stage = Literal["seen", "corrected", "left"]

_PATIENCE = 2.0  # seconds in sight, after which an object is reported though it is doubtful
_LIKELY = 0.5
_READS_WHILE_WAITING = 3


@dataclass(frozen=True)
class TrackEvent(Result):
    """What a `Tracker` reports of one object. The fields are those of a `PlateEvent`, with `read` for its `plate`."""

    text: str
    score: float
    first_time: float
    last_time: float
    frames: int
    best_time: float
    read: Read
    best_frame: np.ndarray = field(repr=False, compare=False)
    id: str
    stage: Stage
    direction: Direction
    zone: str | None


def is_seen_due(track: Track) -> bool:
    """Whether an unreported object is sure, or has waited long enough or gone, and is more than a stray read."""
    has_waited = track.last_time - track.plausible_since >= _PATIENCE - 1e-6
    if track.best is None or not (track.verdict.is_sure or has_waited or track.is_lost):
        return False
    if track.verdict.score >= _LIKELY and (track.reads > 1 or track.best_score >= SURE):
        return True
    # Text that is large enough to read, and still doubtful, is a dirty or covered one: a person should look.
    legible = [each.score for each in track.voters if each.is_legible and each.score >= PLAUSIBLE]
    if has_waited and len(legible) >= _READS_WHILE_WAITING:
        return True
    return len(legible) > 1 and max(legible) >= _LIKELY


def is_correction_due(track: Track) -> bool:
    """Whether a reported object has become sure, or sure of another text."""
    settled = track.settled
    if settled and track.latest.text == settled.text:  # the usual case, which needs no new vote
        return False
    verdict = track.verdict
    if not settled and track.is_lost:  # no more reads will come
        return verdict.score >= SURE and any(each.text == verdict.text for each in track.recent)
    if not verdict.is_sure:
        return False
    # Among the thousand reads of an object that stands in the dark, a few good ones agree on anything.
    if sum(each.text == verdict.text for each in track.recent) <= len(track.recent) / 2:
        return False
    if settled is None:
        return True
    is_better = verdict.score > settled.score or verdict.widest.width > settled.widest.width
    return verdict.text != settled.text and is_better and not is_same_view(settled.widest, verdict.widest)


def final_verdict(track: Track, min_score: float) -> Verdict:
    """The text to leave with. Only a correction makes a text sure or overturns a sure one."""
    assert track.reported
    latest = track.verdict
    if track.settled:
        return latest if latest.text == track.settled.text and latest.score > track.settled.score else track.settled
    return latest if min_score <= latest.score < SURE else track.reported
