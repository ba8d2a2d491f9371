"""`perfkit report`."""

from pathlib import Path

import click

from perfkit import loading
from perfkit.cli.flags import json_option
from perfkit.cli.options import files_argument, load_runs, load_table, runner_options, settings_options
from perfkit.cli.outputs import output_option, write
from perfkit.cli.policies import PolicyRequest, policy_options
from perfkit.cli.printing import note, note_each, say_json
from perfkit.decisions.policy import why_no_policy
from perfkit.decisions.policy.result import TITLE
from perfkit.diagnostics import diagnosis
from perfkit.engine.compute import Runner
from perfkit.settings import Settings
from perfkit.suffixes import HTML, PDF, ZIP
from perfkit.views.report import Report, outlook
from perfkit.views.report.brief import Brief, brief_of, starts_like_a_brief
from perfkit.views.report.bundle import bundle_of, starts_like_a_bundle
from perfkit.views.report.contents import gather
from perfkit.views.report.page import starts_like_a_report, why_no_charts

BUNDLE = "A zip to write, of figures (SVG, PDF), tables (CSV, LaTeX), Compare's results and a methods paragraph."


def _is_earlier_output(start: bytes) -> bool:
    return starts_like_a_report(start) or starts_like_a_brief(start)


@click.command()
@files_argument
@json_option
@output_option(
    "The HTML file to write. A brief may also be a .pdf.",
    formats=[HTML, PDF],
    required=False,
    is_earlier_output=_is_earlier_output,
)
@output_option(BUNDLE, "--bundle", formats=[ZIP], required=False, is_earlier_output=starts_like_a_bundle)
@click.option(
    "--brief", is_flag=True, help="Write one page for a manager. It takes the options of policy, which follow."
)
@policy_options
@settings_options
@runner_options
def report(
    files: tuple[Path, ...],
    as_json: bool,
    output: Path | None,
    bundle: Path | None,
    brief: bool,
    request: PolicyRequest,
    settings: Settings,
    runner: Runner,
) -> None:
    """Write the diagnosis as one HTML file, figures and tables for a paper, or one page for a manager."""
    is_pdf = output is not None and output.suffix.lower() == ".pdf"
    if brief:
        if output is None or bundle or as_json:
            raise click.UsageError(
                "--brief writes one file: give -o brief.pdf or -o brief.html, and no --bundle or --json."
            )
        page = _brief(files, request, settings, runner)
        write(output, page.pdf() if is_pdf else page.html())
        return
    if is_pdf:
        raise click.UsageError("Only the brief can be a PDF. Add --brief, or write report.html and print it.")
    if request.is_stated:
        raise click.UsageError("The options of policy apply to the brief. Add --brief.")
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


def _brief(files: tuple[Path, ...], request: PolicyRequest, settings: Settings, runner: Runner) -> Brief:
    """The energy policy where the table gives one or one was asked for, and otherwise what the table can tell."""
    table = load_table(files, settings)
    measured = loading.load_measured(table, settings)
    problem = None if request.is_stated else why_no_policy(measured)
    if problem:
        result = outlook.outlook(runner, loading.load_runs(table, settings), settings.model, problem)
        note_each(result.notes)
        return brief_of(outlook.TITLE, result, table.name)
    policy = request.answer(runner, measured, settings)
    note_each(policy.notes)
    return brief_of(TITLE, policy, policy.source)
