"""Where and when a tracker looks. Reading a frame costs more than decoding it, and most frames show nothing new."""

import math
from collections.abc import Sequence

import numpy as np

from sdk.results import Box
from sdk.vision.geometry import boxes_intersect
from sdk.vision.motion import MotionDetector
from sdk.vision.scores import SURE
from sdk.vision.tracker_tracks import PLAUSIBLE, RECENT, Track

_FULL_SCAN_INTERVAL = 2.0  # seconds; it finds what motion does not give away
_MOTION_MARGIN = 0.05  # of the frame's longer side
_TRACK_MARGIN = 0.75  # of the object's width
_FIRST_READS = 3  # of a new object, which are taken from consecutive frames
_PROMISING = 0.5  # a score
_ENOUGH_READS = 16  # of an object that stands still and stays doubtful


class Lookout:
    """Chooses the part of each frame to read.

    Every `scan_interval` seconds it takes what has moved and what is being followed. In between it takes only the
    objects that one more read could settle.
    """

    def __init__(self, scan_interval: float) -> None:
        self._scan_interval = scan_interval
        self._motion = MotionDetector()
        self._scanned_at = self._fully_scanned_at = -math.inf

    def is_scan_due(self, time: float, frame_interval: float) -> bool:
        """Whether the next frame would come too late for the next scan. If the clock stands still, it always is."""
        return not frame_interval or time + frame_interval - self._scanned_at > self._scan_interval + 1e-3

    def scan(self, plane: np.ndarray, time: float, tracks: Sequence[Track]) -> Box | None:
        """The box to read in a frame whose scan is due."""
        height, width = plane.shape[:2]
        self._scanned_at = time
        moved = self._motion.changed(plane)
        if time - self._fully_scanned_at >= _FULL_SCAN_INTERVAL:
            self._fully_scanned_at = time
            return 0, 0, width, height
        boxes = [_around(track, time) for track in tracks if _is_followed(track)]
        if moved:
            boxes.append(_widened(moved, _MOTION_MARGIN * max(width, height)))
        return _covering(boxes, tracks, time)

    def between_scans(self, time: float, tracks: Sequence[Track]) -> Box | None:
        """The box to read in any other frame."""
        return _covering([_around(track, time) for track in tracks if _is_pressing(track)], tracks, time)


def _is_followed(track: Track) -> bool:
    if track.best_score < PLAUSIBLE:
        return False
    return not track.is_standing or _is_pressing(track) or (not track.settled and track.reads < _ENOUGH_READS)


def _is_pressing(track: Track) -> bool:
    """Whether the object is new, or its latest read is a good one that says something new."""
    latest = track.latest
    if track.misses or latest.score < PLAUSIBLE or latest.time < track.last_time:
        return False
    if track.reads < _FIRST_READS:
        return True
    if not track.settled and latest.is_legible and latest.score >= _PROMISING and track.reads < _ENOUGH_READS:
        return True  # the few frames in which a hard plate is clear may all lie between two scans
    if latest.score < SURE or not latest.is_legible or (track.settled and latest.text == track.text):
        return False
    return sum(each.text == latest.text and each.is_legible for each in track.recent) < RECENT


def _around(track: Track, time: float) -> Box:
    """Where the object was and where it should be now, with a margin."""
    left, top, right, bottom = track.latest.read.box
    step = track.expected_centre(time) - track.latest.centre
    expected = left + step.real, top + step.imag, right + step.real, bottom + step.imag
    return _widened(_union([track.latest.read.box, expected]), _TRACK_MARGIN * track.latest.width)


def _covering(boxes: list[Box], tracks: Sequence[Track], time: float) -> Box | None:
    """One box around all these, grown so that its edge cuts through no known object."""
    if not boxes:
        return None
    box = _union(boxes)
    return _union([box, *(_around(track, time) for track in tracks if boxes_intersect(box, track.latest.read.box))])


def _union(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _widened(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
