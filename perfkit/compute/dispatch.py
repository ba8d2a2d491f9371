"""Get tasks done on a back end, without doing any that another caller is doing.

A task is claimed only as it is handed over. So callers who want the same tasks share them out, and a quick caller never
waits for the far end of a slow caller's queue.
"""

import threading
from collections import deque
from collections.abc import Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from perfkit.compute.backend import Backend, Submit
from perfkit.compute.cache import Cache
from perfkit.compute.task import TICK_S, Stack, Task, Tick, stack_of

BATCH_SECONDS = 0.5  # small enough to lose little when a toggle flips, large enough to stack nets

# What is being computed anywhere in this process. A claim ends in the result, or in None if its holder gave up.
_claims: dict[tuple[Cache, Hashable], Future[Any]] = {}
_claims_lock = threading.Lock()


def batches(tasks: Sequence[Task[Any]]) -> list[list[Task[Any]]]:
    """Tasks of one stack go together, up to BATCH_SECONDS. Batches are in the order of their first tasks."""
    found: list[list[Task[Any]]] = []
    filling: dict[Stack, tuple[list[Task[Any]], float]] = {}
    for task in tasks:
        stack = stack_of(task)
        if stack is None:
            found.append([task])
            continue
        batch, seconds = filling.get(stack, ([], 0.0))
        if not batch or seconds + task.seconds > BATCH_SECONDS:
            batch, seconds = [], 0.0
            found.append(batch)
        batch.append(task)
        filling[stack] = batch, seconds + task.seconds
    return found


class Dispatch:
    """One caller's tasks, no two with the same key. Each wave is handed over before the next, and shares no batch.

    A caller that does not `share` claims nothing, so nobody ever waits for it.
    """

    def __init__(
        self, waves: Iterable[Sequence[Task[Any]]], backend: Backend, cache: Cache, *, share: bool = True
    ) -> None:
        self._backend, self._cache, self._share = backend, cache, share
        self._queued = deque(batch for wave in waves for batch in batches(wave))
        self._running: dict[Future[Any], list[Task[Any]]] = {}
        self._elsewhere: dict[Future[Any], Task[Any]] = {}  # by the other caller's claim
        self._held: set[Hashable] = set()

    def results(self, tick: Tick) -> Generator[tuple[Task[Any], Any], None, None]:
        """Each task with its result, as they finish. If `tick` raises or this is closed, the rest is abandoned."""
        try:
            with self._backend.open() as submit:
                while self._queued or self._running or self._elsewhere:
                    tick()
                    while self._queued and len(self._running) < self._backend.window:
                        yield from self._start(self._queued.popleft(), submit)
                    yield from self._collect()
        finally:
            for key in list(self._held):
                self._release(key, None)

    def _start(self, batch: list[Task[Any]], submit: Submit) -> Iterator[tuple[Task[Any], Any]]:
        """Yields what others have finished since this caller looked in the cache."""
        todo = []
        for task in batch:
            if task.key is None:
                todo.append(task)
            elif other := self._claim(task.key):
                self._elsewhere[other] = task
            elif (result := self._cache.get(task.key)) is not None:
                self._release(task.key, result)
                yield task, result
            else:
                todo.append(task)
        if todo:
            self._running[submit(todo)] = todo

    def _collect(self) -> Iterator[tuple[Task[Any], Any]]:
        finished = wait([*self._running, *self._elsewhere], TICK_S, FIRST_COMPLETED).done
        if not finished:
            self._backend.check()
        given_up = []
        for future in finished:
            if future in self._running:
                for task, result in zip(self._running.pop(future), future.result(), strict=True):
                    if task.key is not None:
                        self._cache.put(task.key, result)
                        self._release(task.key, result)
                    yield task, result
            elif future.result() is None:
                given_up.append(self._elsewhere.pop(future))
            else:
                yield self._elsewhere.pop(future), future.result()
        self._queued.extendleft(batches(given_up))

    def _claim(self, key: Hashable) -> Future[Any] | None:
        """Take the key for this caller, or else give the claim of whoever has it."""
        with _claims_lock:
            if other := _claims.get((self._cache, key)):
                return other
            if self._share:
                self._held.add(key)
                _claims[self._cache, key] = Future()
            return None

    def _release(self, key: Hashable, result: Any) -> None:
        if not self._share:
            return
        with _claims_lock:
            self._held.remove(key)
            claim = _claims.pop((self._cache, key))
        claim.set_result(result)
