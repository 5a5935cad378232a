"""Clocks."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    """How long one call takes."""
    began = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - began)


def repeat(work: Callable[[Item], object], items: Sequence[Item], seconds: float) -> list[float]:
    """Milliseconds a call, after one to warm up, in whole rounds of the items for at least `seconds`."""
    work(items[0])
    times: list[float] = []
    end = time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        times += [milliseconds(work, item) for item in items]
    return times
