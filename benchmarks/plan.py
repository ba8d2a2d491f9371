"""Replay the run plan on measured sweeps, against random runs of the same cost.

For each random seed a third of the applications is set aside to score on: the plan neither sees nor buys them. The
others start with a few runs each. The plan and chance then buy from the same hidden runs, at their true core-hours.
`python -m benchmarks.plan [SEEDS]`.
"""

import sys
from time import process_time

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from benchmarks.common import against, data_folder, heading, row
from perfkit.decisions.planning.candidates import candidates, most_useful_first
from perfkit.decisions.planning.survey import survey
from perfkit.errors import PerfkitError
from perfkit.loading import load
from perfkit.settings import Settings

SEEDS = 20
START = 2  # runs of each application
BOUGHT = 3  # the budget buys this many average runs for each application, or half of the hidden ones
SHARES = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.5])  # of the budget, at which an order is scored
DRAWS = 4  # random orders for each seed
SERIAL = ["rajaperf_quartz.csv"]  # it has no column of cores


def error_of(runs, train, test):
    """The mean over applications of the percentage error, for a small blend of ridge and trees."""
    x = np.log1p(np.abs(runs.x) / (np.abs(runs.x[train]).mean(axis=0) + 1e-300))
    x = np.clip(x, x[train].min(axis=0), x[train].max(axis=0))
    models = Ridge(), ExtraTreesRegressor(12, random_state=0)
    predicted = np.mean([model.fit(x[train], runs.y[train]).predict(x[test]) for model in models], axis=0)
    errors = 100 * np.abs(10 ** (runs.target.sign * (predicted - runs.y[test])) - 1)
    return pd.Series(errors).groupby(runs.app_codes[test]).mean().mean()


def replay(frame, runs, seed):
    """The plan's error at each share of the budget; the cheapest runs' and chance's at all of it; the overspend."""
    random = np.random.default_rng(seed)
    apps = random.permutation(len(runs.app_names))
    unseen, seen = apps[: len(apps) // 3], apps[len(apps) // 3 :]
    test = np.flatnonzero(np.isin(runs.app_codes, unseen))
    start = np.concatenate([random.permutation(np.flatnonzero(runs.app_codes == app))[:START] for app in seen])
    roles = {column.name: column.role for column in runs.data.columns}
    known = load(frame.iloc[runs.rows[start]], Settings().with_options(roles=roles, target=runs.target.name)).runs
    campaign = survey(known)

    # Only what was really measured can be bought back, and each of those runs once.
    hidden = np.setdiff1d(np.flatnonzero(np.isin(runs.app_codes, seen)), start)
    settings = frame.iloc[runs.rows[hidden]][campaign.cells.columns].itertuples(index=False, name=None)
    run_at = dict(zip(settings, hidden, strict=True))
    offered = [run for run in candidates(campaign) if (run.app, *run.configuration.values()) in run_at]
    bought = {run.cell: run_at[run.app, *run.configuration.values()] for run in offered}
    pool = np.array(list(bought.values()))
    costs = (runs.data.wall * runs.data.cores)[runs.rows] * len(offered[0].passes) / 3600
    budget = costs[pool].mean() * min(BOUGHT * len(seen), len(pool) / 2)

    def error_after(order, share):
        affordable = order[np.cumsum(costs[order]) <= share * budget]
        return error_of(runs, np.concatenate([start, affordable]), test)

    plan = np.array([bought[run.cell] for run in most_useful_first(campaign, offered, 3 * budget)])
    cheapest = np.array([bought[run.cell] for run in sorted(offered, key=lambda run: run.core_hours)])
    chance = np.mean([error_after(random.permutation(pool), 1) for _ in range(DRAWS)])
    within = most_useful_first(campaign, offered, budget)
    charged = sum(costs[bought[run.cell]] for run in within) / sum(run.core_hours for run in within)
    return [*(error_after(plan, share) for share in SHARES), error_after(cheapest, 1), chance, charged]


def share_needed(results):
    """Where the plan's mean error comes down to chance's for good, as a share of the budget. Infinite if never."""
    logs = np.log(results).mean(axis=0)
    above = logs[: len(SHARES)] - logs[-2]
    if above[-1] > 0:
        return np.inf
    if (above <= 0).all():
        return 0.0
    last = np.flatnonzero(above > 0)[-1]
    return np.interp(0, above[[last + 1, last]], SHARES[[last + 1, last]])


def error_ratio(results):
    return np.exp(np.log(results[:, list(SHARES).index(1)] / results[:, -2]).mean())


def with_interval(statistic, tables):
    """A 95% bootstrap interval over the random seeds. The tables themselves are taken as given."""
    random = np.random.default_rng(0)
    again = [statistic(np.vstack([random.choice(one, len(one)) for one in tables])) for _ in range(1000)]
    values = statistic(np.vstack(tables)), *np.quantile(again, [0.025, 0.975], method="nearest")
    return "{} ({} to {})".format(*(f"{v:.2f}" if np.isfinite(v) else f"over {SHARES[-1]}" for v in values))


def report(name, tables):
    errors = np.exp(np.log(np.vstack(tables)).mean(axis=0))
    shown = [f"{errors[at]:.1f}%" for at in (0, -2, -3, list(SHARES).index(1))]
    charged = "{:.2f} ({:.2f})".format(*np.quantile(np.vstack(tables)[:, -1], [0.5, 0.9]))
    row(name, *shown, with_interval(error_ratio, tables), with_interval(share_needed, tables), charged)


def main(seeds):
    began, tables, refused = process_time(), [], []
    heading("Table", "Start", "Random", "Cheapest", "Plan", "Plan ÷ random", "Cost to match", "Charged ÷ planned")
    for path in sorted((data_folder() / "sweeps").glob("*.csv")):
        frame = pd.read_csv(path)
        if path.name in SERIAL:
            frame["cores"] = 1
        runs = load(frame, Settings()).runs
        try:
            survey(runs)
        except PerfkitError as problem:
            refused.append(f"{path.name} is left out: {problem.cause}")
            continue
        tables.append(np.array([replay(frame, runs, seed) for seed in range(seeds)]))
        report(f"{path.stem}, {runs.target.name}", tables[-1:])
    report("All, geometric mean", tables)
    share = share_needed(np.vstack(tables))
    print("", *refused, sep="\n")
    print(f"The plan reaches random's error at {share:.2f} of the cost. {against('At most 0.7', share <= 0.7)}")
    print(f"This took {process_time() - began:.0f} s of CPU.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else SEEDS)
