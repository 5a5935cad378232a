"""One object, followed from frame to frame."""

import math
from collections import deque
from typing import Literal

import numpy as np

from sdk.media.frame import Frame
from sdk.vision.confidence import Confidence
from sdk.vision.motion import Patch
from sdk.vision.scores import SURE
from sdk.vision.tracker_votes import Observation, Verdict, weigh

Direction = Literal["approaching", "receding", "leftward", "rightward", "upward", "downward", "unknown"]

PLAUSIBLE = 0.25  # a read that scores less may vote, but is no reason to believe in the object
RECENT = 5  # sure reads in a row of another text, which overturn the one that was reported
_VOTERS = 12  # the best observations, which a track keeps
# How like an object's pixels are to what they were. The noise of the night lowers a true likeness to about 0.6,
# and one unrelated patch in 3,000 reaches 0.45.
_CLEAR_LIKENESS, _FAINT_LIKENESS, _NO_LIKENESS = 0.8, 0.45, 0.15
_ABSENCES = 2  # scans in a row
_CLEAR_GROWTH = 1.25  # of the width, for an object to be approaching or receding
_LONGEST_FORECAST = 1.0  # seconds for which an object is expected to keep its speed


class Track:
    """The observations of one object, and what has been reported of it."""

    def __init__(self, first: Observation, number: int, confidence: Confidence) -> None:
        self.number = number  # in the order in which tracks start
        self._confidence = confidence
        self._verdict: Verdict | None = None
        self.voters: list[Observation] = []
        self.recent: deque[Observation] = deque(maxlen=RECENT)
        self.first = self.latest = first
        self._first_whole: Observation | None = None  # a cut-off read gives no true size or centre
        self._last_whole = first
        self.velocity: complex | None = None  # pixels a second
        self.reads = 0
        self.best_score = 0.0
        self.plausible_since = math.inf
        self.last_time = first.time  # when it was last read, or found standing where it was read
        self.glimpsed_time = first.time  # likewise, but also once the track is lost
        self.misses = 0  # looks since `last_time`
        self.is_lost = self.has_left = False
        self.patch: Patch | None = None
        self._likeness = 0.0  # of the patch, at the latest scan
        self._absences = 0
        self.best: tuple[Observation, Frame] | None = None
        self.zone: str | None = None
        self.seen_with: set[int] = set()  # the numbers of older tracks that were read in the same frame
        self.id = ""
        self.reported: Verdict | None = None

    @property
    def verdict(self) -> Verdict:
        """What the observations say now."""
        if self._verdict is None:
            self._verdict = weigh(self.voters, self._confidence)
        return self._verdict

    @property
    def settled(self) -> Verdict | None:
        """The verdict that was reported, if it was sure."""
        return self.reported if self.reported and self.reported.score >= SURE else None

    @property
    def text(self) -> str:
        """The text that the track goes by."""
        return (self.settled or self.verdict).text

    def add(self, observation: Observation) -> None:
        """Take in the object's latest read."""
        if observation.time > self.latest.time:
            step = (observation.centre - self.latest.centre) / (observation.time - self.latest.time)
            self.velocity = step if self.velocity is None else (self.velocity + step) / 2
        self.latest = observation
        self.last_time = self.glimpsed_time = observation.time
        self.reads, self.misses, self._absences = self.reads + 1, 0, 0
        self.best_score = max(self.best_score, observation.score)
        if observation.score >= PLAUSIBLE:
            self.plausible_since = min(self.plausible_since, observation.time)
            if not observation.is_cut:
                self._first_whole, self._last_whole = self._first_whole or observation, observation
        self.recent.append(observation)
        self.keep_voters([observation, *self.voters])

    def look_for_patch(self, plane: np.ndarray, time: float) -> None:
        """Note whether the object still stands where it was last read."""
        self._likeness = self.patch.likeness(plane) if self.patch else 0.0
        if self._absences < _ABSENCES:
            self._absences = self._absences + 1 if self._likeness < _NO_LIKENESS else 0
        if self.seems_in_place:
            self.glimpsed_time = time
        if self.is_standing and not self.is_lost:
            self.last_time, self.misses = time, 0

    @property
    def is_standing(self) -> bool:
        """Whether the object is plainly where it was last read, and so needs no new read."""
        return self._likeness >= _CLEAR_LIKENESS

    @property
    def seems_in_place(self) -> bool:
        """Whether something like the object is where it was last read."""
        return self._likeness >= _FAINT_LIKENESS

    @property
    def has_stayed(self) -> bool:
        """Whether it has been in its place ever since it was last read, so that no other can have taken it."""
        return self.seems_in_place and self._absences < _ABSENCES

    def keep_voters(self, observations: list[Observation]) -> None:
        """Let the best of these decide the text from now on."""
        self.voters = sorted(observations, key=lambda each: -each.weight)[:_VOTERS]
        self._verdict = None

    def is_best_frame(self, observation: Observation) -> bool:
        """Whether its frame shows the object better than the one that is kept: rightly read, then large and sure."""
        if self.best is None:
            return observation.score >= PLAUSIBLE
        text, kept = self.text, self.best[0]
        new, old = ((each.text == text, each.score * each.width) for each in (observation, kept))
        return new > old

    def resume(self, earlier: "Track") -> None:
        """Go on as `earlier`, which was the same object."""
        self.id, self.reported, self.zone = earlier.id, earlier.reported, self.zone or earlier.zone
        self.first = min(earlier.first, self.first, key=lambda each: each.time)
        self._first_whole = earlier._first_whole or self._first_whole
        self.last_time = max(self.last_time, earlier.last_time)
        self.reads += earlier.reads
        self.keep_voters(self.voters + earlier.voters)
        if earlier.best and self.is_best_frame(earlier.best[0]):
            self.best = earlier.best

    def give_up(self, run: list[Observation]) -> None:
        """End the track before its latest reads, which were another object's."""
        assert self.settled
        self.keep_voters([each for each in self.voters if each not in run] or [self.settled.widest])
        self.reads -= len(run)
        self.last_time = self.glimpsed_time = run[0].time
        self.is_lost, self.patch, self._likeness = True, None, 0.0

    def expected_centre(self, time: float) -> complex:
        """Where the object is at `time`, if it has kept its speed."""
        if self.is_standing or self.velocity is None:
            return self.latest.centre
        return self.latest.centre + self.velocity * min(time - self.latest.time, _LONGEST_FORECAST)

    @property
    def travel(self) -> complex:
        """From where the object was first seen whole to where it last was, in its own widths."""
        first = self._first_whole or self._last_whole
        return (self._last_whole.centre - first.centre) / self._last_whole.width

    @property
    def direction(self) -> Direction:
        """Towards or away from the camera if its size says so, or else across the picture."""
        growth = self._last_whole.width / (self._first_whole or self._last_whole).width
        if max(growth, 1 / growth) >= _CLEAR_GROWTH:
            return "approaching" if growth > 1 else "receding"
        if abs(self.travel) < 1:
            return "unknown"
        if abs(self.travel.real) > abs(self.travel.imag):
            return "rightward" if self.travel.real > 0 else "leftward"
        return "downward" if self.travel.imag > 0 else "upward"
