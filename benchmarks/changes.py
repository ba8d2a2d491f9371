"""How often `changes` finds a planted slowdown or raises a false alarm, and what it and `applications` cost."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.common import against, data_folder, heading, row
from perfkit.decisions.changes.ratios import judge_ratios
from perfkit.decisions.changes.sides import Pairs

REPEATS, SLOWDOWN, KERNELS = 3, 0.05, 67
TRIALS = 100  # for each of five sets of noise
# Prints the CPU time and the peak memory of a command. Its result goes nowhere.
MEASURE = """
import os, resource, sys
from perfkit.cli import main
sys.stdout = open(os.devnull, "w")
main(sys.argv[1:], standalone_mode=False)
used = resource.getrusage(resource.RUSAGE_SELF)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.__stdout__)
"""


def by_perfkit(before, after):
    """Whether each kernel is called worse. Cells are log times."""
    logs = np.hstack([before, after])
    groups = np.repeat(np.arange(2 * len(logs)), REPEATS)
    nothing = pd.DataFrame()
    pairs = Pairs(
        np.arange(len(logs)).astype(str).astype(object), nothing, np.arange(logs.size), groups, (), nothing, nothing
    )
    ratios = judge_ratios(pairs, pd.DataFrame({"runtime": np.exp(logs.ravel())}))
    return (ratios.pairs["verdict"] == "worse").to_numpy()


def by_each_rule(before, after):
    shift = after.mean(axis=1) - before.mean(axis=1)
    variance = (before.var(axis=1, ddof=1) + after.var(axis=1, ddof=1)) / 2
    shrunk = (4 * variance + 2 * np.median(variance)) / 6
    welch = stats.ttest_ind(before, after, axis=1, equal_var=False).pvalue
    p_values = {
        "Mann-Whitney": stats.mannwhitneyu(before, after, axis=1, method="exact").pvalue,
        "Welch": welch,
        "Welch, 5% false discoveries": stats.false_discovery_control(welch),
        "Fixed shrinkage, 5% false discoveries": stats.false_discovery_control(
            2 * stats.t.sf(np.abs(shift) / np.sqrt(2 * shrunk / REPEATS), 6)
        ),
    }
    found = {name: (p < 0.05) & (shift > 0) for name, p in p_values.items()}
    return found | {"Over 2.5%, no test": shift > np.log(1.025), "perfkit": by_perfkit(before, after)}


def real_noise(random):
    """Log times of (kernels, six repeats): each compiler setting's ten repeats, drawn again and again."""
    for _, runs in pd.read_csv(data_folder() / "sweeps/rajaperf_repeats.csv").groupby(["compiler", "opt"]):
        logs = np.log(runs.pivot(index="app", columns="repeat", values="runtime_s").dropna().to_numpy())
        for _ in range(TRIALS):
            yield logs[:, random.permutation(logs.shape[1])[: 2 * REPEATS]], random.permutation(len(logs))


def heavy_tails(random):
    """Student's t with three degrees of freedom, at a scale that differs between kernels and is typically 0.7%."""
    for _ in range(3 * TRIALS):
        scales = 0.007 * random.lognormal(0, 0.7, (KERNELS, 1))
        yield scales * random.standard_t(3, (KERNELS, 2 * REPEATS)), random.permutation(KERNELS)


def trial(noise):
    """By rule, the per cent of slowdowns found and of unchanged tables with an alarm."""
    rows = []
    for logs, order in noise(np.random.default_rng(0)):
        before, after, planted = logs[:, :REPEATS], logs[:, REPEATS:], order < len(logs) / 10
        quiet = by_each_rule(before, after)
        for rule, hit in by_each_rule(before, after + np.log1p(SLOWDOWN) * planted[:, None]).items():
            rows.append({"rule": rule, "found": hit[planted].mean(), "alarms": quiet[rule].any()})
    return 100 * pd.DataFrame(rows).groupby("rule", sort=False).mean()


def table(size):
    """Two versions of 100 applications, at ten clocks with three repeats and as many core counts as fill `size`."""
    random = np.random.default_rng(0)
    levels = [range(100), ["old", "new"], range(1000, 3000, 200), range(1, size // 6000 + 1), range(REPEATS)]
    runs = pd.MultiIndex.from_product(levels, names=["app", "version", "freq_mhz", "cores", "repeat"]).to_frame(
        index=False
    )
    cpi = random.uniform(0.5, 2, 100)[runs["app"]] * random.lognormal(0, 0.01, size)
    cpi *= np.where((runs["version"] == "new") & (runs["app"] < 10), 1.2, 1)
    runs["instructions"] = (1e11 * random.uniform(1, 9, 100)[runs["app"]] * random.lognormal(0, 0.001, size)).round()
    runs["cycles"] = (runs["instructions"] * cpi).round()
    runs["runtime_s"] = (runs["cycles"] / runs["cores"] / runs["freq_mhz"] / 1e6).round(5)
    runs["power_w"] = ((50 + runs["cores"] * runs["freq_mhz"] / 500) * random.lognormal(0, 0.01, size)).round(2)
    for event in ("PAPI_FP_OPS", "LLC_MISSES", "PAPI_BR_MSP", "CAS_COUNT_RD", "CAS_COUNT_WR"):
        share = random.lognormal(-6, 1, 100)[runs["app"]]
        runs[event] = (runs["instructions"] * share * random.lognormal(0, 0.02, size)).round()
    return runs.assign(app="app" + runs["app"].astype(str))


def cost(*words):
    """CPU seconds and megabytes of a new process."""
    done = subprocess.run([sys.executable, "-c", MEASURE, *map(str, words)], capture_output=True, text=True, check=True)
    return np.array(done.stdout.split(), float)


def print_alarms():
    real, heavy = trial(real_noise), trial(heavy_tails)
    heading("Rule", "Found", "Alarms", "Found, heavy tails", "Alarms, heavy tails")
    for rule in real.index:
        row(rule, *(f"{value:.1f}%" for value in [*real.loc[rule], *heavy.loc[rule]]))
    found, alarms = real.loc["perfkit"]
    print(f"\n{against('At least 80% found', found >= 80)}. {against('At most 5% alarms', alarms <= 5)}.\n")


def print_costs():
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        table(30_000).to_csv(small, index=False)
        table(300_000).to_csv(large, index=False)
        convert = cost("convert", small, "-o", Path(folder, "out.csv"))[0]
        heading("Command", "CPU time, 30,000 runs", "Over convert", "Ten times the runs: time", "Memory", "")
        for command in ("applications", "changes", "changes --json"):
            few, many = (cost(*command.split(), file) for file in (small, large))
            time, memory = many / few
            met = against("2x and 12x", few[0] <= 2 * convert and max(time, memory) <= 12)
            row(command, f"{few[0]:.1f} s", f"{few[0] / convert:.2f}x", f"{time:.1f}x", f"{memory:.1f}x", met)


if __name__ == "__main__":
    print_alarms()
    print_costs()
