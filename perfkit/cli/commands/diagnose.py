"""`perfkit diagnose`."""

import sys
from pathlib import Path

import click

from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import Output, result_options
from perfkit.cli.printing import note
from perfkit.diagnostics import diagnosis
from perfkit.engine.compute import Runner
from perfkit.settings import Settings


@click.command()
@files_argument
@result_options()
@click.option("--strict", is_flag=True, help="Exit with status 1 if any check finds a problem.")
@settings_options
@runner_options
def diagnose(files: tuple[Path, ...], out: Output, strict: bool, settings: Settings, runner: Runner) -> None:
    """Run every check, and give the verdict and the next steps.

    For what the runs say of the codes themselves, start with perfkit applications.
    """
    result = diagnosis.diagnose(runner, load_runs(files, settings), settings.model)
    if result.score is None:
        note(f"Note: {result.verdict.text}")
    out.show(result)
    if strict and any(finding.status == "problem" for finding in result.findings):
        sys.exit(1)
