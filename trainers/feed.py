"""The endless stream of batches that training learns from, made while the network is busy with the last one."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count

import numpy as np

from trainers.recipe import Schedule
from trainers.tasks.task import Batch, Task, stack
from trainers.workers import Workers

_RECENT_BYTES = 1_500_000_000  # the most memory for the samples that may be repeated


def steps_an_epoch(task: Task, schedule: Schedule) -> int:
    """How many batches an epoch has, in a run that is not timed."""
    return max(task.epoch_size // schedule.batch, 1)


class Feed:
    """With no workers, one thread makes the batches, and they depend on the seed and the epoch alone."""

    def __init__(self, task: Task, schedule: Schedule, seed: int, first_epoch: int, workers: int) -> None:
        self._task, self._schedule = task, schedule
        self.seconds_waited = 0.0
        self.fresh_batches = 0
        self._workers = Workers(task, schedule.batch, workers, [seed, first_epoch, 2]) if workers else None
        if self._workers:
            self._batches = self._from_workers(self._workers, np.random.default_rng([seed, first_epoch]))
        else:
            epochs = (self._epoch(np.random.default_rng([seed, index])) for index in count(first_epoch))
            self._batches = (batch for epoch in epochs for batch in epoch)
        self._thread = ThreadPoolExecutor(1)
        self._coming: Future[Batch] | None = None

    def take(self) -> Batch:
        """The next batch."""
        began = time.monotonic()
        batch = self._coming.result() if self._coming else next(self._batches)
        self.seconds_waited += time.monotonic() - began
        self._coming = self._thread.submit(lambda: next(self._batches))
        return batch

    def close(self) -> None:
        """End the workers and the thread."""
        if self._workers:
            self._workers.close()
        self._thread.shutdown()

    def _epoch(self, rng: np.random.Generator) -> Iterator[Batch]:
        """Fresh batches, and then their samples again in a new order, as often as the task shows each."""
        task, steps = self._task, steps_an_epoch(self._task, self._schedule)
        fresh_steps = max(steps // task.shows, 1)
        fresh = (batch for _ in count() for batch in task.batches(rng, self._schedule.batch))
        made = []
        for _ in range(fresh_steps):
            batch = next(fresh)
            self.fresh_batches += 1
            if task.shows > 1:
                made.append(batch)
            yield batch
        size = len(batch[0])
        rounds = (rng.permutation(fresh_steps * size).reshape(-1, size) for _ in count())
        order = (chosen for each in rounds for chosen in each)
        for _ in range(steps - fresh_steps):
            yield self._repeats(made, next(order), rng)

    def _from_workers(self, workers: Workers, rng: np.random.Generator) -> Iterator[Batch]:
        """A fresh batch whenever one is ready, and otherwise recent samples again, up to the task's limit."""
        most_shows = self._task.most_shows if self._schedule.minutes else self._task.shows
        recent: deque[Batch] = deque()
        for shown in count():
            batch = workers.take(block=shown >= most_shows * self.fresh_batches)
            if batch is None:
                size = len(recent[0][0])
                yield self._repeats(list(recent), rng.choice(len(recent) * size, size, replace=False), rng)
                continue
            self.fresh_batches += 1
            recent.append(batch)
            is_full = most_shows == 1 or len(recent) * sum(each.nbytes for each in batch) > _RECENT_BYTES
            if is_full and len(recent) > 1:
                recent.popleft()
            yield batch

    def _repeats(self, batches: list[Batch], chosen: np.ndarray, rng: np.random.Generator) -> Batch:
        """A batch of the chosen samples, which are numbered through all of `batches`."""
        places = (divmod(index, len(chosen)) for index in chosen.tolist())
        return stack(self._task.repeat((batches[at][0][row], batches[at][1][row]), rng) for at, row in places)
