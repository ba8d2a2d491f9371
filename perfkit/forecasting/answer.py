"""Forecasts as one of the questions that a table may answer."""

from perfkit.analysis.answers import Answer, NoAnswer, Outcome, Untried
from perfkit.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import MOST_FOLDS
from perfkit.forecasting.curves import Curves
from perfkit.forecasting.fitting import cases_at, fit_task
from perfkit.forecasting.quantities import LABELS
from perfkit.forecasting.reading import read_curves
from perfkit.forecasting.scoring import score_forecasts
from perfkit.intake import Table
from perfkit.settings import Settings
from perfkit.wording import percent


def answer_forecasts(runner: Runner, table: Table, settings: Settings, most_seconds: float) -> Outcome:
    """On the first quantity, as the Forecast page's headline is. The best of them would flatter the answer."""
    try:
        curves = read_curves(table, settings)
        if _seconds(curves) > most_seconds:
            return Untried()
        score = score_forecasts(runner, curves)
    except PerfkitError as problem:
        return NoAnswer(problem.cause)
    quantity, first = next(iter(score.quantities.items()))
    (typical,) = first.verdict.contests
    figures = f"{percent(first.error_pct)} off in {LABELS[quantity]}; {typical.phrase} {percent(typical.baseline_pct)}"
    return Answer(first.verdict, figures, typical.test)


def _seconds(curves: Curves) -> float:
    """About one fit on all the cases for each group that is held out."""
    origin = curves.usual_origin
    cases = cases_at(curves, origin)
    one_fit = fit_task(curves, origin, cases, curves.features(origin)[:0])
    return one_fit.seconds * min(len(set(curves.groups[cases])), MOST_FOLDS)
