"""`perfkit report`."""

from pathlib import Path

import click

from perfkit.analysis import diagnosis
from perfkit.cli.inputs import load_runs
from perfkit.cli.options import files_argument, runner_options, settings_options
from perfkit.cli.outputs import output_option, write
from perfkit.cli.printing import note
from perfkit.compute import Runner
from perfkit.reporting import render, starts_like_a_report, why_no_charts
from perfkit.settings import Settings


@click.command()
@files_argument
@output_option("The HTML file to write.", is_earlier_output=starts_like_a_report)
@settings_options
@runner_options
def report(files: tuple[Path, ...], output: Path, settings: Settings, runner: Runner) -> None:
    """Write the diagnosis as one HTML file."""
    result = diagnosis.diagnose(runner, load_runs(files, settings), settings.model)
    if reason := why_no_charts():
        note(f"Note: {reason}")
    write(output, render(runner, result, settings).encode())
