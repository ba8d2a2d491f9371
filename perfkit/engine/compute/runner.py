"""The one way to get work done: look in the cache, fan out the rest, report progress and keep the results."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from copy import copy
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Self, TypeVar

import loky

from perfkit.engine.compute.backend import TICK_S, Backend, Call, Stack, Submit, ThisThread, Tick, Work, stack_of
from perfkit.engine.compute.cache import SHARED_CACHE, Cache
from perfkit.engine.compute.cluster import Cluster
from perfkit.engine.compute.pool import Background, Pool

BATCH_SECONDS = 0.5  # small enough to lose little when a toggle flips, large enough to stack nets

# What is being computed anywhere in this process. A claim ends in the result, or in None if its holder gave up.
_claims: dict[tuple[Cache, Hashable], Future[Any]] = {}
_claims_lock = threading.Lock()


def batches(tasks: Sequence[Work[Any]]) -> list[list[Work[Any]]]:
    """Tasks of one stack go together, up to BATCH_SECONDS. Batches are in the order of their first tasks."""
    found: list[list[Work[Any]]] = []
    filling: dict[Stack, tuple[list[Work[Any]], float]] = {}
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

    A task is claimed only as it is handed over. So callers who want the same tasks share them out, and a quick caller
    never waits for the far end of a slow caller's queue. A caller that does not `share` claims nothing, so
    nobody ever waits for it.
    """

    def __init__(
        self, waves: Iterable[Sequence[Work[Any]]], backend: Backend, cache: Cache, *, share: bool = True
    ) -> None:
        self._backend, self._cache, self._share = backend, cache, share
        self._queued = deque(batch for wave in waves for batch in batches(wave))
        self._running: dict[Future[Any], list[Work[Any]]] = {}
        self._elsewhere: dict[Future[Any], Work[Any]] = {}  # by the other caller's claim
        self._held: set[Hashable] = set()

    def results(self, tick: Tick) -> Generator[tuple[Work[Any], Any], None, None]:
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

    def _start(self, batch: list[Work[Any]], submit: Submit) -> Iterator[tuple[Work[Any], Any]]:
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

    def _collect(self) -> Iterator[tuple[Work[Any], Any]]:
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


R = TypeVar("R")

HEAVY_SECONDS = 1.0  # below this, sending work to another process costs more than it saves
SERVER_SHARE = 0.5  # of that is heavy for a server, whose workers are warm and whose pages need this process
COLD_START = 3  # times as much work is needed before starting the worker processes pays


def default_jobs() -> int:
    """Not every core: a login node has many, and many other users."""
    return min(4, int(loky.cpu_count()))


@dataclass(frozen=True)
class Progress:
    done: float = 0.0  # from 0 to 1
    errors: Mapping[str, float] = field(default_factory=dict)  # of the held-out applications that are finished


def _unwatched(progress: Progress) -> None:
    """Stands for the report of a runner whose progress nobody has asked for."""


