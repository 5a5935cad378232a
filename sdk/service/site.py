"""A running site: its cameras' events are matched against its lists, stored, and then delivered."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sdk.errors import SdkError, one_line
from sdk.plates.events import PlateEvent
from sdk.plates.reader import PlateReader
from sdk.service.camera import Camera
from sdk.service.delivery import Delivery, Destination
from sdk.service.lists import PlateList, is_allowed
from sdk.service.retention import Limits
from sdk.service.site_file import SiteSettings, naming, read_site_file
from sdk.service.snapshots import encode_jpeg
from sdk.service.store import EventStore
from sdk.service.webhook import Webhook

_log = logging.getLogger(__name__)
_UPKEEP_SECONDS = 0.5  # between looks at the lists' files and the store's limits
_BATCHES_A_ROUND, _PAUSE_BETWEEN_BATCHES = 20, 0.01  # the pause lets cameras have the store
_STOP_SECONDS = 2.0  # for the cameras to end, and as much again for delivery
_SECONDS_A_DAY = 86_400


class Site:
    """Everything that a site file describes. Making one checks the whole file, and connects to nothing until `start`.

    `make_reader` takes a camera's reader options as keywords, and `min_score` is for the cameras that set none.
    """

    def __init__(self, path: Path, make_reader: Callable[..., PlateReader], min_score: float) -> None:
        settings = read_site_file(path)
        with naming(str(path)):
            self._lists = _open_lists(settings)
            destinations = _open_destinations(settings)
            self._cameras = [
                Camera(name, camera, make_reader, min_score, self._record) for name, camera in settings.cameras.items()
            ]
            with naming("store"):
                limits = Limits(settings.keep_days * _SECONDS_A_DAY, settings.max_megabytes * 1e6)
                self.store = EventStore(settings.store, limits)
        progress = self.store.register([each.key for each in destinations], settings.cameras)
        self._deliveries = []
        for destination in destinations:
            delivered = {camera: sequence for (key, camera), sequence in progress.items() if key == destination.key}
            self._deliveries.append(Delivery(destination, self.store, delivered, self._heartbeat))
        self._stopping = threading.Event()
        self._upkeep = threading.Thread(target=self._keep_up, name="upkeep", daemon=True)

    def start(self) -> None:
        """Start delivery and the cameras."""
        for delivery in self._deliveries:
            delivery.start()
        for camera in self._cameras:
            camera.start()
        self._upkeep.start()

    def close(self) -> None:
        """Report the vehicles still in sight, deliver what can be within two seconds, and close the store."""
        self._stopping.set()
        for camera in self._cameras:
            camera.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        for camera in self._cameras:
            camera.join(deadline)
        deadline = time.monotonic() + _STOP_SECONDS
        for delivery in self._deliveries:
            delivery.stop(deadline)
        if self._upkeep.is_alive():
            self._upkeep.join()
        self.store.close()

    def status(self) -> dict[str, Any]:
        """The state of each camera, destination and list, and of the store. It holds no secret."""
        return {
            "time": time.time(),
            "cameras": [camera.status() for camera in self._cameras],
            "destinations": [delivery.status() for delivery in self._deliveries],
            "lists": [{"name": each.name, "plates": len(each), "problem": each.problem} for each in self._lists],
            "store": {"bytes": self.store.size(), "problem": self.store.problem},
        }

    def _heartbeat(self) -> dict[str, Any]:
        """The status, less the addresses: one destination need not learn of the cameras' hosts or of another."""
        status = self.status()
        cameras = [
            {key: each[key] for key in ("name", "state", "cause", "last_frame_at")} for each in status["cameras"]
        ]
        return {"heartbeat": True, "time": status["time"], "cameras": cameras, "store": status["store"]}

    def _record(self, camera: str, event: PlateEvent) -> None:
        matches = [match for each in self._lists for match in each.match(event.text, event.score)]
        record = {
            "event_id": uuid.uuid4().hex,
            "time": time.time(),
            "camera": camera,
            **event.to_dict(),
            "allowed": is_allowed(matches) and event.stage != "left",  # a barrier must not open behind a car
            "matches": [match.to_dict() for match in matches],
        }
        self.store.add(record, encode_jpeg(event.best_frame))
        for delivery in self._deliveries:
            delivery.notify(camera)

    def _keep_up(self) -> None:
        last_failure = None
        while not self._stopping.wait(_UPKEEP_SECONDS):
            try:
                for plate_list in self._lists:
                    plate_list.refresh()
                for _ in range(_BATCHES_A_ROUND):
                    if not self.store.maintain() or self._stopping.wait(_PAUSE_BETWEEN_BATCHES):
                        break
            except Exception as error:  # the lists and limits must be kept up for as long as the site runs
                if one_line(error) != last_failure:
                    _log.error("upkeep failed, and is tried again: %s", one_line(error))
                last_failure = one_line(error)


def _open_lists(settings: SiteSettings) -> list[PlateList]:
    lists = []
    for name, path in ("deny", settings.lists.deny), ("allow", settings.lists.allow):
        if path:
            with naming(f"lists.{name}"):
                lists.append(PlateList(name, path))
    return lists


def _open_destinations(settings: SiteSettings) -> list[Destination]:
    destinations: list[Destination] = []
    for number, webhook_settings in enumerate(settings.webhooks, 1):
        with naming(f"webhooks[{number}]"):
            webhook = Webhook(webhook_settings, number)
            if any(each.key == webhook.key for each in destinations):
                raise SdkError("an earlier webhook has the same url")
            destinations.append(webhook)
    if settings.mqtt:
        from sdk.service.mqtt import Mqtt

        with naming("mqtt"):
            destinations.append(Mqtt(settings.mqtt))
    return destinations
