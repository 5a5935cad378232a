"""One of a site's cameras: a thread that turns its frames into events."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from sdk.errors import SdkError
from sdk.media.video import VideoSource
from sdk.plates.events import PlateEvent
from sdk.plates.reader import PlateReader
from sdk.plates.tracking import PlateTracker
from sdk.service.site_file import CameraSettings, naming

_log = logging.getLogger(__name__)
_READER_KEYS = "region", "home_province", "roi", "min_plate_width", "detector", "refiner", "recognizer"
_TRACKER_KEYS = "min_score", "zones", "forget_after", "scan_interval", "report_left"
_RESTART_SECONDS = 10.0  # after an error that a live source does not mend by reconnecting


class Camera:
    """Follows one source, and hands each event to `report` with the camera's name. No error leaves its thread."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        make_reader: Callable[..., PlateReader],
        min_score: float,
        report: Callable[[str, PlateEvent], None],
    ) -> None:
        self.name, self._address, self._report = name, settings.source, report
        with naming(f"cameras.{name}.source"):
            self._source = VideoSource(self._address, threads=1)
        with naming(f"cameras.{name}"):
            reader = make_reader(**settings.given(*_READER_KEYS))
            options: dict[str, Any] = {"min_score": min_score, **settings.given(*_TRACKER_KEYS)}
            self._tracker = PlateTracker(reader, **options)
        self._failure: str | None = None
        self._events = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"camera {name}", daemon=True)

    def start(self) -> None:
        """Connect, in the camera's own thread."""
        self._thread.start()

    def stop(self) -> None:
        """Ask the thread to report the vehicles in sight and end."""
        self._stopping.set()
        self._source.stop()

    def join(self, deadline: float) -> None:
        """Wait for that, until `deadline` on the monotonic clock."""
        if self._thread.is_alive():
            self._thread.join(max(deadline - time.monotonic(), 0))

    def status(self) -> dict[str, Any]:
        """The camera's state with its cause, and its counters. Of an address, only the host is shown."""
        source = self._source
        return {
            "name": self.name,
            "source": source.name,
            "state": "failed" if self._failure and source.state != "ended" else source.state,
            "cause": self._failure or source.cause,
            "last_frame_at": source.last_frame_at,
            "frames_decoded": source.frames_decoded,
            "frames_dropped": source.frames_dropped,
            "frames_read": self._tracker.frames_read,
            "reconnects": source.reconnects,
            "events": self._events,
        }

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                for event in self._tracker.follow(self._source):
                    self._report(self.name, event)
                    self._events += 1
                    del event  # or its frame would stay in memory until the next vehicle
                if self._source.state == "ended":
                    _log.info("camera %s has reached the end of its video", self.name)
                return
            except Exception as error:
                # Only our own messages are known to hold no password.
                self._failure = str(error) if isinstance(error, SdkError) else f"unexpected {type(error).__name__}"
                _log.error("camera %s: %s", self.name, self._failure)
                self._source.stop()
            if not self._source.is_live or self._stopping.wait(_RESTART_SECONDS):
                return
            self._source, self._failure = VideoSource(self._address, threads=1), None
