"""`perfkit judge`."""

from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.printing import note_each, say, say_json, say_table
from perfkit.diagnostics.judging import UNCHECKED, Judgement, read_submission
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.runs.notes import summary
from perfkit.settings import Settings


@click.command()
@files_argument
@click.option(
    "--held-out",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table with a column called predicted, and each run's line, row, or application and configuration.",
)
@json_option
@settings_options
@runner_options
def judge(files: tuple[Path, ...], held_out: Path, as_json: bool, settings: Settings, runner: Runner) -> None:
    """Give the verdict on held-out predictions made elsewhere, and test them against perfkit's model."""
    runs = load_runs(files, settings)
    submission = read_submission(held_out, runs, settings.read.decimal)
    result = Judgement(submission, score_runs(runner, runs, settings.model))
    note_each(result.matching_notes)
    if as_json:
        say_json(result.to_dict())
        return
    say(summary(runs) + "\n")
    say_table(result.per_app())
    say(f"\n{result.verdict.title}. {result.verdict.text}\n{result.against_model}\n{UNCHECKED}")
