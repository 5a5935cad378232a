"""Making batches in other processes. They come back through shared memory, as a pipe would cost more than a step."""

import logging
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait
from typing import Any

import cv2
import numpy as np

from sdk.errors import SdkError, one_line
from trainers.tasks.task import Batch, Task

_SLOTS = 4  # the batches that a worker may make ahead
_RARE = 2  # good batches that must lie between two failures

logger = logging.getLogger(__name__)


class _Slots:
    """Shared memory for a few batches like the given one."""

    def __init__(self, context: Any, like: Batch) -> None:
        self._parts = [(context.RawArray("B", _SLOTS * each.nbytes), each.dtype, each.shape) for each in like]

    def __getitem__(self, index: int) -> list[np.ndarray]:
        return [np.frombuffer(memory, dtype).reshape(_SLOTS, *shape)[index] for memory, dtype, shape in self._parts]


class Workers:
    """Processes that make a task's batches without end. Start them before the framework has threads of its own."""

    def __init__(self, task: Task, size: int, count: int, seed: list[int]) -> None:
        # A fork shares the loaded data. Where forking is unsafe, each worker is sent a copy.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        like = next(task.batches(np.random.default_rng(0), size))
        self._slots: dict[Any, _Slots] = {}
        self._processes = []
        for number in range(count):
            ours, theirs = context.Pipe()
            self._slots[ours] = _Slots(context, like)
            arguments = task, size, [*seed, number], theirs, self._slots[ours]
            self._processes.append(context.Process(target=_work, args=arguments, daemon=True))
            self._processes[-1].start()
            theirs.close()
            for slot in range(_SLOTS):
                ours.send(slot)

    def take(self, block: bool) -> Batch | None:
        """A fresh batch, or None if none is ready and `block` is off."""
        ready: list[Any] = wait(list(self._slots), None if block else 0)
        if not ready:
            return None
        connection = ready[0]
        slots = self._slots[connection] = self._slots.pop(connection)  # to the back, so that each has its turn
        try:
            answer = connection.recv()
            if isinstance(answer, str):
                raise SdkError(f"a worker failed to make samples: {answer}")
            images, targets = (each.copy() for each in slots[answer])
            connection.send(answer)
        except (EOFError, ConnectionError):
            raise SdkError("a worker died, perhaps for lack of memory; resume with fewer --workers") from None
        return images, targets

    def close(self) -> None:
        """End the processes."""
        for process in self._processes:
            process.kill()
            process.join()


def _work(task: Task, size: int, seed: list[int], connection: Connection, slots: _Slots) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the trainer's to handle
    cv2.setNumThreads(0)
    if sys.platform != "win32":
        os.nice(5)  # on a full machine, the process that feeds the device goes first
    rng, parent = np.random.default_rng(seed), multiprocessing.parent_process()
    assert parent
    try:
        for batch in _endless_batches(task, rng, size):
            if parent.sentinel in wait([connection, parent.sentinel]):
                return
            slot = connection.recv()
            for shared, made in zip(slots[slot], batch, strict=True):
                shared[:] = made
            connection.send(slot)
    except (EOFError, ConnectionError):
        return  # the trainer is gone
    except Exception as error:
        connection.send(_where(error))
        wait([parent.sentinel])  # stay, so that the trainer reads this before it finds the pipe closed


def _endless_batches(task: Task, rng: np.random.Generator, size: int) -> Iterator[Batch]:
    """One odd sample in millions must not end a long run, so a rare failure is named and passed over."""
    since_failure = _RARE
    while True:
        try:
            for batch in task.batches(rng, size):
                since_failure += 1
                yield batch
        except Exception as error:
            if since_failure < _RARE:
                raise
            since_failure = 0
            logger.warning("skipped a batch: %s", _where(error))


def _where(error: Exception) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {place.filename}:{place.lineno}: {one_line(error)}"
