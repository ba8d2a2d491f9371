"""A bounded pool of worker processes, shared fairly between the threads that call on it."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import loky

from perfkit.compute.backend import Batch, Submit
from perfkit.compute.task import TICK_S, Abandoned, run_batch
from perfkit.compute.threads import ONE_THREAD_ENVIRONMENT
from perfkit.errors import PerfkitError

SPARE_WORKERS = 2  # for callers that would otherwise wait behind someone else's long tasks
ATTEMPTS = 3
GRACE_S = 2.0  # an abandoned task that has not reached a Tick by then is killed with its process
NICENESS = 10


@dataclass(eq=False)
class _Caller:
    queued: deque[tuple[Batch, Future[Any]]] = field(default_factory=deque)
    running: int = 0
    last_served: float = 0.0
    abandoned: bool = False


class Pool:
    """Runs `size` batches at once. A caller with nothing running may also take one of a few spare workers."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.window = 2 * size
        self._lock = threading.Lock()
        self._callers: list[_Caller] = []
        self._idle: list[_Worker] = []
        self._busy: set[threading.Thread] = set()

    @property
    def is_warm(self) -> bool:
        """Whether any process has been started. Each takes a second or two to import its libraries."""
        return bool(self._idle or self._busy)

    @contextmanager
    def open(self) -> Iterator[Submit]:
        caller = _Caller()

        def submit(batch: Batch) -> Future[Sequence[Any]]:
            future: Future[Sequence[Any]] = Future()
            with self._lock:
                caller.queued.append((batch, future))
                self._dispatch()
            return future

        with self._lock:
            self._callers.append(caller)
        try:
            yield submit
        finally:
            with self._lock:
                caller.abandoned = True
                self._callers.remove(caller)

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
        """Give each free worker to the caller that has the fewest. Called with the lock held."""
        while waiting := [caller for caller in self._callers if caller.queued]:
            caller = min(waiting, key=lambda caller: (caller.running, caller.last_served))
            if len(self._busy) >= self._size + (0 if caller.running else SPARE_WORKERS):
                return
            caller.running += 1
            caller.last_served = time.monotonic()
            worker = self._idle.pop() if self._idle else _Worker()
            thread = threading.Thread(target=self._attend, args=(worker, caller, *caller.queued.popleft()), daemon=True)
            self._busy.add(thread)
            thread.start()

    def _attend(self, worker: "_Worker", caller: _Caller, batch: Batch, future: Future[Any]) -> None:
        try:
            future.set_result(worker.run(caller, batch))
        except BaseException as error:  # noqa: BLE001 (the caller's own thread raises it)
            future.set_exception(error)
        with self._lock:
            caller.running -= 1
            self._busy.remove(threading.current_thread())
            self._idle.append(worker)
            self._dispatch()


class _Worker:
    """One process with a loky executor of its own, because a death breaks every task in an executor."""

    def __init__(self) -> None:
        self._process: Any = None
        self._stop_signal: Any = None

    def run(self, caller: _Caller, batch: Batch) -> Any:
        for _ in range(ATTEMPTS):
            if self._process is None:
                self._spawn()
            try:
                return self._await(self._process.submit(_run_in_worker, batch), caller)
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

    def _await(self, future: Future[Any], caller: _Caller) -> Any:
        while not caller.abandoned:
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


def _run_in_worker(batch: Batch) -> Any:
    _tick()
    return run_batch(batch, _tick)
