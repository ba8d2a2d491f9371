"""What a runner runs, and what it needs of the place where that runs."""

import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from typing import Any, Generic, Protocol, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

R = TypeVar("R", covariant=True)

Tick = Callable[[], None]
TICK_S = 0.1


class Abandoned(BaseException):
    """Raised by a Tick when nobody wants the result. No `except Exception` in a solver can swallow it."""


class Work(Protocol[R]):
    """A pure piece of work. It and its result can be pickled, and the result is never None."""

    @property
    def key(self) -> Hashable | None:
        """Stands for everything that the result depends on. With None, the result is neither cached nor shared."""

    @property
    def seconds(self) -> float:
        """A rough estimate. It decides where the task runs and sizes the progress bar, and never changes a result."""

    def run(self, tick: Tick) -> R:
        """Call `tick` about every TICK_S seconds: it raises when the result is no longer wanted."""


class Stack(Protocol):
    """Does several tasks in one pass, each with the result that it would have alone.

    A task may name one in an attribute called `stack`. Tasks with the same stack are then sent off together, and are
    still cached one by one.
    """

    def run_together(self, tasks: Sequence[Any], tick: Tick) -> Sequence[Any]: ...


@dataclass(frozen=True, eq=False)
class Call(Generic[R]):
    """The task `function(*args, tick)`, for a module-level function."""

    key: Hashable | None
    seconds: float
    function: Callable[..., R]
    args: tuple[Any, ...] = ()

    def run(self, tick: Tick) -> R:
        return self.function(*self.args, tick)


def stack_of(task: Work[Any]) -> Stack | None:
    return getattr(task, "stack", None)


def run_batch(tasks: Sequence[Work[Any]], tick: Tick) -> Sequence[Any]:
    """What a worker does with one lone task, or with several of the same stack."""
    if stack := stack_of(tasks[0]):
        return stack.run_together(tasks, tick)
    return [task.run(tick) for task in tasks]


# BLAS and OpenMP get one thread: the matrices are small, and every back end then sums in the same order.
# This is for libraries that are not loaded yet.
ONE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)

_lock = threading.Lock()
_callers = 0
_blas_limit: Any = None


@contextmanager
def one_thread() -> Iterator[None]:
    """For any number of callers at once.

    OpenMP has a setting for each thread. BLAS has one for the whole process, so with a plain `threadpool_limits` the
    first caller to leave would lift the limit for the rest.
    """
    global _callers, _blas_limit
    import_module("scipy.linalg")  # it has a BLAS of its own, which would escape the limit if a fit loaded it
    libraries = _controller(len(sys.modules))
    with _lock:
        if not _callers:
            OpenBLASController.clear_controlling_thread(force=True)  # or else threadpoolctl may ignore this thread
            _blas_limit = libraries.select(user_api="blas").limit(limits=1)
        _callers += 1
    try:
        with libraries.select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                OpenBLASController.clear_controlling_thread(force=True)
                _blas_limit.restore_original_limits()
                OpenBLASController.clear_controlling_thread(force=True)


@lru_cache(maxsize=1)
def _controller(modules_imported: int) -> Any:
    """Finding the loaded libraries takes milliseconds, and only an import can change the answer."""
    return ThreadpoolController()


Batch = Sequence[Work[Any]]
Submit = Callable[[Batch], Future[Sequence[Any]]]


class Backend(Protocol):
    @property
    def window(self) -> int:
        """How many batches one caller should have under way, so that no worker waits for its next."""

    def open(self) -> AbstractContextManager[Submit]:
        """One caller's way to start batches. Leaving the context drops or stops those that have not finished."""

    def check(self) -> None:
        """Raise if waiting any longer is pointless."""

    def close(self) -> None: ...


class ThisThread:
    window = 1

    def __init__(self, tick: Tick) -> None:
        self._tick = tick

    @contextmanager
    def open(self) -> Iterator[Submit]:
        with one_thread():
            yield self._run

    def _run(self, batch: Batch) -> Future[Sequence[Any]]:
        future: Future[Sequence[Any]] = Future()
        future.set_result(run_batch(batch, self._tick))
        return future

    def check(self) -> None:
        """A task that runs here always ends in a result or an error."""

    def close(self) -> None:
        """There is nothing to stop."""
