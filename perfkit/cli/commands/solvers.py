"""`perfkit solvers`."""

from dataclasses import replace
from pathlib import Path

import click

from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import Output, result_options
from perfkit.diagnostics.lab.solvers import compare_solvers
from perfkit.diagnostics.lab.timing import measure_step_times
from perfkit.engine.compute import Runner
from perfkit.settings import Settings


@click.command()
@files_argument
@result_options()
@click.option("--growth", is_flag=True, help="Also time a step of nets with 1,000 to 100,000 parameters.")
@settings_options
@runner_options
def solvers(files: tuple[Path, ...], out: Output, growth: bool, settings: Settings, runner: Runner) -> None:
    """Compare every way of training the net."""
    result = compare_solvers(runner, load_runs(files, settings), settings.model)
    if growth:
        result = replace(result, step_times=measure_step_times(runner))
    out.show(result)
