"""A report as one HTML file that opens offline and prints well."""

import base64
from dataclasses import replace
from functools import partial
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from perfkit.loading import notes_of
from perfkit.results import ChartSpec, heading_html, section_html, table_html
from perfkit.runs.notes import left_out_table
from perfkit.version import __version__
from perfkit.views.charts.files import Figure, why_no_images
from perfkit.views.charts.results import draw_chart
from perfkit.views.report.contents import Contents

LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")

TEMPLATES = Environment(
    loader=PackageLoader("perfkit.views.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def html_of(contents: Contents) -> str:
    """The whole report as one HTML document, with its charts inside it."""
    diagnosis, runs = contents.diagnosis, contents.diagnosis.runs
    image_address = None if why_no_images() else _image_address
    return TEMPLATES.get_template("report.html").render(
        runs=runs,
        answer=replace(diagnosis.answer(), charts=()),  # the chapter on scores has that chart
        opening=[
            section for section in (diagnosis.steps_section(), diagnosis.checks_section()) if section_html(section)
        ],
        chapters={**contents.chapters, "Findings": diagnosis.finding_sections()},
        methods=contents.methods,
        notes=notes_of(runs),
        left_out=left_out_table(runs),
        settings=contents.settings_json,
        versions={"perfkit": __version__} | {name: version(name) for name in LIBRARIES},
        why_no_charts=why_no_charts(),
        heading_html=heading_html,
        section_html=partial(section_html, image_address=image_address),
        table_html=table_html,
    )


def why_no_charts() -> str | None:
    """The cause and the remedy, if this process cannot draw. The report is then written with its tables alone."""
    reason = why_no_images()
    return f"The report has no charts: {reason}" if reason else None


def starts_like_a_report(start: bytes) -> bool:
    return start.lstrip().startswith(b"<!doctype html>") and b"<title>perfkit report" in start


def _image_address(spec: ChartSpec) -> str:
    """An image rather than inline SVG, so that nothing in a label can ever be markup."""
    return "data:image/svg+xml;base64," + base64.b64encode(Figure(draw_chart(spec)).svg()).decode()
