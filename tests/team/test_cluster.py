"""The Dask back end, against a real scheduler with two workers."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import distributed
import pytest
from playwright.sync_api import expect

from perfkit.engine.compute import Call, MemoryCache, Runner, cluster
from perfkit.engine.score import score_runs
from perfkit.errors import PerfkitError
from perfkit.models.settings import ModelSettings
from perfkit.runs import build_runs
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.wording import percent
from tests.browser.driver import App
from tests.decisions.forecasting.test_workers import assert_forecasts_elsewhere_are_the_same
from tests.engine.compute import tasks
from tests.engine.compute.tasks import Flipped, flip_when, holders, results
from tests.servers import PERFKIT, free_port, serve, wait_until
from tests.team.parts import dask_cluster, dask_worker

pytestmark = pytest.mark.team


@pytest.fixture(scope="module")
def address():
    with dask_cluster(workers=2) as scheduler:
        yield scheduler.address


@pytest.fixture
def runner(address):
    with closing(Runner(scheduler=address)) as runner:
        yield runner


def test_the_cluster_gives_the_same_numbers_as_this_thread(runner):
    assert results(runner, tasks.solve, range(9)) == results(Runner(), tasks.solve, range(9))
    worker = results(runner, tasks.surroundings, [0])[0]
    assert worker["pid"] != os.getpid()
    assert worker["threads"] == {1}


def test_the_command_line_gets_the_same_numbers_from_the_cluster(address, runs_file):
    def score(*options):
        predictions = runs_file.with_name("predictions.csv")
        command = [*PERFKIT, "score", runs_file, "--json", "--predictions", predictions, *options]
        done = subprocess.run(command, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return (done.stdout, predictions.read_bytes()) if done.returncode == 0 else (done.returncode, done.stderr)

    local = score("--jobs", "1")
    assert '"error_pct"' in local[0]
    assert score("--scheduler", address) == local
    status, message = score("--scheduler", f"tcp://127.0.0.1:{free_port()}")
    assert status == 2
    assert "No Dask scheduler answers" in message


def test_the_cluster_makes_the_same_forecasts(address):
    with closing(Runner(scheduler=address, cache=MemoryCache())) as runner:
        assert_forecasts_elsewhere_are_the_same(runner)


def test_the_app_scores_on_the_cluster_and_says_when_it_has_gone(browser, runs_file, tmp_path):
    local = score_runs(Runner(), build_runs(read(read_paths([runs_file]))), ModelSettings())
    with (
        dask_cluster(workers=2) as scheduler,
        serve(runs_file, "--scheduler", scheduler.address, data_dir=tmp_path / "store") as url,
        App.opened(browser, f"{url}/scores") as app,
    ):
        assert app.score() == percent(local.error_pct)
        scheduler.kill()
        app.toggle("log1p")
        expect(app.main.get_by_role("alert")).to_contain_text(scheduler.address)
        app.assert_no_crash()


def test_an_error_in_a_task_reaches_the_caller(runner):
    with pytest.raises(PerfkitError, match="Task 3 is bad"):
        results(runner, tasks.complain, [3])


def test_a_tick_that_raises_frees_the_workers(runner, tmp_path):
    markers = [tmp_path / f"task{number}" for number in range(8)]
    with pytest.raises(Flipped):
        results(runner, tasks.hold, markers, tick=flip_when(lambda: len(holders(tmp_path)) == 2))
    assert len(results(runner, tasks.solve, range(4))) == 4
    wait_until(lambda: not holders(tmp_path), "the tasks to stop")


def test_a_worker_with_another_version_is_refused(runner, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "0.0.1")
    with pytest.raises(PerfkitError, match="same perfkit installation"):
        results(runner, tasks.solve, [0])


def test_a_lost_worker_loses_no_result(tmp_path):
    markers = [tmp_path / f"task{number}" for number in range(6)]
    with (
        dask_cluster(workers=2) as scheduler,
        closing(Runner(scheduler=scheduler.address)) as runner,
        ThreadPoolExecutor() as threads,
    ):
        job = threads.submit(results, runner, tasks.hold, markers)
        try:
            wait_until(lambda: len(holders(tmp_path)) == 2, "both workers")
            os.kill(holders(tmp_path)[0], signal.SIGKILL)
        finally:
            (tmp_path / "go").touch()
        assert job.result(60) == {index: marker.name for index, marker in enumerate(markers)}


def test_finished_work_is_not_done_again_when_its_worker_leaves(tmp_path):
    """Or else work that outlasts its workers' lifetime would start afresh with each new set, and never end."""
    calls = [Call(None, 10, tasks.tally, (tmp_path / "tally",)), Call(None, 10, tasks.hold, (tmp_path / "task0",))]
    progress = []
    with (
        ThreadPoolExecutor() as threads,
        dask_cluster(workers=0) as scheduler,
        closing(Runner(scheduler=scheduler.address)) as runner,
    ):
        with dask_worker(scheduler.address):
            job = threads.submit(runner.reporting(progress.append).map, calls)
            wait_until(lambda: holders(tmp_path) and progress[-1].done == 0.5, "the first result")
        (tmp_path / "go").touch()
        with dask_worker(scheduler.address):
            assert job.result(60) == [1, "task0"]
    assert (tmp_path / "tally").read_text() == "x"


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:port"])
def test_an_unreachable_scheduler_is_named(form, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 1)
    address, threads = form.format(free_port()), set(threading.enumerate())
    with pytest.raises(PerfkitError, match=f"No Dask scheduler answers at {address}"):
        results(Runner(scheduler=address), tasks.solve, [0])
    # Dask leaves a thread behind after a failed connection. It must not keep the process from ending.
    assert all(thread.daemon for thread in set(threading.enumerate()) - threads)


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "tls://127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:x"])
def test_a_client_that_failed_to_connect_is_not_left_to_the_garbage_collector(form, monkeypatch):
    clients, start = [], distributed.Client.start

    def note_and_start(client, **options):
        clients.append(client)
        start(client, **options)

    monkeypatch.setattr(cluster, "CONNECT_S", 1)
    monkeypatch.setattr(distributed.Client, "start", note_and_start)
    with pytest.raises(PerfkitError, match="No Dask scheduler answers"):
        cluster.Cluster(form.format(free_port())).connect()
    assert [client.status for client in clients] == ["closed"]


