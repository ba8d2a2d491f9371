"""Files or a data frame become a table, runs and notes. The API, the commands and the app all load here."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import cast

from perfkit.errors import PerfkitError
from perfkit.runs import Runs, build_runs
from perfkit.runs.measured import MeasuredRuns, measured_runs
from perfkit.runs.notes import formula_notes, left_out_note, run_notes
from perfkit.settings import Settings, reading_changes
from perfkit.tables.files.sources import Data, sources_of
from perfkit.tables.reading import Progress, read
from perfkit.tables.reshape.machines import machine_in
from perfkit.tables.table import KeptFiles, OpenQuestion, Source, Table

MOST_SKIPPED = 20  # files that are named one by one
MOST_WARNED_OF = 3


@dataclass(frozen=True, eq=False)
class Loaded:
    table: Table
    runs: Runs
    notes: tuple[str, ...]


def load(data: Data | Sequence[Source], settings: Settings) -> Loaded:
    """The table, its runs and the notes on both. To show or cache the table by itself, take the steps one at a time."""
    table = load_table(data, settings)
    runs = load_runs(table, settings)
    return Loaded(table, runs, notes_of(runs))


def load_table(data: Data | Sequence[Source], settings: Settings, progress: Progress | None = None) -> Table:
    """The table in `data`: a frame, a path, a list of paths, or files that are already in memory."""
    if isinstance(data, KeptFiles) or (isinstance(data, Sequence) and all(isinstance(item, Source) for item in data)):
        sources = cast(Sequence[Source], data)
    else:
        sources = sources_of(cast(Data, data))
    options, named = settings.read, [*dict(settings.data.roles), settings.data.target or ""]
    if options.machine_columns is None and any(map(machine_in, named)):  # the user wants that column as it stands
        options = replace(options, machine_columns=())
    with naming_reading_options(settings):
        return read(sources, options, progress=progress)


def load_runs(table: Table, settings: Settings) -> Runs:
    with naming_reading_options(settings):
        return build_runs(table, settings.data)


def load_measured(table: Table, settings: Settings, scored: Runs | None = None) -> MeasuredRuns:
    """The runs for a question that needs no target. Their notes begin with the table's.

    `scored` are those of `load_runs`, if they are at hand: the columns are then not read again.
    """
    with naming_reading_options(settings):
        runs = measured_runs(table, settings.data, scored.data if scored else None)
    return replace(runs, notes=(*table_notes(table), *runs.notes))


@contextmanager
def naming_reading_options(settings: Settings) -> Iterator[None]:
    """Add the chosen reading options to any error: a wrong one shows up as what looks like a fault of the file."""
    try:
        yield
    except PerfkitError as problem:
        changes = reading_changes(settings)
        if not changes or isinstance(problem, OpenQuestion) or problem.option in [change.option for change in changes]:
            raise
        chosen = "; ".join(f"{change.words} (--{change.option.replace('_', '-')})" for change in changes)
        remedy = f"{problem.remedy} Or undo a reading option that you set, which may be the cause. {chosen}."
        raise PerfkitError(problem.cause, remedy, option=problem.option or changes[-1].option) from problem


def notes_of(runs: Runs) -> tuple[str, ...]:
    """Everything that was repaired, guessed or left out between the files and the runs, one sentence each."""
    return (*table_notes(runs.table), *run_notes(runs), *formula_notes(runs))


def warn_of_lost_rows(table: Table, runs: Runs | None, *, stacklevel: int) -> None:
    """A script shows no notes, and would go on with less data unawares. What the user excluded is no news.

    `stacklevel` counts from the caller, as it does for `warnings.warn`.
    """
    losses = list(table.losses[:MOST_WARNED_OF])
    if runs is not None and any(row.code != "excluded" for row in runs.left_out):
        losses.append(left_out_note(runs))
    if losses:
        message = f"Some of {table.name} is not used. {' '.join(losses)} The result's .notes lists every repair."
        warnings.warn(message, UserWarning, stacklevel=stacklevel + 1)
    if runs is not None and (about_formulas := formula_notes(runs)):
        warnings.warn(" ".join(about_formulas), UserWarning, stacklevel=stacklevel + 1)


def table_notes(table: Table) -> tuple[str, ...]:
    return (*table.notes, *skipped_notes(table))


def skipped_notes(table: Table) -> tuple[str, ...]:
    notes = [f"Skipped {name}: {why}" for name, why in table.skipped[:MOST_SKIPPED]]
    if len(table.skipped) > MOST_SKIPPED:
        notes.append(f"Skipped {len(table.skipped) - MOST_SKIPPED:,} more.")
    return tuple(notes)
