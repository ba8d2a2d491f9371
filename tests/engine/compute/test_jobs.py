import threading
import time

import pytest

from perfkit.engine.compute import Call, MemoryCache, Runner
from perfkit.engine.compute import jobs as jobs_module
from perfkit.engine.compute.jobs import Jobs
from perfkit.engine.score import score_runs
from perfkit.errors import PerfkitError
from tests.made_up import RIDGE, clean, runs_of
from tests.servers import wait_until


class Held:
    """A job that ticks until it is let go."""

    def __init__(self, value="result"):
        self.value, self.go, self.starts, self.active = value, threading.Event(), 0, False

    def __call__(self, runner):
        return runner.run(Call(None, 1, self._work))

    def _work(self, tick):
        self.starts += 1
        self.active = True
        try:
            while not self.go.wait(0.005):
                tick()
        finally:
            self.active = False
        return self.value


@pytest.fixture
def jobs():
    jobs = Jobs(Runner(cache=MemoryCache()), most_threads=3)
    yield jobs
    jobs.close()


def test_equal_keys_join_while_running_and_after(jobs):
    work = Held()
    job = jobs.submit("key", "ann", work)
    assert jobs.submit("key", "bob", work) is job
    assert not job.wait(0.02)
    assert jobs.running("bob") == [job]
    work.go.set()
    assert job.result() == "result"
    assert jobs.submit("key", "cat", work) is job
    assert (work.starts, job.progress.done, jobs.running("bob")) == (1, 1.0, [])


def test_a_job_stops_only_when_its_last_owner_cancels(jobs):
    work = Held()
    job = jobs.submit("key", "ann", work)
    jobs.submit("key", "bob", work)
    wait_until(lambda: work.active, "the job to start")
    job.cancel("ann")
    job.cancel("a stranger")
    assert not job.wait(0.05)
    job.cancel("bob")
    wait_until(lambda: not work.active, "the job to stop")
    with pytest.raises(PerfkitError, match="cancelled"):
        job.result()
    work.go.set()
    assert jobs.submit("key", "ann", work).result() == "result"


def test_a_slot_replaces_only_its_owners_job_in_that_slot(jobs):
    button = jobs.submit("report", "ann", Held())
    shared = jobs.submit("log1p on", "ann", Held(), slot="score")
    jobs.submit("log1p on", "bob", Held(), slot="score")
    outdated = jobs.submit("log1p off", "ann", Held(), slot="score")
    assert jobs.submit("adam", "ann", lambda runner: 7, slot="score").result() == 7
    assert (outdated.cancelled, shared.done, button.done) == (True, False, False)
    jobs.submit("adam", "bob", lambda runner: 7, slot="score")  # a finished job replaces as well
    assert shared.cancelled


def test_a_job_that_a_button_also_asked_for_outlives_its_slot(jobs):
    job = jobs.submit("key", "ann", Held(), slot="score")
    jobs.submit("key", "ann", Held())
    jobs.submit("other", "ann", Held(), slot="score")
    assert not job.done


def test_an_error_is_handed_over_and_later_tried_again(jobs, monkeypatch):
    job = jobs.submit("key", "ann", lambda runner: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        job.result()
    assert jobs.submit("key", "ann", lambda runner: 1).error is job.error
    monkeypatch.setattr(jobs_module, "KEEP_FAILED_S", -1)
    assert jobs.submit("key", "ann", lambda runner: 1).result() == 1


def test_long_jobs_on_every_thread_let_a_quick_one_through_and_still_finish(jobs, monkeypatch):
    monkeypatch.setattr(jobs_module, "LONG_S", 0.02)
    works = [Held(number) for number in range(6)]
    long_jobs = [jobs.submit(work.value, "ann", work) for work in works]
    assert jobs.submit("quick", "bob", lambda runner: "quick").wait(10)
    time.sleep(0.05)
    assert sum(work.active for work in works) <= 3
    for work in works:
        work.go.set()
    assert [job.result() for job in long_jobs] == list(range(6))


def test_finished_jobs_are_bounded(jobs):
    for number in range(jobs_module.MOST_FINISHED + 1):
        jobs.submit(number, "ann", lambda runner: None).wait()
    assert jobs.find(0) is None
    assert jobs.find(1).done


def test_progress_has_the_errors_of_finished_applications(jobs, monkeypatch):
    monkeypatch.setattr("perfkit.engine.compute.runner.BATCH_SECONDS", 0)
    runs = runs_of(clean(4))
    job = jobs.submit("score", "ann", lambda runner: score_runs(runner, runs, RIDGE))
    errors = dict(zip(runs.app_names[:3], job.result().per_app, strict=False))
    assert job.progress.errors == pytest.approx(errors)
