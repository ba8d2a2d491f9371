"""`perfkit example`."""

from pathlib import Path

import click

from perfkit.cli.outputs import output_option, write
from perfkit.example import EXAMPLES


@click.command()
@click.option(
    "--name",
    type=click.Choice(list(EXAMPLES)),
    default="campaign",
    show_default=True,
    help=" ".join(f"{name}: {one.about}" for name, one in EXAMPLES.items()).replace("×", "x"),
)
@output_option("The CSV file to write.")
def example(name: str, output: Path) -> None:
    """Write a simulated table of runs."""
    write(output, EXAMPLES[name].source().data)
