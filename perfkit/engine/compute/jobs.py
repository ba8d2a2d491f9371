"""Work that goes on in the background, whoever is watching.

A job is a function of a runner. It may be stopped at any tick and called again later, so it should do nothing but
compute: the tasks that it had finished are then found in the cache."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar, cast

from cachetools import TTLCache

from perfkit.engine.compute.backend import TICK_S, Abandoned
from perfkit.engine.compute.runner import Progress, Runner
from perfkit.errors import PerfkitError
from perfkit.log import LOG, error_named

QUIET_S = 1.0  # a page that has just had its result is still drawing it, and may be about to ask for more
MOST_WISHES = 8


class IdleWork:
    """Work that fills the cache while a server has nothing else to do: one wish for each owner, newest first.

    A wish is dropped at the next tick of real work, and called again later. `runner` is a background one. `is_busy`
    says whether anyone has real work.
    """

    def __init__(self, runner: Runner, is_busy: Callable[[], bool]) -> None:
        self._runner, self._is_busy = runner, is_busy
        self._lock = threading.Lock()
        self._wishes: dict[Hashable, Callable[[Runner], object]] = {}  # by owner, oldest first
        self._has_thread = False

    def wish(self, owner: Hashable, function: Callable[[Runner], object]) -> None:
        """It replaces this owner's last."""
        with self._lock:
            self._wishes.pop(owner, None)
            self._wishes[owner] = function
            if len(self._wishes) > MOST_WISHES:
                del self._wishes[next(iter(self._wishes))]
            if not self._has_thread:
                threading.Thread(target=self._serve, name="perfkit idle work", daemon=True).start()
                self._has_thread = True

    def withdraw(self, owner: Hashable) -> None:
        with self._lock:
            self._wishes.pop(owner, None)

    def close(self) -> None:
        with self._lock:
            self._wishes.clear()

    def _serve(self) -> None:
        while True:
            self._wait_for_quiet()
            with self._lock:
                if not self._wishes:
                    self._has_thread = False
                    return
                owner, function = next(reversed(self._wishes.items()))
            if self._run(function):
                with self._lock:
                    if self._wishes.get(owner) is function:
                        del self._wishes[owner]

    def _wait_for_quiet(self) -> None:
        since = time.monotonic()
        while self._wishes and time.monotonic() - since < QUIET_S:
            time.sleep(TICK_S)
            if self._is_busy():
                since = time.monotonic()

    def _run(self, function: Callable[[Runner], object]) -> bool:
        """Whether it came to an end."""

        def report(progress: Progress) -> None:
            with self._lock:
                newest = next(reversed(self._wishes.values()), None)
            if newest is not function or self._is_busy():
                raise Abandoned

        try:
            function(self._runner.reporting(report))
        except Abandoned:
            return False
        except Exception as error:  # noqa: BLE001 (whoever really asks for this work is shown the error)
            LOG.warning("idle work failed error=%s", error_named(error))
        else:
            LOG.info("idle work finished")
        return True


T = TypeVar("T")

MOST_THREADS = 16
LONG_S = 1.0  # with every thread taken, a job that has run this long steps aside for one that has not started
MOST_FINISHED = 64
KEEP_FINISHED_S = 3600.0
KEEP_FAILED_S = 5.0  # long enough for its watchers to see the error; after that, asking again tries again


class Job(Generic[T]):
    """Made by `Jobs.submit`. Any thread may read it."""

    def __init__(self, jobs: "Jobs", key: Hashable, title: str, function: Callable[[Runner], T]) -> None:
        self.key = key
        self.title = title
        self.progress = Progress()
        self.error: BaseException | None = None
        self.cancelled = False
        self._jobs = jobs
        self._function = function
        self._result: T | None = None
        self._finished = threading.Event()
        self._finished_at = 0.0
        self._wanted_by: set[tuple[Hashable, Hashable | None]] = set()  # (owner, slot)

    @property
    def done(self) -> bool:
        """Whether it has ended: in a result, in an error or by being cancelled."""
        return self._finished.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether it is done after at most that many seconds."""
        return self._finished.wait(timeout)

    def result(self) -> T:
        """Waits for the end, and raises the job's error if it had one."""
        self.wait()
        if self.cancelled:
            raise PerfkitError("The work was cancelled.", "Start it again: the parts that were finished are kept.")
        if self.error:
            raise self.error
        return cast(T, self._result)

    def cancel(self, owner: Hashable) -> None:
        """This owner no longer wants it. It stops only if nobody else does."""
        self._jobs._withdraw(self, owner)


