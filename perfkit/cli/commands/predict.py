"""`perfkit predict`."""

from pathlib import Path

import click

from perfkit.cli.inputs import note_repairs, read_files
from perfkit.cli.options import files_argument, read_options
from perfkit.cli.outputs import has_columns, output_option, write
from perfkit.cli.printing import note, say, say_table
from perfkit.formats.csv import csv_bytes
from perfkit.intake import ReadOptions
from perfkit.predict import Model
from perfkit.predict.intervals import USUAL_COVERAGE
from perfkit.predict.new_runs import read_like


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@files_argument
@output_option("The CSV file of predictions to write.", is_earlier_output=has_columns("app,file,line", "predicted"))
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
@read_options
def predict(
    model_file: Path, files: tuple[Path, ...], output: Path, coverage: int, calibrate: bool, options: ReadOptions
) -> None:
    """Predict new runs with a saved model. Runs that were also measured test it."""
    model = Model.load(model_file)
    table = read_like(model.card, read_files(files), options)
    note_repairs(table)
    result = model.predict(table, coverage, calibrate=calibrate)
    for text in result.notes_on_predicting:
        note(f"Note: {text}")
    write(output, csv_bytes(result.frame))
    if len(result.per_app):
        say_table(result.per_app)
        say()
    say(f"{result.summary} Model: {model.card.label}." if model.card.label else result.summary)
