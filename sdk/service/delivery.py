"""Sending stored events on: at least once, and in order for each camera."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

from sdk.errors import SdkError
from sdk.service.database import Event
from sdk.service.store import EventStore

_log = logging.getLogger(__name__)
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 10.0  # seconds between attempts; a car may be waiting when the backend returns


class DeliveryError(SdkError):
    """A destination did not confirm a message. The text holds no secret."""


class Destination(Protocol):
    """Somewhere that events go. Several threads send at once."""

    name: str  # for people
    key: str  # the same in the next run
    heartbeat_seconds: float | None

    def open(self) -> None:
        """Begin to connect, without waiting."""

    def send_event(self, event: Event) -> None:
        """Return once the destination has confirmed the event, or raise `DeliveryError`."""

    def send_heartbeat(self, heartbeat: dict[str, Any]) -> None:
        """Likewise."""

    def close(self) -> None:
        """Disconnect."""


class Delivery:
    """Feeds one destination, with a thread for each camera, so that one's flood or stuck event holds up no other.

    `delivered` has each camera's last delivered sequence number, and `heartbeat` makes a heartbeat's body.
    """

    def __init__(
        self,
        destination: Destination,
        store: EventStore,
        delivered: Mapping[str, int],
        heartbeat: Callable[[], dict[str, Any]],
    ) -> None:
        self._destination, self._store, self._heartbeat = destination, store, heartbeat
        self._has_news = {camera: threading.Event() for camera in delivered}
        self._problems: dict[str, str] = {}  # by camera, and the heartbeat's under ""
        self._counts = {"delivered": 0, "failures": 0}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._send_events, args=lane, daemon=True) for lane in delivered.items()
        ]
        if destination.heartbeat_seconds:
            self._threads.append(threading.Thread(target=self._send_heartbeats, daemon=True))

    def start(self) -> None:
        """Start with whatever earlier runs left undelivered."""
        self._destination.open()
        for thread in self._threads:
            thread.start()

    def notify(self, camera: str) -> None:
        """Say that the store has a new event of this camera."""
        self._has_news[camera].set()

    def status(self) -> dict[str, Any]:
        """The destination's name, its backlog, its counts since the start, and why sending fails if it does."""
        backlog = self._store.backlog(self._destination.key)
        with self._lock:
            problem = next(iter(self._problems.values()), None)
            return {"name": self._destination.name, "backlog": backlog, **self._counts, "problem": problem}

    def stop(self, deadline: float) -> None:
        """Send what can be sent until `deadline`, on the monotonic clock. The rest waits for the next run."""
        self._stopping.set()
        for has_news in self._has_news.values():
            has_news.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))
        self._destination.close()

    def _send_events(self, camera: str, delivered: int) -> None:
        pauses = _pauses()
        while True:
            self._has_news[camera].clear()
            is_last_round = self._stopping.is_set()
            try:
                while waiting := self._store.next_event(camera, delivered):
                    self._destination.send_event(waiting[1])
                    delivered, pauses = waiting[0], _pauses()
                    self._store.mark_delivered(self._destination.key, camera, delivered)
                    self._note_success(camera)
            except Exception as error:  # whatever it is, the thread must live to try again
                if self._stopping.is_set():
                    return
                self._note_failure(camera, error)
                self._stopping.wait(next(pauses))
                continue
            if is_last_round:
                return
            self._has_news[camera].wait()

    def _send_heartbeats(self) -> None:
        while not self._stopping.wait(self._destination.heartbeat_seconds):
            try:
                self._destination.send_heartbeat(self._heartbeat())
                self._note_success("")
            except Exception as error:  # a missed heartbeat is not sent again: its absence is the message
                self._note_failure("", error)

    def _note_success(self, camera: str) -> None:
        with self._lock:
            if camera:
                self._counts["delivered"] += 1
            if self._problems.pop(camera, None) and not self._problems:
                _log.info("%s works again", self._destination.name)

    def _note_failure(self, camera: str, error: Exception) -> None:
        problem = str(error) if isinstance(error, SdkError) else type(error).__name__  # others' may quote a secret
        with self._lock:
            self._counts["failures"] += 1
            if problem not in self._problems.values():
                _log.warning("%s: %s; its events are kept, and tried again", self._destination.name, problem)
            self._problems[camera] = problem


def _pauses() -> Iterator[float]:
    pause = FIRST_PAUSE
    while True:
        yield pause
        pause = min(2 * pause, LONGEST_PAUSE)
