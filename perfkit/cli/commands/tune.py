"""`perfkit tune`."""

from pathlib import Path

import click
import pandas as pd

from perfkit.cli.flags import json_option
from perfkit.cli.options import (
    comma_list,
    files_argument,
    load_runs,
    load_table,
    read_options,
    read_settings,
    runner_options,
)
from perfkit.cli.outputs import has_columns, output_option, write
from perfkit.cli.printing import note, note_each, say, say_json
from perfkit.decisions import tuning
from perfkit.decisions.tuning import SELECTORS, Selector, Sweep, SweepColumns, Tuned
from perfkit.decisions.tuning.reading import direction_warning, new_problems, refuse_mixed_choices
from perfkit.decisions.tuning.result import share, times
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.runs.costs import OBJECTIVES
from perfkit.settings import Settings
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import ReadOptions, Table
from perfkit.wording import listing

MOST_FAMILIES = 10
FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@files_argument
@json_option
@click.option("--problem", metavar="COLUMN", help="The column that names the problem.")
@click.option("--features", metavar="A,B", default="", help="Columns that are known before any candidate is run.")
@click.option("--candidates", metavar="A,B", default="", help="A column each, or those that name a row's candidate.")
@click.option("--value", metavar="COLUMN", help="The measurement, in a table with a row for each.")
@click.option("--lower-is-better", is_flag=True, help="The values are times.  [default: throughputs]")
@click.option("--family", metavar="COLUMN", help="What is held out together.  [default: a name's first letters]")
@click.option("--default", metavar="CANDIDATE", help="What you use today.  [default: the best single candidate]")
@click.option("--selector", type=click.Choice(list(SELECTORS)), default="cautious", show_default=True)
@click.option("--from-runs", metavar="COLUMN", help="The files hold runs: choose this configuration column.")
@click.option(
    "--minimise", type=click.Choice(list(OBJECTIVES)), default="time", show_default=True, help="For --from-runs."
)
@click.option("--max-slowdown", type=float, metavar="PCT", help="For --from-runs: a pick's limit, against the default.")
@click.option("--settings", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="For --from-runs.")
@click.option("--pick-for", type=FILE, help="A table of new problems' features. Their picks go to --output.")
@output_option(
    "Write the picks to a CSV file.", required=False, is_earlier_output=has_columns("problem", "pick", "default")
)
@read_options
@runner_options
def tune(
    files: tuple[Path, ...],
    as_json: bool,
    problem: str | None,
    features: str,
    candidates: str,
    value: str | None,
    lower_is_better: bool,
    family: str | None,
    default: str | None,
    selector: Selector,
    from_runs: str | None,
    minimise: str,
    max_slowdown: float | None,
    settings: Path | None,
    pick_for: Path | None,
    output: Path | None,
    options: ReadOptions,
    runner: Runner,
) -> None:
    """Score a selector that picks the best candidate for problems it has not seen.

    Columns that you do not name are guessed.
    """
    if pick_for and not output:
        raise PerfkitError("--pick-for needs a file to write its picks to.", "Add -o picks.csv.")
    layout = SweepColumns(problem, comma_list(features), comma_list(candidates), value, family, lower_is_better)
    refuse_mixed_choices(from_runs, layout, minimise, max_slowdown)
    if settings and not from_runs:
        raise PerfkitError("--settings describes a table of runs.", "Add --from-runs COLUMN, or leave it out.")
    if from_runs:
        given = {name: value for name, value in vars(options).items() if value != getattr(ReadOptions(), name)}
        saved = read_settings(settings) if settings else Settings()
        runs = load_runs(files, saved.with_options(**given))
        sweep = tuning.sweep_of_runs(runs, from_runs, minimise, max_slowdown)
    else:
        sweep = _sweep(load_table(files, Settings(read=options)), layout)
    note_each(sweep.notes)
    new = None
    if pick_for:
        new = new_problems(sweep, load_table([pick_for], Settings(read=ReadOptions(decimal=options.decimal))))
    result = tuning.tune(sweep, selector, default, runner)
    if output:
        picks = tuning.pick_new(sweep, *new, selector, default, runner) if new else result.picks()
        write(output, csv_bytes(picks))
    if as_json:
        note_each(result.caveats)
        say_json(result.to_dict())
    else:
        _describe(result)


def _sweep(table: Table, layout: SweepColumns) -> Sweep:
    sweep = tuning.sweep_of_table(table, layout)
    if warning := direction_warning(table, sweep, "--lower-is-better"):
        note(f"Warning: {warning}")
    if sweep.simulated:
        note("Note: This data is simulated.")
    return sweep


def _describe(result: Tuned) -> None:
    picks, families = result.held_out, result.per_family()
    say(result.sweep.summary)
    _say_figures(result.totals())
    _say_figures(families.head(MOST_FAMILIES))
    if len(families) > MOST_FAMILIES:
        say(f"The {MOST_FAMILIES} largest of {len(families):,} families.")
    say()
    for title, frame in zip(("Worst", "Best"), result.extremes(3), strict=True):
        if len(frame):
            each = (f"{name} ({pick}, {times(speedup)})" for name, pick, speedup in frame.itertuples(index=False))
            say(f"{title} picks: {listing(each)}.")
    say(f"Left the default on {share(picks.switched)} of problems.")
    interval = " to ".join(map(times, picks.interval))
    reached = "" if picks.reached is None or picks.reached < 0 else f", {share(picks.reached)} of the oracle's gain"
    say(f"{result.sweep.gain.capitalize()}: {times(picks.speedup)} (90% interval {interval}){reached}.")
    say(f"On a random split: {times(result.random.speedup)}.")
    say("\n" + " ".join([result.sentence, *result.caveats]))


def _say_figures(frame: pd.DataFrame) -> None:
    say("\n" + frame.to_string(index=False, float_format=_figure))


def _figure(number: float) -> str:
    return f"{number:,.2f}" if number >= 0.1 else f"{number:.3g}"
