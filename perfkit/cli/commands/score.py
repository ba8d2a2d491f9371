"""`perfkit score`."""

from pathlib import Path

import click

from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import Output, has_columns, result_options
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.settings import Settings


@click.command()
@files_argument
@result_options(
    "Write each run's held-out prediction to a CSV file.",
    "--predictions",
    is_earlier_output=has_columns("app,file,line", "predicted"),
)
@settings_options
@runner_options
def score(files: tuple[Path, ...], out: Output, settings: Settings, runner: Runner) -> None:
    """Score a model on each application in turn, trained on the others.

    The model is given each run's own counters. For runs that were never made, use perfkit forecast.
    """
    result = ScoreReport(score_runs(runner, load_runs(files, settings), settings.model))
    out.show(result, rows=result.predictions)
