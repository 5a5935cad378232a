"""Clocks."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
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


@contextmanager
def time_inside(methods: list[tuple[str, object, str]]) -> Iterator[dict[str, float]]:
    """Sum the milliseconds spent in some objects' methods, each given as (stage, object, method's name)."""
    totals: dict[str, float] = defaultdict(float)

    def timed(stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: object, **options: object) -> Any:
            began = time.perf_counter()
            result = method(*arguments, **options)
            totals[stage] += 1000 * (time.perf_counter() - began)
            return result

        return call

    for stage, owner, name in methods:
        setattr(owner, name, timed(stage, getattr(owner, name)))
    try:
        yield totals
    finally:
        for _, owner, name in methods:
            delattr(owner, name)
