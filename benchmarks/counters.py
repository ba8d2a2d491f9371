"""Six chosen events against every counter and random sets, and the search's cost: `python -m benchmarks.counters`."""

from functools import partial

from scipy.stats import gmean

from benchmarks.common import against, data_folder, heading, row, timed
from perfkit.decisions.planning.counter_choice import choose_counters
from perfkit.decisions.planning.counter_question import target_question
from perfkit.engine.score import score_runs
from perfkit.loading import load
from perfkit.settings import Settings
from tests.made_up import fresh_runner

SLOTS = 6
TASKS = [
    ("tables/parsec_a15.csv", "power_w"),
    ("tables/cbench_a15.csv", "power_w"),
    ("tables/cbench_a15.csv", "cpi"),
    ("raw/powmon-a15", "Power A15"),
]


def main():
    heading("Table", "Target", "Events", "Chosen", "Every counter", "Random", "None", "Blend", "CPU over the blend's")
    results, costs, over_blend = [], [], []
    for path, target in TASKS:
        settings = Settings().with_options(target=target)
        runs = load(data_folder() / path, settings).runs
        result, search_s = timed(partial(choose_counters, fresh_runner(), target_question(runs), SLOTS))
        score, score_s = timed(partial(score_runs, fresh_runner(), runs, settings.model))
        results.append(result)
        over_blend.append(result.error_pct / score.error_pct)
        costs.append(search_s / score_s)
        errors = (result.error_pct, result.all_error_pct, result.random_error_pct, result.no_counters_error_pct)
        cells = [f"{error:.1f}%" for error in (*errors, score.error_pct)]
        cost = f"{costs[-1]:.1f} ({search_s:.1f} s / {score_s:.1f} s)"
        row(path.partition("/")[2], target, len(result.question.events), *cells, cost)
    over_all = gmean([result.error_pct / result.all_error_pct for result in results])
    over_random = gmean([result.error_pct / result.random_error_pct for result in results])
    print()
    heading("Over the four tasks", "Measured", "Target")
    row("Geometric mean of the error over every counter's", f"{over_all:.3f}", against("at most 1.10", over_all <= 1.1))
    row("The same over random sets'", f"{over_random:.3f}", against("below 1", over_random < 1))
    row("The same over the blend's with every counter, a stronger model", f"{gmean(over_blend):.2f}", "")
    row("Largest CPU time over one score's", f"{max(costs):.1f}", "")


if __name__ == "__main__":
    main()
