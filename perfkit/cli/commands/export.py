"""`perfkit export`."""

from pathlib import Path

import click

from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import Output, output_option, result_options
from perfkit.cli.printing import note
from perfkit.decisions.exporting import export_score, table_beside
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.errors import PerfkitError
from perfkit.settings import Settings


@click.command()
@files_argument
@output_option("The script to write, NAME.py. Its table, NAME-runs.csv, goes beside it.")
@result_options()
@settings_options
@runner_options
def export(files: tuple[Path, ...], output: Path, out: Output, settings: Settings, runner: Runner) -> None:
    """Write a script for NumPy 2, pandas and scikit-learn that prints the same held-out error."""
    table = table_beside(output)
    if any(table.resolve().is_relative_to(path.resolve()) for path in files):
        cause = f"The script's table, {table}, would be among the inputs."
        raise PerfkitError(cause, "Choose another name or folder for the script.")
    exported = export_score(score_runs(runner, load_runs(files, settings), settings.model))
    exported.save(output)
    note(f"Wrote {output} and {table}")
    out.show(exported)
