"""`perfkit plan`."""

from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.options import data_options, files_argument, load_runs
from perfkit.cli.outputs import has_columns, output_option, write
from perfkit.cli.printing import note, note_each, say, say_json, say_table
from perfkit.decisions.planning.run_plan import COLUMNS, RunPlan, plan_runs
from perfkit.decisions.planning.slurm import EXAMPLE, FILE_NAME, RESULTS, Script, is_plan_script
from perfkit.errors import PerfkitError
from perfkit.settings import Settings
from perfkit.tables.csv import csv_bytes
from perfkit.wording import cell

MOST_SHOWN = 20


@click.command()
@files_argument
@click.option("--core-hours", required=True, type=float, metavar="N", help="The budget.")
@output_option("Write the plan to a CSV file.", required=False, is_earlier_output=has_columns(*COLUMNS))
@click.option(
    "--sbatch",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"Write the plan as a Slurm array script, DIR/{FILE_NAME}.",
)
@click.option("--command", metavar="TEMPLATE", help=f"What the script runs, such as '{EXAMPLE}'.")
@json_option
@data_options
def plan(
    files: tuple[Path, ...],
    core_hours: float,
    output: Path | None,
    sbatch: Path | None,
    command: str | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Choose the runs to make next with a budget of core-hours, most useful first."""
    if (sbatch is None) != (command is None):
        raise PerfkitError("--sbatch and --command go together.", f"Give both: --sbatch DIR --command '{EXAMPLE}'.")
    result = plan_runs(load_runs(files, settings), core_hours)
    script = None if command is None else result.script(command)
    note_each([*result.notes, *(script.notes if script else ())])
    if sbatch and script:
        _write_script(sbatch, script)
    if output:
        write(output, csv_bytes(result.frame))
    if as_json:
        say_json(result.to_dict())
    else:
        _say_plan(result)


def _say_plan(result: RunPlan) -> None:
    say(result.summary + "\n")
    shown = result.frame.head(MOST_SHOWN).drop(columns=["events", "kind"])
    say_table(shown.assign(core_hours=shown["core_hours"].map(cell)))
    say("\n-o and --json give every run, with its events.")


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
