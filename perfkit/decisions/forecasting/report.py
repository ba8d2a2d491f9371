"""What `perfkit forecast` and `perfkit.forecast` give."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from perfkit.decisions.forecasting.curves import LABELS, Curves
from perfkit.decisions.forecasting.forecaster import Forecaster, require_goal
from perfkit.decisions.forecasting.method import CurveForest
from perfkit.decisions.forecasting.new_forecasts import NewForecasts
from perfkit.decisions.forecasting.picks import Picks
from perfkit.decisions.forecasting.reading import read_curves
from perfkit.decisions.forecasting.scoring import ForecastScore, QuantityScore, score_forecasts
from perfkit.decisions.forecasting.task import forecast_tasks
from perfkit.diagnostics.answers import Answer, NoAnswer, Outcome, Untried
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Experiment
from perfkit.errors import PerfkitError
from perfkit.loading import table_notes
from perfkit.results import ChartSpec, Result, Section
from perfkit.settings import Settings
from perfkit.tables.files.sources import Location
from perfkit.tables.table import Table
from perfkit.typed_json import strict_document
from perfkit.wording import percent

Setting = Mapping[str, object] | str  # {"cores": 4}, or "cores=4"


@dataclass(frozen=True, eq=False, repr=False)
class ForecastReport(Result):
    score: ForecastScore
    forecaster: Forecaster
    pick: Picks | None  # with an objective
    new: NewForecasts | None  # with new applications
    notes: list[str]
    first_runs: pd.DataFrame | None = None  # the configurations to measure first, if they were ranked

    @property
    def origin(self) -> dict[str, float | str]:
        return self.score.curves.grid.settings(self.score.origin)

    @property
    def quantities(self) -> dict[str, QuantityScore]:
        return self.score.quantities

    def further_runs(self) -> pd.DataFrame:
        """The error with one, two and three given runs."""
        return self.score.further_runs()

    def save(self, path: Location) -> None:
        """Write the forecaster, for `perfkit predict` or `perfkit.Forecaster.load`."""
        self.forecaster.save(path)

    def sections(self) -> Iterator[Section]:
        yield from score_sections(self.score, self.pick)
        further = [
            f"With {row['runs']} runs (the last usually at {row['configuration']}), {LABELS[row['quantity']]} is "
            f"{percent(row['error_pct'])} off, and the typical curve {percent(row['typical_curve_error_pct'])}."
            for row in self.further_runs().query("runs > 1").to_dict("records")
        ]
        yield Section("With further runs", notes=further)
        if self.first_runs is not None:
            yield Section("The best configurations to measure first", table=self.first_runs, terminal_rows=5)

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit forecast --json` prints."""
        document: dict[str, Any] = {
            "from": self.origin,
            "simulated": self.score.curves.simulated,
            "summary": self.score.summary,
            "quantities": {name: score.to_dict() for name, score in self.quantities.items()},
            "further_runs": self.further_runs().to_dict("records"),
        }
        if self.pick:
            document["pick"] = self.pick.to_dict()
        if self.new:
            document["new"] = self.new.frame.to_dict("records")
        if self.first_runs is not None:
            document["first_runs"] = self.first_runs.to_dict("records")
        return strict_document(document | {"notes": self.notes})


def score_sections(score: ForecastScore, picks: Picks | None) -> Iterator[Section]:
    """Yield the answer, the errors beside their baselines, each quantity's verdict, and what the picks saved."""
    text = score.summary
    if picks:
        text += f" {picks.summary}"
    yield Section(text=text, simulated=score.curves.simulated)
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
    runner: Runner,
    table: Table,
    settings: Settings,
    *,
    origin: Setting | None = None,
    minimise: str | None = None,
    max_slowdown: float | None = None,
    new: Table | None = None,
    at: Sequence[Setting] = (),
    hold: Sequence[str] = (),
) -> ForecastReport:
    """With new applications and no `origin`, the score is from the configuration that most of them start from."""
    curves = read_curves(table, settings).holding(hold)
    require_goal(curves, minimise, max_slowdown)
    start = curves.usual_origin if origin is None else curves.grid.find(settings_in(origin))
    curves.require_origin(start)
    if at and new is None:
        raise PerfkitError("Further configurations are forecast for new applications only.", "Give their runs too.")
    forecasts = None
    if new is not None:
        unscored = Forecaster(curves.with_twins_together(), start, "", minimise, max_slowdown)
        asked = [settings_in(one) for one in at]
        forecasts = unscored.predict(new, at=asked, runner=runner)
        starts = [case.origin for case in forecasts.cases if case.origin in unscored.curves.origins]
        if origin is None and starts and start not in starts:
            start = max(starts, key=starts.count)
            forecasts = replace(unscored, origin=start).predict(new, at=asked, runner=runner)
    score = score_forecasts(runner, curves, start)
    notes = [*table_notes(table), *score.notes]
    if new is not None and forecasts:
        notes += [*table_notes(new), *forecasts.notes]
    picks = score.picks(minimise, max_slowdown) if minimise else None
    return ForecastReport(score, Forecaster.of(score, minimise, max_slowdown), picks, forecasts, notes)


def answer_forecasts(runner: Runner, table: Table, settings: Settings, most_seconds: float) -> Outcome:
    """Whether the table can be forecast, by its first quantity. The best of them would flatter the answer."""
    try:
        curves = read_curves(table, settings)
        if _seconds(curves) > most_seconds:
            return Untried()
        score = score_forecasts(runner, curves)
    except PerfkitError as problem:
        return NoAnswer(problem.cause)
    quantity, first = next(iter(score.quantities.items()))
    typical, mean = first.verdict.contests
    figures = f"{percent(first.error_pct)} off in {LABELS[quantity]}; {typical.phrase} {percent(typical.baseline_pct)}"
    return Answer(first.verdict, figures, max(typical.test, mean.test, key=lambda test: test.p))


def _seconds(curves: Curves) -> float:
    """The estimated time of a score from the usual origin."""
    tasks = forecast_tasks(curves, curves.usual_origin).values()
    return sum(fit.seconds for task in tasks for fit in Experiment(task, CurveForest(), task.folds).fits())
