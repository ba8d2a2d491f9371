"""`perfkit export`."""

from pathlib import Path

import click

from perfkit import loading
from perfkit.cli.options import files_argument, load_runs, note_repairs, read_files, runner_options, settings_options
from perfkit.cli.outputs import Output, output_option, result_options
from perfkit.cli.printing import note, show_reading
from perfkit.decisions.exporting import Export, export_score, table_beside
from perfkit.decisions.notebook import Notebook, data_beside, is_notebook
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.errors import PerfkitError
from perfkit.settings import Settings
from perfkit.suffixes import NOTEBOOK, SCRIPT


@click.command()
@files_argument
@output_option(
    "NAME.ipynb, with its data in NAME-data beside it, or NAME.py, with its table in NAME-runs.csv.",
    formats=[NOTEBOOK, SCRIPT],
)
@result_options()
@settings_options
@runner_options
def export(files: tuple[Path, ...], output: Path, out: Output, settings: Settings, runner: Runner) -> None:
    """Write the analysis as a notebook, or the score as a script for scikit-learn."""
    beside = data_beside(output) if is_notebook(output) else table_beside(output)
    place = beside.resolve()
    if any(place.is_relative_to(path) or path.is_relative_to(place) for path in map(Path.resolve, files)):
        cause = f"The export's data, {beside}, would be among the inputs."
        raise PerfkitError(cause, "Choose another name or folder for the output.")
    exported: Notebook | Export
    if is_notebook(output):
        sources = read_files(files)
        table = loading.load_table(sources, settings, show_reading)
        note_repairs(table)
        exported = Notebook(table, sources, settings)
    else:
        exported = export_score(score_runs(runner, load_runs(files, settings), settings.model))
    exported.save(output)
    note(f"Wrote {output} and {beside}")
    out.show(exported)
