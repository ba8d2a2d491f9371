"""Rows of measurements into a sweep, with a note of whatever is merged or left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, Names
from perfkit.decisions.tuning.giveaways import why_giveaway
from perfkit.decisions.tuning.sweep import Sweep
from perfkit.decisions.tuning.sweep_columns import SweepColumns
from perfkit.engine.task import FEWEST_APPS
from perfkit.errors import PerfkitError
from perfkit.runs.build import is_simulated
from perfkit.runs.settings import TwinsChoice
from perfkit.runs.twins import FEWEST_COUNTERS, MOST_TOLERANCE, Twins, twin_labels
from perfkit.tables.table import Table
from perfkit.wording import count, listing

FEWEST_PROBLEMS = 8
FEWEST_FAMILIES = FEWEST_APPS
MOSTLY_TWINS = 0.7  # of a family's distinct problems
MOST_CANDIDATES = 500
MOST_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Rows:
    """Measurements before rows of one problem are merged. Each array has one entry a row."""

    problems: Names
    families: Names  # empty where the name is to decide
    features: pd.DataFrame
    values: pd.DataFrame  # a column per candidate, or a single one when there is `which`
    which: Names | None = None  # the candidate that each row measured
    profiled: tuple[str, ...] = ()  # rates from one profiling run, which are named like results and are none


def assemble(table: Table, layout: SweepColumns, rows: Rows, earlier_notes: Sequence[str] = ()) -> Sweep:
    """The sweep of these rows. Raises PerfkitError where there is no choice to make, or too little to learn it from."""
    notes = list(earlier_notes)
    first, values = _merge(table.name, rows, notes)
    kept = _usable(values, rows.problems[first], bool(layout.lower_is_better), notes)
    values = values[kept].dropna(axis="columns", how="all")
    first, candidates = first[kept], tuple(map(str, values.columns))
    _require_enough(table.name, len(first), candidates)
    features = rows.features.iloc[first].reset_index(drop=True)
    features = _without_giveaways(table.name, features, values, rows.profiled, notes)
    problems = rows.problems[first]
    families = _families(table.name, problems, rows.families[first], notes)
    return Sweep(
        name=table.name,
        layout=layout,
        problems=problems,
        families=families,
        features=features,
        candidates=candidates,
        values=values.to_numpy(float),
        notes=tuple(notes),
        simulated=is_simulated(table),
    )


def _merge(source: str, rows: Rows, notes: list[str]) -> tuple[Ints, pd.DataFrame]:
    """Each problem's first row, and its median values. Rows are one problem if name and features agree."""
    named = rows.problems != ""
    if rows.which is not None:
        named &= rows.which != ""
    if not named.any():
        raise PerfkitError(
            f"No row of {source} names both a problem and a candidate: the cells are empty.",
            "Fill them in, or check the problem and candidate columns.",
        )
    if not named.all():
        notes.append(f"Left out {count(int((~named).sum()), 'row')} with no problem or no candidate named.")
    keys = (
        rows.features[named].set_axis(range(rows.features.shape[1]), axis="columns").assign(name=rows.problems[named])
    )
    groups = keys.groupby(list(keys), dropna=False, sort=False).ngroup().to_numpy()
    first = np.flatnonzero(named)[np.unique(groups, return_index=True)[1]]
    values = rows.values[named]
    values = values.where(np.isfinite(values) & (values > 0))
    if rows.which is None:
        _check_size(source, len(first), values.shape[1])
        merged, cells = values.groupby(groups).median(), len(first)
    else:
        which, candidates = pd.factorize(rows.which[named])
        _check_size(source, len(first), len(candidates))
        medians = values.iloc[:, 0].groupby([groups, which]).median()
        merged, cells = medians.unstack().set_axis(candidates, axis="columns"), len(medians)
    if repeats := len(values) - cells:
        notes.append(f"Merged {count(repeats, 'duplicate row')} into the same problem's, taking the median.")
    if shared := list(pd.unique(rows.problems[first][pd.Series(rows.problems[first]).duplicated()])):
        notes.append(f"Rows with one name but other features are different problems: {listing(shared, 3)}.")
    if zeros := int((rows.values[named] <= 0).sum().sum()):
        notes.append(f"Took {count(zeros, 'value')} of zero or less for a failed run.")
    return first, merged


def _check_size(source: str, problems: int, candidates: int) -> None:
    if candidates > MOST_CANDIDATES or problems * candidates > MOST_CELLS:
        raise PerfkitError(
            f"{source} has {count(problems, 'problem')} by {count(candidates, 'candidate')}.",
            f"Check the candidate columns, or keep to {MOST_CANDIDATES} candidates and {MOST_CELLS:,} cells.",
        )


