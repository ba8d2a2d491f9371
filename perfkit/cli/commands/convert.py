"""`perfkit convert`: any input that perfkit reads, written as one runs table."""

import io
import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd

from perfkit.cli.options import data_options, note_repairs, read_files
from perfkit.cli.outputs import earlier_output, has_columns, output_option, write
from perfkit.cli.printing import note, show_reading
from perfkit.errors import PerfkitError
from perfkit.loading import load_table
from perfkit.runs import DataSettings, Role
from perfkit.runs.applications import require_one_reading
from perfkit.runs.roles import assign_roles
from perfkit.runs.settings import RUN_TIMES
from perfkit.settings import Settings
from perfkit.tables.collectors.common import failed_inside_a_job
from perfkit.tables.columns import meaning
from perfkit.tables.columns.units import rescaled
from perfkit.tables.columns.words import find
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import APP, CYCLES, INSTRUCTIONS, RUNTIME, STATE, ReadOptions, Source, Table
from perfkit.wording import count, listing

_STANDARD = {Role.APPLICATION: APP, Role.WALL_TIME: RUNTIME, Role.CYCLES: CYCLES, Role.INSTRUCTIONS: INSTRUCTIONS}


@click.command()
@click.argument("files", metavar="FILE_OR_DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@output_option("The CSV file to write.", is_earlier_output=has_columns(f"{APP},{RUNTIME}"))
@data_options
def convert(files: tuple[Path, ...], output: Path, settings: Settings) -> None:
    """Write tables or collector output as one CSV with a row per run."""
    sources = read_files(files)
    table = load_table(sources, settings, show_reading)
    note_repairs(table)
    require_one_reading(table, assign_roles(table, settings.data))
    if table.suggested_fold:
        keys = shlex.quote(",".join(table.suggested_fold))
        note(f"Note: The rows look like samples or threads. To fold them into runs, add --fold-by {keys}")
    frame = _without_failed_runs(_standard_layout(table, settings.data), table)
    if earlier_output():
        _refuse_to_lose_runs(output, sources, settings, frame)
    for name, option in ((APP, "--app-column or --pattern"), (RUNTIME, "--time-column")):
        if frame[name].isna().all():
            note(f"Note: {name} is empty. If the files do hold it, point to it with {option}.")
    note(f"{count(len(frame), 'run')} of {count(frame[APP].nunique(), 'application')}")
    write(output, csv_bytes(frame))


def _without_failed_runs(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A crashed program or a failed step gave no run, like a job that did not complete."""
    failed = frame.index[failed_inside_a_job(table)[frame.index]]
    if failed.empty:
        return frame
    named = listing(f"{table.place(row)} ({table.frame[STATE].iloc[row]})" for row in failed)
    if len(failed) == len(frame):
        raise PerfkitError(f"No run finished: {named}.", "Give runs that finished.")
    note(f"Note: Left out {count(len(failed), 'run')} that failed: {named}.")
    return frame.drop(failed)


def _refuse_to_lose_runs(output: Path, sources: Sequence[Source], settings: Settings, new: pd.DataFrame) -> None:
    """A table in the standard layout may still be the only copy of its runs. It goes only if the other files give them.

    It may have been converted with these options, with nothing left out, or with no options at all.
    """
    old = output.read_bytes()
    if not old or _holds(csv_bytes(new), old):
        return
    for options in dict.fromkeys([settings.read, ReadOptions()]):
        with suppress(PerfkitError):  # the files may be unreadable without the options
            if _holds(
                csv_bytes(_standard_layout(load_table(sources, replace(settings, read=options)), DataSettings())), old
            ):
                return
    raise PerfkitError(
        f"{output} is also an input: it holds runs that the other files do not give, and they would be lost.",
        "Choose another path. If it is only an earlier conversion with other options, delete it first.",
    )


def _holds(new: bytes, old: bytes) -> bool:
    """Whether every row of the old CSV is in the new one, which may have more rows and more columns."""
    try:
        new_rows, old_rows = (pd.read_csv(io.BytesIO(text), dtype=str, na_filter=False) for text in (new, old))
        shared = new_rows[old_rows.columns]
    except (ValueError, KeyError):
        return False
    return Counter(old_rows.itertuples(index=False)) <= Counter(shared.itertuples(index=False))


def _standard_layout(table: Table, settings: DataSettings) -> pd.DataFrame:
    """`app` and `runtime_s`, then the other columns, less whatever the user has left out."""
    kept = [column for column in assign_roles(table, settings) if not (column.chosen and column.role is Role.IGNORED)]
    renamed = {column.name: _STANDARD[column.role] for column in kept if column.role in _STANDARD}
    empty = pd.Series(None, index=table.frame.index, dtype="str")
    columns: dict[str, pd.Series[Any]] = {APP: empty, RUNTIME: empty}
    for column in kept:
        displaced = column.name not in renamed and column.name in renamed.values()
        name = renamed.get(column.name, f"{column.name} (unused)" if displaced else column.name)
        # The file is read without --time-unit, so a time is written in the unit that its new name implies.
        if column.role in RUN_TIMES:
            factor = settings.seconds_in(column.name) / meaning(name).seconds
        else:
            factor = 1.0
        if name == APP:
            columns[name] = table.labels(column.name)
        else:
            columns[name] = _values(table, column.name, factor)
    frame = pd.DataFrame(columns)
    apps = frame[APP].dropna().unique()
    excluded = [find(name, apps, "application", table.name) for name in settings.exclude_apps]
    return frame[~frame[APP].isin(excluded) & ~(frame.index + 1).isin(settings.exclude_rows)]


def _values(table: Table, column: str, factor: float) -> "pd.Series[Any]":
    values = table.frame[column]
    if factor != 1 and values.dtype.kind == "f":
        values = values.map(partial(rescaled, factor=factor))
    return table.with_bad_cells(column, values)
