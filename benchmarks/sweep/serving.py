"""`python -m sdk serve` on loopback, which needs the `serve` extra. Only the server's CPU time counts."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial

import httpx
import psutil

from benchmarks.models import open_model
from benchmarks.site.processes import serving, wait_until
from benchmarks.site.receiver import Receiver
from benchmarks.sweep.cases import SMALL, TENFOLD, USUAL, Bench, Case, Timing
from benchmarks.sweep.commands import EVENTS, PATTERN, PATTERN_QUERY, PLAYS, store_of
from benchmarks.sweep.floor import PictureFloor, Work
from benchmarks.sweep.pictures import jpeg_of
from benchmarks.sweep.video import ClipFloor, clip_of
from benchmarks.timing import cpu_milliseconds, cpu_seconds_of
from sdk import PlateReader
from sdk.service.database import FILE_NAME

Server = tuple[psutil.Process, httpx.Client]

_TABLE = "`serve`"
_ROUTES = {  # each with its model and its subject
    "/plates": ("plates", "car"),
    "/detect/signs": ("sign-detector", "road sign"),
    "/read/digits": ("digit-rows", "row of digits"),
    "/classify/cats": ("cats", "car"),
}
_LEAST_SECONDS = 0.25  # of the server's time for each timing, since its clock ticks in hundredths


def cases(bench: Bench) -> Iterator[Case]:
    """The picture routes, a search, and a site's camera."""
    server = cache(lambda: bench.cleanup.enter_context(serving(bench.folder, device=bench.device)))
    for size in SMALL, USUAL, TENFOLD:
        for route in _ROUTES:
            yield Case(_TABLE, f"`POST {route}`", size, partial(_time_post, bench, server, route, size, False))
        yield Case(_TABLE, "`POST /plates`, as a form", size, partial(_time_post, bench, server, "/plates", size, True))
        yield Case(_TABLE, f"`GET /events?plate={PATTERN}`", size, partial(_time_search, bench, EVENTS[size]))
        if size in PLAYS and hasattr(os, "mkfifo"):
            yield Case(_TABLE, "A camera, its store and a webhook", size, partial(_time_camera, bench, size))


def _time_post(bench: Bench, server: Callable[[], Server], route: str, size: str, is_form: bool) -> Timing:
    (process, client), (model, subject) = server(), _ROUTES[route]
    encoded = jpeg_of(subject, size)
    post = (
        partial(client.post, route, files={"file": encoded})
        if is_form
        else partial(client.post, route, content=encoded)
    )
    return _time_requests(process, post, PictureFloor(open_model(model, bench.device).predict, encoded))


def _time_search(bench: Bench, count: int) -> Timing:
    store = store_of(bench.folder, count)
    with (
        serving(store.parent, {"ended": str(store.parent / "site.toml")}, device=bench.device) as (process, client),
        closing(sqlite3.connect(store / FILE_NAME)) as database,
    ):
        request = partial(client.get, "/events", params={"plate": PATTERN})
        return _time_requests(process, request, lambda: [json.loads(row[0]) for row in database.execute(PATTERN_QUERY)])


def _time_requests(server: psutil.Process, request: Callable[[], httpx.Response], floor: Work) -> Timing:
    """The means of requests on one kept connection, and of the floor, in turns."""
    request().raise_for_status()  # the first also opens the model
    before, floors = cpu_seconds_of(server), []
    while (seconds := cpu_seconds_of(server) - before) < _LEAST_SECONDS:
        request().raise_for_status()
        floors.append(cpu_milliseconds(floor))
    return 1000 * seconds / len(floors), sum(floors) / len(floors)


def _time_camera(bench: Bench, size: str) -> Timing:
    """The camera is a pipe, so that it starts only once the server has, and loses no frame on a busy machine."""
    clip, folder = clip_of(bench.folder, plays=PLAYS[size]), bench.folder / f"camera {size}"
    folder.mkdir()
    os.mkfifo(folder / "pipe")
    with (
        Receiver() as receiver,
        serving(folder, {"gate": str(folder / "pipe")}, receiver.url, device=bench.device) as (process, client),
    ):

        def has_ended() -> bool:
            return bool(receiver.events()) and client.get("/status").json()["cameras"][0]["state"] == "ended"

        with (folder / "pipe").open("wb") as pipe:  # this waits for the camera to open its end
            client.get("/status")  # a first request costs more than later ones
            before = cpu_seconds_of(process)
            pipe.write(clip.read_bytes())
        wait_until(has_ended, "the end of the clip")
        seconds = cpu_seconds_of(process) - before
    return 1000 * seconds, cpu_milliseconds(ClipFloor(PlateReader(device=bench.device, threads=1), clip))
