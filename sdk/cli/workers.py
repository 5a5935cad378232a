"""Spreading a job over the cores, with the results in order and few in flight."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import cv2

from sdk.errors import SdkError
from sdk.runtime.batching import chunks

Record = dict[str, Any]
Job = Callable[[str], Record]

_CHUNK = 8
_WORTH_PROCESSES = 200  # pictures; for fewer, starting processes costs more than threads lose to the GIL
_job: Job


def run_in_order(job: Job, paths: list[str], workers: int, shares_device: bool) -> Iterator[Record]:
    if min(workers, len(paths)) <= 1:
        yield from map(job, paths)
        return
    import multiprocessing
    from concurrent import futures

    pool: futures.Executor
    if shares_device or len(paths) < _WORTH_PROCESSES:
        pool, size = futures.ThreadPoolExecutor(workers, initializer=_adopt, initargs=(job,)), 1
    else:
        pool, size = futures.ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (job,)), _CHUNK
    running: deque[futures.Future[list[Record]]] = deque()
    try:
        for chunk in chunks(paths, size):
            running.append(pool.submit(_work, chunk))
            if len(running) > 4 * workers:
                yield from running.popleft().result()
        for future in running:
            yield from future.result()
    except futures.BrokenExecutor as error:
        raise SdkError("a worker died, perhaps for lack of memory; run again with fewer --workers") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(job: Job) -> None:
    global _job
    _job = job


def _start(job: Job) -> None:
    import multiprocessing

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    _adopt(job)
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _work(paths: list[str]) -> list[Record]:
    return [_job(path) for path in paths]
