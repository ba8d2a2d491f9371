"""`perfkit score`."""

from pathlib import Path

import click

from perfkit.analysis.scored import Scored
from perfkit.cli.inputs import load_runs
from perfkit.cli.options import engine_options, files_argument, json_option, settings_options
from perfkit.cli.outputs import has_columns, output_option, write
from perfkit.cli.printing import say, say_json, say_table
from perfkit.evaluation.engine import Engine
from perfkit.formats.csv import csv_bytes
from perfkit.runs.notes import summary
from perfkit.settings import Settings


@click.command()
@files_argument
@json_option
@output_option(
    "Write each run's to a CSV file.",
    "--predictions",
    required=False,
    is_earlier_output=has_columns("app,file,line", "predicted"),
)
@settings_options
@engine_options
def score(files: tuple[Path, ...], as_json: bool, predictions: Path | None, settings: Settings, engine: Engine) -> None:
    """Score a model on each application in turn, trained on the others."""
    runs = load_runs(files, settings)
    result = Scored(engine.score(runs, settings.model))
    if predictions:
        write(predictions, csv_bytes(result.predictions()))
    if as_json:
        say_json(result.to_dict())
        return
    say(summary(runs) + "\n")
    say_table(result.per_app())
    say(f"\n{result.verdict.title}. {result.verdict.text}")
