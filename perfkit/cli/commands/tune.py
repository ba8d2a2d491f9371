"""`perfkit tune`."""

from pathlib import Path

import click

from perfkit.cli.options import (
    comma_list,
    files_argument,
    load_runs,
    load_table,
    read_options,
    read_settings,
    runner_options,
    twins_option,
)
from perfkit.cli.outputs import Output, has_columns, result_options
from perfkit.cli.printing import note, note_each
from perfkit.decisions import tuning
from perfkit.decisions.tuning import SELECTORS, Selector, Sweep, SweepColumns
from perfkit.decisions.tuning.reading import direction_warning, new_problems, refuse_mixed_choices
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.runs.costs import OBJECTIVES
from perfkit.runs.settings import TwinsChoice
from perfkit.settings import Settings
from perfkit.tables.table import ReadOptions, Table

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@files_argument
@click.option("--problem", metavar="COLUMN", help="The column that names the problem.")
@click.option("--features", metavar="A,B", default="", help="Columns that are known before any candidate is run.")
@click.option("--candidates", metavar="A,B", default="", help="A column each, or those that name a row's candidate.")
@click.option("--value", metavar="COLUMN", help="The measurement, in a table with a row for each.")
@click.option("--lower-is-better", is_flag=True, help="The values are times.  [default: throughputs]")
@click.option("--family", metavar="COLUMN", help="What is held out together.  [default: a name's first letters]")
@twins_option
@click.option("--default", metavar="CANDIDATE", help="What you use today.  [default: the best single candidate]")
@click.option("--selector", type=click.Choice(list(SELECTORS)), default="cautious", show_default=True)
@click.option("--from-runs", metavar="COLUMN", help="The files hold runs: choose this configuration column.")
@click.option(
    "--minimise", type=click.Choice(list(OBJECTIVES)), default="time", show_default=True, help="For --from-runs."
)
@click.option("--max-slowdown", type=float, metavar="PCT", help="For --from-runs: a pick's limit, against the default.")
@click.option("--settings", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="For --from-runs.")
@click.option("--pick-for", type=FILE, help="A table of new problems' features. Their picks go to --output.")
@result_options("Write the picks to a CSV file.", is_earlier_output=has_columns("problem", "pick", "default"))
@read_options
@runner_options
def tune(
    files: tuple[Path, ...],
    out: Output,
    problem: str | None,
    features: str,
    candidates: str,
    value: str | None,
    lower_is_better: bool,
    family: str | None,
    twins: TwinsChoice | None,
    default: str | None,
    selector: Selector,
    from_runs: str | None,
    minimise: str,
    max_slowdown: float | None,
    settings: Path | None,
    pick_for: Path | None,
    options: ReadOptions,
    runner: Runner,
) -> None:
    """Score a selector that picks the best candidate for problems it has not seen.

    Columns that you do not name are guessed. To choose clocks, use perfkit policy for measured codes, and
    perfkit forecast for a new one.
    """
    if pick_for and not out.csv_path:
        raise PerfkitError("--pick-for needs a file to write its picks to.", "Add -o picks.csv.")
    layout = SweepColumns(problem, comma_list(features), comma_list(candidates), value, family, lower_is_better)
    refuse_mixed_choices(from_runs, layout, minimise, max_slowdown)
    if settings and not from_runs:
        raise PerfkitError("--settings describes a table of runs.", "Add --from-runs COLUMN, or leave it out.")
    if from_runs:
        given = {name: value for name, value in vars(options).items() if value != getattr(ReadOptions(), name)}
        if twins:
            given["twins"] = twins
        saved = read_settings(settings) if settings else Settings()
        runs = load_runs(files, saved.with_options(**given))
        sweep = tuning.sweep_of_runs(runs, from_runs, minimise, max_slowdown)
    else:
        wide = Settings(read=options).with_options(machine_columns=())  # here they are candidates
        sweep = _sweep(load_table(files, wide), layout, twins or "together")
    note_each(sweep.notes)
    new = None
    if pick_for:
        spelt = ReadOptions(decimal=options.decimal, encoding=options.encoding)
        new = new_problems(sweep, load_table([pick_for], Settings(read=spelt)))
    result = tuning.tune(sweep, selector, default, runner)
    if new:
        out.show(result, rows=lambda: tuning.pick_new(sweep, *new, selector, default, runner))
    else:
        out.show(result, rows=result.picks)


def _sweep(table: Table, layout: SweepColumns, twins: TwinsChoice) -> Sweep:
    sweep = tuning.sweep_of_table(table, layout, twins)
    if warning := direction_warning(table, sweep, "--lower-is-better"):
        note(f"Warning: {warning}")
    if sweep.simulated:
        note("Note: This data is simulated.")
    return sweep
