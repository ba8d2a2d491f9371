"""Shared options that need no settings, and so none of the libraries that those of options.py wait for."""

from pathlib import Path

import click

from perfkit.web.server.instance import DATA_DIR_VARIABLE, default_data_dir

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=default_data_dir,
    help=f"The folder of uploads and saved work.  [default: ${DATA_DIR_VARIABLE}, or your user data folder]",
)
