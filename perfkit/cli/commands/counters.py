"""`perfkit counters`."""

from pathlib import Path

import click

from perfkit.cli.forecasts import CONFIGURATION
from perfkit.cli.options import data_options, files_argument, load_runs, load_table, runner_options
from perfkit.cli.outputs import Output, result_options
from perfkit.cli.printing import note_each
from perfkit.decisions.forecasting import read_curves
from perfkit.decisions.planning.counter_choice import check_slots, choose_counters
from perfkit.decisions.planning.counter_question import (
    forecast_question,
    origin_of,
    target_question,
    with_every_counter,
)
from perfkit.engine.compute import Runner
from perfkit.settings import Settings


@click.command()
@files_argument
@click.option("--slots", metavar="N", type=int, required=True, help="Events in one pass, with cycles and instructions.")
@click.option("--require", metavar="EVENT", multiple=True, help="An event that the set must have. Repeatable.")
@click.option("--forbid", metavar="EVENT", multiple=True, help="An event that the set must not have. Repeatable.")
@click.option("--forecast", is_flag=True, help="Choose for the forecast, and not for the target.")
@click.option("--from", "origin", metavar=CONFIGURATION, help="Choose for the forecast from this configuration.")
@result_options()
@data_options
@runner_options
def counters(
    files: tuple[Path, ...],
    slots: int,
    require: tuple[str, ...],
    forbid: tuple[str, ...],
    forecast: bool,
    origin: str | None,
    out: Output,
    settings: Settings,
    runner: Runner,
) -> None:
    """Choose the events to count in one pass, and score the choice on applications that had no part in it."""
    check_slots(slots)
    settings = with_every_counter(settings)
    if forecast or origin:
        curves = read_curves(load_table(files, settings), settings)
        question = forecast_question(curves, origin_of(curves, origin))
        note_each(curves.notes)
    else:
        question = target_question(load_runs(files, settings))
    out.show(choose_counters(runner, question, slots, require, forbid))
