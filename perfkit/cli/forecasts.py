"""The options and the output that `perfkit forecast` and `perfkit predict` share."""

from pathlib import Path

import click

from perfkit.cli.options import FiniteFloat
from perfkit.cli.outputs import Command, has_columns, write
from perfkit.cli.printing import note, say
from perfkit.decisions.forecasting import NewForecasts
from perfkit.runs.costs import OBJECTIVES
from perfkit.tables.csv import csv_bytes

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
            "--at",
            metavar=CONFIGURATION,
            multiple=True,
            help="Also forecast here, between the measured levels. Repeatable.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def write_forecasts(forecasts: NewForecasts, output: Path | None, *, quietly: bool = False) -> None:
    """To the file, or with none to the terminal. `quietly` keeps standard output free for JSON."""
    if output:
        write(output, csv_bytes(forecasts.frame))
    for case in forecasts.cases:
        for warning in case.warnings:
            note(f"Note: {case.case}: {warning}")
    if quietly:
        return
    if not output:
        say(forecasts.frame.drop(columns="warning").to_string(index=False, float_format="{:.4g}".format, na_rep="-"))
    for sentence in [forecasts.summary, *forecasts.picks]:
        say(sentence)
