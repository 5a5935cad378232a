"""What the tracker reports about a vehicle."""

from dataclasses import dataclass, field

import numpy as np

from sdk.results import Plate, Result


@dataclass(frozen=True)
class PlateEvent(Result):
    """One vehicle. The times run up to the moment of the event, which comes as soon as the text is sure."""

    text: str
    score: float
    first_time: float
    last_time: float
    frames: int  # in which the plate was read
    best_time: float
    plate: Plate  # as read in the best frame
    best_frame: np.ndarray = field(repr=False, compare=False)
