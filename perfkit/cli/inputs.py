"""Read the files that a command was given, and say what was repaired, guessed and left out."""

from collections.abc import Sequence
from pathlib import Path

from perfkit import loading
from perfkit.cli.outputs import earlier_output
from perfkit.cli.printing import note, note_each
from perfkit.intake import Source, Table, read_paths
from perfkit.runs import Runs
from perfkit.runs.formulas.notes import formula_notes
from perfkit.runs.notes import run_notes
from perfkit.settings import Settings


def read_files(files: Sequence[Path]) -> tuple[Source, ...]:
    return read_paths(files, ignore=earlier_output())


def load_table(files: Sequence[Path], settings: Settings) -> Table:
    table = loading.load_table(read_files(files), settings)
    note_repairs(table)
    return table


def load_runs(files: Sequence[Path], settings: Settings) -> Runs:
    """The table's repairs are printed first, as they may be why it makes no runs."""
    runs = loading.load_runs(load_table(files, settings), settings)
    note_each([*run_notes(runs), *formula_notes(runs)])
    return runs


def note_repairs(table: Table) -> None:
    note_each(table.notes)
    for text in loading.skipped_notes(table):
        note(text)


def read_settings(file: Path) -> Settings:
    return Settings.from_json(file.read_bytes(), str(file))
