"""Where a forecast is worked out changes none of its numbers. tests/team has the same for Dask."""

import numpy as np
import pytest

from perfkit.decisions.forecasting import method, score_forecasts
from perfkit.decisions.forecasting.task import fit_new_cases
from perfkit.engine.compute import MemoryCache, Runner
from perfkit.engine.compute import runner as runner_module
from tests.decisions.forecasting.sweeps import curves_of, sweep
from tests.made_up import fresh_runner


def every_fit(runner):
    """The arrays of each fold's fits and of those for new runs, and the score's errors."""
    curves = curves_of(sweep())
    score = score_forecasts(runner, curves)
    (new,) = fit_new_cases(runner, curves, [(0, 1.1 * curves.features(0))])
    fits = [*new.learnt.values(), *(one for fit, _ in score.fits.values() for one in fit.learnt.values())]
    return [fit.arrays() for fit in fits], [result.error_pct for result in score.quantities.values()]


def assert_forecasts_elsewhere_are_the_same(runner):
    here = every_fit(fresh_runner())
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(method, "_fit_curves")  # so only another process can fit
        np.testing.assert_equal(every_fit(runner), here)


def test_worker_processes_make_the_same_forecasts(monkeypatch):
    monkeypatch.setattr(runner_module, "HEAVY_SECONDS", 0)
    with Runner(2, cache=MemoryCache()) as runner:
        assert_forecasts_elsewhere_are_the_same(runner)


def test_the_errors_reported_on_the_way_are_the_final_ones_of_the_first_quantity():
    reports = []
    score = score_forecasts(fresh_runner().reporting(reports.append), curves_of(sweep()), trees=10)
    final = score.quantities["runtime"].per_app.set_index("app")["error_pct"].to_dict()
    assert reports[-1].errors == pytest.approx(final)
    assert all(report.errors.items() <= reports[-1].errors.items() for report in reports)
