"""A bounded pool of worker processes, shared fairly between the threads that call on it."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import loky

from perfkit.engine.compute.backend import ONE_THREAD_ENVIRONMENT, Abandoned, Batch, Submit, run_batch
from perfkit.errors import PerfkitError

ATTEMPTS = 3
GRACE_S = 2.0  # an abandoned task that has not reached a Tick by then is killed with its process
BACKGROUND_GRACE_S = 20.0  # on a busy machine it hardly runs, and no real work needs its process
NICENESS = 10
MOST_NICENESS = 19


class Worker:
    """One process with a loky executor of its own, because a death breaks every task in an executor."""

    def __init__(self, *, background: bool = False) -> None:
        self._background = background  # for life: only root may raise a process's priority again
        self._process: Any = None
        self._stop_signal: Any = None

    def run(self, batch: Batch, abandoned: Future[None]) -> Any:
        """The batch's results. Raises Abandoned, once the batch has stopped, if `abandoned` is resolved first."""
        for _ in range(ATTEMPTS):
            if self._process is None:
                self._spawn()
            try:
                return self._await(self._process.submit(_run_in_worker, batch), abandoned)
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
        arguments = self._stop_signal, os.getpid(), self._background
        self._process = loky.ProcessPoolExecutor(
            1, initializer=_set_up_worker, initargs=arguments, env=ONE_THREAD_ENVIRONMENT
        )

    def _await(self, future: Future[Any], abandoned: Future[None]) -> Any:
        if future in wait([future, abandoned], return_when=FIRST_COMPLETED).done:
            return future.result()
        self._stop_signal.release()
        if wait([future], timeout=BACKGROUND_GRACE_S if self._background else GRACE_S).done:
            self._stop_signal.acquire(False)  # in case the task ended without seeing it
        else:
            self.stop()
        raise Abandoned


# The rest runs in the worker.

_stop_signal: Any = None


def _set_up_worker(stop_signal: Any, parent: int, background: bool) -> None:
    global _stop_signal
    _stop_signal = stop_signal
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the parent answers it
    if hasattr(os, "nice"):
        os.nice(MOST_NICENESS if background else NICENESS)
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    if background and hasattr(os, "SCHED_IDLE"):
        with suppress(OSError):  # some sandboxes refuse it
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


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


SPARE_WORKERS = 2  # for callers that would otherwise wait behind someone else's long tasks
MOST_BACKGROUND_WORKERS = 2


@dataclass(eq=False)
class _Caller:
    background: bool = False
    queued: deque[tuple[Batch, Future[Any]]] = field(default_factory=deque)
    running: int = 0
    last_served: float = 0.0
    abandoned: Future[None] = field(default_factory=Future)


@dataclass
class _Crew:
    """Workers of one priority."""

    free: list[Worker] = field(default_factory=list)
    busy: set[threading.Thread] = field(default_factory=set)


class Pool:
    """Runs `size` batches at once. A caller with nothing running may also take one of a few spare workers.

    Background work has processes of its own, at the system's lowest priority, so that real work never waits for a
    batch that is slow to stop. It starts no batch while anyone has real work.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self.window = 2 * size
        self._lock = threading.Lock()
        self._callers: list[_Caller] = []
        self._real, self._background = _Crew(), _Crew()
        self._warm_up: Batch | None = None
        self._warming: set[threading.Thread] = set()

    @property
    def is_warm(self) -> bool:
        """Whether any process has been started. Each takes a second or two to import its libraries."""
        return bool(self._real.free or self._real.busy or self._warming)

    def warm_up(self, batch: Batch) -> None:
        """Start the workers now. Each runs `batch`, to import its libraries, before it is given anyone's work."""
        with self._lock:
            if self._warm_up is None:
                self._warm_up = batch
                for _ in range(self._size - len(self._real.free) - len(self._real.busy)):
                    self._start_warming(batch)

    @contextmanager
    def open(self, *, background: bool = False) -> Iterator[Submit]:
        caller = _Caller(background)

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
                caller.abandoned.set_result(None)
                self._callers.remove(caller)
                self._dispatch()

    def check(self) -> None:
        """A local task always ends in a result or an error."""

    def close(self) -> None:
        with self._lock:
            threads = [*self._warming, *self._real.busy, *self._background.busy]
        for thread in threads:
            thread.join()
        with self._lock:
            workers = self._real.free + self._background.free
            self._real.free, self._background.free, self._warm_up = [], [], None
        for worker in workers:
            worker.stop()

    # The next five are called with the lock held.

    def _dispatch(self) -> None:
        """Give each free worker to the caller that has the fewest."""
        real = [caller for caller in self._callers if not caller.background]
        while waiting := [caller for caller in real or self._callers if caller.queued]:
            caller = min(waiting, key=lambda caller: (caller.running, caller.last_served))
            worker = self._worker_for(caller) if real else self._background_worker()
            if worker is None:
                return
            self._hand_over(worker, caller)

    def _worker_for(self, caller: _Caller) -> Worker | None:
        if len(self._real.busy) >= self._size + (0 if caller.running else SPARE_WORKERS):
            return None
        if self._real.free:
            return self._real.free.pop()
        if self._warm_up is None:
            return Worker()
        # A busy worker is usually free again long before a new one is ready. The batch goes to whichever is first.
        if not self._warming:
            self._start_warming(self._warm_up)
        return None

    def _background_worker(self) -> Worker | None:
        if len(self._background.busy) >= min(self._size, MOST_BACKGROUND_WORKERS):
            return None
        return self._background.free.pop() if self._background.free else Worker(background=True)

    def _hand_over(self, worker: Worker, caller: _Caller) -> None:
        caller.running += 1
        caller.last_served = time.monotonic()
        crew = self._background if caller.background else self._real
        arguments = crew, worker, caller, *caller.queued.popleft()
        thread = threading.Thread(target=self._attend, args=arguments, daemon=True)
        crew.busy.add(thread)
        thread.start()

    def _start_warming(self, batch: Batch) -> None:
        thread = threading.Thread(target=self._warm, args=(batch,), daemon=True)
        self._warming.add(thread)
        thread.start()

    # The rest runs on a thread for each busy worker.

    def _warm(self, batch: Batch) -> None:
        worker = Worker()
        try:
            worker.run(batch, Future())
        except Exception:  # noqa: BLE001 (the next batch meets the same fault, and has a caller to tell)
            worker.stop()
        with self._lock:
            self._warming.remove(threading.current_thread())
            self._real.free.append(worker)
            self._dispatch()

    def _attend(self, crew: _Crew, worker: Worker, caller: _Caller, batch: Batch, future: Future[Any]) -> None:
        try:
            future.set_result(worker.run(batch, caller.abandoned))
        except BaseException as error:  # noqa: BLE001 (the caller's own thread raises it)
            future.set_exception(error)
        with self._lock:
            caller.running -= 1
            crew.busy.remove(threading.current_thread())
            crew.free.append(worker)
            self._dispatch()


@dataclass(frozen=True)
class Background:
    """A pool as the back end of work that nobody is waiting for."""

    pool: Pool
    window: int = MOST_BACKGROUND_WORKERS

    def open(self) -> AbstractContextManager[Submit]:
        return self.pool.open(background=True)

    def check(self) -> None:
        self.pool.check()

    def close(self) -> None:
        """The pool is its owner's to close."""
