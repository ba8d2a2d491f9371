"""Work for the runner's tests, in a module that worker processes can import quickly."""

import os
import signal
import sys
import time

import numpy as np
from threadpoolctl import threadpool_info

from perfkit.engine.compute import Call
from perfkit.errors import PerfkitError


def results(runner, work, items, heavy=True, tick=lambda: None):
    """By the index of each item. Nothing is cached."""
    calls = [Call(None, 10 if heavy else 0, work, (item,)) for item in items]
    return dict(enumerate(runner.reporting(lambda progress: tick()).map(calls)))


def solve(seed, tick):
    tick()
    matrix = np.random.default_rng(seed).normal(size=(120, 120))
    return np.linalg.solve(matrix @ matrix.T, matrix[0]).tolist()


def surroundings(task, tick):
    return {"pid": os.getpid(), "nice": os.nice(0), "threads": {pool["num_threads"] for pool in threadpool_info()}}


def hold(marker, tick):
    """Run until a file named `go` appears beside the marker, which holds the pid for as long as the task runs."""
    marker.write_text(str(os.getpid()))
    try:
        while not marker.with_name("go").exists():
            tick()
            time.sleep(0.02)
    finally:
        marker.unlink()
    return marker.name


def hold_without_ticking(marker, tick):
    return hold(marker, lambda: None)


def tally(file, tick):
    """How often this has been run."""
    with file.open("a") as marks:
        marks.write("x")
    return file.stat().st_size


def die_once(marker, tick):
    if not marker.exists():
        marker.touch()
        die(marker, tick)
    return marker.name


def die(task, tick):
    os.kill(os.getpid(), signal.SIGKILL)


def complain(task, tick):
    raise PerfkitError(f"Task {task} is bad.", "Mend it.")


def holders(folder):
    """The pids of the `hold` tasks that are running now."""
    pids = []
    for marker in folder.glob("task*"):
        try:
            pids.append(int(marker.read_text()))
        except (FileNotFoundError, ValueError):
            continue
    return pids


class Flipped(BaseException):
    """Like Ctrl-C or a job's cancellation, it is not an Exception."""


def flip_when(condition):
    def tick():
        if condition():
            raise Flipped

    return tick


def loaded(module, tick):
    return {"pid": os.getpid(), "loaded": module in sys.modules}
