"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import pandas as pd

from perfkit.cli.outputs import earlier_output
from perfkit.compute.executor import Executor, default_jobs
from perfkit.evaluation.engine import Engine, Progress
from perfkit.formats.files import write_atomically
from perfkit.intake import Table, read, read_paths
from perfkit.runs import Runs, build_runs
from perfkit.runs.notes import run_notes
from perfkit.settings import Settings
from perfkit.wording import strict_json

MOST_SKIPPED = 20


def note(text: str) -> None:
    click.echo(("\r\x1b[K" if sys.stderr.isatty() else "") + text, err=True)


def say(text: str = "") -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)
    click.echo(text)


def say_json(document: Any) -> None:
    say(json.dumps(strict_json(document), indent=2, allow_nan=False))


def say_table(frame: pd.DataFrame) -> None:
    say(frame.to_string(index=False, float_format=lambda number: f"{number:,.1f}", na_rep="-"))


def write(path: Path, content: bytes) -> None:
    write_atomically(path, content)
    note(f"Wrote {path}")


def note_repairs(table: Table) -> None:
    for text in table.notes:
        note(f"Note: {text}")
    for name, why in table.skipped[:MOST_SKIPPED]:
        note(f"Skipped {name}: {why}")
    if len(table.skipped) > MOST_SKIPPED:
        note(f"Skipped {len(table.skipped) - MOST_SKIPPED:,} more.")


def load_runs(files: Sequence[Path], settings: Settings) -> Runs:
    """Read the files, and say what was repaired, guessed and left out."""
    table = read(read_paths(files, ignore=earlier_output()), settings.read)
    note_repairs(table)
    runs = build_runs(table, settings.data)
    for text in run_notes(runs):
        note(f"Note: {text}")
    return runs


def terminal_engine(jobs: int | None, scheduler: str | None) -> Engine:
    executor = Executor(jobs or default_jobs(), scheduler)
    click.get_current_context().call_on_close(executor.close)
    return Engine(executor, progress=_show_progress)


def _show_progress(progress: Progress) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[KTraining: {progress.done:.0%}", err=True, nl=False)
