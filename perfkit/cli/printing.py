"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd


def note(text: str) -> None:
    _clear_progress()
    click.echo(text, err=True)


def note_each(texts: Iterable[str]) -> None:
    for text in texts:
        note(f"Note: {text}")


def say(text: str = "") -> None:
    _clear_progress()
    click.echo(text)


def say_json(document: Any) -> None:
    from perfkit.typed_json import strict_json  # imports NumPy

    say(json.dumps(strict_json(document), indent=2, allow_nan=False))


def say_table(frame: "pd.DataFrame") -> None:
    say(frame.to_string(index=False, float_format=lambda number: f"{number:,.1f}", na_rep="-"))


def show_progress(share_done: float) -> None:
    """One line that is written over, and only on a terminal."""
    if sys.stderr.isatty():
        _clear_progress()
        click.echo(f"Training: {share_done:.0%}", err=True, nl=False)


def _clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)
