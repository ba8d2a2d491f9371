"""What perfkit understood of a table, in a few lines, and the parts of it that are in doubt."""

from dataclasses import dataclass, replace

import numpy as np

from perfkit.diagnostics.checks import Case, run_check
from perfkit.diagnostics.checks.finding import Remedy
from perfkit.glossary import with_meaning
from perfkit.runs import Role, Runs
from perfkit.runs.configuration import free_settings
from perfkit.runs.failures import failed_runs, uncounted_runs
from perfkit.runs.notes import (
    rows_left_out,
    suspects_note,
    target_notes,
    time_without_unit,
    unconfirmed,
    unused_columns,
)
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION, COUNTS, TIME_UNITS, Column, TimeUnit
from perfkit.tables.columns import meaning
from perfkit.tables.columns.units import UNITS
from perfkit.wording import count, listing

MOST_NAMED = 3
MOST_ALONE = 3  # unconfirmed columns that get a line each
MOST_AT_ONCE = 200  # columns whose roles an address can hold


@dataclass(frozen=True)
class SummaryLine:
    """One line of the summary of a table. `topic` says which controls can change it."""

    topic: str  # "application", "time", "target", "columns" or "runs"
    title: str
    words: str
    doubtful: bool = False
    columns: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()


def understanding(runs: Runs) -> list[SummaryLine]:
    """The lines of the summary, with the doubtful ones first."""
    apps = f"{len(runs.app_names):,} in {runs.app_column}: {listing(runs.app_names, MOST_NAMED)}"
    parts = [
        *_suspect_runs(runs),
        *_unconfirmed(runs),
        SummaryLine("application", "Applications", apps),
        *_twins(runs),
        _time(runs),
        _target(runs),
        _settings(runs),
        _columns(runs, "Counters", *COUNTS, Role.RATE, Role.METRIC),
        _columns(runs, "Measured results", Role.OUTCOME),
        _left_out(runs),
    ]
    return sorted(parts, key=lambda part: not part.doubtful)


def time_unit(runs: Runs) -> TimeUnit:
    column = runs.data.column(Role.WALL_TIME)
    if runs.settings.time_unit or column is None:
        return runs.settings.time_unit or "s"
    return next((unit for unit in TIME_UNITS if UNITS[unit].factor == meaning(column).seconds), "s")


def _suspect_runs(runs: Runs) -> list[SummaryLine]:
    parts = []
    failed = failed_runs(runs)
    if failed:
        words = suspects_note(runs, failed, "may have failed")
        parts.append(SummaryLine("runs", "Failed runs", words, True, remedies=run_check("V7", Case(runs)).remedies))
    uncounted = uncounted_runs(runs)
    if uncounted:
        words = suspects_note(runs, uncounted, "had hardly any cycles counted")
        parts.append(SummaryLine("runs", "Lost counts", words, True, remedies=run_check("V1", Case(runs)).remedies))
    return parts


def _twins(runs: Runs) -> list[SummaryLine]:
    if not runs.twins.sets:
        return []
    if runs.twins.split:
        together = Remedy("Hold out together", replace(runs.settings, twins="together"))
        return [SummaryLine("runs", "Twins", f"Held out apart: {runs.twins.named}", True, remedies=(together,))]
    return [SummaryLine("runs", "Twins", f"Held out together: {runs.twins.named}")]


def _unconfirmed(runs: Runs) -> list[SummaryLine]:
    columns = unconfirmed(runs)
    if len(columns) <= MOST_ALONE:
        return [_to_confirm(runs, [one], f"{one.name}, used as a {one.role} ({one.why})") for one in columns]
    names = listing([one.name for one in columns], MOST_NAMED)
    return [_to_confirm(runs, columns, f"{count(len(columns), 'column')} in use: {names}")]


def _to_confirm(runs: Runs, columns: list[Column], words: str) -> SummaryLine:
    names, settings = tuple(one.name for one in columns), runs.settings
    keep, leave = ("Keep", "Leave out") if len(columns) == 1 else ("Keep all", "Leave all out")
    remedies = (
        Remedy(keep, settings.with_roles({one.name: one.role for one in columns})),
        Remedy(leave, settings.with_roles(dict.fromkeys(names, Role.IGNORED))),
    )
    return SummaryLine("columns", "Unrecognised", words, True, names, remedies if len(names) <= MOST_AT_ONCE else ())


def _time(runs: Runs) -> SummaryLine:
    data, column = runs.data, runs.data.column(Role.WALL_TIME)
    if np.isnan(data.wall[runs.rows]).all():
        return SummaryLine("time", "Time", "No wall time was found", doubtful=runs.settings.target is None)
    typical = f"typically {np.nanmedian(data.wall[runs.rows]):,.4g} s"
    if not data.passes.empty:
        return SummaryLine("time", "Time", f"The median of {listing(data.passes.columns, MOST_NAMED)}, {typical}")
    if time_without_unit(runs):
        confirm = Remedy("It is seconds", replace(runs.settings, time_unit="s"))
        words = f"{column} states no unit. Taken as seconds, it is {typical}"
        return SummaryLine("time", "Time", words, doubtful=True, remedies=(confirm,))
    return SummaryLine("time", "Time", f"{column}, in {TIME_UNITS[time_unit(runs)]}; {typical}")


def _target(runs: Runs) -> SummaryLine:
    swapped = target_notes(runs)
    if swapped:
        return SummaryLine("target", "Target", " ".join(swapped), doubtful=True)
    words = with_meaning(runs.target.name)
    if runs.target.quantity != runs.target.words:
        words += f", scored on {runs.target.quantity}"
    if runs.target.is_share_of_clock and runs.data.clock_source == "assumed":
        words += f"; a peak clock of {runs.data.clock[0] / 1e9:g} GHz is assumed"
    return SummaryLine("target", "Target", words)


def _settings(runs: Runs) -> SummaryLine:
    line = _columns(runs, "Settings", *CONFIGURATION)
    free = free_settings(runs.table, runs.data.columns)
    if tied := [name for name in line.columns if name not in free]:
        return replace(line, words=f"{line.words}. Another setting decides {listing(tied, MOST_NAMED)}")
    return line


def _columns(runs: Runs, title: str, *roles: Role) -> SummaryLine:
    names = with_role(runs.data.columns, *roles)
    if Role.OUTCOME not in roles:
        shown_elsewhere = set(_columns_left_out(runs))
        names = [name for name in names if name not in shown_elsewhere]
    return SummaryLine("columns", title, listing(names, MOST_NAMED) or "None", columns=tuple(names))


def _columns_left_out(runs: Runs) -> list[str]:
    return [*(one.column for one in runs.giveaways if not one.reaches_model), *unused_columns(runs)]


def _left_out(runs: Runs) -> SummaryLine:
    names = _columns_left_out(runs)
    sentences = [f"{count(len(names), 'column')}: {listing(names, MOST_NAMED)}."] if names else []
    if runs.left_out:
        sentences.append(rows_left_out(runs))
    skipped = runs.table.skipped
    if skipped:
        sentences.append(f"Skipped: {listing([name for name, _ in skipped], 2)}.")
    lost_rows = any(one.code != "excluded" for one in runs.left_out)
    lost_category = any(column.too_many_labels for column in runs.data.columns)
    return SummaryLine(
        "columns", "Left out", " ".join(sentences) or "Nothing", lost_rows or lost_category, tuple(names)
    )
