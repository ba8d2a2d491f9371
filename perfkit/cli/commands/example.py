"""`perfkit example`."""

from pathlib import Path

import click

from perfkit.cli.outputs import output_option, write
from perfkit.example import example_source


@click.command()
@output_option("The CSV file to write.")
def example(output: Path) -> None:
    """Write a simulated campaign of 5 applications x 8 runs."""
    write(output, example_source().data)
