"""Background work fills the cache, and is never in the way of real work."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from perfkit.engine.compute import Call, MemoryCache, Runner, pool
from perfkit.engine.compute import jobs as idle
from perfkit.engine.compute.jobs import Jobs
from perfkit.errors import PerfkitError
from tests.engine.compute import tasks
from tests.engine.compute.tasks import holders, results
from tests.servers import wait_until


@pytest.fixture(scope="module")
def workers():
    with Runner(isolate=True) as runner:
        runner.warm_up("wave")
        yield runner


@pytest.fixture
def runner(workers):
    return workers.caching_in(MemoryCache())


@pytest.fixture
def jobs(runner, monkeypatch, tmp_path):
    monkeypatch.setattr(idle, "QUIET_S", 0.05)
    jobs = Jobs(runner)
    yield jobs
    jobs.close()
    (tmp_path / "go").touch()
    wait_until(lambda: not holders(tmp_path), "the tasks to end")


def test_a_warm_worker_has_imported_its_module(runner):
    assert results(runner, tasks.loaded, ["wave"])[0]["loaded"]


def test_a_warm_pool_starts_a_spare_worker_for_a_second_caller(runner, tmp_path):
    with ThreadPoolExecutor() as threads:
        try:
            threads.submit(results, runner, tasks.hold, [tmp_path / "task"])
            (held,) = wait_until(lambda: holders(tmp_path), "the first caller's task")
            spare = threads.submit(results, runner, tasks.loaded, ["wave"]).result(60)[0]
        finally:
            (tmp_path / "go").touch()
    assert spare["loaded"]
    assert spare["pid"] != held


def test_a_server_sends_lighter_work_to_its_workers_than_a_command_does(runner):
    task = Call(None, 0.75, tasks.surroundings, (0,))
    assert Runner().is_quick([task])
    assert not runner.is_quick([task])
    assert runner.run(task)["pid"] != os.getpid()


def test_even_light_background_work_runs_in_a_process_of_its_own_at_the_lowest_priority(runner):
    real = results(runner, tasks.surroundings, [0])[0]
    background = results(runner.in_background(), tasks.surroundings, [0], heavy=False)[0]
    assert background["pid"] not in (os.getpid(), real["pid"])
    assert background["nice"] == pool.MOST_NICENESS


def test_there_is_no_background_work_without_workers_or_on_a_cluster():
    assert Jobs(Runner()).idle is None
    assert Jobs(Runner(scheduler="tcp://127.0.0.1:1")).idle is None


def test_real_work_waits_neither_for_a_stuck_background_task_nor_for_its_result(runner, tmp_path):
    with ThreadPoolExecutor() as threads:
        try:
            threads.submit(
                runner.in_background().run, Call("same", 10, tasks.hold_without_ticking, (tmp_path / "task",))
            )
            wait_until(lambda: holders(tmp_path), "the background task")
            assert threads.submit(runner.run, Call("same", 10, tasks.solve, (0,))).result(60)
            assert holders(tmp_path)
        finally:
            (tmp_path / "go").touch()


def test_no_background_batch_starts_during_real_work(runner, tmp_path):
    with ThreadPoolExecutor() as threads:
        try:
            threads.submit(results, runner, tasks.hold, [tmp_path / "task"])
            wait_until(lambda: holders(tmp_path), "the real task")
            ticks = []
            background = threads.submit(results, runner.in_background(), tasks.solve, [0], tick=lambda: ticks.append(1))
            wait_until(lambda: len(ticks) > 4 or background.done(), "the background caller to have waited")
            assert not background.done()
        finally:
            (tmp_path / "go").touch()
        assert len(background.result(60)) == 1


def test_idle_work_stops_for_a_job_and_then_fills_the_cache(jobs, runner, tmp_path):
    jobs.idle.wish("tab", lambda background: background.run(Call("ahead", 1, tasks.hold, (tmp_path / "task",))))
    wait_until(lambda: holders(tmp_path), "the idle work")
    finish = threading.Event()
    jobs.submit("real", "ann", lambda runner: finish.wait(60))
    wait_until(lambda: not holders(tmp_path), "the idle work to stop")
    (tmp_path / "go").touch()
    assert runner.cache.get("ahead") is None
    finish.set()
    assert wait_until(lambda: runner.cache.get("ahead"), "the idle work to end") == "task"


def test_a_withdrawn_wish_stops(jobs, tmp_path):
    jobs.idle.wish("tab", lambda background: background.run(Call(None, 1, tasks.hold, (tmp_path / "task",))))
    assert wait_until(lambda: holders(tmp_path), "the idle work")
    jobs.idle.withdraw("tab")
    assert wait_until(lambda: not holders(tmp_path), "the idle work to stop")


def test_the_newest_wishes_are_done_first_and_a_failure_stops_no_other(jobs):
    done, finish = [], threading.Event()

    def fail(background):
        raise PerfkitError("It is bad.", "Mend it.")

    jobs.submit("real", "ann", lambda runner: finish.wait(60))
    for tab in range(idle.MOST_WISHES + 1):
        jobs.idle.wish(tab, lambda background, tab=tab: done.append(tab))
    jobs.idle.wish(idle.MOST_WISHES, fail)
    finish.set()
    wait_until(lambda: 1 in done, "the oldest wish that was kept")
    assert done == list(range(idle.MOST_WISHES - 1, 0, -1))


def test_a_server_takes_waves_in_order_and_keeps_the_order_of_results(runner):
    order = []
    calls = [Call(None, 10, tasks.solve, (seed,)) for seed in range(5)]
    watched = runner.reporting(lambda progress: None)
    found = watched.map(calls, lambda place, result: order.append(place) or {}, waves=[3, 3, 3, 3, 0])
    assert 4 in order[:2]  # two are under way at once
    assert found == Runner().map(calls)
