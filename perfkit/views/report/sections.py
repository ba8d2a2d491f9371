"""The parts that a report's page and its bundle share. To add one, write a function and list it in SECTIONS."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from perfkit.decisions.forecasting import LABELS, read_curves, score_forecasts
from perfkit.diagnostics import comparison
from perfkit.diagnostics.comparison import MODEL, references
from perfkit.diagnostics.diagnosis import Diagnosis
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.compute import Runner
from perfkit.engine.score import Score
from perfkit.errors import PerfkitError
from perfkit.settings import Settings
from perfkit.views.charts.basic import bars
from perfkit.views.charts.findings import effect_intervals, learning_curve
from perfkit.views.charts.forecast import beside_baselines, savings_beside_others
from perfkit.views.charts.runs import beside_baseline, predicted_against_measured
from perfkit.views.charts.theme import Chart
from perfkit.views.report.methods import methods_paragraph

REPORTED_SLOWDOWN_PCT = 10.0


@dataclass(frozen=True, eq=False)
class Section:
    """Tables and charts are by their titles. All text is plain."""

    title: str
    text: str
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    charts: Mapping[str, Chart] = field(default_factory=dict)


def scores(runner: Runner, diagnosis: Diagnosis) -> Section | None:
    score = diagnosis.score
    if score is None:
        return None
    beside = references(runner, score)
    names, errors = [one.name for one in beside], [one.error_pct for one in beside]
    charts = {
        "Error on each held-out application": beside_baseline(score),
        "Predicted against measured": predicted_against_measured(score),
        "Beside other scores": bars(names, errors, "error (%)", highlight=[MODEL], suffix="%"),
    }
    if diagnosis.growth:
        title = "Error against the number of training applications"
        if not score.settings.is_own:
            title += ", with the recommended settings"
        charts[title] = learning_curve(diagnosis.growth)
    text = (
        "Each application is held out in turn and predicted by a model trained on the others. The error is the "
        f"absolute percentage error of {score.runs.target.quantity}, averaged within each application and then over "
        "applications."
    )
    return Section("Scores", text, {"Error by application": _errors_by_application(score)}, charts)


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


def forecast(runner: Runner, diagnosis: Diagnosis) -> Section:
    runs = diagnosis.runs
    try:
        score = score_forecasts(runner, read_curves(runs.table, runs.settings))
    except PerfkitError as problem:
        return Section("Forecast", f"This table gives no forecast. {problem}")
    quantity, first = next(iter(score.quantities.items()))
    sentences = [score.summary, f"For {LABELS[quantity]}: {first.verdict.text}"]
    charts = {f"The forecast of {LABELS[quantity]}, beside its baselines": beside_baselines(score, quantity)}
    if {"time", "energy"} <= set(score.curves.objectives):
        picks = score.picks("energy", REPORTED_SLOWDOWN_PCT)
        sentences.append(picks.summary)
        if picks.makes_a_difference:
            charts["What the picks really saved"] = savings_beside_others(picks, picks.objective.label)
    return Section("Forecast", " ".join(sentences), {"Forecast error": score.table()}, charts)


def compared(result: comparison.Comparison) -> Section:
    """Only the bundle has this, as it takes many more fits."""
    effects_title = "Effect of each setting"
    tables = comparison.tables(result, effects_title)
    text = f"{comparison.effects_sentence(result.effects)} {comparison.nested_sentence(result.nested)}"
    return Section("Compare", text, tables, {effects_title: effect_intervals(result.effects)})


SECTIONS: list[Callable[[Runner, Diagnosis], Section | None]] = [scores, forecast]


# All that a report says, before it is laid out as a page or a bundle.


@dataclass(frozen=True, eq=False)
class Contents:
    diagnosis: Diagnosis
    settings: Settings
    sections: tuple[Section, ...]

    @property
    def methods(self) -> str:
        return methods_paragraph(self.diagnosis)

    @property
    def settings_json(self) -> str:
        return self.settings.without_functions().to_json()


def gather(runner: Runner, diagnosis: Diagnosis, settings: Settings) -> Contents:
    found = (section_of(runner, diagnosis) for section_of in SECTIONS)
    return Contents(diagnosis, settings, tuple(section for section in found if section))
