"""`perfkit report`."""

from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.outputs import output_option, write
from perfkit.cli.printing import note, say_json
from perfkit.diagnostics import diagnosis
from perfkit.engine.compute import Runner
from perfkit.settings import Settings
from perfkit.views.report import Report
from perfkit.views.report.bundle import bundle_of, starts_like_a_bundle
from perfkit.views.report.contents import gather
from perfkit.views.report.page import starts_like_a_report, why_no_charts

BUNDLE = "A zip to write, of figures (SVG, PDF), tables (CSV, LaTeX), Compare's results and a methods paragraph."


@click.command()
@files_argument
@json_option
@output_option("The HTML file to write.", required=False, is_earlier_output=starts_like_a_report)
@output_option(BUNDLE, "--bundle", required=False, is_earlier_output=starts_like_a_bundle)
@settings_options
@runner_options
def report(
    files: tuple[Path, ...], as_json: bool, output: Path | None, bundle: Path | None, settings: Settings, runner: Runner
) -> None:
    """Write the diagnosis as one HTML file, or as figures and tables for a paper."""
    if not (output or bundle or as_json):
        raise click.UsageError("Say what to write: -o/--output report.html, --bundle report.zip, or both.")
    contents = gather(runner, diagnosis.diagnose(runner, load_runs(files, settings), settings.model), settings)
    reason = why_no_charts()
    if reason and (output or bundle):
        note(f"Note: {reason}")
    if output:
        write(output, Report(contents).html().encode())
    if bundle:
        write(bundle, bundle_of(runner, contents))
    if as_json:
        say_json(Report(contents).to_dict())
