"""All that a report says, before it is laid out as a page or a bundle. A new chapter is a line in CHAPTERS."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from perfkit.decisions.forecasting import read_curves, score_forecasts
from perfkit.decisions.forecasting.report import score_sections
from perfkit.diagnostics.comparison import references, references_section
from perfkit.diagnostics.diagnosis import Diagnosis
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.models.settings import RECOMMENDED
from perfkit.results import ChartSpec, Section
from perfkit.settings import Settings
from perfkit.views.report.methods import methods_paragraph

REPORTED_SLOWDOWN_PCT = 10.0


@dataclass(frozen=True, eq=False)
class Contents:
    diagnosis: Diagnosis
    settings: Settings
    chapters: Mapping[str, Sequence[Section]]  # by title. They stand between the checks and the findings

    @property
    def methods(self) -> str:
        return methods_paragraph(self.diagnosis)

    @property
    def settings_json(self) -> str:
        return self.settings.without_functions().to_json()


def scores(runner: Runner, diagnosis: Diagnosis) -> list[Section]:
    """The score beside other scores, and its learning curve. Nothing where there is no score."""
    score = diagnosis.score
    if score is None:
        return []
    text = (
        "Each application is held out in turn and predicted by a model trained on the others. The error is the "
        f"absolute percentage error of {score.runs.target.quantity}, averaged within each application and then over "
        "applications."
    )
    sections = [Section(text=text), ScoreReport(score).by_application(), references_section(references(runner, score))]
    if diagnosis.growth:
        title = "Error against the number of training applications"
        if not score.settings.is_own:
            title += f", for “{score.settings.title}” with its recommended settings"
            if score.settings != RECOMMENDED.changed({"model": score.settings.model}):
                title += ", which are not those scored above"
        sections.append(Section(charts=[ChartSpec(title, "learning_curve", diagnosis.growth)]))
    return sections


def forecast(runner: Runner, diagnosis: Diagnosis) -> list[Section]:
    """The score of forecasts, and of picks for least energy where that is measured; or why there is none."""
    runs = diagnosis.runs
    try:
        score = score_forecasts(runner, read_curves(runs.table, runs.settings))
    except PerfkitError as problem:
        return [Section(text=f"This table gives no forecast. {problem}")]
    picks = None
    if {"time", "energy"} <= set(score.curves.objectives):
        picks = score.picks("energy", REPORTED_SLOWDOWN_PCT)
    answer, *evidence = score_sections(score, picks)
    return [replace(answer, simulated=False), *evidence]  # the top of the report has that label


CHAPTERS: dict[str, Callable[[Runner, Diagnosis], list[Section]]] = {"Scores": scores, "Forecast": forecast}


def gather(runner: Runner, diagnosis: Diagnosis, settings: Settings) -> Contents:
    """The diagnosis with every chapter that has something to say."""
    chapters = {title: sections_of(runner, diagnosis) for title, sections_of in CHAPTERS.items()}
    return Contents(diagnosis, settings, {title: sections for title, sections in chapters.items() if sections})
