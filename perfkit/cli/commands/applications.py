"""`perfkit applications`."""

from pathlib import Path

import click

from perfkit.cli.options import FiniteFloat, data_options, files_argument, load_table
from perfkit.cli.outputs import Output, has_columns, result_options
from perfkit.decisions.applications import summarise
from perfkit.loading import load_measured
from perfkit.settings import Settings


@click.command()
@files_argument
@click.option("--peak-gflops", type=FiniteFloat(), help="The roofline's ceiling.  [default: the best measured]")
@click.option("--peak-gbs", type=FiniteFloat(), help="Its memory bandwidth, in GB/s.  [default: the best measured]")
@result_options("Write a row for each application to a CSV file.", is_earlier_output=has_columns("app", "bound", "why"))
@data_options
def applications(
    files: tuple[Path, ...], peak_gflops: float | None, peak_gbs: float | None, out: Output, settings: Settings
) -> None:
    """Say what each application costs, how it scales and what bounds it.

    For what changed between two sets of runs, use perfkit changes; to choose clocks, perfkit policy.
    """
    result = summarise(load_measured(load_table(files, settings), settings), peak_gflops, peak_gbs)
    out.show(result, rows=lambda: result.frame)
