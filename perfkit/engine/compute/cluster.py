"""Sending tasks to a Dask scheduler. Dask itself runs a lost worker's tasks again elsewhere."""

import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from perfkit.engine.compute.backend import Abandoned, Batch, Submit, one_thread, run_batch
from perfkit.errors import PerfkitError
from perfkit.version import __version__

CONNECT_S = 5
NO_WORKERS_S = 120.0  # long enough for a batch system to replace a worker
CHECK_EVERY_S = 2.0
ASK_EVERY_S = 1.0  # how often a running batch asks the scheduler whether it is still wanted
FEWEST_UNDER_WAY = 8  # batches; an adaptive cluster grows only when it sees work waiting
SAME_INSTALL = "Start the scheduler and its workers from the same perfkit installation as this one."


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        self._lock = threading.Lock()
        self._client: Any = None
        self.window = FEWEST_UNDER_WAY
        self._last_checked = self._last_worker_seen = 0.0

    @contextmanager
    def open(self) -> Iterator[Submit]:
        client = self.connect()
        self._last_worker_seen = time.monotonic()
        self._count_workers()
        name = f"perfkit-{uuid4().hex}"
        submitted: list[Any] = []

        def submit(batch: Batch) -> Future[Sequence[Any]]:
            self.check()
            future: Future[Sequence[Any]] = Future()
            # As bytes, so that Dask does not search the tasks for its own collections. Every caller's first batch
            # outranks any caller's second, so a newcomer does not queue behind long work.
            place = len(submitted)
            remote = client.submit(
                _run_on_worker, __version__, name, pickle.dumps(batch), key=f"{name}-{place}", priority=-place
            )
            remote.add_done_callback(partial(self._fetch, future))
            submitted.append(remote)
            return future

        try:
            yield submit
        finally:
            abandoned = any(not remote.done() for remote in submitted)
            for remote in submitted:
                remote.release()
            if abandoned and client.status == "running":
                _stop_running(name, client)

    def check(self) -> None:
        if time.monotonic() - self._last_checked >= CHECK_EVERY_S:
            self._count_workers()

    def _count_workers(self) -> None:
        now = self._last_checked = time.monotonic()
        client = self._client
        if client is None or client.status != "running":
            raise self._lost()
        try:
            workers = client.nthreads()
        except OSError as error:
            raise self._lost() from error
        self.window = max(FEWEST_UNDER_WAY, 2 * sum(workers.values()))
        if workers:
            self._last_worker_seen = now
        elif now - self._last_worker_seen > NO_WORKERS_S:
            raise PerfkitError(
                f"The Dask scheduler at {self._address} has had no workers for {NO_WORKERS_S:.0f} seconds.",
                "Start some, or wait until their batch jobs run, then try again.",
            )

    def close(self) -> None:
        with self._lock:
            self._wait_while_reconnecting()
            self._disconnect()

    def _disconnect(self) -> None:
        if self._client is not None:
            with suppress(OSError):
                self._client.close(timeout=CONNECT_S)
            self._client = None

    def _wait_while_reconnecting(self) -> None:
        """A client that lost its scheduler retries for CONNECT_S. Closed halfway, it may leave a socket open."""
        deadline = time.monotonic() + 2 * CONNECT_S
        while self._client is not None and self._client.status == "connecting" and time.monotonic() < deadline:
            time.sleep(0.05)

    def connect(self) -> Any:
        try:
            import dask.config
            import distributed
        except ImportError as error:
            raise PerfkitError(
                "Scoring on a cluster needs Dask, which is not installed.",
                "Install perfkit with its cluster extra, perfkit[cluster], or leave out --scheduler.",
            ) from error
        with self._lock:
            self._wait_while_reconnecting()
            if self._client is not None and self._client.status == "running":
                return self._client
            self._disconnect()
            # Dask suggests scattering large arguments, but scattered data is lost with the worker that holds it.
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "100GB"})
            # In two steps, so that one that fails to connect can be closed. Left to the garbage collector, it may be
            # closed just as the next one starts, and the two then wait for each other.
            client = distributed.Client.__new__(distributed.Client)
            try:
                distributed.Client.__init__(client, self._address, timeout=CONNECT_S, set_as_default=False)
            except (OSError, ValueError, TypeError, RuntimeError) as error:
                if client.status == "connecting":
                    client.close(timeout=CONNECT_S)
                raise PerfkitError(
                    f"No Dask scheduler answers at {self._address}.",
                    "Check that it is running and that the address has the form tcp://HOST:PORT, "
                    "or leave out --scheduler to score on this machine.",
                ) from error
            self._client = client
            return client

    def _fetch(self, future: Future[Any], remote: Any) -> None:
        from distributed import KilledWorker

        try:
            future.set_result(remote.result())
        except KilledWorker:
            cause = "Several Dask workers died on the same folds, most likely for lack of memory."
            future.set_exception(PerfkitError(cause, "Give each worker more memory, or use a smaller model."))
        except (ImportError, pickle.UnpicklingError) as error:
            future.set_exception(PerfkitError(f"The Dask cluster cannot load perfkit: {error}.", SAME_INSTALL))
        except (CancelledError, OSError):
            future.set_exception(self._lost())
        except BaseException as error:  # noqa: BLE001 (the job's own thread raises it)
            future.set_exception(error)
        # While Dask holds a result for us, it computes it again whenever the worker that has it leaves.
        remote.release()

    def _lost(self) -> PerfkitError:
        return PerfkitError(
            f"The connection to the Dask scheduler at {self._address} was lost.", "Start it again, then retry."
        )


def _stop_running(name: str, client: Any) -> None:
    """Dask drops a released task that is waiting, but lets one that has started run to its end."""
    from distributed import Event

    with suppress(OSError):
        Event(name, client).set()


def _run_on_worker(version: str, name: str, payload: bytes) -> Any:
    from distributed import Event

    if version != __version__:
        raise PerfkitError(f"A Dask worker has perfkit {__version__}, and this is {version}.", SAME_INSTALL)
    asked = time.monotonic()

    def tick() -> None:
        nonlocal asked
        if time.monotonic() - asked > ASK_EVERY_S:
            asked = time.monotonic()
            if Event(name).is_set():
                raise Abandoned

    batch = pickle.loads(payload)  # written by Cluster.open, never by a user
    with one_thread(), suppress(Abandoned):
        return run_batch(batch, tick)
