"""One worker process of a pool, and the code that runs inside it."""

import os
import signal
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import Any

import loky

from perfkit.compute.backend import Batch
from perfkit.compute.task import Abandoned, run_batch
from perfkit.compute.threads import ONE_THREAD_ENVIRONMENT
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