def _usable(values: pd.DataFrame, problems: Names, lower_is_better: bool, notes: list[str]) -> Mask:
    """The problems on which something finished."""
    finished = values.notna()
    if never := list(values.columns[~finished.any()]):
        notes.append(f"Left out {listing(never)}, with no successful run.")
    gaps = (~finished[finished.any(axis="columns")]).sum().drop(never)
    if gaps.any():
        where = listing((f"{name}: {number:,}" for name, number in gaps[gaps > 0].items()), 3)
        notes.append(
            f"{count(int(gaps.sum()), 'run')} failed or went unmeasured ({where}). Picking one costs that problem's "
            "worst result."
        )
    if values.shape[1] > 1 and (lone := int((finished.sum(axis="columns") == 1).sum())):
        notes.append(f"Only one candidate has a result on {count(lone, 'problem')}, so every pick there scores 1.")
    if (limit := _time_out(values.to_numpy(float), lower_is_better)) is not None:
        stopped = values == limit
        notes.append(
            f"The worst value, {limit:g}, occurs {int(stopped.sum().sum()):,} times, so it is taken for a time-out. "
            "Such a run counts at that value, though it would have been slower still."
        )
        finished &= ~stopped
    usable = finished.any(axis="columns").to_numpy()
    if not usable.all():
        lost = problems[~usable]
        notes.append(f"Left out {count(len(lost), 'problem')} on which no candidate finished: {listing(lost, 3)}.")
    return usable


def _time_out(values: Floats, lower_is_better: bool) -> float | None:
    """The table's worst value, if it repeats far more than a coarse timer would explain."""
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if not lower_is_better:
        levels, counts = levels[::-1], counts[::-1]
    repeats = len(levels) > 10 and counts[-1] >= 3 * np.median(counts[-11:-1])
    return float(levels[-1]) if repeats else None


def _require_enough(source: str, problems: int, candidates: Sequence[str]) -> None:
    if problems and len(candidates) < 2:
        raise PerfkitError(
            f"{source} has only one candidate with results ({candidates[0]}), so there is nothing to choose between.",
            "Add the measurements of at least one more, or check the candidate columns.",
        )
    if problems < FEWEST_PROBLEMS:
        raise PerfkitError(
            f"{source} has {count(problems, 'problem')} with results: too few to learn a choice from and test it.",
            f"Measure at least {FEWEST_PROBLEMS}, and ideally hundreds, or check the problem column.",
        )


