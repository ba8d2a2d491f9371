"""`perfkit compare`."""

from pathlib import Path

import click

from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import Output, result_options
from perfkit.diagnostics import comparison
from perfkit.engine.compute import Runner
from perfkit.settings import Settings


@click.command()
@files_argument
@result_options()
@settings_options
@runner_options
def compare(files: tuple[Path, ...], out: Output, settings: Settings, runner: Runner) -> None:
    """Compare the toggles and the model families on the same folds.

    To compare two sets of runs, use perfkit changes.
    """
    out.show(comparison.compare(runner, load_runs(files, settings), settings.model))
