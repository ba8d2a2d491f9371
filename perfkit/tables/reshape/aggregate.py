"""Rows that are samples or threads become runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.meanings import holds_fractions, holds_shares, holds_unix_times
from perfkit.tables.columns.units import timestamp_unit
from perfkit.tables.columns.words import find
from perfkit.tables.reshape.groups import Groups, codes, collapse, combine, first_rows, group_by, is_constant
from perfkit.tables.table import CORES, ESTIMATED, JOB, RUNNING, RUNTIME, SCOPE, Table
from perfkit.wording import count, listing

_DID = {"sum": "Added up", "mean": "Averaged", "max": "Took the longest", "min": "Took the lowest"}


def aggregate(table: Table, wanted: Sequence[str]) -> Table:
    """One row for each combination of the key columns. Counts add up, and levels are averaged."""
    frame = table.frame
    keys = list(dict.fromkeys(find(name, frame.columns, "column", table.name) for name in wanted))
    groups = group_by(table, keys)
    free = [name for name in frame.columns if name not in keys]
    workers = [name for name in free if meaning(name).says(Term.WORKER) and not is_constant(table, name, groups)]
    stamp = _timestamp(table, free, group_by(table, [*keys, *workers]))
    first = first_rows(groups)
    columns: dict[str, pd.Series[Any]] = {}
    done = defaultdict(list)
    for name in frame.columns:
        if name in keys:
            how = "key"
        elif name in (stamp, *workers):
            how = "drop"
        else:
            how = _how(table, name, groups, bool(workers), stamp)
        if how == "key":
            columns[name] = frame[name].iloc[first].reset_index(drop=True)
        elif how == "sum":
            columns[name] = _add(frame[name], groups, bool(workers))
        elif how != "drop":
            columns[name] = frame[name].groupby(groups).agg(how)
        done[how].append(name)
    notes = [f"Folded {count(len(frame), 'row')} into {count(len(first), 'run')} by {listing(keys, 10)}."]
    notes += [f"{did}: {listing(done[how])}." for how, did in _DID.items() if done[how]]
    if dropped := [name for name in done["drop"] if name != stamp]:
        notes.append(f"Left out {listing(dropped)}, which changed within a run.")
    notes += _doubts(frame, done["sum"], groups, bool(workers))
    if stamp and not any(meaning(name).is_elapsed and values.dtype.kind == "f" for name, values in columns.items()):
        columns[RUNTIME] = _sampled_time(_seconds(frame[stamp], stamp), groups)
        columns[ESTIMATED] = pd.Series("yes", index=range(len(first)), dtype="str")
        notes.append(f"{RUNTIME} is an estimate: the number of samples times their period, from {stamp}.")
    if workers:
        columns[SCOPE] = pd.Series("summed", index=range(len(first)), dtype="str")
        if not any(meaning(name).kind is Kind.CORE_COUNT for name in columns):
            columns[CORES] = pd.Series(group_by(table, workers)).groupby(groups).nunique().astype("float64")
    return collapse(table, groups, pd.DataFrame(columns), [*keys, *done["first"]]).noting(*notes)


def _how(table: Table, name: str, groups: Groups, side_by_side: bool, stamp: str | None) -> str:
    named, constant = meaning(name), is_constant(table, name, groups)
    if name == ESTIMATED:
        return "first" if constant else "max"
    if table.frame[name].dtype.kind != "f" or named.says(
        Term.REPEAT, Term.IDENTIFIER, Term.SAMPLE_NUMBER, Term.SAMPLE_TIME
    ):
        return "first" if constant else "drop"
    if name == RUNNING:
        return "min"
    if name == CORES and side_by_side and SCOPE in table.frame:  # each rank's own threads, from a collector
        return "sum"
    values = table.frame[name].to_numpy(float)
    if holds_unix_times(named, values):
        return "first" if constant else "drop"
    if named.is_elapsed:
        samples_of_threads = side_by_side and stamp is not None
        # Each sample has its own length, where a constant runtime is the whole run's, written on every row.
        if constant and (samples_of_threads or not named.says(Term.SAMPLE_LENGTH)):
            return "first"
        if samples_of_threads:
            return "drop"
        return "max" if side_by_side else "sum"
    if holds_shares(named, values) or (named.kind is Kind.UNKNOWN and holds_fractions(values)):
        return "first" if constant else "mean"
    if named.accumulates or named.is_cpu_time:
        return "mean" if named.is_level else "sum"
    if constant:
        return "first"
    return "mean" if named.is_level or named.kind is Kind.CORE_COUNT else "sum"


def _add(values: "pd.Series[float]", groups: Groups, side_by_side: bool) -> "pd.Series[float]":
    """A gap is never zero. Other samples of the run stand in for it, but one thread cannot stand in for another."""
    grouped = values.groupby(groups)
    whole = grouped.count() == grouped.size()
    return grouped.sum().where(whole, np.nan if side_by_side else grouped.mean() * grouped.size())


def _doubts(frame: pd.DataFrame, added: list[str], groups: Groups, side_by_side: bool) -> list[str]:
    notes = []
    grouped = frame[added].groupby(groups)
    present = grouped.count()
    if gappy := [name for name in added if ((present[name] > 0) & (present[name] < grouped.size())).any()]:
        outcome = "missing for those runs" if side_by_side else "scaled up from the other rows of those runs"
        notes.append(f"Some rows lack {listing(gappy)}, so the total is {outcome}.")
    if side_by_side or not added:
        return notes
    steps = grouped.diff()
    if rising := [name for name in added if (steps[name] > 0).sum() > 20 and not (steps[name] < 0).any()]:
        notes.append(f"{listing(rising)} never fell within a run. If that is a running total, its sum is too large.")
    return notes


def _timestamp(table: Table, free: Sequence[str], groups: Groups) -> str | None:
    """A column that says when each sample was taken: by its name, or as a time that rises steadily in every run."""
    stamps = [name for name in saying(Term.SAMPLE_TIME, free) if not meaning(name).is_elapsed]
    for name in [*stamps, *(name for name in free if meaning(name).is_elapsed)]:
        steps = _seconds(table.frame[name], name).groupby(groups).diff().dropna()
        forward = steps[steps > 0]
        if forward.empty:
            continue
        steady = (steps >= 0).all() and len(forward) > groups.max() + 1 and forward.std() < 0.25 * forward.mean()
        if name in stamps or (steady and name != RUNTIME):
            return name
    return None


def _seconds(values: "pd.Series[float]", name: str) -> "pd.Series[float]":
    if values.dtype.kind != "f":
        moments = pd.to_datetime(values, errors="coerce", format="ISO8601", utc=True)
        return (
            (moments - moments.min()).dt.total_seconds()
            if moments.notna().any()
            else pd.Series(np.nan, index=values.index)
        )
    unit = meaning(name).unit or timestamp_unit(values.max())
    return (values - values.min()) * unit.factor


def _sampled_time(seconds: "pd.Series[float]", groups: Groups) -> "pd.Series[float]":
    moments = pd.DataFrame({"run": groups, "at": seconds}).dropna().drop_duplicates().sort_values(["run", "at"])
    steps = moments.groupby("run")["at"].diff()
    # A long pause is a break between executions that share their keys, not a sample.
    steps = steps.where(steps < 10 * steps.groupby(moments["run"]).transform("median"))
    period = steps.groupby(moments["run"]).mean().fillna(steps.median())
    return (period * moments.groupby("run").size()).reindex(range(groups.max() + 1))


def suggest_keys(table: Table) -> tuple[str, ...]:
    """The key columns, if the rows look like threads, or like samples with no wall time of their own."""
    frame = table.frame
    workers = [name for name in frame.columns if meaning(name).says(Term.WORKER) and _numbers_workers(table, name)]
    stamped = saying(Term.SAMPLE_TIME, frame.columns) and not any(meaning(name).is_elapsed for name in frame.columns)
    if not (workers or stamped or saying(Term.BARE_TIME, frame.columns)):
        return ()
    keys = []
    for name in frame.columns:
        if name in (*workers, SCOPE, ESTIMATED, RUNNING, JOB) or meaning(name).is_measured:
            continue
        values = codes(table, name)
        stretches = np.diff(np.flatnonzero(np.diff(values, prepend=-1, append=-1)))
        # A setting holds for several rows on end, where a reading flickers. Threads may come in any order.
        steady = np.mean(stretches == 1) < 0.1
        few = len(np.unique(values)) <= max(2, len(frame) // 4)
        if meaning(name).kind is Kind.APPLICATION or (
            frame[name].nunique() > 1 and (steady or (bool(workers) and few))
        ):
            keys.append(name)
    if not keys:
        return ()
    groups = group_by(table, keys)
    rows_per_run = len(frame) / (groups.max() + 1)
    if workers:
        distinct = combine(groups, group_by(table, workers)).max() > groups.max()
        return tuple(keys) if distinct and rows_per_run >= 1.5 else ()
    sampled = _timestamp(table, [name for name in frame.columns if name not in keys], groups)
    return tuple(keys) if sampled and rows_per_run >= 3 else ()


def _numbers_workers(table: Table, name: str) -> bool:
    """`cpu` can also be a model's name, and `core` a number of cores."""
    values = table.frame[name].dropna()
    if values.dtype.kind != "f":
        return values.nunique() > 1 and bool(values.str.fullmatch(r"(?i)(cpu|core|thread|rank) ?\d+").all())
    distinct = np.unique(values)
    return len(distinct) > 1 and (
        distinct[0] == 0 or meaning(name).says(Term.IDENTIFIER) or list(distinct[:3]) == [1, 2, 3]
    )
