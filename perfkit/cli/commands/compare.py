"""`perfkit compare`."""

from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.printing import say, say_json, say_table
from perfkit.diagnostics import comparison
from perfkit.engine.compute import Runner
from perfkit.settings import Settings


@click.command()
@files_argument
@json_option
@settings_options
@runner_options
def compare(files: tuple[Path, ...], as_json: bool, settings: Settings, runner: Runner) -> None:
    """Compare the toggles and the model families on the same folds."""
    result = comparison.compare(runner, load_runs(files, settings), settings.model)
    if as_json:
        say_json(result.to_dict())
        return
    for title, table in comparison.tables(result, comparison.effects_sentence(result.effects)).items():
        say(title)
        say_table(table)
        say()
    say(comparison.nested_sentence(result.nested))
