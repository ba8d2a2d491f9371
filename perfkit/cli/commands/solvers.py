"""`perfkit solvers`."""

import math
from dataclasses import asdict
from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.printing import say, say_json
from perfkit.diagnostics.lab.solvers import compare_solvers
from perfkit.diagnostics.lab.timing import PARAMETERS, measure_step_times, step_times_table
from perfkit.engine.compute import Runner
from perfkit.runs.notes import summary
from perfkit.settings import Settings


@click.command()
@files_argument
@json_option
@click.option("--growth", is_flag=True, help="Also time a step of nets with 1,000 to 100,000 parameters.")
@settings_options
@runner_options
def solvers(files: tuple[Path, ...], as_json: bool, growth: bool, settings: Settings, runner: Runner) -> None:
    """Compare every way of training the net."""
    runs = load_runs(files, settings)
    comparison = compare_solvers(runner, runs, settings.model)
    growths = measure_step_times(runner) if growth else []
    if as_json:
        extra = {"growth": [asdict(found) | {"parameters": PARAMETERS} for found in growths]} if growth else {}
        say_json(comparison.to_dict() | extra)
        return
    say(summary(runs) + "\n")
    # A column for each solver, which fits a terminal where a column for each measure would not.
    say(comparison.table().set_index("solver").T.map(_figure).to_string())
    say(f"\n{comparison.basis}\n")
    for purpose, award in comparison.awards.items():
        say(f"{purpose.capitalize()}: {comparison.verdict(purpose)}\n  {award.rule}")
    if growth:
        say(
            "\nOne step, on simulated runs:\n"
            + step_times_table(growths).set_index("solver").T.map(_figure).to_string()
        )
    say(f"\n{comparison.summary}")


def _figure(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
