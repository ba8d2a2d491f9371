import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from perfkit.engine.compute import Call, Runner, pool
from perfkit.engine.compute import pool as worker_module
from perfkit.engine.compute.backend import one_thread
from perfkit.errors import PerfkitError
from tests.engine.compute import tasks
from tests.engine.compute.tasks import Flipped, flip_when, holders, results
from tests.servers import running, wait_until


@pytest.fixture(scope="module")
def two_workers():
    with Runner(2) as runner:
        yield runner


@pytest.fixture
def markers(tmp_path):
    yield [tmp_path / f"task{number}" for number in range(6)]
    (tmp_path / "go").touch()
    wait_until(lambda: not any(map(alive, holders(tmp_path))), "the tasks to end")


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_pool_gives_the_same_numbers_as_this_thread(two_workers):
    inline = results(Runner(), tasks.solve, range(7))
    assert list(inline) == list(range(7))
    assert results(two_workers, tasks.solve, range(7)) == inline
    assert results(two_workers, tasks.solve, []) == {}


def test_only_heavy_work_leaves_this_process(two_workers):
    assert results(two_workers, tasks.surroundings, [0], heavy=False)[0]["pid"] == os.getpid()
    assert results(Runner(), tasks.surroundings, [0])[0]["pid"] == os.getpid()
    with Runner(isolate=True) as isolated:
        worker = results(isolated, tasks.surroundings, [0])[0]
    assert worker["pid"] != os.getpid()
    assert worker["nice"] == min(19, os.nice(0) + worker_module.NICENESS)
    assert worker["threads"] == {1}
    assert not alive(worker["pid"])


def test_a_command_does_not_start_workers_for_a_little_work_but_uses_those_it_has(two_workers):
    task = Call(None, 2, tasks.surroundings, (0,))
    with Runner(2) as cold:
        assert cold.run(task)["pid"] == os.getpid()
    results(two_workers, tasks.solve, [0])
    assert two_workers.run(task)["pid"] != os.getpid()


def test_blas_stays_on_one_thread_until_the_last_user_leaves():
    def threads():
        return max(tasks.surroundings(None, None)["threads"])

    entered, leave = threading.Event(), threading.Event()

    def second_user():
        with one_thread():
            entered.set()
            leave.wait()
            return threads()

    with threadpool_limits(2, "blas"), ThreadPoolExecutor() as other:
        assert results(Runner(), tasks.surroundings, [0])[0]["threads"] == {1}
        with one_thread():
            second = other.submit(second_user)
            entered.wait()
        leave.set()
        assert second.result() == 1
        assert threads() == 2
        with threadpool_limits(1, "blas"):  # the user's own limits still work afterwards
            assert {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"} == {1}


def test_an_error_in_a_task_reaches_the_caller_whole(two_workers):
    with pytest.raises(PerfkitError) as caught:
        results(two_workers, tasks.complain, [7])
    assert (caught.value.cause, caught.value.remedy) == ("Task 7 is bad.", "Mend it.")


def test_a_tick_that_raises_stops_inline_work(markers, tmp_path):
    with pytest.raises(Flipped):
        results(Runner(), tasks.hold, markers, tick=flip_when(lambda: holders(tmp_path)))
    assert holders(tmp_path) == []


def test_a_tick_that_raises_stops_running_tasks_and_drops_the_rest(two_workers, markers, tmp_path):
    seen = set()
    with pytest.raises(Flipped):
        results(
            two_workers, tasks.hold, markers, tick=flip_when(lambda: seen.update(holders(tmp_path)) or len(seen) == 2)
        )
    wait_until(lambda: not holders(tmp_path), "the tasks to stop")
    # A queued task that had been started would hold its worker for ever.
    assert {found["pid"] for found in results(two_workers, tasks.surroundings, range(8)).values()} <= seen
    assert holders(tmp_path) == []


def test_an_abandoned_task_that_never_ticks_is_killed(markers, tmp_path, monkeypatch):
    monkeypatch.setattr(worker_module, "GRACE_S", 0.1)
    with Runner(isolate=True) as runner:
        with pytest.raises(Flipped):
            results(runner, tasks.hold_without_ticking, markers, tick=flip_when(lambda: holders(tmp_path)))
        (pid,) = holders(tmp_path)
        wait_until(lambda: not alive(pid), "the worker to go")
        assert len(results(runner, tasks.solve, [1, 2])) == 2


def test_a_short_job_finishes_while_a_long_one_holds_every_worker(two_workers, markers, tmp_path):
    with ThreadPoolExecutor() as users:
        long_job = users.submit(results, two_workers, tasks.hold, markers)
        try:
            wait_until(lambda: len(holders(tmp_path)) == 2, "both workers")
            short_job = users.submit(results, two_workers, tasks.solve, range(3))
            assert len(short_job.result(60)) == 3
            assert len(holders(tmp_path)) == 2
        finally:
            (tmp_path / "go").touch()
        assert long_job.result() == {index: marker.name for index, marker in enumerate(markers)}


def test_many_users_share_a_bounded_number_of_processes(two_workers):
    with ThreadPoolExecutor(10) as users:
        jobs = list(users.map(lambda _: results(two_workers, tasks.surroundings, range(5)), range(10)))
    assert [len(job) for job in jobs] == [5] * 10
    assert len({found["pid"] for job in jobs for found in job.values()}) <= 2 + pool.SPARE_WORKERS


def test_a_dead_worker_loses_no_result(two_workers, tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "c").touch()
    assert results(two_workers, tasks.die_once, [tmp_path / name for name in "abc"]) == dict(enumerate("abc"))


def test_a_task_that_always_kills_its_worker_is_explained(two_workers):
    with pytest.raises(PerfkitError, match="lack of memory"):
        results(two_workers, tasks.die, [0])
    assert len(results(two_workers, tasks.solve, [0])) == 1


@pytest.mark.parametrize("how", ["kill", "interrupt"])
def test_workers_do_not_outlive_their_parent(tmp_path, how):
    script = (
        "import pathlib, sys; from perfkit.engine.compute import Runner\n"
        "from tests.engine.compute.tasks import hold, results\n"
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "results(Runner(isolate=True), hold, [pathlib.Path(sys.argv[1])])"
    )
    with running([sys.executable, "-c", script, tmp_path / "task"]) as parent:
        (pid,) = wait_until(lambda: holders(tmp_path), "the worker")
        parent.send_signal({"kill": 9, "interrupt": 2}[how])
        assert parent.wait(30) != 0
        wait_until(lambda: not alive(pid), "the worker to go", 30)


def test_a_missing_cluster_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PerfkitError, match=r"perfkit\[cluster\]"):
        results(Runner(scheduler="tcp://127.0.0.1:1"), tasks.solve, [0], heavy=False)
