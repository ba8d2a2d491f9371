"""A bounded pool of worker processes, shared fairly between the jobs of many threads."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from joblib.externals import loky

from perfkit.compute.worker import ONE_THREAD_ENVIRONMENT, TICK_S, Abandoned, Work, one_thread
from perfkit.errors import PerfkitError

SPARE_WORKERS = 2  # for jobs that would otherwise wait behind someone else's long tasks
ATTEMPTS = 3
GRACE_S = 2.0  # an abandoned task that has not reached a Tick by then is killed with its process
NICENESS = 10


@dataclass(eq=False)
class _Job:
    work: Work
    queued: deque[tuple[Any, Future[Any]]]
    running: int = 0
    last_served: float = 0.0
    abandoned: bool = False


class Pool:
    """Runs `size` tasks at once. A job with nothing running may also take one of a few spare workers."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._jobs: list[_Job] = []
        self._idle: list[_Worker] = []
        self._busy: set[threading.Thread] = set()

    @contextmanager
    def start(self, work: Work, tasks: Sequence[Any]) -> Iterator[list[Future[Any]]]:
        futures: list[Future[Any]] = [Future() for _ in tasks]
        job = _Job(work, deque(zip(tasks, futures, strict=True)))
        try:
            with self._lock:
                self._jobs.append(job)
                self._dispatch()
            yield futures
        finally:
            with self._lock:
                job.abandoned = True
                self._jobs.remove(job)

    def check(self) -> None:
        """A local task always ends in a result or an error."""

    def close(self) -> None:
        with self._lock:
            busy = list(self._busy)
        for thread in busy:
            thread.join()
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.stop()

    def _dispatch(self) -> None:
        """Give each free worker to the job that has the fewest. The caller holds the lock."""
        while waiting := [job for job in self._jobs if job.queued]:
            job = min(waiting, key=lambda job: (job.running, job.last_served))
            if len(self._busy) >= self._size + (0 if job.running else SPARE_WORKERS):
                return
            job.running += 1
            job.last_served = time.monotonic()
            worker = self._idle.pop() if self._idle else _Worker()
            thread = threading.Thread(target=self._attend, args=(worker, job, *job.queued.popleft()), daemon=True)
            self._busy.add(thread)
            thread.start()

    def _attend(self, worker: "_Worker", job: _Job, task: Any, future: Future[Any]) -> None:
        try:
            future.set_result(worker.run(job, task))
        except BaseException as error:  # noqa: BLE001 (the job's own thread raises it)
            future.set_exception(error)
        with self._lock:
            job.running -= 1
            self._busy.remove(threading.current_thread())
            self._idle.append(worker)
            self._dispatch()


class _Worker:
    """One process with a loky executor of its own, because a death breaks every task in an executor."""

    def __init__(self) -> None:
        self._process: Any = None
        self._stop_signal: Any = None

    def run(self, job: _Job, task: Any) -> Any:
        for _ in range(ATTEMPTS):
            if self._process is None:
                self._spawn()
            try:
                return self._await(self._process.submit(_run_in_worker, job.work, task), job)
            except loky.BrokenProcessPool as error:
                self.stop()
                died = error
        raise PerfkitError(
            f"A worker process died {ATTEMPTS} times on the same folds, most likely for lack of memory.",
            "Use fewer jobs, a smaller model or fewer runs.",
        ) from died

    def stop(self) -> None:
        if self._process is not None:
            self._process.shutdown(kill_workers=True)
            self._process = None

    def _spawn(self) -> None:
        # A semaphore, unlike an event, has no lock for a dying process to take with it.
        self._stop_signal = loky.backend.get_context().Semaphore(0)
        self._process = loky.ProcessPoolExecutor(
            1, initializer=_set_up_worker, initargs=(self._stop_signal, os.getpid()), env=ONE_THREAD_ENVIRONMENT
        )

    def _await(self, future: Future[Any], job: _Job) -> Any:
        while not job.abandoned:
            if wait([future], timeout=TICK_S).done:
                return future.result()
        self._stop_signal.release()
        if wait([future], timeout=GRACE_S).done:
            self._stop_signal.acquire(False)  # in case the task ended without seeing it
        else:
            self.stop()
        raise Abandoned


# The rest runs in the worker.

_stop_signal: Any = None


def _set_up_worker(stop_signal: Any, parent: int) -> None:
    global _stop_signal
    _stop_signal = stop_signal
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the parent answers it
    if hasattr(os, "nice"):
        os.nice(NICENESS)
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _tick() -> None:
    if _stop_signal.acquire(False):
        raise Abandoned


def _run_in_worker(work: Work, task: Any) -> Any:
    _tick()
    with one_thread():
        return work(task, _tick)
