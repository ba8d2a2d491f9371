"""A report as one HTML file that opens offline and prints well."""

import base64
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from perfkit.diagnostics.checks import CHECKS
from perfkit.loading import notes_of
from perfkit.runs.notes import left_out_table, summary
from perfkit.version import __version__
from perfkit.views.charts.files import Figure, why_no_images
from perfkit.views.charts.findings import evidence_chart
from perfkit.views.charts.theme import Chart
from perfkit.views.report.sections import Contents
from perfkit.wording import cell

LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
MOST_ROWS = 25

_TEMPLATES = Environment(
    loader=PackageLoader("perfkit.views.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def html_of(contents: Contents) -> str:
    diagnosis, runs = contents.diagnosis, contents.diagnosis.runs
    return _TEMPLATES.get_template("report.html").render(
        runs=runs,
        summary=summary(runs),
        verdict=diagnosis.verdict,
        steps=diagnosis.next_steps().to_dict("records"),
        sections=contents.sections,
        findings=[(f, CHECKS[f.code].question, evidence_chart(f, runs)) for f in diagnosis.findings],
        methods=contents.methods,
        notes=notes_of(runs),
        left_out=left_out_table(runs),
        settings=contents.settings_json,
        versions={"perfkit": __version__} | {name: version(name) for name in LIBRARIES},
        why_no_charts=why_no_charts(),
        most_rows=MOST_ROWS,
        image=_image,
        cell=cell,
    )


def why_no_charts() -> str | None:
    """The cause and the remedy, if this process cannot draw. The report is then written with its tables alone."""
    reason = why_no_images()
    return f"The report has no charts: {reason}" if reason else None


def starts_like_a_report(start: bytes) -> bool:
    return start.lstrip().startswith(b"<!doctype html>") and b"<title>perfkit report" in start


def _image(chart: Chart) -> str:
    """An image rather than inline SVG, so that nothing in a label can ever be markup."""
    return "data:image/svg+xml;base64," + base64.b64encode(Figure(chart).svg()).decode()
