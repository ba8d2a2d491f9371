"""A table of new runs -> a model's features, by the rules that it was trained with."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask, Names
from perfkit.decisions.predict.calibration import setups_of
from perfkit.decisions.predict.card import Card, names_a_machine
from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings, Role
from perfkit.runs.counterparts import (
    GUESSED,
    alike_notes,
    carried_time_unit,
    in_known_terms,
    same_columns,
    unmatched_columns,
)
from perfkit.runs.formulas.functions import FunctionFeature, results_for_new_runs
from perfkit.runs.measurements import Measurements, impossible_runs, measure, stated_as_summed
from perfkit.runs.roles import with_role
from perfkit.runs.settings import COUNTS, RUN_TIMES, TEXTUAL, Column
from perfkit.tables.collectors.slurm_jobs import why_unfinished
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions, Source, Table
from perfkit.wording import count, listing


@dataclass(frozen=True)
class Match:
    found: dict[str, str]  # the model's name -> the table's
    roles: dict[str, Role]  # by the table's names; any other column is ignored
    notes: tuple[str, ...]


def find_columns(known: dict[str, Role], table: Table, guessed: Collection[Role], stand_ins: Collection[Role]) -> Match:
    """Where the training columns are in a table of new runs.

    A column that matches none is kept if its role is among `guessed`. If that is among `stand_ins` too, it takes the
    place of a missing training column with the same role.
    """
    found, alike = same_columns(known, table)
    roles = {theirs: known[ours] for ours, theirs in found.items()}
    for column in unmatched_columns(table, roles):
        if column.role not in guessed:
            continue
        roles[column.name] = column.role
        ours = next((name for name, role in known.items() if role is column.role and name not in found), None)
        if ours and column.role in stand_ins:
            found[ours] = alike[ours] = column.name
    return Match(found, roles, tuple(alike_notes(alike)))


def match_columns(card: Card, table: Table) -> Match:
    """Where the model's columns are in the table. Raises PerfkitError if it lacks one that the model needs."""
    known = dict(card.roles)
    guessed = [*GUESSED, Role.PASS_TIME] if _has_time(known) else GUESSED
    match = find_columns(known, table, guessed, (Role.CYCLES, Role.INSTRUCTIONS))
    found, roles = match.found, match.roles
    lacking = [f"“{name}”" for name in card.needs if name not in found]
    if any(f.per_second for f in card.features) and not _has_time(roles):
        lacking += [f"“{name}”" for name, role in card.roles if role is Role.WALL_TIME] or ["a wall time"]
    if lacking:
        remedy = (
            "Add or rename the columns. To predict without a counter that was not measured, give it an empty column."
        )
        pattern = card.settings.read.pattern or ""
        if any(f"{{{name}}}" in pattern for name in card.needs if name not in found):
            remedy = f"Training took them from paths like {pattern}. Give a folder or zip that is laid out that way."
        raise PerfkitError(
            f"{table.name} lacks {'a column' if len(lacking) == 1 else 'columns'} that the model needs: "
            f"{listing(lacking, 30)}.",
            remedy,
        )
    return match


def _has_time(roles: dict[str, Role]) -> bool:
    return any(role in RUN_TIMES for role in roles.values())


@dataclass(frozen=True, eq=False)
class NewRuns:
    """Arrays have one entry for each row of the table. What is unknown is NaN, or empty text."""

    data: Measurements
    found: dict[str, str]  # the model's name for a column -> the table's
    apps: Names
    x: Floats  # (rows, the model's features)
    scale: Floats  # see Target.scale
    measured: Floats
    refused: Names  # why the row gets no prediction
    notes: tuple[str, ...]


def read_like(card: Card, sources: Sequence[Source], given: ReadOptions = ReadOptions()) -> Table:
    return read_as_before(card.settings.read, sources, given)