class Jobs:
    """The jobs of every user of one runner. `idle` takes work for the time between them, where the runner can do it."""

    def __init__(self, runner: Runner, most_threads: int = MOST_THREADS) -> None:
        self._runner = runner
        self._most_threads = most_threads
        self._lock = threading.Lock()
        self._unfinished: dict[Hashable, Job[Any]] = {}
        self._finished: TTLCache[Hashable, Job[Any]] = TTLCache(MOST_FINISHED, KEEP_FINISHED_S)
        self._new: deque[Job[Any]] = deque()
        self._paused: deque[Job[Any]] = deque()
        self._stepping_aside: set[Job[Any]] = set()
        self._threads = 0
        background = runner.in_background()
        self.idle = IdleWork(background, lambda: bool(self._unfinished)) if background else None

    def submit(
        self,
        key: Hashable,
        owner: Hashable,
        function: Callable[[Runner], T],
        *,
        slot: Hashable | None = None,
        title: str = "",
    ) -> Job[T]:
        """Start a job, or join the one with this key. The key stands for everything that the result depends on.

        An owner has one job at most in each `slot`, and gives up the one that was there. Without a slot, a job goes on
        until it ends or is cancelled.
        """
        with self._lock:
            job = self._find(key)
            if job is None or (job.error and time.monotonic() - job._finished_at > KEEP_FAILED_S):
                self._finished.pop(key, None)
                job = self._unfinished[key] = Job(self, key, title, function)
                LOG.info("job started user=%r title=%r", owner, title)
                self._new.append(job)
                self._start_a_thread()
            if slot is not None:
                for outdated in [other for other in self._unfinished.values() if other is not job]:
                    self._unwant(outdated, {(owner, slot)})
            if not job.done:
                job._wanted_by.add((owner, slot))
            return job

    def find(self, key: Hashable) -> Job[Any] | None:
        """A job that is under way or has lately finished. A cancelled one is forgotten."""
        with self._lock:
            return self._find(key)

    def running(self, owner: Hashable) -> list[Job[Any]]:
        """The unfinished jobs that this owner wants, oldest first."""
        with self._lock:
            return [job for job in self._unfinished.values() if any(who == owner for who, _ in job._wanted_by)]

    def close(self) -> None:
        """Cancel everything. The runner stays open."""
        if self.idle:
            self.idle.close()
        with self._lock:
            for job in list(self._unfinished.values()):
                self._unwant(job, set(job._wanted_by))

    def _withdraw(self, job: Job[Any], owner: Hashable) -> None:
        with self._lock:
            self._unwant(job, {(who, slot) for who, slot in job._wanted_by if who == owner})

    # The next three are called with the lock held.

    def _find(self, key: Hashable) -> Job[Any] | None:
        return self._unfinished.get(key) or self._finished.get(key)

    def _unwant(self, job: Job[Any], wants: set[tuple[Hashable, Hashable | None]]) -> None:
        job._wanted_by -= wants
        if job._wanted_by or job.done:
            return
        job.cancelled = True
        LOG.info("job cancelled title=%r", job.title)
        del self._unfinished[job.key]
        for queue in self._new, self._paused:
            if job in queue:
                queue.remove(job)
        job._finished.set()

    def _start_a_thread(self) -> None:
        if self._threads < self._most_threads:
            threading.Thread(target=self._serve, name="perfkit job", daemon=True).start()
            self._threads += 1

    # The rest runs on the jobs' own threads.

    def _serve(self) -> None:
        job = None
        while True:
            with self._lock:
                self._stepping_aside.discard(job)
                queue = self._new or self._paused
                if not queue:
                    self._threads -= 1
                    return
                job = queue.popleft()
            self._run(job)

    def _run(self, job: Job[Any]) -> None:
        began = time.monotonic()

        def report(progress: Progress) -> None:
            job.progress = progress
            if job.cancelled or (time.monotonic() - began > LONG_S and self._steps_aside(job)):
                raise Abandoned

        try:
            result = job._function(self._runner.reporting(report))
        except Abandoned:
            with self._lock:
                if not job.cancelled:
                    self._paused.append(job)
        except BaseException as error:  # noqa: BLE001 (whoever asks for the result raises it)
            self._finish(job, None, error)
        else:
            self._finish(job, result, None)

    def _steps_aside(self, job: Job[Any]) -> bool:
        with self._lock:
            if self._threads < self._most_threads or len(self._new) <= len(self._stepping_aside):
                return False
            self._stepping_aside.add(job)
            return True

    def _finish(self, job: Job[Any], result: Any, error: BaseException | None) -> None:
        with self._lock:
            if job.cancelled:
                return
            if error:
                LOG.warning("job failed title=%r error=%s", job.title, error_named(error))
            else:
                LOG.info("job finished title=%r", job.title)
            job._result, job.error, job._finished_at = result, error, time.monotonic()
            job.progress = Progress(1.0, job.progress.errors)
            self._finished[job.key] = self._unfinished.pop(job.key)
            job._finished.set()
