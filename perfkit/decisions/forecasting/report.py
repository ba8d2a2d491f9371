"""What `perfkit forecast` and `perfkit.forecast` give."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from perfkit.decisions.forecasting.asked import AskedForecasts, forecast_asked
from perfkit.decisions.forecasting.curves import LABELS, Curves
from perfkit.decisions.forecasting.forecaster import Forecaster, require_goal
from perfkit.decisions.forecasting.gaps import Filled, fill_gaps
from perfkit.decisions.forecasting.method import CurveForest
from perfkit.decisions.forecasting.new_forecasts import NewForecasts, in_terms_of, origins_of, read_new_cases
from perfkit.decisions.forecasting.picks import Picks
from perfkit.decisions.forecasting.reading import read_curves
from perfkit.decisions.forecasting.scoring import ForecastScore, QuantityScore, score_forecasts
from perfkit.decisions.forecasting.target import ABOUT_THE_SCORE, TargetForecast, forecast_target
from perfkit.decisions.forecasting.task import forecast_tasks
from perfkit.decisions.picks import SEE_POLICY, is_policy_question
from perfkit.diagnostics.answers import Answer, NoAnswer, Outcome, Untried
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Experiment
from perfkit.errors import PerfkitError
from perfkit.loading import table_notes
from perfkit.results import ChartSpec, Result, Section
from perfkit.runs.build import is_simulated
from perfkit.settings import Settings
from perfkit.suffixes import FORECASTER, check_suffix
from perfkit.tables.files.sources import Location
from perfkit.tables.table import Table
from perfkit.typed_json import strict_document
from perfkit.wording import percent

Setting = Mapping[str, object] | str  # {"cores": 4}, or "cores=4"


@dataclass(frozen=True)
class Question:
    """What is asked of a table. `perfkit.forecast` says what each field means."""

    origin: Setting | None = None
    to: Setting | None = None
    at: Sequence[Setting] = ()
    hold: Sequence[str] = ()
    minimise: str | None = None
    max_slowdown: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class ForecastReport(Result):
    table: Table
    settings: Settings
    notes: list[str]
    one_run: ForecastScore | None = None  # left out where `target` or `asked` is the whole question
    pick: Picks | None = None  # with an objective
    new: NewForecasts | None = None  # with new applications
    target: TargetForecast | None = None  # with `to`
    asked: AskedForecasts | None = None  # with `at`, for the known applications
    first_runs: pd.DataFrame | None = None  # the configurations to measure first, if they were ranked
    hold: tuple[str, ...] = ()

    @cached_property
    def score(self) -> ForecastScore:
        """The score from one run, at all the other configurations."""
        return self.one_run or score_forecasts(Runner(), read_curves(self.table, self.settings).holding(self.hold))

    @cached_property
    def forecaster(self) -> Forecaster:
        if self.pick:
            return Forecaster.of(self.score, self.pick.objective.name, self.pick.max_slowdown)
        return Forecaster.of(self.score)

    @property
    def origin(self) -> dict[str, float | str]:
        return self.score.curves.grid.settings(self.score.origin)

    @property
    def _scored(self) -> ForecastScore | None:
        """The score of what was asked for."""
        if self.target:
            return self.target.score
        return self.one_run

    @property
    def quantities(self) -> dict[str, QuantityScore]:
        """The held-out errors, at `to` alone if it was given. For `at`, see `asked.rehearsals`."""
        if self._scored is None:
            return {}
        return self._scored.quantities

    @cached_property
    def gaps(self) -> Filled:
        """The known applications, with what each lacks filled in from all its runs."""
        curves = read_curves(self.table, self.settings, every_run=True)
        return fill_gaps(Runner(), curves, curves, np.ones(len(curves.grid), bool))

    @property
    def frame(self) -> pd.DataFrame:
        """What `-o` writes: the forecasts that were asked for, or else the known applications' gaps."""
        if self.asked:
            return self.asked.frame
        if self.new:
            return self.new.frame
        if self.target:
            return self.target.filled.frame
        return self.gaps.frame

    def further_runs(self) -> pd.DataFrame:
        """The error with one, two and three given runs."""
        return self.score.further_runs()

    def save(self, path: Location) -> None:
        """Write the forecaster, for `perfkit predict` or `perfkit.Forecaster.load`."""
        check_suffix(Path(path), FORECASTER)  # the forecaster may yet have to be scored
        self.forecaster.save(path)

    def sections(self) -> Iterator[Section]:
        if self.asked:
            yield from self.asked.sections()
        elif self.target:
            yield from self.target.sections()
            if self.target.score:
                _, errors, *verdicts = score_sections(self.target.score, None)
                yield replace(errors, notes=[ABOUT_THE_SCORE])
                yield from verdicts
        if self.asked or self.target:
            if self.pick:
                yield Section("Picks", text=self.pick.summary)
        else:
            yield from score_sections(self.score, self.pick)
            words = self.score.curves.grid.words_of_label
            further = [
                f"With {row['runs']} runs (the last usually at {words[row['configuration']]}), "
                f"{LABELS[row['quantity']]} is {percent(row['error_pct'])} off, and the typical curve "
                f"{percent(row['typical_curve_error_pct'])}."
                for row in self.further_runs().query("runs > 1").to_dict("records")
            ]
            yield Section("With further runs", notes=further)
        if self.first_runs is not None:
            yield Section("The best configurations to measure first", table=self.first_runs, terminal_rows=5)

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit forecast --json` prints."""
        document: dict[str, Any] = {"simulated": is_simulated(self.table), "quantities": {}}
        if score := self._scored:
            document["from"] = score.curves.grid.settings(score.origin)
            document["summary"] = score.summary
            document["quantities"] = {name: one.to_dict() for name, one in score.quantities.items()}
        if self.target:
            document |= {"summary": f"{self.target.summary} {self.target.how_sure}", "to": self.target.to_dict()}
            for name, error in self.target.errors.items():
                document["quantities"][name] |= error
        elif self.one_run:
            document["further_runs"] = self.further_runs().to_dict("records")
        if self.asked:
            document |= {"summary": self.asked.summary, "at": self.asked.to_dict()}
            # Where several settings are carried further, the worst of them stands for the quantity.
            by_error = sorted(self.asked.rehearsals, key=lambda one: one["error_pct"])
            document["quantities"] |= {one["quantity"]: one for one in by_error}
        if self.pick:
            document["pick"] = self.pick.to_dict()
        if self.new:
            document["new"] = self.new.frame.to_dict("records")
        if self.first_runs is not None:
            document["first_runs"] = self.first_runs.to_dict("records")
        return strict_document(document | {"notes": self.notes})


def score_sections(score: ForecastScore, picks: Picks | None) -> Iterator[Section]:
    """Yield the answer, the errors beside their baselines, each quantity's verdict, and what the picks saved."""
    text, notes = score.summary, []
    if picks:
        text += f" {picks.summary}"
        if is_policy_question(picks.objective.name, score.curves.grid.columns):
            notes.append(f"Those picks are for a new code, from one run. {SEE_POLICY}")
    yield Section(text=text, notes=notes, simulated=score.curves.simulated)
    first = next(iter(score.quantities))
    chart = ChartSpec(f"The forecast of {LABELS[first]}, beside its baselines", "forecast_errors", score, first)
    yield Section("Forecast error", charts=[chart], table=score.table())
    for quantity, scored in score.quantities.items():
        yield Section(f"Forecast of {LABELS[quantity]}", verdict=scored.verdict)
    if picks and picks.makes_a_difference:
        title = "What the picks really saved"
        yield Section(title, charts=[ChartSpec(title, "forecast_savings", picks, picks.objective.label)])


def settings_in(given: Setting) -> Mapping[str, object]:
    if not isinstance(given, str):
        return given
    pairs = [part.partition("=") for part in given.split(",")]
    names = [name.strip() for name, _, _ in pairs]
    if not all(name.strip() and value.strip() for name, _, value in pairs) or len(set(names)) < len(names):
        raise PerfkitError(
            f"“{given[:100]}” is not a configuration.",
            "Give COLUMN=VALUE once for each setting, with commas between, such as freq_mhz=2000,cores=4.",
        )
    return {name.strip(): value.strip() for name, _, value in pairs}


def forecast_table(
    runner: Runner, table: Table, settings: Settings, question: Question, new: Table | None = None
) -> ForecastReport:
    """With new applications and no origin, the score is from the configuration that most of them start from."""
    within = settings_in(question.to or {})
    asked = [{**within, **settings_in(one)} for one in question.at]
    report = ForecastReport(table, settings, list(table_notes(table)), hold=tuple(question.hold))
    has_goal = question.minimise or question.max_slowdown is not None
    if has_goal or not (within or asked) or (new is not None and (asked or not within)):
        report = _from_one_run(runner, report, question, new if asked or not within else None, asked)
    if not within and (new is not None or not asked):
        return report

    curves = read_curves(table, settings, every_run=True, named=[name for one in (within, *asked) for name in one])
    curves, notes = curves.holding(report.hold), [*report.notes, *curves.notes]
    if within:
        start, cases = None, None
        if question.origin is not None:
            start = curves.grid.find(settings_in(question.origin))
        if new is not None:
            new = in_terms_of(curves, new, start)
            read = read_new_cases(curves, new)
            cases, notes = read.curves, [*notes, *table_notes(new), *read.notes]
        report = replace(report, target=forecast_target(runner, curves, within, start, cases))
    if asked and new is None:
        report = replace(report, asked=forecast_asked(runner, curves, asked))
        notes += report.asked.notes if report.asked else []
    return replace(report, notes=list(dict.fromkeys(notes)))


def _from_one_run(
    runner: Runner, report: ForecastReport, question: Question, new: Table | None, asked: Sequence[Mapping[str, object]]
) -> ForecastReport:
    """The report, with the score from one run, its picks and the new applications' forecasts."""
    origin, minimise, max_slowdown = question.origin, question.minimise, question.max_slowdown
    curves = read_curves(report.table, report.settings).holding(report.hold)
    require_goal(curves, minimise, max_slowdown)
    start = curves.usual_origin if origin is None else curves.grid.find(settings_in(origin))
    curves.require_origin(start)
    forecasts, notes = None, []
    if new is not None:
        if origin is None:
            origins = origins_of(curves, start, read_new_cases(curves, new).curves)
            starts = [place for place in origins.values() if place in curves.with_twins_together().origins]
            if starts and start not in starts:
                start = max(starts, key=starts.count)
        else:
            new = in_terms_of(curves, new, start)
        unscored = Forecaster(curves.with_twins_together(), start, "", minimise, max_slowdown)
        forecasts = unscored.predict(new, at=asked, runner=runner)
        notes = [*table_notes(new), *forecasts.notes]
    score = score_forecasts(runner, curves, start)
    picks = score.picks(minimise, max_slowdown) if minimise else None
    return replace(report, one_run=score, pick=picks, new=forecasts, notes=[*report.notes, *score.notes, *notes])


def answer_forecasts(runner: Runner, table: Table, settings: Settings, most_seconds: float) -> Outcome:
    """Whether the table can be forecast, by its first quantity. The best of them would flatter the answer."""
    try:
        curves = read_curves(table, settings)
        if _seconds(curves) > most_seconds:
            return Untried()
        score = score_forecasts(runner, curves)
    except PerfkitError as problem:
        return NoAnswer(problem.cause, problem.remedy)
    quantity, first = next(iter(score.quantities.items()))
    typical, mean = first.verdict.contests
    figures = f"{percent(first.error_pct)} off in {LABELS[quantity]}; {typical.phrase} {percent(typical.baseline_pct)}"
    return Answer(first.verdict, figures, max(typical.test, mean.test, key=lambda test: test.p))


def _seconds(curves: Curves) -> float:
    """The estimated time of a score from the usual origin."""
    tasks = forecast_tasks(curves, curves.usual_origin).values()
    return sum(fit.seconds for task in tasks for fit in Experiment(task, CurveForest(), task.folds).fits())
