"""Spreading a job over the cores or a Dask cluster, with the results in order and few in flight."""

import os
import pickle
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2

from sdk.cli.jobs import Job, Record
from sdk.errors import SdkError, one_line
from sdk.media.listing import is_video

Finished = tuple[str, list[Record]]  # a file, and its records

_PICTURES_A_PROCESS_TASK = 8
_PICTURES_A_CLUSTER_TASK = 32  # a task costs the scheduler about as much as a picture costs a worker
_TASKS_A_WORKER = 4  # in flight, so that one slow task does not leave the other workers idle
_WORTH_PROCESSES = 200  # pictures; for fewer, starting processes costs more than threads lose to the GIL
_MOST_PROCESSES_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more
_CONNECT_SECONDS = 10

_job_of_this_process: Job


def run_here(job: Job, paths: list[str], workers: int) -> Iterator[Finished]:
    """Run the job on this machine. Workers are threads if they share an accelerator, or if the job is short."""
    _hide_pillow_warnings()
    workers = min(workers, len(paths))
    if workers <= 1:
        return ((path, job(path)) for path in paths)
    is_short = len(paths) < _WORTH_PROCESSES and not any(map(is_video, paths))
    if is_short or job.device != "cpu":
        return _run_in_threads(job, paths, workers)
    if sys.platform == "win32":
        workers = min(workers, _MOST_PROCESSES_ON_WINDOWS)
    return _run_in_processes(job, paths, workers)


def run_on_cluster(job: Job, paths: list[str], address: str) -> Iterator[Finished]:
    """Run the job on the workers of a Dask scheduler, which repeats the tasks of a worker that dies."""
    from concurrent.futures import CancelledError

    from distributed import Client, KilledWorker
    from distributed.comm import resolve_address

    try:
        # A client that is given a malformed address hangs as it is dropped, so that is checked first.
        resolve_address(address)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SdkError(f"cannot reach a Dask scheduler at {address}: {one_line(error)}") from error
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            print(f"waiting for workers to join {address}", file=sys.stderr)
            client.wait_for_workers(1)
            threads = sum(client.nthreads().values())
        # Scattered data would be lost with its worker; a task's result is made again.
        shared_job = client.submit(pickle.loads, pickle.dumps(job), pure=False)

        def submit(task: list[str]) -> Any:
            return client.submit(_work, shared_job, [os.path.abspath(path) for path in task], pure=False)

        try:
            yield from _in_order(submit, _tasks(paths, _PICTURES_A_CLUSTER_TASK), threads)
        except KilledWorker as error:
            raise SdkError("the same files killed several workers, perhaps for lack of memory") from error
        except CancelledError as error:
            raise SdkError(f"lost the scheduler at {address}; with --out, the same command resumes") from error


def _run_in_threads(job: Job, paths: list[str], workers: int) -> Iterator[Finished]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(workers)
    try:
        yield from _in_order(lambda task: pool.submit(_work, job, task), _tasks(paths, 1), workers)
    finally:
        pool.shutdown(cancel_futures=True)


def _run_in_processes(job: Job, paths: list[str], workers: int) -> Iterator[Finished]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    tasks = _tasks(paths, _PICTURES_A_PROCESS_TASK)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_process, (job,))
    try:
        yield from _in_order(lambda task: pool.submit(_work_in_process, task), tasks, workers)
    except BrokenExecutor as error:
        raise SdkError("a worker died, perhaps for lack of memory; run again with fewer --workers") from error
    except BaseException:
        for worker in multiprocessing.active_children():  # Ctrl-C must not wait for the end of a long video
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _tasks(paths: list[str], most_pictures: int) -> Iterator[list[str]]:
    """The paths in runs. A video ends its run, so that no worker gets two while another has none."""
    task: list[str] = []
    for path in paths:
        task.append(path)
        if len(task) == most_pictures or is_video(path):
            yield task
            task = []
    if task:
        yield task


def _in_order(submit: Callable[[list[str]], Any], tasks: Iterable[list[str]], workers: int) -> Iterator[Finished]:
    """`submit` starts a task, and gives a future of its files' records."""
    running: deque[tuple[list[str], Any]] = deque()

    def finish_oldest() -> Iterator[Finished]:
        task, future = running.popleft()
        return zip(task, future.result(), strict=True)

    for task in tasks:
        running.append((task, submit(task)))
        if len(running) > _TASKS_A_WORKER * workers:
            yield from finish_oldest()
    while running:
        yield from finish_oldest()


def _work(job: Job, paths: list[str]) -> list[list[Record]]:
    return [job(path) for path in paths]


def _work_in_process(paths: list[str]) -> list[list[Record]]:
    return _work(_job_of_this_process, paths)


def _start_process(job: Job) -> None:
    global _job_of_this_process
    _job_of_this_process = job
    _hide_pillow_warnings()
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    import multiprocessing

    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _hide_pillow_warnings() -> None:
    """They name no file, and concern pictures that are read all the same: large ones, and those with odd EXIF data."""
    warnings.filterwarnings("ignore", module="PIL")
