"""From frames to one event a vehicle."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from sdk.errors import SdkError
from sdk.media.pictures import ImageLike, load_image
from sdk.plates.events import PlateEvent
from sdk.plates.grammar import is_legal
from sdk.plates.reader import PlateReader
from sdk.results import Plate
from sdk.vision.scores import SURE

_WINDOW = 25  # the best readings that a track keeps
_SURE_EVIDENCE = 2.5  # about three clear frames
_LEAST_SCORE = 0.5  # of a vehicle that leaves before its text is sure
_LEAST_FRAMES = 2
_LOST_AFTER = 1.5  # seconds
_CLOCK_CORRECTION = 2.0  # seconds that a clock may step back within one stream
_CONTRADICTIONS = 5  # clear frames in a row of one other text, after which a reported track is another vehicle


@dataclass
class _Track:
    first_time: float
    last_time: float
    latest: Plate
    readings: list[Plate] = field(default_factory=list)
    frames: int = 0
    best: tuple[Plate, float, np.ndarray] | None = None
    reported: str | None = None
    recent: deque[Plate] = field(default_factory=lambda: deque(maxlen=_CONTRADICTIONS))

    def add(self, plate: Plate, time: float, copy_frame: Callable[[], np.ndarray]) -> None:
        self.latest, self.last_time = plate, time
        self.frames += 1
        self.recent.append(plate)
        if self.reported is None:
            self.readings = sorted([*self.readings, plate], key=lambda each: -each.score)[:_WINDOW]
            if self.readings[0] is plate:
                self.best = plate, time, copy_frame()

    @property
    def text(self) -> str:
        return self.reported or self.readings[0].text

    def is_contradicted(self) -> bool:
        texts = {plate.text if plate.score >= SURE else self.reported for plate in self.recent}
        return len(self.recent) == _CONTRADICTIONS and len(texts) == 1 and self.reported not in texts


class PlateTracker:
    """One tracker follows one stream, and is not for sharing between threads; its reader can be shared."""

    def __init__(self, reader: PlateReader | None = None, *, forget_after: float = 20.0) -> None:
        """A vehicle that was out of sight for `forget_after` seconds counts as a new one when it is back."""
        self.reader = reader or PlateReader()
        self.forget_after = forget_after
        self._tracks: list[_Track] = []
        self._last_seen: dict[str, float] = {}  # of the texts that were reported
        self._time = -math.inf

    def update(self, frame: ImageLike, time: float) -> list[PlateEvent]:
        """The events that this frame settles. `time` is in seconds, on any clock; a long step back is a new stream."""
        if not math.isfinite(time):
            raise SdkError(f"time is {time}; expected seconds")
        image = load_image(frame)
        events = self.flush() if time < self._time - _CLOCK_CORRECTION else []
        time = max(time, self._time)
        # On a slow stream, a track must outlast the gap between two frames.
        previous, self._time = self._time, time
        events += self._end([track for track in self._tracks if track.last_time < min(time - _LOST_AFTER, previous)])
        self._last_seen = {text: seen for text, seen in self._last_seen.items() if time - seen <= self.forget_after}

        copy_frame = cache(image.copy)  # cameras reuse their buffers; one copy serves all the frame's plates
        for track, plate in self._match(self.reader.predict(image), time):
            track.add(plate, time, copy_frame)
            if track.reported and track.is_contradicted():
                track.reported, track.readings = None, []
                track.first_time, track.frames = time, 0
                for earlier in list(track.recent):
                    track.add(earlier, time, copy_frame)
                track.best = plate, time, copy_frame()
            if track.reported:
                self._last_seen[track.reported] = time
            else:
                events += self._report(track, is_leaving=False)
        return events

    def flush(self) -> list[PlateEvent]:
        """End the stream: the events of the vehicles still in sight that were never sure enough."""
        events = self._end(list(self._tracks))
        self._last_seen.clear()
        self._time = -math.inf
        return events

    def _match(self, plates: list[Plate], time: float) -> list[tuple[_Track, Plate]]:
        costs = sorted(
            (cost, track_at, plate_at)
            for track_at, track in enumerate(self._tracks)
            for plate_at, plate in enumerate(plates)
            if (cost := _mismatch(track, plate)) < math.inf
        )
        matched: dict[int, _Track] = {}
        taken = set()
        for _, track_at, plate_at in costs:
            if plate_at not in matched and track_at not in taken:
                matched[plate_at] = self._tracks[track_at]
                taken.add(track_at)
        for plate_at, plate in enumerate(plates):
            if plate_at not in matched:
                matched[plate_at] = _Track(time, time, plate)
                self._tracks.append(matched[plate_at])
        return [(matched[at], plate) for at, plate in enumerate(plates)]

    def _end(self, tracks: list[_Track]) -> list[PlateEvent]:
        self._tracks = [track for track in self._tracks if not any(track is ended for ended in tracks)]
        return [event for track in tracks if not track.reported for event in self._report(track, is_leaving=True)]

    def _report(self, track: _Track, is_leaving: bool) -> list[PlateEvent]:
        text, score, evidence = fuse(track.readings)
        if is_leaving:
            is_enough = score >= (_LEAST_SCORE if track.frames >= _LEAST_FRAMES else SURE)
        else:
            is_enough = score >= SURE and evidence >= _SURE_EVIDENCE
        if not is_enough or not is_legal(text) or track.best is None:
            return []
        (plate, best_time, frame), track.best = track.best, None
        # A doubtful text close to a reported one is that vehicle again, misread as it leaves.
        tolerance = 2 if score < SURE else 0
        known = next((each for each in self._last_seen if _differences(each, text) <= tolerance), None)
        track.reported = known or text
        self._last_seen[track.reported] = max(track.last_time, self._last_seen.get(track.reported, -math.inf))
        if known:
            return []
        frame = frame.copy()  # the user may draw on it
        return [PlateEvent(text, score, track.first_time, track.last_time, track.frames, best_time, plate, frame)]


def fuse(readings: list[Plate]) -> tuple[str, float, float]:
    """The text that the readings vote for, character by character; its score; and the weight of the votes for it."""
    lengths: Counter[int] = Counter()
    for reading in readings:
        lengths.update({len(reading.text): _weight(reading)})
    length, weight = lengths.most_common(1)[0]
    voters = [reading for reading in readings if len(reading.text) == length]
    text, agreement = "", weight / lengths.total()
    for at in range(length):
        votes: Counter[str] = Counter()
        for reading in voters:
            votes.update({reading.text[at]: _weight(reading) * (reading.char_scores[at] + 1e-6)})
        character, share = votes.most_common(1)[0]
        text, agreement = text + character, min(agreement, share / votes.total())
    # Frames of one car err alike, so many doubtful readings make no sure one: the best of them sets the score.
    support = [reading.score for reading in voters if reading.text == text]
    return text, max(support or [voters[0].score]) * min(agreement / 0.9, 1), sum(support)


def _weight(reading: Plate) -> float:
    return reading.score**2 / (1.1 - reading.score) + 1e-9


def _differences(first: str, second: str) -> int:
    """Counted from whichever end fits better, since a plate at the frame's edge loses an end."""
    ahead = sum(a == b for a, b in zip(first, second, strict=False))
    behind = sum(a == b for a, b in zip(first[::-1], second[::-1], strict=False))
    return max(len(first), len(second)) - max(ahead, behind)


def _mismatch(track: _Track, plate: Plate) -> float:
    """Text counts for more than place: the next car stops where the last one stood."""
    (left, top, right, bottom), (x0, y0, x1, y1) = track.latest.box, plate.box
    distance = math.hypot(x0 + x1 - left - right, y0 + y1 - top - bottom) / 2 / max(right - left, x1 - x0, 1)
    if track.text == plate.text:
        return min(distance, 2)
    if distance >= 2:
        return math.inf
    differences = _differences(track.text, plate.text)
    are_both_clear = plate.score >= _LEAST_SCORE and track.readings[0].score >= _LEAST_SCORE
    return differences + distance if differences <= (2 if are_both_clear else 4) else math.inf
