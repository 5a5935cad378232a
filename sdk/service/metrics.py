"""A site's status as Prometheus metrics."""

from collections.abc import Callable, Iterator
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from sdk.service.site import Site

# For each part of the status: its label, and for each metric its type, name, help and value.
_METRICS: dict[tuple[str, str], list[tuple[Any, str, str, Callable[[dict[str, Any]], float]]]] = {
    ("cameras", "camera"): [
        (Gauge, "up", "1 while frames come", lambda camera: camera["state"] == "running"),
        (Gauge, "last_frame_timestamp_seconds", "When one came last", lambda camera: camera["last_frame_at"] or 0),
        (Counter, "frames_decoded", "Frames decoded", lambda camera: camera["frames_decoded"]),
        (Counter, "frames_dropped", "Frames skipped for want of time", lambda camera: camera["frames_dropped"]),
        (Counter, "frames_read", "Frames searched for plates", lambda camera: camera["frames_read"]),
        (Counter, "reconnects", "Attempts to connect again", lambda camera: camera["reconnects"]),
        (Counter, "events", "Events", lambda camera: camera["events"]),
    ],
    ("destinations", "destination"): [
        (Gauge, "up", "0 while sending fails", lambda destination: not destination["problem"]),
        (Gauge, "backlog", "Events still to be delivered", lambda destination: destination["backlog"]),
        (Counter, "delivered", "Events delivered", lambda destination: destination["delivered"]),
        (Counter, "failures", "Failed attempts", lambda destination: destination["failures"]),
    ],
    ("lists", "list"): [
        (Gauge, "ok", "0 while the file has a problem", lambda plate_list: not plate_list["problem"]),
        (Gauge, "plates", "Plates in force", lambda plate_list: plate_list["plates"]),
    ],
}


class _SiteCollector(Collector):
    def __init__(self, site: Site) -> None:
        self._site = site

    def collect(self) -> Iterator[Metric]:
        status = self._site.status()
        for (part, label), metrics in _METRICS.items():
            for family_type, name, description, value_of in metrics:
                family = family_type(f"edgesight_{label}_{name}", description, labels=[label])
                for each in status[part]:
                    family.add_metric([each["name"]], value_of(each))
                yield family
        yield Gauge("edgesight_store_ok", "0 while the disk is full or failing", not status["store"]["problem"])
        yield Gauge("edgesight_store_bytes", "Bytes in use", status["store"]["bytes"])


def registry_of(site: Site) -> CollectorRegistry:
    """The site's metrics and, on Linux, the process's CPU time and memory."""
    registry = CollectorRegistry()
    registry.register(_SiteCollector(site))
    ProcessCollector(registry=registry)
    return registry