def read_as_before(before: ReadOptions, sources: Sequence[Source], given: ReadOptions = ReadOptions()) -> Table:
    """Read files as the training files were read, as far as that applies: they may have been converted since."""
    pivot = before.pivot if given.pivot is None else given.pivot
    shaped = replace(given, pivot=pivot, fold_by=given.fold_by or before.fold_by)
    if given.machine_columns is None:
        shaped = replace(shaped, machine_columns=before.machine_columns)
    for options in dict.fromkeys([replace(shaped, pattern=given.pattern or before.pattern), shaped]):
        if options != given:
            with suppress(PerfkitError):
                return read(sources, options)
    try:
        table = read(sources, given)
    except PerfkitError as problem:  # a question that was answered for the training files is not asked again
        if problem.option not in ("decimal", "encoding") or not getattr(before, problem.option):
            raise
        table = read(sources, replace(given, **{problem.option: getattr(before, problem.option)}))
    if before.fold_by and not given.fold_by:
        return table.noting(f"Each row is taken as one run, although training folded by {listing(before.fold_by)}.")
    return table


def new_runs(card: Card, table: Table) -> NewRuns:
    """The table's rows as the model's features, with the reason for each row that cannot be predicted."""
    repairs = len(table.notes)
    table = in_known_terms(table, dict(card.roles), time_unit=card.settings.data.time_unit, levels=_levels(card))
    match = match_columns(card, table)
    data, notes = _measure(card, table, match)
    notes[:0] = table.notes[repairs:]
    x = _features(card, data, match.found)
    target = card.target
    measured = target.measured_in(data, match.found)
    scale = target.scale(data)

    refused = np.full(len(x), "", object)
    is_flag = np.array([feature.level is not None for feature in card.features])
    refused[(np.isnan(x) | (is_flag & (x == 0))).all(axis=1)] = "none of the model's features"
    for why, gaps in reversed(target.why_unscalable(data, card).items()):  # so that the first reason stands
        refused[gaps] = why
    if not card.impossible_kept:
        for fault in impossible_runs(data):
            refused[fault.row] = f"impossible ({fault.why})"
    reasons = why_unfinished(table)
    if (unfinished := reasons != "").any():
        measured = np.where(unfinished, np.nan, measured)
        if target.scale_needs or not all(feature.is_config for feature in card.features):
            refused[unfinished] = reasons[unfinished]  # its counts cover part of a run
        else:
            notes.append(f"Took {count(int(unfinished.sum()), 'run')} whose job did not complete as not measured.")
    if data.faults:
        notes.append(f"Treated {count(len(data.faults), 'impossible count')} as missing.")
    named = data.column(Role.APPLICATION)
    apps = table.labels(named).fillna("").to_numpy(object) if named else np.full(len(x), "", object)
    return NewRuns(data, match.found, apps, x, scale, measured, refused, (*match.notes, *notes))


def _levels(card: Card) -> dict[str, list[str]]:
    """The labels that each category had in training."""
    levels: dict[str, list[str]] = {}
    for feature in card.features:
        if feature.level is not None:
            levels.setdefault(feature.column, []).append(feature.level)
    return levels


def _measure(card: Card, table: Table, match: Match) -> tuple[Measurements, list[str]]:
    used = {match.found.get(name) for name in (*card.needs, *(n for f in card.features for n in f.columns))}
    if any(feature.per_second for feature in card.features):
        used |= {name for name, role in match.roles.items() if role in RUN_TIMES}
    # A column that the prediction does not use, such as a runtime that is still "to do", cannot stand in its way.
    roles = {name: match.roles.get(name, Role.IGNORED) for name in table.frame.columns}
    for name, role in roles.items():
        if name not in used and role not in TEXTUAL and table.frame[name].dtype.kind != "f":
            roles[name] = Role.IGNORED
    with_text = [name for name, role in match.roles.items() if role is not roles[name]]
    with_text += [
        cell.column for cell in table.bad_cells if cell.column not in used and roles[cell.column] not in TEXTUAL
    ]
    notes = [f"Text in {listing(dict.fromkeys(with_text))} is taken as not measured."] if with_text else []
    table = replace(table, bad_cells=tuple(cell for cell in table.bad_cells if cell.column in used))
    columns = tuple(Column(name, role, "the model") for name, role in roles.items())
    time_unit = carried_time_unit(dict(card.roles), match.found, card.settings.data.time_unit)
    settings = DataSettings(peak_ghz=card.peak_ghz, divisor="one", time_unit=time_unit)
    try:
        data = measure(table, columns, settings, np.ones(len(table.frame), bool))
    except PerfkitError as problem:
        raise PerfkitError(problem.cause, "Correct or empty the cell.") from None

    summed = np.full(len(table.frame), card.divisor == "cores")
    # What a collector states is no guess. It holds unless the user overruled it in training too.
    if card.settings.data.divisor is None and (stated := stated_as_summed(table)) is not None:
        if (stated != summed).any() and card.target.is_share_of_clock:
            notes.append("Unlike in training, counts are taken as summed or per rank as the collector states.")
        summed = stated
    return replace(data, summed=summed), notes


