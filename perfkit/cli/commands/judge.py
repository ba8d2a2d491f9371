"""`perfkit judge`."""

from pathlib import Path

import click

from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import Output, result_options
from perfkit.diagnostics.judging import Judgement, read_submission
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.settings import Settings


@click.command()
@files_argument
@click.option(
    "--held-out",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table with a column called predicted, and each run's line, row, or application and configuration.",
)
@result_options()
@settings_options
@runner_options
def judge(files: tuple[Path, ...], held_out: Path, out: Output, settings: Settings, runner: Runner) -> None:
    """Give the verdict on held-out predictions made elsewhere, and test them against perfkit's model."""
    runs = load_runs(files, settings)
    submission = read_submission(held_out, runs, settings.read)
    out.show(Judgement(submission, score_runs(runner, runs, settings.model)))
