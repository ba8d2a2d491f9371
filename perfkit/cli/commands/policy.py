"""`perfkit policy`."""

from pathlib import Path

import click

from perfkit.cli.options import data_options, files_argument, load_table, runner_options
from perfkit.cli.outputs import Output, OutputFolder, has_columns, result_options
from perfkit.cli.policies import PolicyRequest, policy_options
from perfkit.cli.printing import note
from perfkit.decisions.policy.slurm import TABLE, why_no_options
from perfkit.engine.compute import Runner
from perfkit.loading import load_measured
from perfkit.settings import Settings


@click.command()
@files_argument
@result_options("Write the picks to a CSV file.", is_earlier_output=has_columns("app", "time_ratio", "energy_ratio"))
@policy_options
@click.option(
    "--slurm",
    metavar="DIR",
    type=OutputFolder(),
    help=f"Write {TABLE}, sbatch options and a job_submit.lua here. Nothing is installed.",
)
@click.option("--device", type=click.Choice(["cpu", "gpu"]), help="Whose clock it is.  [default: as named]")
@data_options
@runner_options
def policy(
    files: tuple[Path, ...], slurm: Path | None, request: PolicyRequest, out: Output, settings: Settings, runner: Runner
) -> None:
    """Choose a clock or a power cap for each application, and say what the centre would save.

    This is the place for codes that were measured at several. For a new code, use perfkit forecast --new.
    """
    result = request.answer(runner, load_measured(load_table(files, settings), settings), settings)
    if slurm:
        for path in result.save_slurm(slurm):
            note(f"Wrote {path}")
        why_not = why_no_options(result.estimates.sweep, request.terms.device)
        if why_not:
            note(f"Note: {why_not}")
    out.show(result, rows=lambda: result.frame)
