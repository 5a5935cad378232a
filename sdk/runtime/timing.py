"""Where a prediction's time goes. Nothing is measured unless a caller is `recording`."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import numpy as np

if TYPE_CHECKING:
    from sdk.runtime.model import Model

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class NetworkCall:
    """One call into onnxruntime."""

    model: "Model"
    inputs: np.ndarray
    seconds: float


@dataclass
class Record:
    """The seconds spent in each stage, its networks included, and every call of a network."""

    stages: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    calls: list[NetworkCall] = field(default_factory=list)


current_record: ContextVar[Record | None] = ContextVar("current_record", default=None)


@contextmanager
def recording() -> Iterator[Record]:
    """Record the predictions that this thread makes inside the block."""
    record = Record()
    token = current_record.set(record)
    try:
        yield record
    finally:
        current_record.reset(token)


def stage(name: str) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Count a function's time towards the stage of this name. A stage's time leaves out the stages inside it."""

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        @wraps(function)
        def timed(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
            record = current_record.get()
            if record is None:
                return function(*args, **kwargs)
            counted_before, began = sum(record.stages.values()), time.perf_counter()
            result = function(*args, **kwargs)
            seconds, in_inner_stages = time.perf_counter() - began, sum(record.stages.values()) - counted_before
            record.stages[name] += seconds - in_inner_stages
            return result

        return timed

    return decorate
