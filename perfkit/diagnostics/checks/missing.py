"""H3: do missing counters follow a pattern?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Mask
from perfkit.diagnostics.checks.finding import MOST_FEATURES, Advice, Bars, Case, Check, Finding, Remedy, ShareGrid
from perfkit.engine.task import blocks, mean_by
from perfkit.models.preprocess import column_medians
from perfkit.runs import Role, Runs
from perfkit.runs.build import remembered
from perfkit.runs.notes import gap_notes
from perfkit.runs.roles import with_role
from perfkit.runs.settings import COUNTS
from perfkit.wording import listing, percent

FOLLOWS = 0.7  # share of the variance of "is missing" that a grouping must explain
LACKS = 0.5  # share of an application's runs without a counter, from which collecting it is advised
MOST_CELLS = 900  # of the chart


@dataclass(frozen=True)
class Gaps:
    """Where one counter is missing."""

    follow: str  # as the sentence and the table word it
    is_structural: bool


NEVER = Gaps("never collected", is_structural=False)
BY_APPLICATION = Gaps("the application", is_structural=True)
SCATTERED = Gaps("no pattern", is_structural=False)


def run(case: Case) -> Finding:
    found = _find(case.runs)
    found = replace(found, notes=(*found.notes, *gap_notes(case.runs)))
    if found.status != "warning" or found.evidence.empty:
        return found
    if case.settings.indicators:
        told = "typical values stand in, and indicators tell the model which."
        notes = (*found.notes, "Only collecting the counters brings their values back.")
        return replace(found, status="ok", summary=f"{found.summary}; {told}", notes=notes)
    return replace(
        found,
        summary=f"{found.summary}; typical values stand in, and the model is not told which.",
        remedies=(Remedy("Turn on the indicators", replace(case.settings, indicators=True)),),
    )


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
    if gaps.to_numpy().all() and runs.is_config.all():
        return _without_counters(runs, counters, values)
    if not counters:
        return Finding("not_applicable", "This table has no counter columns.", values)
    shares, fill = gaps.groupby(runs.apps, sort=False).mean(), _fill_errors(runs)
    gappy = [name for name in counters if gaps[name].any()]
    worst_first = sorted(counters, key=lambda name: -gaps[name].sum())
    pattern_of = {name: _pattern(runs, gaps[name].to_numpy()) for name in worst_first if name in gappy}
    evidence = pd.DataFrame(
        {
            "counter": worst_first,
            "missing runs": [gaps[name].sum() for name in worst_first],
            "gaps follow": [pattern_of[name].follow if name in pattern_of else "" for name in worst_first],
            "applications without it": [listing(shares.index[shares[name] == 1]) for name in worst_first],
            "median fill is off by (%)": [fill.get(name, np.nan) for name in worst_first],
        }
    )
    details = {
        "Missing cells in each application": by_app.rename_axis("application").reset_index(name="missing cells"),
    }
    if not total:
        summary = f"None of the {gaps.size:,} counter readings is missing."
        return Finding("ok", summary, values, evidence, details=details, plot=_fill_plot(counters, fill))

    values["follows"] = {name: pattern.follow for name, pattern in pattern_of.items()}
    missing = f"{total:,} of {gaps.size:,} counter readings {'is' if total == 1 else 'are'} missing"
    structural = [pattern for pattern in pattern_of.values() if pattern.is_structural]
    if structural:  # `run` ends this sentence, by the settings
        groups = "applications" if BY_APPLICATION in structural else "configurations"
        summary = f"{missing}, with gaps that cover whole {groups}"
    elif (most := shares.loc[:, shares.min() < 1].max(axis=1)).max() >= LACKS:
        summary = f"{missing}, most often in {most.idxmax()}, but no application or configuration explains them all."
    else:
        summary = f"{missing}, but the gaps single out no application or configuration."
    return Finding(
        "warning" if structural else "ok",
        summary,
        values,
        evidence,
        (_describe(pattern_of), *_notes(shares[gappy], {name: fill[name] for name in gappy if name in fill})),
        details,
        advice=_collect(shares[gappy], fill),
        plot=_gaps_plot(shares),
    )


def _without_counters(runs: Runs, empty: list[str], values: dict[str, Any]) -> Finding:
    why = "The model sees only the settings, so it gives every new application the same answer."
    summary = f"No run has a counter. {why}"
    notes = []
    if empty:
        notes.append(f"{listing(empty)} were asked for and never counted, as happens in most virtual machines.")
    advice = Advice("Collect hardware counters, starting with cycles and instructions", why, tuple(runs.app_names))
    return Finding("warning", summary, values, notes=tuple(notes), advice=(advice,))


def _describe(pattern_of: dict[str, Gaps]) -> str:
    sentences = []
    for pattern in dict.fromkeys(pattern_of.values()):
        names = listing([name for name in pattern_of if pattern_of[name] == pattern], 4)
        sentences.append(f"No run has {names}." if pattern is NEVER else f"Gaps in {names} follow {pattern.follow}.")
    return " ".join(sentences)


def _fill_plot(counters: list[str], fill: dict[str, float]) -> Bars | None:
    worst = sorted((name for name in counters if name in fill), key=lambda name: -fill[name])[:MOST_FEATURES]
    if not worst:
        return None
    title = "How far off the filled-in value would be, if a counter were missing"
    return Bars(title, "median fill is off by (%)", worst, np.array([fill[name] for name in worst]), is_percent=True)


def _gaps_plot(shares: pd.DataFrame) -> ShareGrid:
    columns = shares.mean().nlargest(MOST_FEATURES).index
    rows = shares.mean(axis=1).nlargest(MOST_CELLS // len(columns)).index
    shown = shares.loc[shares.index.isin(rows), shares.columns.isin(columns)]
    title = "Share of runs that lack each counter"
    if shown.shape != shares.shape:
        title += f" ({len(rows)} of {len(shares)} applications, {len(columns)} of {shares.shape[1]} counters)"
    return ShareGrid(title, "missing", shown)


def _explained(missing: Mask, groups: Ints) -> float:
    """The share of the variance that the groups explain, adjusted so that one run a group explains nothing."""
    levels, values = len(np.unique(groups)), missing.astype(float)
    if levels >= len(values):
        return 0.0
    within = ((values - mean_by(groups, values)[groups]) ** 2).sum() / (len(values) - levels)
    return float(1 - within / values.var(ddof=1))


def _pattern(runs: Runs, missing: Mask) -> Gaps:
    if missing.all():
        return NEVER
    scores = {BY_APPLICATION.follow: _explained(missing, runs.app_codes)}
    for name in runs.config_columns():
        levels = pd.factorize(runs.table.labels(name).iloc[runs.rows], use_na_sentinel=False)[0]
        scores[f"the column {name}"] = _explained(missing, levels)
    best = max(scores, key=lambda name: scores[name])
    return Gaps(best, is_structural=True) if scores[best] >= FOLLOWS else SCATTERED


def _fill_errors(runs: Runs) -> dict[str, float]:
    """For each counter, the typical miss when an application's known values are filled from the others'."""
    block, off = blocks(runs.group_codes, 10), np.full(runs.x.shape, np.nan)
    if block.max() == 0:  # there are no others to fill from
        return {}
    for number in range(block.max() + 1):
        known = runs.x[block == number]
        off[block == number] = np.abs(column_medians(runs.x[block != number]) / np.where(known, known, np.nan) - 1)
    # Reversed, so that a counter in several features gets the error of its first.
    typical = zip(reversed(runs.features), reversed(100 * column_medians(off)), strict=True)
    errors: dict[str, float] = {}
    for feature, error in typical:
        if np.isfinite(error):
            errors |= dict.fromkeys(feature.columns if feature.is_users else [feature.column], float(error))
    return errors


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
        if names := tuple(row.index[row >= LACKS]):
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
    "Do missing counters follow a pattern?",
    "A missing counter is never taken as zero: it is filled with the training median, and an *indicator* can tell the "
    "model that it was. Gaps *follow* the application, or a configuration column, when that explains at least "
    f"{FOLLOWS:.0%} of where they fall; such gaps warn while indicators are off, because the filled value is then "
    "wrong for whole groups of runs."
    " The error of filling is measured by hiding each application's known values and filling them from the "
    "others.",
    run,
    page="h3",
    terms=("feature", "median fill", "indicators"),
)
