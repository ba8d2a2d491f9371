"""`perfkit backup`."""

from pathlib import Path

import click

from perfkit.cli.commands.serve import data_dir_option
from perfkit.library.backup import back_up
from perfkit.wording import count


@click.command()
@click.option(
    "-o", "--output", metavar="FOLDER", required=True, type=click.Path(path_type=Path), help="A new folder to write."
)
@data_dir_option
def backup(output: Path, data_dir: Path) -> None:
    """Copy the library, safely even while it is being served.

    The copy is itself a data folder: to restore it, serve it with --data-dir. Unsaved uploads are left out.
    """
    datasets, analyses = back_up(data_dir, output)
    noun = "analysis" if analyses == 1 else "analyses"
    click.echo(f"Backed up {count(datasets, 'data set')} and {analyses:,} {noun} to {output}", err=True)
