"""`perfkit fit`."""

from collections.abc import Iterable
from pathlib import Path

import click

from perfkit.cli.options import engine_options, files_argument, output_option, settings_options
from perfkit.cli.output import load_runs, note, say
from perfkit.errors import PerfkitError
from perfkit.predict.model import fit_runs
from perfkit.scoring.engine import Engine
from perfkit.settings import Settings


@click.command()
@files_argument
@output_option("The model file to write.")
@click.option(
    "--resume",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep progress in this run folder, and go on from it if it has any.",
)
@settings_options
@engine_options
def fit(files: tuple[Path, ...], output: Path, resume: Path | None, settings: Settings, engine: Engine) -> None:
    """Fit a model on every application, and save it for `perfkit predict`."""
    check_output(output, files, made=resume)
    model = fit_runs(load_runs(files, settings), settings, engine, resume, note)
    model.save(output)
    note(f"Wrote {output}")
    for sentence in filter(None, [model.card.summary, model.card.support, model.card.doubt]):
        say(sentence)


def check_output(output: Path, inputs: Iterable[Path], made: Path | None = None) -> None:
    """Refuse before the work, not after it. `made` is a folder that the command will make."""
    try:
        folder = output.resolve().parent
        if not folder.is_dir() and not (made and folder == made.resolve()):
            raise PerfkitError(f"{output} cannot be written: its folder does not exist.", "Choose another path.")
        if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
            raise PerfkitError(f"{output} is also an input, and would be overwritten.", "Choose another path.")
    except OSError as error:
        raise PerfkitError(f"{error.filename} cannot be used: {error.strerror}.", "Check the path.") from error
