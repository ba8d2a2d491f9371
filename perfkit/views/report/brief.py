"""Any result on one A4 page, for a manager: the decision, its first chart, its first table, and how sure it is.

The page is laid out once, in points, which settles what fits. The PDF draws that layout, and the HTML has its content.
"""

import base64
import re
import unicodedata
from dataclasses import dataclass, field, replace
from html import escape

import pandas as pd
import vl_convert

from perfkit.errors import PerfkitError
from perfkit.results import CERTAINTY, ChartSpec, Result
from perfkit.version import __version__
from perfkit.views.charts.files import Figure, why_no_images
from perfkit.views.charts.results import draw_chart
from perfkit.views.report.page import TEMPLATES
from perfkit.wording import cell, encodable

PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 595.28, 841.89, 45
WIDTH = PAGE_WIDTH - 2 * MARGIN
SLACK = 55  # for a browser with a wider font
TALLEST_CHART = 250
MOST_ROWS, MOST_COLUMNS, ROW_HEIGHT, COLUMN_GAP = 12, 7, 15, 10
MOST_NOTES, LONGEST_SENTENCE = 6, 420  # the second in characters
LEADING = 1.35
INK, SOFT, BLUE, RULE = "#1b2430", "#566170", "#2b83c6", "#d5dbe3"
TITLE, DECISION, HEADING, BODY, SMALL = 20, 14, 11, 10, 8.5  # font sizes, as in brief.html


@dataclass(frozen=True, eq=False)
class Brief:
    title: str
    source: str
    decision: str
    beside: list[str]
    chart_title: str
    chart: str  # SVG; empty if there is none
    table_title: str
    headings: list[str]
    rows: list[list[str]]
    is_number: list[bool]
    all_rows: int
    certainty: list[str]
    tallest_chart: float = TALLEST_CHART

    @property
    def chart_size(self) -> tuple[float, float]:
        """Its width and height on the page."""
        width, height = (float(re.findall(f' {side}="([0-9.]+)"', self.chart)[0]) for side in ("width", "height"))
        scale = min(WIDTH / width, self.tallest_chart / height)
        return width * scale, height * scale

    @property
    def more_rows(self) -> str:
        if len(self.rows) == self.all_rows:
            return ""
        return f"The first {len(self.rows)} of {self.all_rows:,}."

    def html(self) -> bytes:
        image = base64.b64encode(self.chart.encode()).decode()
        return TEMPLATES.get_template("brief.html").render(brief=self, image=image, certainty=CERTAINTY).encode()

    def pdf(self) -> bytes:
        reason = why_no_images()
        if reason:
            raise PerfkitError(
                f"A PDF cannot be made here, as it is drawn like the charts: {reason}", "Or ask for HTML."
            )
        size = f'width="{PAGE_WIDTH}" height="{PAGE_HEIGHT}"'
        fonts = 'font-family="Liberation Sans, Arial, sans-serif"'
        body = "".join(_laid_out(self).parts)
        return vl_convert.svg_to_pdf(f'<svg xmlns="http://www.w3.org/2000/svg" {size} {fonts}>{body}</svg>')


def brief_of(title: str, result: Result, source: str) -> Brief:
    """As much of `result` as fits a page. `source` names its data.

    How sure it is comes from the section titled CERTAINTY, or else from the result's notes.
    """
    sections = list(result.sections())
    answer = sections[0]
    chart = next((section.charts[0] for section in sections if section.charts), None)
    tabled = next((section for section in sections if not section.table.empty), answer)
    table = tabled.table.iloc[:MOST_ROWS, :MOST_COLUMNS]
    sure = next(([one.text, *one.notes] for one in sections if one.title == CERTAINTY), list(result.notes))
    headings, rows = _cells(table)
    brief = Brief(
        title=_clean(title),
        source=_clean(f"{'Simulated data' if answer.simulated else 'Data'}: {source[:80]}. perfkit {__version__}."),
        decision=_clean(f"{answer.verdict_text} {answer.text}"),
        beside=[_clean(note) for note in answer.notes[:MOST_NOTES]],
        chart_title=_clean(chart.title if chart else ""),
        chart=_svg(chart),
        table_title=_clean(tabled.title),
        headings=headings,
        rows=rows,
        is_number=[dtype.kind in "fiu" for dtype in table.dtypes],
        all_rows=len(tabled.table),
        certainty=[_clean(note) for note in filter(None, sure)][:MOST_NOTES],
    )
    while _laid_out(brief).y > PAGE_HEIGHT - MARGIN - SLACK:
        if len(brief.rows) > 5:
            brief = replace(brief, rows=brief.rows[:-1])
        elif brief.tallest_chart > TALLEST_CHART / 2:
            brief = replace(brief, tallest_chart=brief.tallest_chart - 20)
        elif len(brief.beside) > len(brief.certainty):
            brief = replace(brief, beside=brief.beside[:-1])
        else:
            brief = replace(brief, certainty=brief.certainty[:-1])
    return brief


def starts_like_a_brief(start: bytes) -> bool:
    return start.startswith(b"%PDF") or b'<meta name="generator" content="perfkit brief">' in start


def _svg(chart: ChartSpec | None) -> str:
    if chart is None or why_no_images():
        return ""
    return re.sub(r"[\x00-\x08\x0b-\x1f]", " ", Figure(draw_chart(chart)).svg().decode())  # XML cannot hold those


