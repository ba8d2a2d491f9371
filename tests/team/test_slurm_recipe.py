"""The manual's Dask recipe, through dask-jobqueue and a real Slurm, past the lifetime of its workers."""

import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from perfkit.engine.compute import Runner, cluster
from perfkit.engine.compute import runner as dispatch
from perfkit.engine.compute.cache import MemoryCache
from perfkit.engine.score import score_runs
from perfkit.models.settings import ModelSettings
from tests.engine.compute import tasks
from tests.engine.compute.tasks import holders, results
from tests.made_up import clean, runs_of
from tests.servers import ROOT, free_port, running, wait_until
from tests.slurm import real_slurm

pytestmark = pytest.mark.team

LIFETIME_S = 20
# A worker's lifetime starts after its preloads. On a busy machine these imports would use most of a short one.
WORKERS = {
    "PYTHONPATH": ROOT,
    "DASK_DISTRIBUTED__WORKER__PRELOAD": ["perfkit.engine.score", "sklearn.linear_model", "tests.engine.compute.tasks"],
}


def small_recipe(port):
    """The manual's text with its sizes, times and addresses changed, and nothing else."""
    (recipe,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text())
    for shipped, ours in {
        "cores=16": "cores=2",
        "processes=16": "processes=2",
        '"32GB"': '"2GB"',
        "maximum_jobs=4": "maximum_jobs=1",
        '"55m"': f'"{LIFETIME_S}s"',
        '"1m"': '"1s"',
        "sleep(10)": "sleep(0.5)",
        '"ib0"': '"lo"',
        "8786": str(port),
        "8787": "0",
    }.items():
        assert recipe.count(shipped) == 1, shipped
        recipe = recipe.replace(shipped, ours)
    return recipe


def test_the_recipe_replaces_its_workers_and_the_scores_stay_the_same(tmp_path, monkeypatch):
    runs = runs_of(clean(24))
    port = free_port()
    midway, resume = threading.Event(), threading.Event()

    def predictions(runner):
        return score_runs(runner.caching_in(MemoryCache()), runs, ModelSettings(model="ridge")).predicted

    def pause_midway(progress):
        if 0 < progress.done < 1:
            midway.set()
            resume.wait()

    local = predictions(Runner())
    monkeypatch.setattr(dispatch, "BATCH_SECONDS", 0)  # so that this small score has a midway
    with (
        real_slurm() as slurm,
        ThreadPoolExecutor() as threads,
        running([sys.executable, "-c", small_recipe(port)], port=port, env=slurm.env | WORKERS, cwd=tmp_path) as recipe,
        closing(Runner(scheduler=f"tcp://127.0.0.1:{port}")) as runner,
    ):

        def next_job(*known):
            return wait_until(lambda: set(slurm.jobs()) - set(known) or time.sleep(0.2), "a job to be submitted").pop()

        try:
            first = next_job()
            np.testing.assert_array_equal(predictions(runner), local)
            slurm.run("scontrol", "update", "PartitionName=compute", "State=DOWN")  # later jobs stay in the queue
            across = threads.submit(predictions, runner.reporting(pause_midway))
            wait_until(midway.is_set, "some of the folds")
            held = threads.submit(results, runner, tasks.hold, [tmp_path / "task0"])
            wait_until(lambda: holders(tmp_path), "a task that outlasts its worker")
            log, deadline = tmp_path / f"slurm-{first}.out", time.monotonic() + LIFETIME_S + 5
            wait_until(lambda: time.monotonic() > deadline or first not in slurm.jobs() or time.sleep(0.5), "its end")
            assert "worker-lifetime-reached" in log.read_text()
            slurm.run("scancel", first, check=False)  # as at its wall time
        finally:
            resume.set()
            (tmp_path / "go").touch()

        second = next_job(first)
        slurm.run("scancel", second)  # the replacement is cancelled before it starts, so Dask never hears of it
        with slurm.failing():
            wait_until(lambda: "squeue: " in recipe.output(), "squeue to fail")
        time.sleep(cluster.CHECK_EVERY_S)  # so that perfkit sees a cluster with no workers
        assert not across.done()
        assert not held.done()

        next_job(first, second)
        slurm.run("scontrol", "update", "PartitionName=compute", "State=UP")
        np.testing.assert_array_equal(across.result(90), local)
        assert held.result(90) == {0: "task0"}
        np.testing.assert_array_equal(predictions(runner), local)
        assert f"tcp://127.0.0.1:{port}" in recipe.output()
        assert recipe.poll() is None
