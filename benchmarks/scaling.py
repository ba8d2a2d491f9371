"""Time and memory against the number of runs, on one core: `python -m benchmarks.scaling`."""

import resource
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.common import against, data_folder, heading, row, timed
from perfkit.engine.score import score_runs
from perfkit.models.settings import PRESETS
from perfkit.runs.examples import simulate
from tests.made_up import fresh_runner, runs_at, runs_of

REPEATS = (5, 50, 500)  # 200, 2,000 and 20,000 runs
MOST_GROWTH = 12


def cost(frame, preset):
    """CPU seconds and peak bytes allocated, from the table's bytes to the score."""
    _, seconds = timed(lambda: score_runs(fresh_runner(), runs_of(frame), PRESETS[preset]), repeat_for_s=5)
    tracemalloc.start()
    score_runs(fresh_runner(), runs_of(frame), PRESETS[preset])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def whole_process(path, target, preset):
    began = time.process_time()
    score_runs(fresh_runner(), runs_at(path, target=target), PRESETS[preset])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - began, peak


def main():
    heading("Preset", "Runs", "Time (s)", "Memory (MB)", "Growth in time", "Growth in memory", "Target")
    for preset in PRESETS:
        frames = [simulate(repeats=repeats) for repeats in REPEATS]
        costs = [cost(frame, preset) for frame in frames]
        for frame, small, large in zip(frames[1:], costs, costs[1:], strict=False):
            growth = [after / before for before, after in zip(small, large, strict=True)]
            met = against(f"{MOST_GROWTH}x", max(growth) <= MOST_GROWTH)
            runs = f"{len(frame) // 10:,} to {len(frame):,}"
            row(preset, runs, f"{large[0]:.2f}", f"{large[1] / 1e6:.0f}", *(f"{g:.1f}x" for g in growth), met)
    print()
    heading("Table", "Preset", "Time (s)", "Peak resident memory (MB)", "Target")
    for folder, target in (("rodinia-k40", "duration"), ("powmon-a15", "Power A15")):
        for preset in ("naive", "recommended"):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds, peak = process.submit(whole_process, data_folder() / "raw" / folder, target, preset).result()
            row(folder, preset, f"{seconds:.1f}", f"{peak / 1e6:.0f}", against("under 1 GB", peak < 1e9))


if __name__ == "__main__":
    main()
