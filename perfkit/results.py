"""Results as plain data: each describes its sections once, and every medium draws those.

The renderers are `section_html` here (notebooks and the report), `cli/printing.py` and `web/widgets/sections.py`.
"""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.wording import cell, count

if TYPE_CHECKING:
    import altair as alt

LONGEST_REPR = 240  # characters
MOST_HTML_ROWS = 25
CERTAINTY = "How sure this is"  # the title of the section that a brief ends with
ERROR_AXIS = "held-out error (%)"
STATUS_LABELS = {"ok": "ok", "warning": "warning", "problem": "problem", "not_applicable": "does not apply"}


class ChartSpec:
    """A chart that is not drawn yet: the name of a function in `views.charts.results.CHARTS`, and its arguments."""

    def __init__(self, title: str, kind: str, /, *arguments: Any, **options: Any) -> None:
        self.title = title
        self.kind = kind
        self.arguments = arguments
        self.options = options


class VerdictText(Protocol):
    """What is shown of the engine's `Verdict`."""

    @property
    def code(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def sentence(self) -> str: ...
    @property
    def caveats(self) -> Sequence[str]: ...
    @property
    def rests_on(self) -> Sequence[str]: ...


@dataclass(frozen=True, eq=False)
class Section:
    """One part of a result. Every field may be left out. All text is plain, and may quote the user's own."""

    title: str = ""
    text: str = ""
    verdict: VerdictText | None = None
    status: str = ""  # a key of STATUS_LABELS, shown beside the title
    steps: Sequence[tuple[str, str]] = ()  # a numbered list of (action, reason)
    charts: Sequence[ChartSpec] = ()
    table: pd.DataFrame = field(default_factory=pd.DataFrame)  # with the headings that a reader sees
    code: str = ""  # shell lines to paste
    notes: Sequence[str] = ()  # small print
    simulated: bool = False  # set on a result's first section
    terminal_rows: int | None = None  # the most rows of the table that a terminal prints; None for all

    @property
    def verdict_text(self) -> str:
        """The verdict's sentence and caveats, without its title. Empty if there is no verdict."""
        if self.verdict is None:
            return ""
        return " ".join([self.verdict.sentence, *self.verdict.caveats])


class Result:
    """The answer to one question. A subclass gives `sections`, `notes` and, for `--json`, `to_dict`.

    A dataclass must say `repr=False`.
    """

    # Set by perfkit.api, as charts are drawn by a layer above this one.
    draw_chart: ClassVar["Callable[[ChartSpec], alt.Chart | alt.LayerChart] | None"] = None

    if TYPE_CHECKING:  # only declared: `notes` may be a dataclass's field, and a result with no command has no JSON

        def to_dict(self) -> dict[str, Any]:
            """What the command prints with `--json`."""

        @property
        def notes(self) -> Sequence[str]:
            """What was repaired, guessed or left out of the data, one sentence each."""

    def sections(self) -> Iterator[Section]:
        """Yield the answer, as a section with no title, and then the evidence for it."""
        raise NotImplementedError

    def answer(self) -> Section:
        """The first section. The others are not worked out."""
        return next(self.sections())

    def chart(self) -> "alt.Chart | alt.LayerChart":
        """The main chart, as the app draws it. It is an Altair chart, so `.save("chart.svg")` writes it to a file."""
        if Result.draw_chart is None:  # only for a result that was unpickled
            raise PerfkitError("perfkit's charts are not loaded.", "Run `from perfkit import score` first.")
        for section in self.sections():
            if section.charts:
                return Result.draw_chart(section.charts[0]).properties(width=600)
        raise PerfkitError(f"There is nothing to draw. {self._sentence()}", "See the result's .notes.")

    def _sentence(self) -> str:
        answer = self.answer()
        sentences = []
        if answer.simulated:
            sentences.append("The data is simulated.")
        if answer.verdict:
            sentences.append(f"{answer.verdict.title}. {answer.verdict_text}")
        return " ".join([*sentences, answer.text]).strip()

    def __repr__(self) -> str:
        return f"<perfkit.{type(self).__name__}: {textwrap.shorten(self._sentence(), LONGEST_REPR, placeholder=' …')}>"

    def _repr_html_(self) -> str:
        """The answer and the first table in the open, and the rest folded away."""
        answer, *evidence = self.sections()
        parts = [section_html(answer)]
        is_open = True
        for section in evidence:
            if body := section_html(section):
                parts.append(f"<details{' open' * is_open}><summary>{heading_html(section)}</summary>{body}</details>")
                is_open = is_open and section.table.empty
        if self.notes:
            notes = section_html(Section(notes=self.notes))
            parts.append(f"<details><summary>{count(len(self.notes), 'note')}</summary>{notes}</details>")
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def with_headings(frame: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """The frame with its columns renamed for a reader, except where a user's column already has that heading."""
    return frame.rename(columns={name: heading for name, heading in headings.items() if heading not in frame})


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as dictionaries for JSON, with None for what is unknown."""
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [dict(zip(frame.columns, row, strict=True)) for row in cells]


def heading_html(section: Section) -> str:
    """The title and its status, as HTML for inside a heading."""
    if section.status:
        return f"{escape(section.title)} {_badge(section.status)}"
    return escape(section.title)


def section_html(section: Section, image_address: Callable[[ChartSpec], str] | None = None) -> str:
    """All of a section but its title, as HTML. Charts are left out unless `image_address` makes images of them."""
    parts = []
    if section.simulated:
        parts.append('<p><span class="badge simulated">simulated data</span></p>')
    if section.verdict:
        title, words = escape(section.verdict.title), escape(section.verdict_text)
        parts.append(f'<p class="verdict {section.verdict.code}"><strong>{title}.</strong> {words}</p>')
    if section.text:
        parts.append(f"<p>{escape(section.text)}</p>")
    if section.steps:
        items = [f"<li><strong>{escape(action)}.</strong> {escape(why)}</li>" for action, why in section.steps]
        parts.append(f"<ol>{''.join(items)}</ol>")
    if image_address:
        for chart in section.charts:
            title = escape(chart.title)
            caption = "" if chart.title == section.title else f"<figcaption>{title}</figcaption>"
            parts.append(f'<figure>{caption}<img alt="{title}" src="{image_address(chart)}"></figure>')
    parts.append(table_html(section.table))
    if section.code:
        parts.append(f"<pre>{escape(section.code)}</pre>")
    parts += [f'<p class="small">{escape(note)}</p>' for note in section.notes]
    return "\n".join(filter(None, parts))


def table_html(frame: pd.DataFrame) -> str:
    """The first rows as an HTML table, in which a column called status has badges. Nothing for an empty frame."""
    if frame.empty:
        return ""
    headings = "".join(f"<th>{escape(str(name))}</th>" for name in frame.columns)
    rows = []
    for row in frame.head(MOST_HTML_ROWS).itertuples(index=False):
        cells = "".join(f"<td>{_cell_html(name, value)}</td>" for name, value in zip(frame.columns, row, strict=True))
        rows.append(f"<tr>{cells}</tr>\n")
    html = f"<table>\n<thead><tr>{headings}</tr></thead>\n{''.join(rows)}</table>"
    if len(frame) > MOST_HTML_ROWS:
        html += f'<p class="small">The first {MOST_HTML_ROWS} of {len(frame):,} rows.</p>'
    return html


def _cell_html(column: str, value: object) -> str:
    words = cell(value)
    if column == "status" and words in STATUS_LABELS:
        return _badge(words)
    return escape(words)


def _badge(status: str) -> str:
    return f'<span class="badge {status}">{STATUS_LABELS[status]}</span>'