def _without_giveaways(
    source: str, features: pd.DataFrame, values: pd.DataFrame, profiled: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    cells, candidates = values.to_numpy(float), list(values.columns)
    giveaways = {
        name: why
        for name in features
        if (why := why_giveaway(features[name], cells, candidates, by_name=name not in profiled))
    }
    reasons = listing(f"{name} ({why})" for name, why in giveaways.items())
    if giveaways:
        notes.append(f"Not used as features, for revealing the answer: {reasons}.")
    features = features.drop(columns=list(giveaways))
    if not (features.nunique() > 1).any():
        cause = f"{source} has no feature that tells its problems apart."
        if giveaways:
            cause += f" These reveal the answer: {reasons}."
        raise PerfkitError(
            cause,
            "Name columns that are known before any candidate is run, such as the problem's size (--features).",
        )
    if gaps := [name for name in features if features[name].isna().any()]:
        lacking = count(int(features.isna().any(axis="columns").sum()), "problem")
        notes.append(f"Features are missing on {lacking} ({listing(gaps, 3)}). The training median stands in.")
    return features


def _families(source: str, problems: Names, given: Names, notes: list[str]) -> Names:
    """Those given, or else each name up to the end of its first letters: bcsstk01 and bcsstk02 are one family."""
    names = pd.Series(problems, dtype=object)
    stems = names.str.extract(r"^([\W\d_]*[^\W\d_]+)")[0].fillna(names).str.lower().to_numpy(object)
    families: Names = np.where(given == "", stems, given)
    number = len(set(families))
    if (given != "").any():
        if number < FEWEST_FAMILIES:
            raise PerfkitError(
                f"The problems in {source} all belong to {listing(pd.unique(families))}, and a score needs at least "
                f"{FEWEST_FAMILIES} families: one to hold out and two to learn from.",
                "Add problems of other families, or take the families from another column.",
            )
        return families
    if number >= FEWEST_FAMILIES:
        notes.append("Problems whose names start with the same letters are one family, and are held out together.")
        return families
    notes.append(f"The names give fewer than {FEWEST_FAMILIES} families, so each problem is held out by itself.")
    if len(set(problems)) >= FEWEST_FAMILIES:
        return problems
    return np.arange(len(problems)).astype(str).astype(object)


def with_twins(sweep: Sweep, choice: TwinsChoice) -> Sweep:
    """The sweep with the families that share twin problems made one, or with `apart` marked as flattered."""
    numbers = sweep.features.select_dtypes("number").to_numpy(float)
    if 0 < numbers.shape[1] < FEWEST_COUNTERS:
        labels = twin_labels(numbers)
        labels = _joined(labels, _twins_by_measurements(sweep, numbers, _joined(sweep.family_codes, labels)))
    else:
        labels = twin_labels(numbers, outcomes=sweep.values)
    joined = _joined(sweep.family_codes, labels)
    if joined.max() + 1 < FEWEST_FAMILIES:
        # Sizes that every family was run at are settings, and no sign of twins. Only equal measurements can show them.
        labels = twin_labels(numbers[:, :0], outcomes=sweep.values)
        joined = _joined(sweep.family_codes, labels)
    across = pd.Series(sweep.family_codes).groupby(labels).transform("nunique").to_numpy() > 1
    if not across.any():
        return sweep
    sets = [tuple(names) for _, names in pd.Series(sweep.problems[across]).groupby(labels[across])]
    twins = Twins(tuple(sorted(sets, key=len, reverse=True)), split=choice == "apart")
    if twins.split:
        why = (
            f"Twin problems are held out apart, so they give each other's picks away: {twins.named}. Hold them out "
            "together for a verdict."
        )
        return replace(sweep, twins=twins, why_flattered=why)
    if joined.max() + 1 < FEWEST_FAMILIES:
        raise PerfkitError(
            f"{sweep.name} has fewer than {FEWEST_FAMILIES} families of problems once twins count as one "
            f"({twins.named}): too few to hold one out.",
            "Add other problems. Holding twins apart (--twins apart) says nothing about a new one.",
            option="twins",
        )
    members = pd.DataFrame({"joined": joined, "family": sweep.families}).drop_duplicates().groupby("joined")["family"]
    names = members.first().where(members.size() == 1, members.first() + " and twins").to_numpy(object)
    note = f"Families that share twin problems are held out together: {twins.named}."
    return replace(sweep, families=names[joined], twins=twins, notes=(*sweep.notes, note))


def _twins_by_measurements(sweep: Sweep, numbers: Floats, families: Ints) -> Ints:
    """A label for each problem, where the features are too few to show near twins without how the candidates compare.

    Single problems then match by chance, so a match counts only between families that mostly match each other.
    """
    relative = np.exp(sweep.log_cost - sweep.log_cost.mean(axis=1, keepdims=True))
    labels = twin_labels(np.hstack([numbers, relative]))
    # Like measurements are not enough: the comparison passes over one column, which may be a feature.
    usual = pd.DataFrame(numbers).groupby(labels).transform("median").to_numpy()
    alike = np.isclose(numbers, usual, rtol=MOST_TOLERANCE, atol=0, equal_nan=True).all(axis=1)
    labels = np.where(alike, labels, len(labels) + np.arange(len(labels)))
    problems = pd.DataFrame({"label": labels, "family": families})
    kinds = problems.drop_duplicates()
    pairs = kinds.merge(kinds.rename(columns={"family": "other"}), on="label")
    matches = pairs.groupby(["family", "other"]).size().reset_index(name="shared")
    sizes = np.bincount(kinds["family"])
    mostly = matches[matches["shared"] > MOSTLY_TWINS * np.maximum(sizes[matches["family"]], sizes[matches["other"]])]
    # Each family matches itself, so every family has a row.
    linked = _joined(mostly["family"].to_numpy(), mostly["other"].to_numpy())
    problems["linked"] = pd.Series(linked).groupby(mostly["family"].to_numpy()).first().to_numpy()[families]
    return np.asarray(problems.groupby(["label", "linked"]).ngroup(), np.intp)


def _joined(families: Ints, labels: Ints) -> Ints:
    """A number for each problem, from 0, which is equal for problems that either grouping links, however indirectly."""
    from scipy.sparse import coo_array  # slow to load
    from scipy.sparse.csgraph import connected_components

    number = families.max() + 1
    nodes = number + labels.max() + 1
    links = coo_array((np.ones(len(labels)), (families, number + labels)), shape=(nodes, nodes))
    joined: Ints = pd.factorize(connected_components(links, directed=False)[1][families])[0]
    return joined
