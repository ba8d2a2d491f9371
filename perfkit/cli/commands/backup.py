"""`perfkit backup`."""

from pathlib import Path

import click

from perfkit.cli.flags import data_dir_option
from perfkit.cli.outputs import OutputFolder
from perfkit.storage.backup import back_up
from perfkit.storage.items import in_words


@click.command()
@click.option(
    "-o", "--output", metavar="FOLDER", required=True, type=OutputFolder(file_okay=True), help="A new folder to write."
)
@data_dir_option
def backup(output: Path, data_dir: Path) -> None:
    """Copy the library, safely even while it is being served.

    The copy is itself a data folder: to restore it, serve it with --data-dir. Unsaved uploads are left out.
    """
    click.echo(f"Backed up {in_words(back_up(data_dir, output))} to {output}", err=True)
