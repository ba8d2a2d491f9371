"""`perfkit diagnose`."""

import sys
import textwrap
from pathlib import Path

import click

from perfkit.cli.flags import json_option
from perfkit.cli.options import files_argument, load_runs, runner_options, settings_options
from perfkit.cli.printing import note, say, say_json
from perfkit.diagnostics import diagnosis
from perfkit.engine.compute import Runner
from perfkit.runs.notes import summary
from perfkit.settings import Settings


@click.command()
@files_argument
@json_option
@click.option("--strict", is_flag=True, help="Exit with status 1 if any check finds a problem.")
@settings_options
@runner_options
def diagnose(files: tuple[Path, ...], as_json: bool, strict: bool, settings: Settings, runner: Runner) -> None:
    """Run every check, and give the verdict and the next steps."""
    result = diagnosis.diagnose(runner, load_runs(files, settings), settings.model)
    if result.score is None:
        note(f"Note: {result.verdict.text}")
    if as_json:
        say_json(result.to_dict())
    else:
        say(summary(result.runs) + "\n")
        for finding in result.findings:
            say(f"{finding.code} {finding.title}: {finding.status.replace('_', ' ')}")
            _paragraph(" ".join([finding.summary, *finding.notes]), "   ")
        say(f"\nVerdict: {result.verdict.title}")
        _paragraph(result.verdict.text, "   ")
        say("\nNext steps")
        for step in result.next_steps().to_dict("records"):
            _paragraph(f"{step['action']}. {step['why']}", f"{step['rank']:>2} ")
    if strict and any(finding.status == "problem" for finding in result.findings):
        sys.exit(1)


def _paragraph(text: str, indent: str) -> None:
    wrapper = textwrap.TextWrapper(100, indent, " " * len(indent), break_long_words=False, break_on_hyphens=False)
    say(wrapper.fill(text))
