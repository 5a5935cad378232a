"""From a stream of frames to a few events for each object that carries a text."""

import inspect
import math
import os
import time as clock
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from sdk.errors import SdkError
from sdk.media.frame import ArrayFrame, Frame
from sdk.media.pictures import ImageLike, load_image
from sdk.media.video import VideoSource
from sdk.results import Box
from sdk.vision.confidence import Confidence
from sdk.vision.motion import Patch, brightness
from sdk.vision.scores import SURE
from sdk.vision.tracker_events import Stage, TrackEvent, final_verdict, is_correction_due, is_seen_due
from sdk.vision.tracker_identity import is_return_of, is_same_view, match, may_be_misread_of
from sdk.vision.tracker_looks import Lookout, overlaps
from sdk.vision.tracker_tracks import PLAUSIBLE, RECENT, Track
from sdk.vision.tracker_votes import Observation, Read, Verdict
from sdk.vision.tracker_zones import Outline, Zones

Event = TypeVar("Event")

FORGET_AFTER = 20.0  # seconds
SCAN_INTERVAL = 0.2  # seconds
_LOST_AFTER = 1.5  # seconds out of sight, after which a track takes no more reads
_LEFT_AFTER = 3.0  # seconds out of sight; longer, so that a passer-by does not end a visit
_CLOCK_CORRECTION = 2.0  # seconds that a clock may step back within one stream
_SMALLEST_LOOK = 16  # pixels


class Reader(Protocol):
    """Finds and reads the objects in a picture.

    One whose `predict` also takes `within=(x0, y0, x1, y1)` is given a `Frame`, and only where and when something may
    have changed. Any other is given every frame, as a BGR array.
    """

    def predict(self, image: Any, /) -> Sequence[Read]: ...


