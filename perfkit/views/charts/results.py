"""The chart that each public result's `.chart()` gives."""

from functools import singledispatch

from perfkit.decisions.exporting import Export
from perfkit.decisions.forecasting import Forecaster, ForecastReport, NewForecasts, score_forecasts
from perfkit.decisions.planning.counter_set import CounterSet
from perfkit.decisions.planning.run_plan import RunPlan
from perfkit.decisions.predict import Model, Predictions
from perfkit.decisions.tuning import Tuned
from perfkit.diagnostics.comparison import Comparison
from perfkit.diagnostics.diagnosis import Diagnosis
from perfkit.diagnostics.judging import Judgement
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.compute import Runner
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.views.charts.findings import effect_intervals
from perfkit.views.charts.forecast import beside_baselines, forecast_curve
from perfkit.views.charts.plans import error_by_events, spending
from perfkit.views.charts.predict import held_out_errors, predicted_runs
from perfkit.views.charts.runs import beside_baseline, errors_by_application
from perfkit.views.charts.theme import Chart
from perfkit.views.charts.tuning import distribution


@singledispatch
def chart_of(result: object) -> Chart:
    raise TypeError(f"{type(result).__name__} has no chart")


@chart_of.register
def _run_plan(result: RunPlan) -> Chart:
    return spending(result)


@chart_of.register
def _score(result: ScoreReport | Export) -> Chart:
    return beside_baseline(result.score)


@chart_of.register
def _diagnosis(result: Diagnosis) -> Chart:
    if result.score is None:
        raise PerfkitError(f"There is no score to draw. {why_no_score(result.runs)}", "See .next_steps().")
    return beside_baseline(result.score)


@chart_of.register
def _comparison(result: Comparison) -> Chart:
    return effect_intervals(result.effects)


@chart_of.register
def _judgement(result: Judgement) -> Chart:
    series = {"these predictions": result.theirs, "current model": result.ours, "constant guess": result.constant}
    return errors_by_application(series)


@chart_of.register
def _model(result: Model) -> Chart:
    return held_out_errors(result.card)


@chart_of.register
def _predictions(result: Predictions) -> Chart:
    return predicted_runs(result)


@chart_of.register
def _tuned(result: Tuned) -> Chart:
    return distribution(result.held_out)


@chart_of.register
def _forecast(result: ForecastReport) -> Chart:
    return beside_baselines(result.score, next(iter(result.quantities)))


@chart_of.register
def _forecaster(result: Forecaster) -> Chart:
    score = score_forecasts(Runner(), result.curves, result.origin)
    return beside_baselines(score, next(iter(score.quantities)))


@chart_of.register
def _new_forecasts(result: NewForecasts) -> Chart:
    """The first case's longest curve."""
    case = result.cases[0]
    across, rows = case.longest_curve(case.frame())
    return forecast_curve(rows[rows["quantity"] == case.quantities[0]], across, case.quantities[0], reveal=True)


@chart_of.register
def _counters(result: CounterSet) -> Chart:
    return error_by_events(result)
