"""A diagnosis as one HTML file that opens offline and prints well."""

import base64
import sys
from importlib.metadata import version

import pandas as pd
import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

from perfkit.analysis.diagnosis import Diagnosis
from perfkit.analysis.references import MODEL, references
from perfkit.analysis.scored import ScoreReport
from perfkit.charts.basic import bars
from perfkit.charts.findings import evidence_chart, learning_curve
from perfkit.charts.runs import beside_baseline, predicted_against_measured
from perfkit.charts.theme import Chart
from perfkit.checks import CHECKS
from perfkit.compute import Runner
from perfkit.evaluation.score import Score
from perfkit.loading import notes_of
from perfkit.runs.notes import left_out_table, summary
from perfkit.settings import Settings
from perfkit.version import __version__
from perfkit.wording import cell

LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
MOST_ROWS = 25
CHART_WIDTH = 820
# vl-convert measures labels in its own font, and the reader's browser may draw them in one that is a sixth wider.
CHART_PADDING = {"left": 55, "top": 5, "right": 15, "bottom": 5}
LEGEND_GAP = 36
# vl-convert's JavaScript engine reserves 64 GB of addresses, which it never fills, and kills the process if it cannot.
CHART_ADDRESS_SPACE_GB = 80

_TEMPLATES = Environment(
    loader=PackageLoader("perfkit.reporting", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(runner: Runner, diagnosis: Diagnosis, settings: Settings) -> str:
    runs, score = diagnosis.runs, diagnosis.score
    charts = []
    if score:
        beside = references(runner, score)
        errors = [reference.error_pct for reference in beside]
        charts = [
            ("Error on each held-out application", beside_baseline(score)),
            ("Predicted against measured", predicted_against_measured(score)),
            ("Beside other scores", bars([r.name for r in beside], errors, "error (%)", highlight=[MODEL], suffix="%")),
        ]
    if diagnosis.growth:
        title = "Error against the number of training applications, with the recommended settings"
        charts.append((title, learning_curve(diagnosis.growth)))
    return _TEMPLATES.get_template("report.html").render(
        runs=runs,
        summary=summary(runs),
        verdict=diagnosis.verdict,
        steps=diagnosis.next_steps().to_dict("records"),
        charts=charts,
        per_app=_errors_by_application(score) if score else None,
        findings=[(f, CHECKS[f.code].question, evidence_chart(f, runs)) for f in diagnosis.findings],
        notes=notes_of(runs),
        left_out=left_out_table(runs),
        settings=settings.without_functions().to_json(),
        versions={"perfkit": __version__} | {name: version(name) for name in LIBRARIES},
        why_no_charts=why_no_charts(),
        most_rows=MOST_ROWS,
        image=_image,
        cell=cell,
    )


def _errors_by_application(score: Score) -> pd.DataFrame:
    """The worst first, as a long table is cut."""
    headings = {
        "app": "application",
        "rows": "runs",
        "error_pct": "error (%)",
        "baseline_error_pct": "a constant's error (%)",
    }
    errors = ScoreReport(score).per_app().sort_values("error_pct", ascending=False)
    return errors[list(headings)].rename(columns=headings)


def why_no_charts() -> str | None:
    """The cause and the remedy, if this process cannot draw. The report is then written with its tables alone."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY or limit >= CHART_ADDRESS_SPACE_GB * 2**30:
        return None
    return (
        f"The report has no charts: drawing them needs {CHART_ADDRESS_SPACE_GB} GB of address space, though little "
        f"memory, and `ulimit -v` allows {limit / 2**30:.3g} GB here. Run `ulimit -v unlimited` first, or make the "
        "report on a machine without that limit, such as a compute node."
    )


def starts_like_a_report(start: bytes) -> bool:
    return start.lstrip().startswith(b"<!doctype html>") and b"<title>perfkit report" in start


def _image(chart: Chart) -> str:
    """An image rather than inline SVG, so that nothing in a label can ever be markup."""
    specification = chart.properties(width=CHART_WIDTH, padding=CHART_PADDING).to_dict()
    specification["config"]["legend"]["columnPadding"] = LEGEND_GAP
    svg = vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