class Tracker(Generic[Event]):
    """Tracking by detection, with a vote on each object's text. It follows one stream, in one thread.

    `confidence` weighs the evidence of `tracker_votes.weigh`, and `legible_width` is the width in pixels from which
    `reader` is reliable. `event_type` is called with the fields of a `TrackEvent`, in order. `PlateTracker` describes
    the other options.
    """

    def __init__(
        self,
        reader: Reader,
        confidence: Confidence,
        legible_width: float,
        event_type: Callable[..., Event] = TrackEvent,  # type: ignore[assignment]
        *,
        forget_after: float = FORGET_AFTER,
        min_score: float | None = None,
        zones: Mapping[str, Outline] | None = None,
        report_left: bool = False,
        scan_interval: float = SCAN_INTERVAL,
    ) -> None:
        self.reader, self.confidence, self.legible_width = reader, confidence, legible_width
        self.forget_after = _checked("forget_after", forget_after, math.inf, "seconds, 0 or more")
        self.scan_interval = _checked("scan_interval", scan_interval, _LOST_AFTER / 3, "seconds, from 0 to 0.5")
        min_score = getattr(reader, "min_score", 0.0) if min_score is None else min_score
        self.min_score = _checked("min_score", min_score, 1, "a probability from 0 to 1")
        self.report_left = report_left
        self.left_after = _LEFT_AFTER
        self.id_prefix = f"{os.urandom(6).hex()}-"  # so that ids differ between cameras, and after a restart
        self.frames_seen = self.frames_read = 0
        self._event_type = event_type
        self._zones = Zones({} if zones is None else zones)
        self._reads_parts = "within" in inspect.signature(reader.predict).parameters
        self._lookout = Lookout(scan_interval)
        self._tracks: list[Track] = []  # those in sight, and the reported ones that are not yet forgotten
        self._track_count = self._id_count = 0
        self._time = -math.inf

    def update(self, frame: ImageLike, time: float) -> list[Event]:
        """The events that this frame settles. `time` is in seconds, on any clock; a long step back is a new stream."""
        if not math.isfinite(time):
            raise SdkError(f"time is {time}; expected seconds")
        is_borrowed = not isinstance(frame, Frame)
        picture = frame if isinstance(frame, Frame) else ArrayFrame(load_image(frame))
        events = self.flush() if time < self._time - _CLOCK_CORRECTION else []
        interval = max(time - self._time, 0)
        self._time = time = max(time, self._time)
        self.frames_seen += 1

        is_scan = not self._reads_parts or self._lookout.is_scan_due(time, interval)
        box = None if is_scan else self._lookout.between_scans(time, self._in_sight())
        if not is_scan and box is None:
            return events
        plane = brightness(picture)
        if is_scan:
            self._note_standing(plane)
            events += self._expire()
            whole = 0, 0, picture.width, picture.height
            box = self._lookout.scan(plane, time, self._in_sight()) if self._reads_parts else whole
        matched = self._assign(self._read(picture, box), plane) if box else []
        self._keep_best_frames(matched, picture, is_borrowed)
        for track in self._in_sight():
            if track.last_time < time and (is_scan or box and overlaps(box, track.latest.read.box)):
                track.misses += 1
        return events + self._report([track for track in self._in_sight() if track.last_time == time])

    def flush(self) -> list[Event]:
        """End the stream: the events of the objects still in sight, which all leave and are forgotten."""
        events = self._lose(self._in_sight())
        events += self._leave(self._tracks)
        self._tracks, self._time = [], -math.inf
        self._lookout = Lookout(self.scan_interval)
        return events

    def follow(self, source: VideoSource) -> Iterator[Event]:
        """The events of a whole source, until it ends or is stopped. If it fails, they come before its error."""
        try:
            for frame in source.poll():
                if frame is not None:
                    yield from _on_system_clock(self.update(frame, frame.time), source)
                elif source.is_live:
                    yield from _on_system_clock(self._pass_time(source.now()), source)
        except SdkError:
            yield from _on_system_clock(self.flush(), source)
            raise
        yield from _on_system_clock(self.flush(), source)

    def _pass_time(self, time: float) -> list[Event]:
        """While a camera is down, nothing is in sight. A mere stall, or a slow camera, changes nothing."""
        if time - self._time < _LEFT_AFTER:
            return []
        events = self._lose(self._in_sight())
        return events + self._leave([track for track in self._tracks if time - track.glimpsed_time > self.left_after])

    def _in_sight(self) -> list[Track]:
        return [track for track in self._tracks if not track.is_lost]

    # Observing

    def _read(self, frame: Frame, box: Box) -> list[Observation]:
        whole = 0, 0, frame.width, frame.height
        left, top = max(math.floor(box[0]), 0), max(math.floor(box[1]), 0)
        right, bottom = min(math.ceil(box[2]), frame.width), min(math.ceil(box[3]), frame.height)
        bounds = left, top, right, bottom
        if not self._reads_parts:
            reads = self.reader.predict(frame.pixels())
        elif bounds == whole:
            reads = self.reader.predict(frame)
        elif min(right - left, bottom - top) >= _SMALLEST_LOOK:
            reads = self.reader.predict(frame, within=bounds)  # type: ignore[call-arg]
        else:
            return []
        self.frames_read += 1
        return [Observation(read, self._time, bounds, self.legible_width) for read in reads if read.text]

    def _note_standing(self, plane: np.ndarray) -> None:
        """An object whose pixels are unchanged is still there, even if it cannot be read."""
        for track in self._tracks:
            track.is_standing = track.patch is not None and track.patch.is_in(plane)
            if track.is_standing:
                track.glimpsed_time = self._time
                if not track.is_lost:
                    track.last_time, track.misses = self._time, 0

    def _assign(self, observations: list[Observation], plane: np.ndarray) -> list[Track]:
        """Add each observation to its track, or to a new one."""
        tracks = []
        for observation, found in zip(observations, match(self._in_sight(), observations), strict=True):
            track = found or self._start(observation)
            track.add(observation)
            track = self._heed_contradiction(track)
            track.zone = self._zones.at(observation.centre.real, observation.centre.imag) or track.zone
            if observation.score >= PLAUSIBLE:
                track.patch = Patch(plane, observation.read.box)
            tracks.append(track)
        for track in tracks:
            track.seen_with.update(other.number for other in tracks if other.number < track.number)
        texts = {observation.text for observation in observations}
        for track in self._tracks:
            if track.is_lost and track.text in texts:  # it may be back, which takes a few reads to tell
                track.glimpsed_time = self._time
        return tracks

    def _start(self, first: Observation) -> Track:
        self._track_count += 1
        self._tracks.append(Track(first, self._track_count, self.confidence))
        return self._tracks[-1]

    def _heed_contradiction(self, track: Track) -> Track:
        """Act on a run of sure reads of another text than the reported one, and give the track that they belong to."""
        run = list(track.recent)
        if not track.settled or len(run) < RECENT or run[0].text == track.text:
            return track
        if any(each.text != run[0].text or each.score < SURE for each in run):
            return track
        if not is_same_view(track.settled.widest, run[-1]):
            if run[-1].width >= track.settled.widest.width:  # a better view has shown a mistake
                track.keep_voters(run)
            return track
        # The same view of the same object would read the same, so the next one has taken its place.
        track.give_up(run)
        successor = self._start(run[0])
        for observation in run:
            successor.add(observation)
        return successor

    def _keep_best_frames(self, tracks: list[Track], frame: Frame, is_borrowed: bool) -> None:
        improved = [track for track in tracks if track.is_best_frame(track.latest)]
        if improved and is_borrowed:  # cameras reuse their buffers; one copy serves all the frame's objects
            frame = ArrayFrame(frame.pixels().copy())
        for track in improved:
            track.best = track.latest, frame

    # Reporting

    def _expire(self) -> list[Event]:
        """Lose, see off and forget the objects that have been out of sight for long enough."""

        def is_gone(track: Track, since: float, seconds: float) -> bool:
            # On a slow stream, a track must outlast the gap between two frames.
            limit = min(seconds, self.forget_after) if track.misses else max(seconds, self.forget_after)
            return self._time - since > limit

        events = self._lose([track for track in self._in_sight() if is_gone(track, track.last_time, _LOST_AFTER)])
        lost = [track for track in self._tracks if track.is_lost]
        events += self._leave([track for track in lost if is_gone(track, track.glimpsed_time, self.left_after)])
        for track in lost:
            if track.has_left and self._time - track.glimpsed_time > self.forget_after:
                self._tracks.remove(track)
        return events

    def _lose(self, tracks: list[Track]) -> list[Event]:
        """End these tracks, the surest first, so that its poor reads are known for what they are."""
        events = []
        for track in sorted(tracks, key=lambda track: -track.verdict.score):
            track.is_lost, track.misses = True, track.misses + 1
            events += self._report([track])
        self._tracks = [track for track in self._tracks if track.reported or not track.is_lost]
        return events

    def _leave(self, tracks: list[Track]) -> list[Event]:
        events = []
        for track in tracks:
            if self.report_left and not track.has_left:
                events.append(self._event(track, final_verdict(track, self.min_score), "left"))
            track.has_left, track.best = True, None
        return events

    def _report(self, tracks: list[Track]) -> list[Event]:
        events = []
        for track in tracks:
            if track not in self._tracks:  # another has resumed it just now
                continue
            stage = self._stage_due(track)
            if stage and track.verdict.score >= self.min_score:
                if stage == "seen":
                    self._id_count += 1
                    track.id = f"{self.id_prefix}{self._id_count}"
                track.reported = track.verdict
                events.append(self._event(track, track.verdict, stage))
        return events

    def _stage_due(self, track: Track) -> Stage | None:
        if not track.reported:
            if not is_seen_due(track):
                return None
            others = [other for other in reversed(self._tracks) if other is not track]
            earlier = next((other for other in others if other.reported and is_return_of(track, other)), None)
            if earlier is None:
                is_in_zone = track.zone is not None or not self._zones
                return "seen" if is_in_zone and not any(may_be_misread_of(track, each) for each in others) else None
            track.resume(earlier)
            self._tracks.remove(earlier)
        return "corrected" if is_correction_due(track) else None

    def _event(self, track: Track, verdict: Verdict, stage: Stage) -> Event:
        assert track.best
        best, frame = track.best
        times = track.first.time, track.last_time
        picture = best.time, best.read, frame.pixels().copy()  # the user may draw on it
        return self._event_type(
            verdict.text, verdict.score, *times, track.reads, *picture, track.id, stage, track.direction, track.zone
        )


def _checked(name: str, value: object, most: float, expected: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not 0 <= value <= most:
        raise SdkError(f"{name} is {value!r}; expected {expected}")
    return float(value)


def _on_system_clock(events: list[Any], source: VideoSource) -> list[Any]:
    """A box with no battery sets its clock long after it boots. Tracking does not notice, but events must."""
    if not events or not source.is_live or abs(error := clock.time() - source.now()) < 1:
        return events
    times = "first_time", "last_time", "best_time"
    return [replace(event, **{name: getattr(event, name) + error for name in times}) for event in events]
