"""Draw the charts that results describe. A `ChartSpec` names one of CHARTS."""

from collections.abc import Callable

from perfkit.decisions.forecasting import Forecaster, NewForecasts, score_forecasts
from perfkit.engine.compute import Runner
from perfkit.results import ChartSpec
from perfkit.views.charts import applications, basic, changes, energy, forecast, lab, plans, predict, runs, tuning
from perfkit.views.charts.theme import Chart


def _forecaster_errors(forecaster: Forecaster) -> Chart:
    """A forecaster keeps no errors, so it is scored again."""
    score = score_forecasts(Runner(), forecaster.curves, forecaster.origin)
    return forecast.beside_baselines(score, next(iter(score.quantities)))


def _first_forecast(forecasts: NewForecasts) -> Chart:
    """The first case's longest curve."""
    case = forecasts.cases[0]
    quantity = case.quantities[0]
    across, rows = case.longest_curve(case.frame())
    return forecast.forecast_curve(rows[rows["quantity"] == quantity], across, quantity, reveal=True)


CHARTS: dict[str, Callable[..., Chart]] = {
    # For any result: these take labels and numbers.
    "bars": basic.bars,
    "curve": basic.curve,
    "dots": basic.dots,
    "grid": basic.grid,
    # For one kind of result each.
    "by_bound": applications.by_bound,
    "roofline": applications.roofline,
    "ranked_changes": changes.ranked_changes,
    "history": changes.history,
    "beside_baseline": runs.beside_baseline,
    "errors_by_application": runs.errors_by_application,
    "predicted_against_measured": runs.predicted_against_measured,
    "by_application": runs.by_application,
    "learning_curve": runs.learning_curve,
    "effect_intervals": runs.effect_intervals,
    "loss_curves": lab.loss_curves,
    "step_times": lab.step_times,
    "held_out_errors": predict.held_out_errors,
    "predicted_runs": predict.predicted_runs,
    "forecast_errors": forecast.beside_baselines,
    "forecast_savings": forecast.savings_beside_others,
    "forecaster_errors": _forecaster_errors,
    "first_forecast": _first_forecast,
    "extended_curve": forecast.extended_curve,
    "target_ratios": forecast.target_ratios,
    "error_by_events": plans.error_by_events,
    "spending": plans.spending,
    "trade_off": energy.trade_off,
    "speedups": tuning.distribution,
}


def draw_chart(spec: ChartSpec) -> Chart:
    """The Altair chart that `spec` describes, without its title."""
    return CHARTS[spec.kind](*spec.arguments, **spec.options)