def test_a_scheduler_that_is_empty_then_lost_then_back(monkeypatch):
    port = free_port()
    with closing(Runner(scheduler=f"tcp://127.0.0.1:{port}")) as runner:
        with dask_cluster(workers=0, port=port) as scheduler:
            with monkeypatch.context() as patch:
                patch.setattr(cluster, "NO_WORKERS_S", 1)
                with pytest.raises(PerfkitError, match="no workers"):
                    results(runner, tasks.solve, [0])
            with pytest.raises(PerfkitError, match="was lost"):
                results(runner, tasks.solve, [0], tick=scheduler.kill)
        with dask_cluster(workers=1, port=port):
            assert len(results(runner, tasks.solve, [0])) == 1


@pytest.mark.parametrize("next_step", ["connect", "close"])
def test_a_client_that_is_reconnecting_is_not_closed_halfway(monkeypatch, next_step):
    port, closed_while, close = free_port(), [], distributed.Client.close

    def note_and_close(client, **options):
        closed_while.append(client.status)
        close(client, **options)

    with closing(cluster.Cluster(f"tcp://127.0.0.1:{port}")) as backend:
        with dask_cluster(workers=0, port=port) as scheduler:
            client = backend.connect()
            scheduler.kill()
            wait_until(lambda: client.status == "connecting", "the client to notice")
        monkeypatch.setattr(distributed.Client, "close", note_and_close)
        if next_step == "connect":
            with pytest.raises(PerfkitError, match="No Dask scheduler answers"):
                backend.connect()
        else:
            backend.close()
        assert "connecting" not in closed_while
