"""`perfkit predict`."""

from pathlib import Path

import click

from perfkit.cli.forecasts import FORECASTS, goal_options, write_forecasts
from perfkit.cli.options import files_argument, note_repairs, read_files, read_options
from perfkit.cli.outputs import has_columns, output_option, write_csv
from perfkit.cli.printing import note_each, say, say_result
from perfkit.decisions.forecasting import Forecaster, is_forecaster
from perfkit.decisions.forecasting.report import settings_in
from perfkit.decisions.predict import Model
from perfkit.decisions.predict.archive import read_file
from perfkit.decisions.predict.new_runs import read_like
from perfkit.engine.intervals import USUAL_COVERAGE
from perfkit.errors import PerfkitError
from perfkit.tables.table import ReadOptions


def _is_earlier_output(start: bytes) -> bool:
    return has_columns("app,file,line", "predicted")(start) or FORECASTS(start)


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@files_argument
@output_option("The CSV file of predictions to write.", is_earlier_output=_is_earlier_output)
@click.option(
    "--coverage",
    metavar="PERCENT",
    type=click.IntRange(1, 99),
    default=USUAL_COVERAGE,
    show_default=True,
    help="The share of new runs that the intervals should hold.",
)
@click.option(
    "--calibrate", is_flag=True, help="Shift each application's predictions by the error on its measured runs."
)
@goal_options
@read_options
def predict(
    model_file: Path,
    files: tuple[Path, ...],
    output: Path,
    coverage: int,
    calibrate: bool,
    minimise: str | None,
    max_slowdown: float | None,
    hold: tuple[str, ...],
    at: tuple[str, ...],
    options: ReadOptions,
) -> None:
    """Predict runs from their own counters, with a saved model. Runs that were also measured test it.

    With a forecaster from `perfkit forecast --save`, forecast new applications from their measured runs, as
    `perfkit forecast --new` does. To choose clocks for codes that were measured at several, use perfkit policy.
    """
    content = read_file(model_file)
    if is_forecaster(content):
        forecaster = Forecaster.from_bytes(content, str(model_file))
        if calibrate:
            note_each(["--calibrate changes nothing here: a forecaster always uses every measured run."])
        table = forecaster.read(read_files(files), options)
        note_repairs(table)
        asked = [settings_in(one) for one in at]
        forecasts = forecaster.predict(
            table, coverage, at=asked, minimise=minimise, max_slowdown=max_slowdown, hold=hold
        )
        note_each(forecasts.notes)
        say(forecaster.summary)
        write_forecasts(forecasts, output)
        return
    model = Model.from_bytes(content, str(model_file))
    if minimise or max_slowdown is not None or at or hold:
        raise PerfkitError(
            f"--minimise, --max-slowdown, --hold and --at need a forecaster, and {model_file} is a model.",
            "Leave them out, or save a forecaster with perfkit forecast --save.",
        )
    table = read_like(model.card, read_files(files), options)
    note_repairs(table)
    result = model.predict(table, coverage, calibrate=calibrate)
    write_csv(output, result.frame)
    say_result(result)
