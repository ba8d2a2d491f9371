"""`perfkit forecast`."""

from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.forecasts import CONFIGURATION, FORECASTS, goal_options, write_forecasts
from perfkit.cli.options import data_options, files_argument, load_table, note_repairs, read_files, runner_options
from perfkit.cli.outputs import output_option, write
from perfkit.cli.printing import note_each, say, say_json, say_table
from perfkit.decisions.forecasting import LABELS, ForecastReport, first_runs, is_forecaster
from perfkit.decisions.forecasting.report import forecast_table
from perfkit.decisions.predict.new_runs import read_as_before
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.settings import Settings
from perfkit.wording import percent


class _TakesManyNew(click.Command):
    """Click gives an option one value, so the rest of `--new a.csv b.csv` would silently become training files."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        for word in args:
            if spelt_out[-2:-1] == ["--new"] and not word.startswith("-"):
                spelt_out.append("--new")
            spelt_out.append(word)
        return super().parse_args(context, spelt_out)


@click.command(cls=_TakesManyNew)
@files_argument
@click.option(
    "--from",
    "origin",
    metavar=CONFIGURATION,
    help="The configuration of the one given run. By default, the best-measured.",
)
@click.option(
    "--new",
    metavar="FILE...",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Measured runs of new applications to forecast.",
)
@output_option("Write the forecasts for --new to a CSV file.", required=False, is_earlier_output=FORECASTS)
@goal_options
@click.option("--best-first", is_flag=True, help="Also rank the configurations to measure first.")
@output_option("Save the forecaster, for perfkit predict.", "--save", required=False, is_earlier_output=is_forecaster)
@json_option
@data_options
@runner_options
def forecast(
    files: tuple[Path, ...],
    origin: str | None,
    new: tuple[Path, ...],
    output: Path | None,
    minimise: str | None,
    max_slowdown: float | None,
    at: tuple[str, ...],
    best_first: bool,
    save: Path | None,
    as_json: bool,
    settings: Settings,
    runner: Runner,
) -> None:
    """Forecast time, power and energy at other configurations from one run, with each application held out."""
    if output and not new:
        raise PerfkitError("-o writes the forecasts of new applications, and none were given.", "Add --new FILE.")
    table, new_table = load_table(files, settings), None
    if new:
        new_table = read_as_before(settings.read, read_files(new))
        note_repairs(new_table)
    result = forecast_table(
        runner, table, settings, origin=origin, minimise=minimise, max_slowdown=max_slowdown, new=new_table, at=at
    )
    note_each([*result.score.notes, *(result.new.notes if result.new else [])])
    ranking = first_runs(runner, result.score.curves).drop(columns="origin") if best_first else None
    if as_json:
        say_json(result.to_dict() | ({} if ranking is None else {"first_runs": ranking.to_dict("records")}))
    else:
        _say_score(result)
        if ranking is not None:
            say("\nThe best configurations to measure first:")
            say_table(ranking.head())
    if result.new:
        write_forecasts(result.new, output, quietly=as_json)
    if save:
        write(save, result.forecaster.to_bytes())


def _say_score(result: ForecastReport) -> None:
    say(result.score.summary + "\n")
    say_table(result.score.table())
    say()
    for score in result.quantities.values():
        say(score.verdict.text)
    for row in result.further_runs().query("runs > 1").to_dict("records"):
        say(
            f"With {row['runs']} runs (the last usually at {row['configuration']}), {LABELS[row['quantity']]} is "
            f"{percent(row['error_pct'])} off, and the typical curve {percent(row['typical_curve_error_pct'])}."
        )
    if result.pick:
        say("\n" + result.pick.summary)
