"""`perfkit plan`."""

from pathlib import Path

import click

from perfkit.cli.options import data_options, files_argument, load_runs
from perfkit.cli.outputs import Output, has_columns, result_options, write
from perfkit.cli.printing import note, note_each
from perfkit.decisions.planning.run_plan import COLUMNS, plan_runs
from perfkit.decisions.planning.slurm import EXAMPLE, FILE_NAME, RESULTS, Script, is_plan_script
from perfkit.errors import PerfkitError
from perfkit.settings import Settings


@click.command()
@files_argument
@click.option("--core-hours", required=True, type=float, metavar="N", help="The budget.")
@click.option(
    "--sbatch",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"Write the plan as a Slurm array script, DIR/{FILE_NAME}.",
)
@click.option("--command", metavar="TEMPLATE", help=f"What the script runs, such as '{EXAMPLE}'.")
@result_options("Write the plan, with each run's events, to a CSV file.", is_earlier_output=has_columns(*COLUMNS))
@data_options
def plan(
    files: tuple[Path, ...],
    core_hours: float,
    sbatch: Path | None,
    command: str | None,
    out: Output,
    settings: Settings,
) -> None:
    """Choose the runs to make next with a budget of core-hours, most useful first."""
    if (sbatch is None) != (command is None):
        raise PerfkitError("--sbatch and --command go together.", f"Give both: --sbatch DIR --command '{EXAMPLE}'.")
    result = plan_runs(load_runs(files, settings), core_hours)
    if sbatch and command is not None:
        script = result.script(command)
        note_each([*result.notes, *script.notes])
        _write_script(sbatch, script)
    out.show(result, rows=lambda: result.frame)


def _write_script(folder: Path, script: Script) -> None:
    path = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if path.exists() and not is_plan_script(path.read_bytes()):
            raise PerfkitError(f"{path} exists, and perfkit did not write it.", "Choose another folder.")
    except OSError as error:
        raise PerfkitError(f"{path} cannot be written: {error.strerror}.", "Choose another folder.") from error
    write(path, script.text.encode())
    note(f"Submit it with: bash {path} [options for sbatch]. The results come to {RESULTS}, in the folder you are in.")
