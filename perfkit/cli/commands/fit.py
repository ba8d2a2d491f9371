"""`perfkit fit`."""

from pathlib import Path

import click

from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import OutputFolder, output_option
from perfkit.cli.printing import note, say_result
from perfkit.decisions.predict.archive import starts_like_a_model
from perfkit.decisions.predict.model import fit_runs
from perfkit.engine.compute import Runner
from perfkit.settings import Settings
from perfkit.suffixes import MODEL


@click.command()
@files_argument
@output_option("The model file to write.", formats=[MODEL], is_earlier_output=starts_like_a_model)
@click.option(
    "--resume",
    metavar="DIR",
    type=OutputFolder(),
    help="Keep progress in this run folder, and go on from it if it has any.",
)
@settings_options
@runner_options
def fit(files: tuple[Path, ...], output: Path, resume: Path | None, settings: Settings, runner: Runner) -> None:
    """Fit a model on every application, and save it for `perfkit predict`."""
    model = fit_runs(load_runs(files, settings), settings, runner, resume, note)
    model.save(output)
    note(f"Wrote {output}")
    say_result(model)
