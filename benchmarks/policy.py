"""An energy policy's stated saving beside the true one, and the cost of a million jobs beside reading them."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import perfkit
from benchmarks.common import against, data_folder, heading, row
from tests.decisions.policy.sweeps import outcome, sweep, trial

JOBS = 1_000_000
SHAPES = {"7 clocks": {}, "7 clocks, 3 repeats": {"repeats": 3}, "4 clocks": {"levels": 4}, "2 clocks": {"levels": 2}}
# Each side runs in a process of its own, and is measured from after its imports and a policy with no log.
MEASURE = """
import time, pandas as pd, perfkit
def megabytes(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field)) / 1024
perfkit.policy("runs.csv")
memory, began = megabytes("VmRSS"), time.process_time()
{}
print(time.process_time() - began, megabytes("VmHWM") - memory)
"""
SIDES = ('pd.read_csv("jobs.txt", sep="|")', 'perfkit.policy("runs.csv", mix="jobs.txt").to_dict()')


def job_log(distinct_names):
    rng = np.random.default_rng(0)
    nodes, seconds = 2 ** rng.integers(0, 7, JOBS), rng.integers(1, 86_400, JOBS)
    start = np.datetime64("2025-01-01T00:00:00") + np.sort(rng.integers(0, 365 * 86_400, JOBS))
    log = {
        "JobID": 1 + np.arange(JOBS),
        "JobName": [f"code{number % 16}_run{number}" for number in rng.permutation(JOBS) % distinct_names],
        "NNodes": nodes,
        "NCPUS": 64 * nodes,
        "Elapsed": [f"{one // 3600:02}:{one // 60 % 60:02}:{one % 60:02}" for one in seconds.tolist()],
        "Start": start.astype(str),
        "End": (start + seconds).astype(str),
    }
    return pd.DataFrame(log)


def costs(folder):
    """The CPU seconds and the megabytes of each side: medians of seven, taken in turns."""
    printed = [subprocess.check_output([sys.executable, "-c", MEASURE.format(side)], cwd=folder) for side in SIDES * 7]
    return np.median(np.array([line.split() for line in printed], float).reshape(-1, 2, 2), axis=0)


def log_costs():
    heading("A million jobs", "CPU time", "pandas", "Memory", "pandas", "")
    with tempfile.TemporaryDirectory() as folder:
        sweep()[0].to_csv(Path(folder, "runs.csv"), index=False)
        for names in (5000, JOBS):
            job_log(names).to_csv(Path(folder, "jobs.txt"), sep="|", index=False)
            theirs, ours = costs(folder)
            verdict = against("At most 3x", (ours <= 3 * theirs).all())
            row(
                f"{names:,} names",
                f"{ours[0]:.2f} s",
                f"{theirs[0]:.2f} s",
                f"{ours[1]:.0f} MB",
                f"{theirs[1]:.0f} MB",
                verdict,
            )


def savings():
    heading("200 sweeps of 12 codes, 3% noise", "Stated", "True", "Best possible", "Too slow", "Interval holds", "")
    for name, shape in SHAPES.items():
        stated, true, best, broken, holds = trial(range(200), **shape)
        verdict = against("Not above the true, and a tenth too slow", stated <= true and broken <= 0.1)
        row(name, f"{stated:.1f}%", f"{true:.1f}%", f"{best:.1f}%", f"{broken:.1%}", f"{holds:.0%}", verdict)
    runs = pd.read_csv(data_folder() / "sweeps" / "lulesh_icelake.csv").query("cores == 18")
    policy = perfkit.policy(runs).to_dict()
    stated, raw, fixed = policy["saving_pct"], outcome(policy["picks"], runs)[0], policy["fixed"]
    print(f"\nIce Lake, 18 cores: {stated:.1f}% stated and {raw:.1f}% in the raw runs. One clock for all: {fixed}.\n")


if __name__ == "__main__":
    savings()
    log_costs()