class Runner:
    """Runs tasks for any number of threads at once. Nothing is started until some task needs it.

    `jobs` is the number of worker processes. `isolate` sends heavy work to a process even when there is only one,
    so that a server stays responsive. With a `scheduler`, all work goes to Dask.
    """

    def __init__(
        self, jobs: int = 1, scheduler: str | None = None, *, isolate: bool = False, cache: Cache = SHARED_CACHE
    ) -> None:
        self.jobs = max(1, jobs)
        self.scheduler = scheduler
        self.cache = cache
        self._isolate = isolate
        self._report: Callable[[Progress], None] = _unwatched
        self._workers: Backend | None = None
        if scheduler:
            self._workers = Cluster(scheduler)
        elif isolate or self.jobs > 1:
            self._workers = Pool(self.jobs)

    def map(
        self,
        tasks: Sequence[Work[R]],
        errors_from: Callable[[int, R], Mapping[str, float]] | None = None,
        waves: Sequence[int] | None = None,
    ) -> list[R]:
        """The result of each task, in order. Tasks with the same key are done once.

        While there is work left and progress is reported, `errors_from` is given each result with its task's index, and
        what it returns is added to `Progress.errors`. `waves` has a number for each task. A server's workers take the
        lowest first, which gives early results for a little more work in all.
        """
        results, missing = self._look_up(tasks)
        if not missing:
            return results
        todo = [places[0] for places in missing.values()]
        total = sum(tasks[place].seconds for place in todo)
        spent = 0.0
        errors: dict[str, float] = {}

        def keep(place: int, result: R) -> None:
            results[place] = result
            if errors_from and self._report is not _unwatched:
                errors.update(errors_from(place, result))

        def tick() -> None:
            self._report(Progress(min(1.0, spent / total) if total else 0.0, dict(errors)))

        for place, cached in enumerate(results):
            if cached is not None:
                keep(place, cached)
        workers = self._workers if self._worth_a_worker(total) else None
        is_real = not isinstance(workers, Background)
        is_watched = workers is not None and self._isolate and is_real
        by_wave: dict[int, list[Work[R]]] = defaultdict(list)
        for place in todo:
            by_wave[waves[place] if waves and is_watched else 0].append(tasks[place])
        in_order = [by_wave[wave] for wave in sorted(by_wave)]
        dispatch = Dispatch(in_order, workers or ThisThread(tick), self.cache, share=is_real)
        with closing(dispatch.results(tick)) as finished:
            for task, result in finished:
                spent += task.seconds
                for place in missing[_identity(task)]:
                    keep(place, result)
        return results

    def run(self, task: Work[R]) -> R:
        return self.map([task])[0]

    def is_quick(self, tasks: Sequence[Work[Any]]) -> bool:
        """Whether they are cached, or will take about a second at most."""
        return not self._is_heavy(self.seconds_left(tasks))

    def seconds_left(self, tasks: Sequence[Work[Any]]) -> float:
        """The estimate for those that are not cached."""
        _, missing = self._look_up(tasks)
        return sum(tasks[places[0]].seconds for places in missing.values())

    def _worth_a_worker(self, seconds: float) -> bool:
        if not isinstance(self._workers, Pool):
            return True  # neither a cluster's work nor background work is ever done here
        if self._isolate or self._workers.is_warm:
            return self._is_heavy(seconds)
        return seconds > COLD_START * HEAVY_SECONDS

    def _is_heavy(self, seconds: float) -> bool:
        return seconds > (SERVER_SHARE * HEAVY_SECONDS if self._isolate else HEAVY_SECONDS)

    def _look_up(self, tasks: Sequence[Work[Any]]) -> tuple[list[Any], dict[Hashable, list[int]]]:
        """The results with None for each that is not cached, and the places of every distinct task that is not."""
        results = [None if task.key is None else self.cache.get(task.key) for task in tasks]
        missing: dict[Hashable, list[int]] = {}
        for place, task in enumerate(tasks):
            if results[place] is None:
                missing.setdefault(_identity(task), []).append(place)
        return results, missing

    def reporting(self, report: Callable[[Progress], None]) -> Self:
        """The same workers and cache. `report` is called about every 0.1 s of work, and may raise to abandon it."""
        other = copy(self)
        other._report = report
        return other

    def stages(self, number: int) -> list[Self]:
        """A runner for each of several steps that follow one another, each with an equal share of the progress."""
        return [self.stage(place, number, errors={}) for place in range(number)]

    def stage(self, place: int, number: int, errors: Mapping[str, float] | None = None) -> Self:
        """The runner for one of those steps. It reports these `errors`, if given, in place of its own."""

        def report(progress: Progress) -> None:
            self._report(Progress((place + progress.done) / number, progress.errors if errors is None else errors))

        return self.reporting(report)

    def in_background(self) -> Self | None:
        """The same cache, for work that nobody is waiting for. It runs at the lowest priority, and never here.

        None without worker processes. That includes Dask, which cannot take a running task's worker back, and where
        more work may ask the batch system for more nodes.
        """
        if not isinstance(self._workers, Pool):
            return None
        other = copy(self)
        other._workers = Background(self._workers)
        return other

    def warm_up(self, module: str) -> None:
        """Have the worker processes start and import a module now, rather than at the first task. Does not wait."""
        if isinstance(self._workers, Pool):
            self._workers.warm_up([Call(None, 0, _import, (module,))])

    def caching_in(self, cache: Cache) -> Self:
        other = copy(self)
        other.cache = cache
        return other

    def on_this_thread(self) -> Self:
        """For tasks that must not outlive this process, or cannot be pickled."""
        other = copy(self)
        other._workers = None
        return other

    def connect(self) -> None:
        """Find out now, rather than at the first task, whether the scheduler can be reached."""
        if isinstance(self._workers, Cluster):
            self._workers.connect()

    def close(self) -> None:
        """Stop the workers, or leave the cluster. The end of the process does the same."""
        if self._workers:
            self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _import(module: str, tick: Tick) -> str:
    return import_module(module).__name__


def _identity(task: Work[Any]) -> Hashable:
    return ("no key", id(task)) if task.key is None else task.key
