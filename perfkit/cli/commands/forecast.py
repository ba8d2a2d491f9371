"""`perfkit forecast`."""

from dataclasses import replace
from pathlib import Path

import click

from perfkit.cli.forecasts import CONFIGURATION, FORECASTS, goal_options, write_forecasts
from perfkit.cli.options import data_options, files_argument, load_table, note_repairs, read_files, runner_options
from perfkit.cli.outputs import Output, output_option, result_options, write
from perfkit.cli.printing import note
from perfkit.decisions.code.forecast import forecast_code
from perfkit.decisions.forecasting import first_runs, is_forecaster
from perfkit.decisions.forecasting.report import Question, forecast_table
from perfkit.decisions.predict.new_runs import read_as_before
from perfkit.engine.compute import Runner
from perfkit.settings import Settings
from perfkit.suffixes import FORECASTER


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
@click.option("--to", metavar=CONFIGURATION, help="Score and write these configurations only, such as machine=B.")
@click.option(
    "--new",
    metavar="FILE...",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Measured runs of new applications to forecast.",
)
@click.option(
    "--code",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Forecast from each application's instructions, with no run of it. Repeatable.",
)
@result_options(
    "Write the forecasts to a CSV file. Without --new, they fill the known applications' gaps.",
    is_earlier_output=FORECASTS,
)
@goal_options
@click.option("--best-first", is_flag=True, help="Also rank the configurations to measure first.")
@output_option(
    "Save the forecaster, for perfkit predict.",
    "--save",
    formats=[FORECASTER],
    required=False,
    is_earlier_output=is_forecaster,
)
@data_options
@runner_options
def forecast(
    files: tuple[Path, ...],
    origin: str | None,
    to: str | None,
    new: tuple[Path, ...],
    code: tuple[Path, ...],
    minimise: str | None,
    max_slowdown: float | None,
    hold: tuple[str, ...],
    at: tuple[str, ...],
    best_first: bool,
    save: Path | None,
    out: Output,
    settings: Settings,
    runner: Runner,
) -> None:
    """Forecast runs not yet made: a new code, a gap, another machine, or more cores than were measured.

    To choose clocks for codes that were measured at several, use perfkit policy.
    """
    table, new_table = load_table(files, settings), None
    if code:
        others = {"--new": new, "--to": to, "--at": at, "--best-first": best_first, "--save": save}
        for option, value in others.items():
            if value:
                raise click.UsageError(f"{option} is for forecasts from a run, and cannot be used with --code.")
        from_code = forecast_code(runner, table, settings, code, origin, minimise, max_slowdown, hold)
        out.show(from_code, rows=lambda: from_code.frame)
        return
    if new:
        new_table = read_as_before(settings.read, read_files(new))
        note_repairs(new_table)
    result = forecast_table(runner, table, settings, Question(origin, to, at, hold, minimise, max_slowdown), new_table)
    if best_first:
        result = replace(result, first_runs=first_runs(runner, result.score.curves).drop(columns="origin"))
    if result.new:
        out.show(result)
    else:
        out.show(result, rows=lambda: result.frame)
    if out.csv_path and not (new or to or at):
        note(result.gaps.summary)
    if result.new:
        write_forecasts(result.new, out.csv_path, quietly=out.as_json)
    if save:
        write(save, result.forecaster.to_bytes())
