"""Making the next batch while the network learns from this one."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from trainers.tasks.task import Batch


class Prefetched:
    """One thread makes all the batches, so they are the same as without it."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        self._batches = batches
        self.seconds_waited = 0.0

    def __iter__(self) -> Iterator[Batch]:
        with ThreadPoolExecutor(1) as maker:
            coming = maker.submit(next, self._batches, None)
            while True:
                began = time.monotonic()
                batch = coming.result()
                self.seconds_waited += time.monotonic() - began
                if batch is None:
                    return
                coming = maker.submit(next, self._batches, None)
                yield batch
