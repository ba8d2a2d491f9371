"""Work that is worth doing only while a server has nothing else to do. All that it leaves is in the cache."""

import threading
import time
from collections.abc import Callable, Hashable

from perfkit.compute.runner import Progress, Runner
from perfkit.compute.task import TICK_S, Abandoned
from perfkit.log import LOG, error_named

QUIET_S = 1.0  # a page that has just had its result is still drawing it, and may be about to ask for more
MOST_WISHES = 8


class IdleWork:
    """One wish for each owner, done newest first. It is dropped at the next tick of real work, and called again later.

    `runner` is a background one. `is_busy` says whether anyone has real work.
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
