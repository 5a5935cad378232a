"""What the tracker reports about a vehicle."""

from dataclasses import dataclass, field

import numpy as np

from sdk.results import Plate, Result
from sdk.vision.tracker_events import Stage
from sdk.vision.tracker_tracks import Direction


@dataclass(frozen=True)
class PlateEvent(Result):
    """One stage of one vehicle's visit. Every field holds what was known when the event came."""

    text: str
    score: float  # the probability that the whole text is right
    first_time: float
    last_time: float
    frames: int  # in which the plate was read
    best_time: float
    plate: Plate  # as read in the best frame
    best_frame: np.ndarray = field(repr=False, compare=False)  # BGR
    id: str = ""  # of the vehicle, and so the same at all its stages
    stage: Stage = "seen"
    direction: Direction = "unknown"
    zone: str | None = None  # the last that the plate was in
