"""The recommended preset's held-out error on measured data: `python -m benchmarks.accuracy`."""

import json

from scipy.stats import gmean

from benchmarks.common import SIX_TASKS, against, data_folder, heading, row
from perfkit.compute import Runner
from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.score import score_runs
from perfkit.intake import ReadOptions
from perfkit.models.settings import PRESETS, ModelSettings
from tests.tables import runs_at

RECORDED = ("constant", "per_configuration", "textbook", "trees")  # from plain scikit-learn
OTHERS = [
    ("powmon-a15", "Power A15", ReadOptions()),
    ("gemstone-xu3", "duration (s)", ReadOptions()),
    ("npb-papi-long", "cpi", ReadOptions(fold_by=("version", "app", "threads"))),
    ("shortcut-perf", "cpi", ReadOptions(pattern="{machine}/{mode}/{compiler}/{app}.txt")),
    ("rodinia-k40", "duration", ReadOptions()),
]


def main():
    data, runner = data_folder(), Runner(2)
    expected = json.loads((data / "tables" / "expected.json").read_text())
    heading("Table", "Target", "Constant", "Per configuration", "Textbook", "Trees", "Recommended", "Verdict")
    tasks = []
    for table, target in SIX_TASKS:
        score = score_runs(runner, runs_at(data / "tables" / table, target=target), PRESETS["recommended"])
        errors = {name: expected[table][target][name] for name in RECORDED} | {"ours": score.error_pct}
        row(table, target, *(f"{error:.1f}%" for error in errors.values()), score.verdict.title.lower())
        tasks.append(errors)
    ours, trees = (gmean([task[name] / task["textbook"] for task in tasks]) for name in ("ours", "trees"))
    worst = max(task["ours"] / task["constant"] for task in tasks)
    print()
    heading("Over the six tasks", "Measured", "Target")
    targets = f"{against(f'below trees, {trees:.2f}', ours < trees)}; {against('aim 0.65', ours <= 0.65)}"
    row("Geometric mean of the error over textbook's", f"{ours:.3f}", targets)
    row("Largest error over the constant's", f"{worst:.2f}", against("at most 1.05", worst <= 1.05))
    print()
    heading("Table", "Target", "Constant", "Ridge", "Recommended", "Verdict")
    for folder, target, options in OTHERS:
        runs = runs_at(data / "raw" / folder, options, target=target)
        ridge, score = (score_runs(runner, runs, ModelSettings(model=family)) for family in ("ridge", "blend"))
        errors = (f"{result.error_pct:.1f}%" for result in (baselines(runs).median, ridge, score))
        row(folder, target, *errors, score.verdict.title.lower())


if __name__ == "__main__":
    main()
