"""From a stream of frames to a few events for each object that carries a text."""

import copy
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
from sdk.vision.geometry import boxes_intersect
from sdk.vision.motion import Patch, brightness
from sdk.vision.tracker_events import Stage, TrackEvent
from sdk.vision.tracker_looks import Lookout
from sdk.vision.tracker_registry import Registry
from sdk.vision.tracker_tracks import PLAUSIBLE, Track
from sdk.vision.tracker_votes import Observation, Read, Verdict
from sdk.vision.tracker_zones import Outline, Zones

Event = TypeVar("Event")

FORGET_AFTER = 20.0  # seconds
SCAN_INTERVAL = 0.2  # seconds
_LONGEST_SCAN_INTERVAL = 0.5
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
        self.reader, self.legible_width = reader, legible_width
        self.forget_after = _checked("forget_after", forget_after, math.inf, "seconds, 0 or more")
        self.scan_interval = _checked("scan_interval", scan_interval, _LONGEST_SCAN_INTERVAL, "seconds, from 0 to 0.5")
        min_score = getattr(reader, "min_score", 0.0) if min_score is None else min_score
        min_score = _checked("min_score", min_score, 1, "a probability from 0 to 1")
        self.report_left = report_left
        self.left_after = _LEFT_AFTER
        self.id_prefix = f"{os.urandom(6).hex()}-"  # so that ids differ between cameras, and after a restart
        self.frames_seen = self.frames_read = 0
        self._event_type = event_type
        self._reads_parts = "within" in inspect.signature(reader.predict).parameters
        self._lookout = Lookout(scan_interval)
        self._registry = Registry(confidence, Zones({} if zones is None else zones), min_score, self._announce)
        self._events: list[Event] = []  # that are yet to be handed out
        self._ids_given = 0
        self._time = -math.inf

    def update(self, frame: ImageLike, time: float) -> list[Event]:
        """The events that this frame settles. `time` is in seconds, on any clock; a long step back is a new stream."""
        if not math.isfinite(time):
            raise SdkError(f"time is {time}; expected seconds")
        picture = frame if isinstance(frame, Frame) else ArrayFrame(load_image(frame))
        if time < self._time - _CLOCK_CORRECTION:
            self._end_stream()
        frame_interval = max(time - self._time, 0)
        self._time = max(time, self._time)
        self.frames_seen += 1
        is_borrowed = picture is not frame
        if not self._reads_parts or self._lookout.is_scan_due(self._time, frame_interval):
            self._scan(picture, is_borrowed)
        elif box := self._lookout.between_scans(self._time, self._registry.in_sight()):
            sought = [track for track in self._registry.in_sight() if boxes_intersect(box, track.latest.read.box)]
            self._observe(picture, box, brightness(picture), is_borrowed)
            self._report(sought)
        return self._take_events()

    def flush(self) -> list[Event]:
        """End the stream: the events of the objects still in sight, which all leave and are forgotten."""
        self._end_stream()
        return self._take_events()

    def follow(self, source: VideoSource) -> Iterator[Event]:
        """The events of a whole source, until it ends or is stopped. If it fails, they come before its error."""
        try:
            for frame in source.poll():
                if frame is not None:
                    yield from _on_system_clock(self.update(frame, frame.time), source)
                elif source.is_live and source.now() - self._time > _LEFT_AFTER:  # no mere stall: the camera is down
                    self._registry.lose(self._registry.in_sight())
                    self._registry.see_off(before=source.now() - self.left_after)
                    yield from _on_system_clock(self._take_events(), source)
        except SdkError:
            yield from _on_system_clock(self.flush(), source)
            raise
        yield from _on_system_clock(self.flush(), source)

    def _scan(self, frame: Frame, is_borrowed: bool) -> None:
        """Bring every track up to date, and search for new objects."""
        plane = brightness(frame)
        for track in self._registry.tracks:
            track.look_for_patch(plane, self._time)
        self._registry.expire(self._time, self.left_after, self.forget_after)
        sought = self._registry.in_sight()
        box = self._lookout.scan(plane, self._time, sought) if self._reads_parts else (0, 0, frame.width, frame.height)
        if box:
            self._observe(frame, box, plane, is_borrowed)
        self._report(sought)

    def _observe(self, frame: Frame, box: Box, plane: np.ndarray, is_borrowed: bool) -> None:
        """Read this part of the frame, and give each read, with its pixels, to a track."""
        tracks = self._registry.assign(self._read(frame, box))
        for track in tracks:
            if track.latest.score >= PLAUSIBLE:
                track.patch = Patch(plane, track.latest.read.box)
        if improved := [track for track in tracks if track.is_best_frame(track.latest)]:
            kept = _to_keep(frame, is_borrowed)  # one serves all the frame's objects
            for track in improved:
                track.best = track.latest, kept

    def _read(self, frame: Frame, box: Box) -> list[Observation]:
        left, top = max(math.floor(box[0]), 0), max(math.floor(box[1]), 0)
        right, bottom = min(math.ceil(box[2]), frame.width), min(math.ceil(box[3]), frame.height)
        bounds = left, top, right, bottom
        if not self._reads_parts:
            reads = self.reader.predict(frame.pixels())
        elif bounds == (0, 0, frame.width, frame.height):
            reads = self.reader.predict(frame)
        elif min(right - left, bottom - top) >= _SMALLEST_LOOK:
            reads = self.reader.predict(frame, within=bounds)  # type: ignore[call-arg]
        else:
            return []
        self.frames_read += 1
        return [Observation(read, self._time, bounds, self.legible_width) for read in reads if read.text]

    def _report(self, sought: list[Track]) -> None:
        """Count a miss for each of these tracks that was not found, and report those that were."""
        for track in sought:
            if track.last_time < self._time:
                track.misses += 1
        for track in self._registry.in_sight():
            if track.last_time == self._time:
                self._registry.report(track)

    def _end_stream(self) -> None:
        self._registry.lose(self._registry.in_sight())
        self._registry.see_off(before=math.inf)
        self._registry.tracks.clear()
        self._lookout, self._time = Lookout(self.scan_interval), -math.inf

    def _announce(self, track: Track, verdict: Verdict, stage: Stage) -> None:
        if stage == "left" and not self.report_left:
            return
        if stage == "seen":
            self._ids_given += 1
            track.id = f"{self.id_prefix}{self._ids_given}"
        assert track.best
        best, frame = track.best
        summary = verdict.text, verdict.score, track.first.time, track.last_time, track.reads
        picture = best.time, best.read, copy.copy(frame).pixels().copy()  # the user may draw on it
        self._events.append(self._event_type(*summary, *picture, track.id, stage, track.direction, track.zone))

    def _take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events


def _to_keep(frame: Frame, is_borrowed: bool) -> Frame:
    """A frame that stays as it is. Cameras reuse their buffers, and a video frame's copy leaves its BGR behind."""
    return ArrayFrame(frame.pixels().copy()) if is_borrowed else copy.copy(frame)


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
