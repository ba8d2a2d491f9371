"""A report's parts as separate files in one zip, for a paper or a thesis."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence

import pandas as pd

from perfkit.diagnostics.comparison import compare
from perfkit.engine.compute import Runner
from perfkit.runs.notes import left_out_table
from perfkit.tables.csv import csv_bytes
from perfkit.views.charts.files import Figure, why_no_images
from perfkit.views.charts.findings import evidence_chart
from perfkit.views.report import latex
from perfkit.views.report.page import html_of
from perfkit.views.report.sections import Contents, Section, compared
from perfkit.wording import file_stem

CONTENTS = "perfkit-bundle.txt"  # the first entry, by which an earlier bundle is known
MOST_LATEX_ROWS = 40  # about a page. The CSV has them all


def bundle_of(runner: Runner, contents: Contents) -> bytes:
    diagnosis = contents.diagnosis
    sections = [*contents.sections, *_findings(contents)]
    files = {
        "report.html": html_of(contents).encode(),
        "methods.txt": f"{contents.methods}\n".encode(),
        "methods.tex": f"{latex.escaped(contents.methods)}\n".encode(),
        "settings.json": contents.settings_json.encode(),
        "diagnosis.json": _json(diagnosis.to_dict()),
    }
    if diagnosis.score:
        comparison = compare(runner, diagnosis.runs, contents.settings.model)
        sections.insert(len(contents.sections), compared(comparison))
        files["compare.json"] = _json(comparison.to_dict())
        files["predictions.csv"] = csv_bytes(diagnosis.score.predictions())
    for section in sections:
        files |= dict(_files(section, diagnosis.runs.simulated))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {CONTENTS: _index(sections, diagnosis.runs.simulated).encode(), **files}.items():
            archive.writestr(name, content)
    return packed.getvalue()


def starts_like_a_bundle(start: bytes) -> bool:
    return start.startswith(b"PK") and CONTENTS.encode() in start[:100]


def _findings(contents: Contents) -> Iterator[Section]:
    diagnosis = contents.diagnosis
    tables = {"Checks": diagnosis.checks(), "Next steps": diagnosis.next_steps()}
    yield Section("Diagnosis", diagnosis.verdict.text, tables | {"Rows left out": left_out_table(diagnosis.runs)})
    for finding in diagnosis.findings:
        chart = evidence_chart(finding, diagnosis.runs)
        yield Section(finding.code, finding.summary, {finding.title: finding.evidence}, dict([chart] if chart else []))


def _files(section: Section, simulated: bool) -> Iterator[tuple[str, bytes]]:
    for title, chart in section.charts.items():
        figure, stem = Figure(chart, simulated), f"figures/{_stem(section, title)}"
        yield f"{stem}.csv", csv_bytes(figure.data())
        if not why_no_images():
            yield f"{stem}.svg", figure.svg()
            yield f"{stem}.pdf", figure.pdf()
    for title, table in section.tables.items():
        if not table.empty:
            stem = f"tables/{_stem(section, title)}"
            yield f"{stem}.csv", csv_bytes(table.assign(data_origin="simulated") if simulated else table)
            yield f"{stem}.tex", latex.table(table.head(MOST_LATEX_ROWS), _caption(title, table, simulated)).encode()


def _stem(section: Section, title: str) -> str:
    return file_stem(f"{section.title} {title}")


def _caption(title: str, table: pd.DataFrame, simulated: bool) -> str:
    cut = f", the first {MOST_LATEX_ROWS} of {len(table):,} rows" if len(table) > MOST_LATEX_ROWS else ""
    return f"{title}{cut}{' (simulated data)' if simulated else ''}."


def _index(sections: Sequence[Section], simulated: bool) -> str:
    lines = ["Each figure is an SVG, a PDF and a CSV of what it draws. The LaTeX tables need \\usepackage{booktabs}."]
    if simulated:
        lines.append("The data is simulated.")
    if reason := why_no_images():
        lines.append(f"The figures are here as CSV only: {reason}")
    for section in sections:
        lines += ["", f"{section.title}. {section.text}"]
        lines += [f"  figures/{_stem(section, title)}: {title}" for title in section.charts]
        lines += [f"  tables/{_stem(section, title)}: {title}" for title, one in section.tables.items() if len(one)]
    return "\n".join(lines) + "\n"


def _json(document: object) -> bytes:
    return json.dumps(document, indent=2, ensure_ascii=False).encode()
