"""`perfkit score`."""

from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import has_columns, output_option, write
from perfkit.cli.printing import say, say_json, say_table
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.runs.notes import summary
from perfkit.settings import Settings
from perfkit.tables.csv import csv_bytes


@click.command()
@files_argument
@json_option
@output_option(
    "Write each run's held-out prediction to a CSV file.",
    "--predictions",
    required=False,
    is_earlier_output=has_columns("app,file,line", "predicted"),
)
@settings_options
@runner_options
def score(files: tuple[Path, ...], as_json: bool, predictions: Path | None, settings: Settings, runner: Runner) -> None:
    """Score a model on each application in turn, trained on the others."""
    runs = load_runs(files, settings)
    result = ScoreReport(score_runs(runner, runs, settings.model))
    if predictions:
        write(predictions, csv_bytes(result.predictions()))
    if as_json:
        say_json(result.to_dict())
        return
    say(summary(runs) + "\n")
    say_table(result.per_app())
    say(f"\n{result.verdict.title}. {result.verdict.text}")
