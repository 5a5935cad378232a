"""How far along its schedule a run is, and when an epoch ends: by steps, or by the clock."""

import time
from collections.abc import Iterator
from typing import Protocol

from trainers.run_folder import Epoch

_TIMED_EPOCHS = 8
_LEAST_EPOCH_IN_PAUSES = 20  # validating and saving take a twentieth of a timed run at most
_PAUSE_MARGIN = 1.5  # the last validating and saving may take this much longer than the one before


class Pace(Protocol):
    """The epochs that a run has left."""

    progress: float  # the share of the schedule that is behind

    def title(self, index: int) -> str:
        """What to call the epoch of this index."""

    def epoch(self) -> Iterator[float]:
        """The progress at each step of the next epoch."""


class BySteps:
    """A fixed number of epochs, of a fixed number of steps."""

    def __init__(self, epochs: int, steps: int, history: list[Epoch]) -> None:
        self._epochs, self._steps, self._done = epochs, steps, len(history)
        self.progress = self._done / epochs

    def title(self, index: int) -> str:
        return f"epoch {index + 1}/{self._epochs}"

    def epoch(self) -> Iterator[float]:
        for step in range(self._steps):
            yield (self._done + step / self._steps) / self._epochs
        self._done += 1
        self.progress = self._done / self._epochs


class ByClock:
    """Epochs are stretches of time, and the last ends early enough to validate, save and draw before the deadline.

    `deadline` is in `time.monotonic` seconds, and `closing_seconds` is the time wanted after the last checkpoint.
    """

    def __init__(self, deadline: float, closing_seconds: float, history: list[Epoch]) -> None:
        self._deadline = deadline - closing_seconds
        self.progress = history[-1].progress if history else 0.0
        self._pause = 0.0  # what validating and saving took last
        self._stopped: float | None = None

    def title(self, index: int) -> str:
        return f"epoch {index + 1} ({self.progress:.0%} of the time gone)"

    def epoch(self) -> Iterator[float]:
        if self._stopped:
            self._pause = time.monotonic() - self._stopped
        yield self.progress  # the first step compiles, which must not use up the warm-up
        began, first = time.monotonic(), self.progress
        seconds_left = self._deadline - _PAUSE_MARGIN * self._pause - began
        if seconds_left > 0:
            whole = seconds_left / (1 - first)  # the seconds that the whole schedule would take at this pace
            # The first pause is mostly compiling, and says little about the later ones.
            is_typical = first > 1.5 / _TIMED_EPOCHS
            share = max(1 / _TIMED_EPOCHS, _LEAST_EPOCH_IN_PAUSES * self._pause / whole if is_typical else 0)
            last = first + share if first + 1.5 * share < 1 else 1.0  # a remainder under half an epoch joins this one
            while (progress := first + (time.monotonic() - began) / whole) < last:
                yield progress
            self.progress = min(progress, 1.0)
        else:
            self.progress = 1.0
        self._stopped = time.monotonic()
