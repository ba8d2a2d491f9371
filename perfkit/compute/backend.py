"""What a runner needs of the place where tasks run, and the simplest such place: this thread."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from perfkit.compute.task import Task, Tick, run_batch
from perfkit.compute.threads import one_thread

Batch = Sequence[Task[Any]]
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
