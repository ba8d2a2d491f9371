"""The terminal renderer. Results go to standard output; notes and progress go to standard error."""

import json
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from perfkit.wording import cell

if TYPE_CHECKING:
    import pandas as pd

    from perfkit.results import Result, Section

WIDEST_PARAGRAPH = 100  # characters
WIDEST_TABLE = 120  # a wider table of a few rows of numbers is turned on its side
MOST_TURNED_ROWS = 10
WIDEST_NAME = 32  # in such a table, if wrapping the rows' names makes it narrower than turning does
MOST_DECIMALS = 4
LOG_EVERY_S = 10.0
_NOTED = "perfkit.noted"


def note(text: str) -> None:
    _clear_progress()
    click.echo(text, err=True)


def note_each(texts: Iterable[str], prefix: str = "Note: ") -> None:
    """Print the notes that this command has not printed yet. A result repeats those of the data that it came from."""
    noted = click.get_current_context().meta.setdefault(_NOTED, set())
    for text in texts:
        if text not in noted:
            noted.add(text)
            note(prefix + text)


def say(text: str = "") -> None:
    _clear_progress()
    click.echo(text)


def say_json(document: Any) -> None:
    from perfkit.typed_json import strict_json  # imports NumPy

    say(json.dumps(strict_json(document), indent=2, allow_nan=False))


def say_table(frame: "pd.DataFrame") -> None:
    say("\n".join(_table_lines(frame)))


def say_result(result: "Result") -> None:
    """Print the notes, the evidence, and last the answer, where a long output leaves it in sight."""
    answer, *evidence = result.sections()
    note_each(text for text in result.notes if text not in answer.notes)
    say_sections([*evidence, answer])


def say_sections(sections: Sequence["Section"]) -> None:
    """Print each section that has more to it than a title and charts."""
    blocks = []
    for section in sections:
        lines = _section_lines(section)
        if lines and section.status:
            lines.insert(0, f"{section.title}: {section.status.replace('_', ' ')}")
        elif lines and section.title:
            lines.insert(0, section.title)
        if lines:
            blocks.append("\n".join(lines))
    say("\n\n".join(blocks))


def _section_lines(section: "Section") -> list[str]:
    indent = "   " if section.title else ""
    lines = []
    if section.verdict:
        lines.append(_paragraph(f"Verdict: {section.verdict.title}. {section.verdict_text}", indent))
    if section.text:
        lines.append(_paragraph(section.text, indent))
    for rank, (action, why) in enumerate(section.steps, 1):
        lines.append(_paragraph(f"{action}. {why}", f"{rank:>2} "))
    shown = section.table.iloc[: section.terminal_rows]
    if not shown.empty:
        lines += [indent + line for line in _table_lines(shown)]
        if len(shown) < len(section.table):
            lines.append(f"{indent}The first {len(shown):,} of {len(section.table):,} rows.")
    lines += [indent + line for line in section.code.splitlines()]
    lines += [_paragraph(text, indent) for text in section.notes]
    return lines


def _paragraph(text: str, indent: str) -> str:
    """Wrapped on a terminal. In a pipe it stays one line, for grep."""
    if not sys.stdout.isatty():
        return indent + text
    width = min(shutil.get_terminal_size().columns, WIDEST_PARAGRAPH)
    wrapper = textwrap.TextWrapper(width, indent, " " * len(indent), break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text)


def _table_lines(frame: "pd.DataFrame") -> list[str]:
    """A line of headings and one for each row. Numbers are set to the right and text to the left."""
    columns = [[str(name), *_cells(values)] for name, values in frame.items()]
    is_number = [dtype.kind in "fiu" for dtype in frame.dtypes]
    lines = _aligned(columns, is_number)
    if len(lines[0]) <= WIDEST_TABLE or not all(is_number[1:]):
        return lines
    rows = list(zip(*columns, strict=True))
    layouts = [_aligned(list(zip(*_with_names_wrapped(rows), strict=True)), is_number)]
    if len(frame) <= MOST_TURNED_ROWS:
        layouts.append(_aligned(rows, [False] + [True] * len(frame)))
    return min(layouts, key=lambda layout: max(map(len, layout)))


def _with_names_wrapped(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """The rows, with a long first cell carried on in the lines below."""
    wrapped = []
    for name, *figures in rows:
        first, *more = textwrap.wrap(name, WIDEST_NAME, break_long_words=False, break_on_hyphens=False) or [""]
        wrapped += [[first, *figures], *([f"  {part}", *[""] * len(figures)] for part in more)]
    return wrapped


def _aligned(columns: Sequence[Sequence[str]], to_the_right: Sequence[bool]) -> list[str]:
    padded = []
    for cells, is_right in zip(columns, to_the_right, strict=True):
        width = max(map(len, cells))
        pad = str.rjust if is_right else str.ljust
        padded.append([pad(text, width) for text in cells])
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _cells(values: "pd.Series[Any]") -> list[str]:
    """A column as text, with - for what is missing. Its numbers have the same decimals, where some suit them all."""
    texts = [" ".join(cell(value).split()) for value in values]
    if values.dtype.kind == "f":
        decimals = _decimals(values.dropna().abs())
        if decimals is not None:
            texts = [f"{value:z,.{decimals}f}" for value in values]
    return ["-" if is_missing else text for text, is_missing in zip(texts, values.isna(), strict=True)]


def _decimals(sizes: "pd.Series[float]") -> int | None:
    """Enough for two figures of the smallest number. None if the numbers are too large or too small for that."""
    if sizes.max() >= 1e15:
        return None
    if (sizes % 1 == 0).all() or sizes.min() >= 1000:
        return 0
    fewest = 1 if sizes.median() >= 3 else 2
    for decimals in range(fewest, MOST_DECIMALS + 1):
        if sizes[sizes > 0].min() >= 10 ** (1 - decimals):
            return decimals
    return None


def progress_shower() -> Callable[[float], None]:
    """A function of the share done. It writes over one line on a terminal, and adds a line now and then to a log."""
    logged = time.monotonic()

    def show(share_done: float) -> None:
        nonlocal logged
        if sys.stderr.isatty():
            _clear_progress()
            click.echo(f"Training: {share_done:.0%}", err=True, nl=False)
        elif time.monotonic() - logged >= LOG_EVERY_S:
            logged = time.monotonic()
            click.echo(f"Training: {share_done:.0%}", err=True)

    return show


def show_reading(done: int, files: int) -> None:
    """How far a large folder has been read: one line that is written over on a terminal, and a few lines in a log."""
    if sys.stderr.isatty() and done and done % 100 == 0:
        _clear_progress()
        click.echo(f"Read {done:,} of {files:,} files", err=True, nl=False)
    elif done and done % 1000 == 0:
        note(f"Read {done:,} of {files:,} files")


def _clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)
