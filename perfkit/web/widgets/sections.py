"""The Streamlit renderer: a result, or one of its sections, on a page."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from perfkit.results import ChartSpec, Result, Section
from perfkit.views.charts.results import draw_chart
from perfkit.web.widgets import parts, text


def show(result: Result | None) -> None:
    """Draw a whole result: its answer, its evidence and its notes. Nothing for None, which a running job gives."""
    if result is None:
        return
    answer, *evidence = result.sections()
    headline(answer)
    rest_of_answer = replace(answer, verdict=None, text="", notes=())
    for section in [rest_of_answer, *evidence]:
        draw(section, simulated=answer.simulated)
    notes([note for note in result.notes if note not in answer.notes])


def headline(answer: Section) -> None:
    """Draw a result's first section as the sentence that a page opens with."""
    badge = "simulated" if answer.simulated else None
    if answer.verdict:
        parts.verdict(answer.verdict)
        if answer.text or badge:
            text.body(answer.text, badge)
    else:
        text.lead(answer.text, badge)
    if answer.notes:
        text.small(" ".join(answer.notes))


def opening(answer: Section, sentence: str) -> None:
    """Draw a first section whose text begins with `sentence`, and goes on in smaller type."""
    headline(replace(answer, text=sentence, notes=()))
    draw(Section(text=answer.text.removeprefix(sentence).strip(), notes=answer.notes))


def draw(
    section: Section, *, titled: bool = True, simulated: bool | None = None, beside: Callable[[], None] | None = None
) -> None:
    """Draw one section, with its charts two abreast.

    Args:
        titled: False under a tab or a heading that already names the section.
        simulated: Whether the charts' files must say so. By default, as the open runs are.
        beside: Draws something interactive in the place after the last chart.
    """
    if titled and section.title:
        text.name(section.title, section.status or None)
    if section.verdict:
        parts.verdict(section.verdict)
    if section.text:
        text.body(section.text)
    if section.steps:
        text.numbered(list(section.steps))
    panels: list[Callable[[], None]] = [partial(_chart, spec, section.title, simulated) for spec in section.charts]
    if beside:
        panels.append(beside)
    _two_abreast(panels)
    if not section.table.empty:
        parts.table(section.table)
    if section.code:
        st.code(section.code, language="bash", wrap_lines=True)
    for note in section.notes:
        text.small(note)


def notes(sentences: Sequence[str]) -> None:
    """Fold away what was repaired, guessed or left out of the data."""
    if sentences:
        with st.expander("How the table was read"):
            text.bullets(sentences)


def _chart(spec: ChartSpec, section_title: str, simulated: bool | None) -> None:
    title = None if spec.title == section_title else spec.title
    parts.chart(draw_chart(spec), title, simulated=simulated)


def _two_abreast(panels: list[Callable[[], None]]) -> None:
    for first in range(0, len(panels), 2):
        row = panels[first : first + 2]
        if len(row) == 1:
            row[0]()
            continue
        for column, panel in zip(st.columns(2, gap="medium"), row, strict=True):
            with column:
                panel()
