"""`perfkit counters`."""

from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.forecasts import CONFIGURATION
from perfkit.cli.options import data_options, files_argument, load_runs, load_table, runner_options
from perfkit.cli.printing import note_each, say, say_json, say_table
from perfkit.decisions.forecasting import read_curves
from perfkit.decisions.planning.counter_choice import check_slots, choose_counters
from perfkit.decisions.planning.counter_question import forecast_question, origin_of, target_question
from perfkit.decisions.planning.counter_set import CounterSet
from perfkit.engine.compute import Runner
from perfkit.settings import Settings


@click.command()
@files_argument
@click.option("--slots", metavar="N", type=int, required=True, help="Events in one pass, with cycles and instructions.")
@click.option("--require", metavar="EVENT", multiple=True, help="An event that the set must have. Repeatable.")
@click.option("--forbid", metavar="EVENT", multiple=True, help="An event that the set must not have. Repeatable.")
@click.option("--forecast", is_flag=True, help="Choose for the forecast, and not for the target.")
@click.option("--from", "origin", metavar=CONFIGURATION, help="Choose for the forecast from this configuration.")
@json_option
@data_options
@runner_options
def counters(
    files: tuple[Path, ...],
    slots: int,
    require: tuple[str, ...],
    forbid: tuple[str, ...],
    forecast: bool,
    origin: str | None,
    as_json: bool,
    settings: Settings,
    runner: Runner,
) -> None:
    """Choose the events to count in one pass, and score the choice on applications that had no part in it."""
    check_slots(slots)
    if forecast or origin:
        curves = read_curves(load_table(files, settings), settings)
        question = forecast_question(curves, origin_of(curves, origin))
        note_each(curves.notes)
    else:
        question = target_question(load_runs(files, settings))
    result = choose_counters(runner, question, slots, require, forbid)
    note_each(result.choice_notes)
    if as_json:
        say_json(result.to_dict())
    else:
        _say_choice(result)


def _say_choice(result: CounterSet) -> None:
    say(f"Count {', '.join(result.events)}.\n{result.summary}\n{result.evidence}\n")
    say_table(result.curve().rename(columns={"error_pct": "error %", "random_error_pct": "random sets %"}))
    say()
    ever_chosen = result.chosen().query("folds_pct > 0 or status == 'chosen'")
    say_table(ever_chosen.rename(columns={"folds_pct": "folds that chose it %"}))
    for lines in result.lines():
        say(f"\n{lines.tool}:")
        if lines.gap:
            say(f"  {lines.gap}")
        if lines.collect:
            say(f"    {lines.collect}\n  Check on a compute node. {lines.fits_if}\n    {lines.check}")
