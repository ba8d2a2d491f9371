"""`perfkit convert`: any input that perfkit reads, written as one runs table."""

import shlex
from pathlib import Path
from typing import Any

import click
import pandas as pd

from perfkit.cli.options import data_options, output_option
from perfkit.cli.output import note, note_repairs, write
from perfkit.errors import PerfkitError
from perfkit.intake import Table, read, read_paths
from perfkit.intake.export import csv_bytes
from perfkit.intake.names import find
from perfkit.intake.table import APP, CYCLES, INSTRUCTIONS, RUNTIME
from perfkit.intake.units import unit_of
from perfkit.runs import DataSettings, Role
from perfkit.runs.roles import assign_roles
from perfkit.settings import Settings
from perfkit.wording import count

_STANDARD = {Role.APPLICATION: APP, Role.WALL_TIME: RUNTIME, Role.CYCLES: CYCLES, Role.INSTRUCTIONS: INSTRUCTIONS}


@click.command()
@click.argument("files", metavar="FILE_OR_DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@output_option("The CSV file to write.")
@data_options
def convert(files: tuple[Path, ...], output: Path, settings: Settings) -> None:
    """Write tables or collector output as one CSV with a row per run."""
    if output.resolve() in {file.resolve() for file in files}:
        raise PerfkitError(f"{output} is also an input, and would be overwritten.", "Choose another name after -o.")
    table = read(read_paths(files, ignore=output), settings.read)
    note_repairs(table)
    if table.suggested_fold:
        keys = shlex.quote(",".join(table.suggested_fold))
        note(f"Note: The rows look like samples or threads. To fold them into runs, add --fold-by {keys}")
    frame = _standard_layout(table, settings.data)
    for name, option in ((APP, "--app-column or --pattern"), (RUNTIME, "--time-column")):
        if frame[name].isna().all():
            note(f"Note: {name} is empty. If the files do hold it, point to it with {option}.")
    note(f"{count(len(frame), 'run')} of {count(frame[APP].nunique(), 'application')}")
    write(output, csv_bytes(frame))


def _standard_layout(table: Table, settings: DataSettings) -> pd.DataFrame:
    """`app` and `runtime_s`, then the other columns, less whatever the user has left out."""
    kept = [column for column in assign_roles(table, settings) if not (column.chosen and column.role is Role.IGNORED)]
    renamed = {column.name: _STANDARD[column.role] for column in kept if column.role in _STANDARD}
    empty = pd.Series(None, index=table.frame.index, dtype="str")
    columns: dict[str, pd.Series[Any]] = {APP: empty, RUNTIME: empty}
    for column in kept:
        displaced = column.name not in renamed and column.name in renamed.values()
        name = renamed.get(column.name, f"{column.name} (unused)" if displaced else column.name)
        columns[name] = table.labels(column.name) if name == APP else _values(table, column.name, name == RUNTIME)
    frame = pd.DataFrame(columns)
    apps = frame[APP].dropna().unique()
    excluded = [find(name, apps, "application", table.name) for name in settings.exclude_apps]
    return frame[~frame[APP].isin(excluded) & ~(frame.index + 1).isin(settings.exclude_rows)]


def _values(table: Table, column: str, in_seconds: bool) -> "pd.Series[Any]":
    values = table.frame[column]
    unit = unit_of(column)
    if in_seconds and unit and unit.factor != 1 and values.dtype.kind == "f":
        values = (values * unit.factor).map(lambda seconds: float(f"{seconds:.15g}"))
    # Text among numbers goes back where it was, so that converting does not hide the fault.
    if bad := {cell.row: cell.text for cell in table.bad_cells if cell.column == column}:
        values = values.astype(object)
        values.loc[list(bad)] = list(bad.values())
    return values