def _clean(text: str) -> str:
    """One line that XML can hold, of a bounded length."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in encodable(text)).split())
    if len(line) > LONGEST_SENTENCE:
        return f"{line[:LONGEST_SENTENCE]}…"
    return line


def _cells(table: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows as text. The widest cells are cut until the columns fit the page."""
    columns = []
    for name, values in table.items():
        texts = ["" if pd.isna(value) else cell(value) for value in values]
        if values.dtype.kind == "f" and (values.dropna().round(1) == values.dropna()).all():
            decimals = int((values.dropna() % 1).any())
            texts = ["" if pd.isna(value) else f"{value:z,.{decimals}f}" for value in values]
        columns.append([_clean(text) for text in (str(name), *texts)])
    room = WIDTH / 2
    while sum(min(room, _column_width(column)) + COLUMN_GAP for column in columns) > WIDTH:
        room -= 5
    lines = [[_cut(text, room) for text in line] for line in zip(*columns, strict=True)]
    return next(iter(lines), []), lines[1:]


def _column_width(texts: list[str]) -> float:
    return max(_width(text, SMALL, bold=True) for text in texts)


def _cut(text: str, room: float) -> str:
    """Without its middle, since names often differ at the end."""
    kept, short = min(len(text) // 2, 60), text
    while kept > 1 and _width(short, SMALL, bold=True) > room:
        kept -= 1
        short = f"{text[:kept]}…{text[-kept:]}"
    return short


def _width(text: str, size: float, *, bold: bool = False) -> float:
    """About how wide Arial sets it, in points, and seldom less."""
    ems = 0.0
    for letter in text:
        if letter in " ijlftrI.,:;'’()":
            ems += 0.29
        elif letter in "mwMW%@…" or unicodedata.east_asian_width(letter) in "WF":
            ems += 0.9 if letter.isascii() else 1
        else:
            ems += 0.72 if letter.isupper() else 0.556
    return ems * size * (1.08 if bold else 1)


@dataclass
class _Page:
    """SVG elements from the top down. `y` is where the next one starts."""

    parts: list[str] = field(default_factory=list)
    y: float = MARGIN

    def put(self, text: str, x: float, size: float, colour: str, bold: bool, anchor: str = "start") -> None:
        style = f'font-size="{size}" fill="{colour}" font-weight="{700 if bold else 400}" text-anchor="{anchor}"'
        self.parts.append(f'<text x="{x:.1f}" y="{self.y + size:.1f}" {style}>{escape(text)}</text>')

    def box(self, y: float, width: float, height: float, colour: str) -> None:
        self.parts.append(f'<rect x="{MARGIN}" y="{y:.1f}" width="{width}" height="{height:.1f}" fill="{colour}"/>')

    def paragraph(
        self, text: str, size: float, above: float, colour: str = INK, *, bold: bool = False, indent: float = 0
    ) -> None:
        if not text:
            return
        lines = [""]
        for word in re.findall(r"\S{1,30}\s?", text):
            if _width(lines[-1] + word.rstrip(), size, bold=bold) > WIDTH - indent:
                lines.append("")
            lines[-1] += word
        self.y += above
        for line in lines:
            self.put(line.rstrip(), MARGIN + indent, size, colour, bold)
            self.y += size * LEADING

    def table(self, brief: Brief) -> None:
        lines = [brief.headings, *brief.rows]
        widths = [_column_width(list(column)) for column in zip(*lines, strict=True)]
        gap = (WIDTH - sum(widths)) / max(1, len(widths) - 1)
        for number, line in enumerate(lines):
            x = float(MARGIN)
            self.y += 2
            for text, width, is_number in zip(line, widths, brief.is_number, strict=True):
                self.put(text, x + width * is_number, SMALL, INK, number == 0, "end" if is_number else "start")
                x += width + gap
            self.y += ROW_HEIGHT - 2
            self.box(self.y, WIDTH, 0.5, RULE)


def _laid_out(brief: Brief) -> _Page:
    page = _Page()
    page.paragraph(brief.title, TITLE, 0, bold=True)
    page.paragraph(brief.source, SMALL, 0, SOFT)
    top = page.y + 12
    page.paragraph(brief.decision, DECISION, 12, bold=True, indent=12)
    for sentence in brief.beside:
        page.paragraph(sentence, BODY, 4, indent=12)
    page.box(top, 3, page.y - top, BLUE)
    if brief.chart:
        page.paragraph(brief.chart_title, HEADING, 14, bold=True)
        width, height = brief.chart_size
        scale = width / float(re.findall(' width="([0-9.]+)"', brief.chart)[0])
        page.parts.append(f'<g transform="translate({MARGIN} {page.y + 2:.1f}) scale({scale:.4f})">{brief.chart}</g>')
        page.y += height + 2
    if brief.rows:
        page.y += 10
        if brief.table_title != brief.chart_title:
            page.paragraph(brief.table_title, HEADING, 0, bold=True)
        page.table(brief)
        page.paragraph(brief.more_rows, SMALL, 3, SOFT)
    if brief.certainty:
        page.paragraph(CERTAINTY, HEADING, 12, bold=True)
    for sentence in brief.certainty:
        page.paragraph(sentence, SMALL, 3)
    return page
