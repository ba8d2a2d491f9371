"""H3: is missingness structural?"""

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Mask
from perfkit.checks.finding import Advice, Case, Check, Finding
from perfkit.evaluation.folds import blocks
from perfkit.evaluation.samples import mean_by
from perfkit.models.preprocess import column_medians
from perfkit.runs import Role, Runs
from perfkit.runs.build import remembered
from perfkit.runs.roles import with_role
from perfkit.runs.settings import COUNTS
from perfkit.wording import listing, percent

FOLLOWS = 0.7  # share of the variance of "is missing" that a grouping must explain
NEVER = "never collected"
SHARES = "Share of runs that lack each counter"
FILL = "median fill is off by (%)"


def run(case: Case) -> Finding:
    return _find(case.runs)


@remembered
def _find(runs: Runs) -> Finding:
    counters = with_role(runs.data.columns, *COUNTS, Role.RATE)
    gaps = runs.data.numbers[counters].iloc[runs.rows].isna().reset_index(drop=True)
    by_app = gaps.sum(axis=1).groupby(runs.apps, sort=False).sum()
    total = int(by_app.sum())
    values = {
        "missing": total,
        "missing_counters_by_app": by_app.to_dict(),
        "missing_by_counter": gaps.sum().to_dict(),
    }
    if not counters:
        return Finding("not_applicable", "This table has no counter columns.", values)
    shares, fill = gaps.groupby(runs.apps, sort=False).mean(), _fill_errors(runs)
    gappy = [name for name in counters if gaps[name].any()]
    evidence = pd.DataFrame(
        {
            "counter": counters,
            "missing runs": gaps.sum().to_numpy(),
            "gaps follow": [_follows(runs, gaps[name].to_numpy()) if name in gappy else "" for name in counters],
            "applications without it": [listing(shares.index[shares[name] == 1]) for name in counters],
            FILL: [fill.get(name, np.nan) for name in counters],
        }
    ).sort_values("missing runs", ascending=False, kind="stable", ignore_index=True)
    details = {
        SHARES: shares,
        "Missing cells in each application": by_app.rename_axis("application").reset_index(name="missing cells"),
    }
    if not total:
        return Finding("ok", f"None of the {gaps.size:,} counter cells is missing.", values, evidence, details=details)

    patterns = evidence[evidence["missing runs"] > 0].groupby("gaps follow", sort=False)["counter"].agg(list)
    summary = f"{total:,} of {gaps.size:,} counter cells are missing. " + " ".join(
        f"No run has {listing(names, 4)}." if pattern == NEVER else f"Gaps in {listing(names, 4)} follow {pattern}."
        for pattern, names in patterns.items()
    )
    values["follows"] = {name: pattern for pattern, names in patterns.items() for name in names}
    structural = bool(set(patterns.index) - {"no pattern", NEVER})
    notes = _notes(shares[gappy], {name: fill[name] for name in gappy if name in fill})
    advice = _collect(shares[gappy], fill)
    return Finding("warning" if structural else "ok", summary, values, evidence, notes, details, advice=advice)


def _explained(missing: Mask, groups: Ints) -> float:
    """Adjusted for the number of groups, so that one run a group explains nothing."""
    levels, values = len(np.unique(groups)), missing.astype(float)
    if levels >= len(values):
        return 0.0
    within = ((values - mean_by(groups, values)[groups]) ** 2).sum() / (len(values) - levels)
    return float(1 - within / values.var(ddof=1))


def _follows(runs: Runs, missing: Mask) -> str:
    if missing.all():
        return NEVER
    scores = {"the application": _explained(missing, runs.app_codes)}
    for name in runs.config_columns():
        levels = pd.factorize(runs.table.labels(name).iloc[runs.rows], use_na_sentinel=False)[0]
        scores[f"the column {name}"] = _explained(missing, levels)
    best = max(scores, key=lambda name: scores[name])
    return best if scores[best] >= FOLLOWS else "no pattern"


def _fill_errors(runs: Runs) -> dict[str, float]:
    """Hide each application's known values, fill them from the others, and take the typical miss. By counter."""
    block, off = blocks(runs.group_codes, 10), np.full(runs.x.shape, np.nan)
    for number in range(block.max() + 1 if block.max() else 0):
        known = runs.x[block == number]
        off[block == number] = np.abs(column_medians(runs.x[block != number]) / np.where(known, known, np.nan) - 1)
    typical = zip(reversed(runs.features), reversed(100 * column_medians(off)), strict=True)
    return {feature.column: float(error) for feature, error in typical if np.isfinite(error)}


def _notes(shares: pd.DataFrame, fill: dict[str, float]) -> tuple[str, ...]:
    notes = []
    if fill:
        worst = max(fill, key=lambda name: fill[name])
        notes.append(f"Filling {worst} with other applications' median is typically {percent(fill[worst])} off.")
    if len(shares) < 2:
        return tuple(notes)
    if lone := [name for name in shares if (shares[name] < 1).sum() == 1]:
        notes.append(f"Only one application has {listing(lone)}, so that application is predicted without it.")
    if once := [name for name in shares if (shares[name] > 0).sum() == 1 and name not in lone]:
        notes.append(
            f"An indicator can teach nothing about {listing(once)}: with the one application that has the gap held "
            "out, no training run has it."
        )
    return tuple(notes)


def _collect(shares: pd.DataFrame, fill: dict[str, float]) -> tuple[Advice, ...]:
    """One piece of advice for each set of counters that applications lack."""
    lacking: dict[tuple[str, ...], list[str]] = {}
    for app, row in shares.loc[:, shares.min() < 1].iterrows():
        if names := tuple(row.index[row >= 0.5]):
            lacking.setdefault(names, []).append(str(app))
    advice = []
    for names, apps in lacking.items():
        why = f"Missing in {shares.loc[apps, list(names)].to_numpy().mean():.0%} of those runs"
        if known := [fill[name] for name in names if name in fill]:
            why += f"; the value filled in is typically {percent(max(known))} off"
        advice.append(Advice(f"Collect {listing(names, 8)} for {listing(apps, 8)}", why + ".", tuple(apps)))
    return tuple(advice)


CHECK = Check(
    "H3",
    "Missing counters",
    "Is missingness structural?",
    "A missing counter is never taken as zero: it is filled with the training median, and an *indicator* can tell the "
    "model that it was. Gaps *follow* the application, or a configuration column, when that explains at least 70% of "
    "where they fall; such gaps warn, because the filled value is then wrong for whole groups of runs. The error of "
    "filling is measured by hiding each application's known values and filling them from the others.",
    run,
)
