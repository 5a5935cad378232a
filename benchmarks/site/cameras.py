"""Many RTSP cameras at once: CPU time, memory, lost cars, and the delay to the webhook."""

import time
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.site.footage import FRAMES, RATE, TEXT, Footage
from benchmarks.site.processes import free_port, listening, serving, wait_until
from benchmarks.site.receiver import Post, Receiver
from benchmarks.timing import cpu_seconds_of

_SYSTEM_PYTHON = "/usr/bin/python3"
_ROUND_SECONDS = FRAMES / RATE
_PARTS = 4  # of the run, for each of which the memory is given
_LATE_EVENT_SECONDS = 6  # a car that enters just before the end is reported within this


def measure(folder: Path, clips: Path, count: int, height: int, seconds: float) -> dict[str, object]:
    """Run `count` cameras, whose cars come in turn, for `seconds` after all have connected."""
    footage = Footage(height)
    clip, port = footage.write(clips), free_port()
    starts = {f"camera{number}": time.time() + number * _ROUND_SECONDS / count for number in range(count)}
    sources = {name: f"rtsp://127.0.0.1:{port}/{number}" for number, name in enumerate(starts)}
    streaming = _SYSTEM_PYTHON, Path(__file__).with_name("rtsp_cameras.py"), port, clip, RATE, *starts.values()
    with (
        Receiver() as receiver,
        listening(streaming, port, folder / "rtsp.log") as streamer,
        serving(folder, sources, receiver.url) as (service, client),
    ):
        wait_until(lambda: all(camera["state"] == "running" for camera in _cameras(client)), "the cameras to connect")
        began, before = time.time(), _counters(service, streamer, client)
        memory = []
        while time.time() < began + seconds:
            time.sleep(0.5)
            memory.append(service.memory_info().rss / 1e6)
        ended, after = time.time(), _counters(service, streamer, client)
        streamer_memory = streamer.memory_info().rss / 1e6
        time.sleep(_LATE_EVENT_SECONDS)
    rate = {name: (after[name] - before[name]) / (ended - began) for name in after}

    def entered(post: Post) -> float:
        """When the event's car came into its camera's view."""
        return post.content["best_time"] - (post.content["best_time"] - starts[post.content["camera"]]) % _ROUND_SECONDS

    posts = [post for post in receiver.posts if began <= entered(post) < ended]
    cars = sum(int((ended - start) // _ROUND_SECONDS - (began - start) // _ROUND_SECONDS) for start in starts.values())
    right = {(post.content["camera"], round(entered(post))) for post in posts if post.content["text"] == TEXT}
    delays = [_delay(post, entered(post), footage) for post in posts] or [np.nan]
    return {
        "cameras": f"{count} of {footage.width}x{height} at {RATE} frames a second, for {ended - began:.0f} s",
        "cars, cars read rightly, events": f"{cars}, {len(right)}, {len(posts)}",
        "frames a second a camera: decoded, skipped": f"{rate['decoded'] / count:.1f}, {rate['dropped'] / count:.2f}",
        "cores: all cameras, one camera": f"{rate['service']:.2f}, {rate['service'] / count:.3f}",
        "MB: peak": f"{max(memory):.0f}",
        "MB: median of each quarter": ", ".join(f"{np.median(part):.0f}" for part in np.array_split(memory, _PARTS)),
        "deciding frame to webhook, s: median, 95%, worst": ", ".join(
            f"{delay:.3f}" for delay in np.percentile(delays, [50, 95, 100])
        ),
        "the RTSP server: cores, MB": f"{rate['streamer']:.2f}, {streamer_memory:.0f}",
        "cores taken by all else on the machine": f"{rate['machine'] - rate['service'] - rate['streamer']:.2f}",
    }


def _cameras(client: httpx.Client) -> list[dict[str, Any]]:
    return client.get("/status").json()["cameras"]


def _counters(service: psutil.Process, streamer: psutil.Process, client: httpx.Client) -> dict[str, float]:
    cameras, machine = _cameras(client), psutil.cpu_times()
    return {
        "service": cpu_seconds_of(service),
        "streamer": cpu_seconds_of(streamer),
        "machine": sum(machine) - machine.idle - getattr(machine, "iowait", 0),
        "decoded": sum(camera["frames_decoded"] for camera in cameras),
        "dropped": sum(camera["frames_dropped"] for camera in cameras),
    }


def _delay(post: Post, entered: float, footage: Footage) -> float:
    """From when the deciding frame was due to be sent, so that time spent in sockets and decoders counts too.

    An event's times are those of decoding. The plate's place tells which frame the best one was, and so how far
    decoding lagged behind sending; the deciding frame, which is at most a few later, is taken to lag as much.
    """
    event = post.content
    left, _, right, _ = event["plate"]["box"]
    lag = event["best_time"] - (entered + footage.frame_showing((left + right) / 2) / RATE)
    return post.arrived - event["last_time"] + lag
