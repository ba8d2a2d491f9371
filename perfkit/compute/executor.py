"""The one executor. This thread, a pool of worker processes and a Dask cluster are its back ends."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

import joblib

from perfkit.compute.cluster import Cluster
from perfkit.compute.pool import Pool
from perfkit.compute.worker import TICK_S, Tick, Work, one_thread

__all__ = ["Executor", "Tick", "default_jobs"]

T = TypeVar("T")
R = TypeVar("R")


def default_jobs() -> int:
    """Not every core: a login node has many, and many other users."""
    return min(4, int(joblib.cpu_count()))


class Backend(Protocol):
    def start(self, work: Work, tasks: Sequence[Any]) -> AbstractContextManager[list[Future[Any]]]:
        """One future a task. Leaving the context drops or stops whatever has not finished."""

    def check(self) -> None:
        """Raise if waiting any longer is pointless."""

    def close(self) -> None: ...


class Executor:
    """Runs tasks for any number of threads at once. Nothing is started until a job needs it.

    `jobs` is the number of worker processes. `isolate` sends heavy work to a process even when there is only one,
    so that a server stays responsive. With a `scheduler`, every job goes to Dask.
    """

    def __init__(self, jobs: int = 1, scheduler: str | None = None, *, isolate: bool = False) -> None:
        self.jobs = max(1, jobs)
        self.scheduler = scheduler
        self._backend: Backend | None = None
        if scheduler:
            self._backend = Cluster(scheduler)
        elif isolate or self.jobs > 1:
            self._backend = Pool(self.jobs)

    def run(
        self, work: Callable[[T, Tick], R], tasks: Sequence[T], *, heavy: bool, tick: Tick | None = None
    ) -> Iterator[tuple[int, R]]:
        """Yield (index of the task, its result) as tasks finish.

        `work` is a module-level function that calls its Tick about every 0.1 s. `tick` is called as often, on this
        thread. If it raises, or the iterator is closed, the rest of the job is abandoned.
        """
        tick = tick or (lambda: None)
        if not tasks:
            return
        if self._backend and (heavy or self.scheduler):
            yield from _as_finished(self._backend, work, tasks, tick)
            return
        for index, task in enumerate(tasks):
            tick()
            with one_thread():
                result = work(task, tick)
            yield index, result

    def connect(self) -> None:
        """Find out now, rather than at the first job, whether the scheduler can be reached."""
        if isinstance(self._backend, Cluster):
            self._backend.connect()

    def close(self) -> None:
        """Stop the workers, or leave the cluster. The end of the process does the same."""
        if self._backend:
            self._backend.close()


def _as_finished(backend: Backend, work: Work, tasks: Sequence[Any], tick: Tick) -> Iterator[tuple[int, Any]]:
    with backend.start(work, tasks) as futures:
        waiting = {future: index for index, future in enumerate(futures)}
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        while waiting:
            try:
                future = finished.get(timeout=TICK_S)
            except Empty:
                backend.check()
            else:
                yield waiting.pop(future), future.result()
            # Results in hand go out first, so that the caller can keep them if it is about to be interrupted.
            if waiting and finished.empty():
                tick()
