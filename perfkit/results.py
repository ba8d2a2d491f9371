"""What every result of a public function has: a short repr, HTML in a notebook, and a chart."""

import textwrap
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from perfkit.wording import cell, count

if TYPE_CHECKING:
    import altair as alt

LONGEST_REPR = 240  # characters
MOST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Glance:
    """A result in brief. All of it is plain text, and may quote the user's own."""

    sentence: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)


class Result:
    """A subclass gives `glance`, and has its chart in charts/results.py. A dataclass must say `repr=False`."""

    def glance(self) -> Glance:
        raise NotImplementedError

    def chart(self) -> "alt.Chart | alt.LayerChart":
        """The main chart, as the app draws it. It is an Altair chart, so `.save("chart.svg")` writes it to a file."""
        from perfkit.views.charts.results import chart_of  # Altair takes a second to import

        return chart_of(self).properties(width=600)

    def __repr__(self) -> str:
        sentence = textwrap.shorten(self.glance().sentence, LONGEST_REPR, placeholder=" …")
        return f"<perfkit.{type(self).__name__}: {sentence}>"

    def _repr_html_(self) -> str:
        shown = self.glance()
        parts = [f"<p><strong>{type(self).__name__}.</strong> {escape(shown.sentence)}</p>"]
        if not shown.table.empty:
            parts.append(_table(shown.table))
        if shown.notes:
            items = "".join(f"<li>{escape(note)}</li>" for note in shown.notes)
            parts.append(f"<details><summary>{count(len(shown.notes), 'note')}</summary><ul>{items}</ul></details>")
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(frame: pd.DataFrame) -> str:
    html = frame.head(MOST_ROWS).astype(object).map(cell).to_html(index=False, border=0, escape=True)
    if len(frame) > MOST_ROWS:
        html += f"<p>The first {MOST_ROWS} of {len(frame):,} rows.</p>"
    return html