def _features(card: Card, data: Measurements, found: dict[str, str]) -> Floats:
    x = np.full((len(data.wall), len(card.features)), np.nan)
    from_functions = results_for_new_runs(card.settings.data.functions, data, found, list(dict(card.roles)))
    for index, feature in enumerate(card.features):
        if isinstance(feature, FunctionFeature):
            x[:, index] = from_functions.get(feature.name, np.nan)
        elif all(name in found for name in feature.columns):
            if feature.is_users and (texts := [found[n] for n in feature.columns if found[n] not in data.numbers]):
                cause = f"The formula for {feature.name} needs numbers, but {listing(texts)} holds text."
                raise PerfkitError(cause, "Correct or empty the cells.")
            x[:, index] = feature.renamed(found).values(data)
        elif feature.level is not None:
            x[:, index] = 0.0  # as an empty cell is in training
    return np.where(np.isfinite(x), x, np.nan)


def labels(new: NewRuns, column: str) -> "pd.Series[str]":
    """One of the model's columns as text, which is empty where the table lacks it."""
    table = new.data.table
    if column in new.found:
        return table.labels(new.found[column]).fillna("")
    return pd.Series("", table.frame.index)


FEWEST_COUNTS = 2  # one count alone, such as the instructions, may well be the same at two configurations
USE_FORECAST = "For a run that was never made, use Forecast (the page, or `perfkit forecast`)."


def refuse_unmeasured(card: Card, new: NewRuns) -> None:
    """Mark in `new.refused` the runs with no counter or wall time, or of another machine.

    The held-out errors say nothing about those.
    """
    if any(feature.per_second for feature in card.features):
        new.refused[(new.refused == "") & np.isnan(new.data.wall)] = "no wall time to divide its counts by"
    for machine in filter(names_a_machine, dict(card.roles)):
        known = _levels(card).get(machine) or [level for name, level in card.fixed if name == machine]
        given = labels(new, machine)
        if known:
            is_other = ((given != "") & ~given.isin(known)).to_numpy(bool)
            new.refused[is_other] = f"the model knows only {machine} {listing(known)}; for another, use Forecast"
    if not card.is_config.all():
        lacks_all = np.isnan(new.x[:, ~card.is_config]).all(axis=1)
        new.refused[(new.refused == "") & lacks_all] = "none of the counters that the model uses"


def needs_own_counters(card: Card) -> bool:
    """Whether a row that was copied to another configuration gets a wrong prediction."""
    follows_counts = bool(card.target.scale_needs) or any(feature.per_second for feature in card.features)
    return follows_counts and bool(card.is_config.any())


def copied_rows(card: Card, new: NewRuns) -> Mask:
    """Runs with the very counts of a run at another configuration. If just one was measured, it is the original."""
    counts = new.data.numbers[with_role(new.data.columns, *COUNTS)]
    if not needs_own_counters(card) or counts.shape[1] < FEWEST_COUNTS:
        return np.zeros(len(new.x), bool)
    same = counts.groupby(list(counts), dropna=False).ngroup()
    is_measured = np.isfinite(new.measured)
    alike = counts[[]].assign(setup=setups_of(new.x, card.is_config), measured=is_measured).groupby(same)
    is_original = is_measured & (alike["measured"].transform("sum") == 1)
    is_copy = (alike["setup"].transform("nunique") > 1) & (counts.count(axis=1) >= FEWEST_COUNTS) & ~is_original
    return is_copy.to_numpy(bool)
