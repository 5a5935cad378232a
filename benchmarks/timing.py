"""Clocks."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import psutil

Item = TypeVar("Item")


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    """How long one call takes."""
    began = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - began)


def cpu_milliseconds(work: Callable[..., object], *arguments: object) -> float:
    """The CPU time of one call, in all this process's threads. Other programs hardly change it."""
    began = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - began)


def cpu_seconds_of(process: psutil.Process) -> float:
    """The CPU time that another process has taken so far."""
    times = process.cpu_times()
    return times.user + times.system


def repeat(work: Callable[[Item], object], items: Sequence[Item], seconds: float) -> list[float]:
    """Milliseconds a call, after one to warm up, in whole rounds of the items for at least `seconds`."""
    work(items[0])
    times: list[float] = []
    end = time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        times += [milliseconds(work, item) for item in items]
    return times
