"""Spreading tasks over this machine's cores with joblib."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

import joblib

from cdmix.runtime.errors import RunError

# More would only take memory, and a slip such as 2000 jobs would take all of it.
_MOST_JOBS_A_CORE = 4


class ExecutorBackend(joblib.ParallelBackendBase):  # type: ignore[misc]
    """joblib's back end for any executor."""

    supports_retrieve_callback = True

    def __init__(self, executor: Executor) -> None:
        super().__init__(nesting_level=0)
        self._executor = executor

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Callable[[Future[Any]], None]) -> Future[Any]:
        try:
            future = self._executor.submit(func)
        except Exception as error:  # joblib submits from callbacks, where an error would be lost and the run hang.
            future = Future()
            future.set_exception(error)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()


@contextmanager
def local_workers(jobs: int | None, tasks: int) -> Iterator[joblib.Parallel]:
    """Worker processes, one for each core unless `jobs` says otherwise."""
    jobs = min(jobs or joblib.cpu_count(), _MOST_JOBS_A_CORE * joblib.cpu_count(), tasks)
    # A forked worker starts with pgmpy loaded, which otherwise takes longer than the paper's whole study.
    # Forking is safe only on Linux, and only with no other thread.
    forks = sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon
    if jobs == 1 or not forks:
        yield joblib.Parallel(jobs, backend="loky", return_as="generator")
        return
    lifeline = os.pipe()
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _follow_parent, lifeline)
    try:
        yield joblib.Parallel(jobs, backend=ExecutorBackend(pool), return_as="generator", pre_dispatch="4 * n_jobs")
    finally:
        for end in lifeline:
            os.close(end)
        pool.shutdown()


def _follow_parent(read_end: int, write_end: int) -> None:
    """End this worker as soon as its parent closes the pipe, which even `kill -9` does."""

    def wait() -> None:
        os.read(read_end, 1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.close(write_end)
    threading.Thread(target=wait, daemon=True).start()


def run_in_order[Result](
    workers: joblib.Parallel, tasks: Iterable[Callable[[], Result]], consume: Callable[[Result], None]
) -> None:
    """Run the tasks, and pass their results to `consume` in the tasks' order."""
    # A task takes no arguments because Dask would store large ones on a single worker, and lose them with it.
    results = workers(joblib.delayed(task)() for task in tasks)
    try:
        for result in results:
            consume(result)
    except BrokenExecutor as error:
        raise RunError(
            "a worker died, perhaps for lack of memory. The same command carries on; try fewer `jobs=`."
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that an error left undone.
            results.close()
