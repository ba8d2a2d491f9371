"""The options and the output that `perfkit forecast` and `perfkit predict` share."""

from dataclasses import replace
from pathlib import Path

import click

from perfkit.cli.options import FiniteFloat
from perfkit.cli.outputs import Command, has_columns, write_csv
from perfkit.cli.printing import note, say, say_sections
from perfkit.decisions.forecasting import NewForecasts
from perfkit.runs.costs import OBJECTIVES

CONFIGURATION = "COL=VALUE,..."
FORECASTS = has_columns("app", "quantity", "predicted", "pick")


def goal_options(command: Command) -> Command:
    options = [
        click.option(
            "--minimise", type=click.Choice(list(OBJECTIVES)), help="Pick the configuration with least of this."
        ),
        click.option(
            "--max-slowdown",
            metavar="PCT",
            type=FiniteFloat(),
            help="Pick only what is at most this much slower than the given run.",
        ),
        click.option(
            "--hold",
            metavar="COL",
            multiple=True,
            help="A setting that picks must not change. They never change the size or the input. Repeatable.",
        ),
        click.option(
            "--at",
            metavar=CONFIGURATION,
            multiple=True,
            help="Forecast here, between the measured levels or beyond them. Repeatable.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def write_forecasts(forecasts: NewForecasts, output: Path | None, *, quietly: bool = False) -> None:
    """To the file, or with none to the terminal. `quietly` keeps standard output free for JSON."""
    if output:
        write_csv(output, forecasts.frame)
    for case in forecasts.cases:
        for warning in case.warnings:
            note(f"Note: {case.case}: {warning}")
    if quietly:
        return
    answer, table = forecasts.sections()
    say()
    if output:
        say_sections([answer])
    else:
        say_sections([replace(table, table=table.table.drop(columns="warning")), answer])  # those are notes by now
