"""A report's parts as separate files in one zip, for a paper or a thesis."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from perfkit.diagnostics.comparison import compare
from perfkit.engine.compute import Runner
from perfkit.results import Section
from perfkit.runs.notes import left_out_table
from perfkit.tables.csv import csv_bytes
from perfkit.views.charts.files import Figure, why_no_images
from perfkit.views.charts.results import draw_chart
from perfkit.views.report import latex
from perfkit.views.report.contents import Contents
from perfkit.views.report.page import html_of
from perfkit.wording import file_stem

CONTENTS = "perfkit-bundle.txt"  # the first entry, by which an earlier bundle is known
MOST_LATEX_ROWS = 40  # about a page. The CSV has them all


def bundle_of(runner: Runner, contents: Contents) -> bytes:
    """The zip. It also has the comparison of settings, which takes many more fits than the page."""
    diagnosis = contents.diagnosis
    chapters = dict(contents.chapters)
    files = {
        "report.html": html_of(contents).encode(),
        "methods.txt": f"{contents.methods}\n".encode(),
        "methods.tex": f"{latex.escaped(contents.methods)}\n".encode(),
        "settings.json": contents.settings_json.encode(),
        "diagnosis.json": _json(diagnosis.to_dict()),
    }
    if diagnosis.score:
        comparison = compare(runner, diagnosis.runs, contents.settings.model)
        chapters["Compare"] = list(comparison.sections())
        files["compare.json"] = _json(comparison.to_dict())
        files["predictions.csv"] = csv_bytes(diagnosis.score.predictions())
    chapters |= _findings(contents)
    for chapter, sections in chapters.items():
        for section in sections:
            files |= dict(_files(chapter, section, diagnosis.runs.simulated))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {CONTENTS: _index(chapters, diagnosis.runs.simulated).encode(), **files}.items():
            archive.writestr(name, content)
    return packed.getvalue()


def starts_like_a_bundle(start: bytes) -> bool:
    return start.startswith(b"PK") and CONTENTS.encode() in start[:100]


def _findings(contents: Contents) -> dict[str, list[Section]]:
    """A chapter of the diagnosis's tables, and one for each finding."""
    diagnosis = contents.diagnosis
    chapters = {
        "Diagnosis": [
            Section(text=diagnosis.verdict.text),
            Section("Checks", table=diagnosis.checks()),
            Section("Next steps", table=diagnosis.next_steps()),
            Section("Rows left out", table=left_out_table(diagnosis.runs)),
        ]
    }
    for finding, section in zip(diagnosis.findings, diagnosis.finding_sections(), strict=True):
        chapters[finding.code] = [replace(section, title=finding.title)]
    return chapters


def _files(chapter: str, section: Section, simulated: bool) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of each file that a section's charts and table give."""
    for spec in section.charts:
        figure, stem = Figure(draw_chart(spec), simulated), _stem("figures", chapter, spec.title)
        yield f"{stem}.csv", csv_bytes(figure.data())
        if not why_no_images():
            yield f"{stem}.svg", figure.svg()
            yield f"{stem}.pdf", figure.pdf()
    table = section.table
    if not table.empty:
        stem, caption = _stem("tables", chapter, section.title), _caption(section.title, table, simulated)
        yield f"{stem}.csv", csv_bytes(table.assign(data_origin="simulated") if simulated else table)
        yield f"{stem}.tex", latex.table(table.head(MOST_LATEX_ROWS), caption).encode()


def _stem(folder: str, chapter: str, title: str) -> str:
    return f"{folder}/{file_stem(f'{chapter} {title}')}"


def _caption(title: str, table: pd.DataFrame, simulated: bool) -> str:
    if len(table) > MOST_LATEX_ROWS:
        cut = f", the first {MOST_LATEX_ROWS} of {len(table):,} rows"
    else:
        cut = ""
    return f"{title}{cut}{' (simulated data)' if simulated else ''}."


def _index(chapters: Mapping[str, Sequence[Section]], simulated: bool) -> str:
    lines = ["Each figure is an SVG, a PDF and a CSV of what it draws. The LaTeX tables need \\usepackage{booktabs}."]
    if simulated:
        lines.append("The data is simulated.")
    reason = why_no_images()
    if reason:
        lines.append(f"The figures are here as CSV only: {reason}")
    for chapter, sections in chapters.items():
        lines += ["", f"{chapter}. {sections[0].text}"]
        for section in sections:
            lines += [f"  {_stem('figures', chapter, spec.title)}: {spec.title}" for spec in section.charts]
            if not section.table.empty:
                lines.append(f"  {_stem('tables', chapter, section.title)}: {section.title}")
    return "\n".join(lines) + "\n"


def _json(document: object) -> bytes:
    return json.dumps(document, indent=2, ensure_ascii=False).encode()
