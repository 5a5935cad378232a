"""From frames to the events of each vehicle."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from sdk.media.video import VideoSource
from sdk.plates.events import PlateEvent
from sdk.plates.reader import PlateReader
from sdk.vision.confidence import Confidence
from sdk.vision.tracker import FORGET_AFTER, SCAN_INTERVAL, Reader, Tracker
from sdk.vision.tracker_zones import Outline

LEGIBLE_WIDTH = 60  # pixels
EVENT_WEIGHTS = Path(__file__).parent.parent / "models" / "plate-events.json"


class PlateTracker(Tracker[PlateEvent]):
    """Follows the vehicles of one stream, and reports each once.

        tracker = PlateTracker()
        for event in tracker.follow(VideoSource("gate.mp4")):  # or update(frame, time), and at last flush()
            print(event.id, event.stage, event.text, event.score)

    A tracker is not for sharing between threads; its reader can be shared.

    Args:
        reader: A `PlateReader`, or any object whose `predict` gives `Plate`s.
        forget_after: A vehicle that was out of sight for this many seconds is a new one when it is back.
        min_score: No event scores less. By default it is the reader's.
        zones: Names for boxes (x0, y0, x1, y1) or polygons. Only vehicles whose plates enter one are reported.
        report_left: Also give a `left` event, with the final times, direction and best frame.
        scan_interval: The most seconds between two searches for new plates while something moves.
    """

    def __init__(
        self,
        reader: Reader | None = None,
        *,
        forget_after: float = FORGET_AFTER,
        min_score: float | None = None,
        zones: Mapping[str, Outline] | None = None,
        report_left: bool = False,
        scan_interval: float = SCAN_INTERVAL,
    ) -> None:
        super().__init__(
            reader or PlateReader(),
            Confidence(json.loads(EVENT_WEIGHTS.read_bytes())["weights"]),
            LEGIBLE_WIDTH,
            PlateEvent,
            forget_after=forget_after,
            min_score=min_score,
            zones=zones,
            report_left=report_left,
            scan_interval=scan_interval,
        )


def vehicles_in(
    path: str | os.PathLike[str], reader: Reader | None = None, *, threads: int | None = None
) -> Iterator[PlateEvent]:
    """The one final event of each vehicle in a video file, in the order in which they leave. `threads` decode it.

    The ids count from "1", so the same file always gives the same events. Of a damaged file, all that can be read
    comes before the `DamagedVideoError`.
    """
    tracker = PlateTracker(reader, report_left=True)
    tracker.id_prefix = ""
    tracker.left_after = tracker.forget_after  # nobody is waiting, and the vehicle may yet come back
    return (event for event in tracker.follow(VideoSource(path, threads=threads)) if event.stage == "left")
