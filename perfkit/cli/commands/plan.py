"""`perfkit plan`."""

from pathlib import Path

import click

from perfkit.cli.options import data_options, files_argument, load_runs
from perfkit.cli.outputs import Output, OutputFolder, has_columns, output_option, result_options, write
from perfkit.cli.printing import note, note_each
from perfkit.decisions.campaigns.command import EXAMPLE
from perfkit.decisions.campaigns.slurm import write_script
from perfkit.decisions.planning.candidates import USUAL_SLOTS
from perfkit.decisions.planning.run_plan import COLUMNS, RESULTS, plan_runs
from perfkit.errors import PerfkitError
from perfkit.settings import Settings
from perfkit.suffixes import TOML

SCRIPT_NAME = "plan.sh"


@click.command()
@files_argument
@click.option("--core-hours", required=True, type=float, metavar="N", help="The budget.")
@click.option(
    "--slots",
    default=USUAL_SLOTS,
    show_default=True,
    metavar="N",
    help="Events in a pass, cycles and instructions too.",
)
@click.option("--command", metavar="TEMPLATE", help=f"What makes one run, such as '{EXAMPLE}'.")
@output_option("Write the plan as a campaign file for `perfkit measure`.", "--campaign", formats=[TOML], required=False)
@click.option(
    "--sbatch",
    metavar="DIR",
    type=OutputFolder(),
    help=f"Write that campaign as a script for Slurm, DIR/{SCRIPT_NAME}.",
)
@result_options("Write the plan, with each run's events, to a CSV file.", is_earlier_output=has_columns(*COLUMNS))
@data_options
def plan(
    files: tuple[Path, ...],
    core_hours: float,
    slots: int,
    command: str | None,
    campaign: Path | None,
    sbatch: Path | None,
    out: Output,
    settings: Settings,
) -> None:
    """Choose the runs to make next with a budget of core-hours, most useful first.

    perfkit counters chooses the events to count, and perfkit measure makes the runs.
    """
    if (sbatch is None and campaign is None) != (command is None):
        remedy = f"Give both, as in --campaign plan.toml --command '{EXAMPLE}'."
        raise PerfkitError("--command and --sbatch or --campaign go together.", remedy)
    result = plan_runs(load_runs(files, settings), core_hours, slots)
    if sbatch and command is not None:
        script, path = result.script(command), sbatch / SCRIPT_NAME
        note_each([*result.notes, *script.notes])
        write_script(path, script.text)
        note(f"Submit it with: bash {path} [options for sbatch]. The results come to ./{RESULTS}.")
    if campaign and command is not None:
        written = result.campaign(command)
        note_each([*result.notes, *written.notes])
        write(campaign, written.text.encode())
        note(f"Make the runs with: perfkit measure {campaign} -o {RESULTS} [--sbatch]")
    out.show(result, rows=lambda: result.frame)
