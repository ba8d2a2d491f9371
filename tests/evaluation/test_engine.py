from dataclasses import replace

import numpy as np
import pytest

from perfkit.compute.cache import Cache
from perfkit.compute.executor import Executor
from perfkit.errors import PerfkitError
from perfkit.evaluation import engine as engine_module
from perfkit.evaluation import work
from perfkit.evaluation.held_out import Errors
from perfkit.example import simulate
from perfkit.models.settings import PRESETS, ModelSettings
from tests.tables import clean, fresh_engine, runs_of


@pytest.fixture
def fits(monkeypatch):
    """The kind of each model that is fitted."""
    kinds, fit_member = [], work.fit_member

    def counting(member, sets, tick):
        kinds.extend([member.kind] * len(sets))
        return fit_member(member, sets, tick)

    monkeypatch.setattr(work, "fit_member", counting)
    return kinds


def test_every_application_weighs_the_same():
    runs = runs_of(simulate().iloc[6:])  # the first application has 2 runs, and the others 8
    predicted = runs.y - np.log10(np.where(runs.apps == "ocean", 1.5, 1.0))  # a low eta is a long runtime
    errors = Errors(runs, predicted)
    assert errors.error_pct == pytest.approx(10)
    assert errors.worst == ("ocean", pytest.approx(50))
    assert errors.predictions()["predicted"][0] == pytest.approx(1.5 * runs.measured[0])


def test_going_back_trains_nothing_and_a_toggle_refits_only_what_it_touches(fits):
    runs, engine = runs_of(simulate()), fresh_engine()
    engine.score(runs, ModelSettings())
    fits.clear()
    engine.score(runs, ModelSettings(solver="adam"))
    assert fits == ["net"] * 5
    engine.score(runs_of(simulate()), ModelSettings())
    assert fits == ["net"] * 5


def test_a_toggle_with_no_effect_trains_nothing(fits):
    runs, engine = runs_of(clean(4)), fresh_engine()
    engine.score(runs, ModelSettings())
    fits.clear()
    engine.score(runs, ModelSettings(indicators=False))
    assert fits == []


@pytest.mark.parametrize("preset", PRESETS)
def test_results_do_not_depend_on_the_chunking(preset):
    runs = runs_of(simulate().iloc[3:])
    one, many = (fresh_engine(unit_seconds=seconds).score(runs, PRESETS[preset]) for seconds in (1e-9, 1e9))
    assert one.predicted.tolist() == many.predicted.tolist()


def test_results_do_not_depend_on_the_number_of_processes(monkeypatch):
    monkeypatch.setattr(engine_module, "HEAVY_SECONDS", 0)
    runs, pool = runs_of(simulate()), Executor(2)
    try:
        spread = fresh_engine(executor=pool, unit_seconds=0.02).score(runs, ModelSettings())
    finally:
        pool.close()
    assert spread.predicted.tolist() == fresh_engine().score(runs, ModelSettings()).predicted.tolist()


def test_abandoned_work_is_kept_and_applications_fill_in_one_by_one(fits):
    runs, seen = runs_of(simulate()), []

    def stop_after_two(progress):
        seen.append(progress)
        if len(progress.errors) == 2:
            raise KeyboardInterrupt

    engine = fresh_engine(unit_seconds=1e-9)
    with pytest.raises(KeyboardInterrupt):
        engine.reporting(stop_after_two).score(runs, ModelSettings())
    assert [state.done for state in seen] == sorted(state.done for state in seen)
    score = engine.score(runs, ModelSettings())
    assert len(fits) == 5 * 4
    assert seen[-1].errors == pytest.approx(dict(zip(runs.app_names[:2], score.per_app, strict=False)))


def test_the_cache_drops_what_has_gone_unused_longest():
    cache = Cache(most_bytes=20_000)
    for key in "ab":
        cache.put(key, np.zeros(1000))
    cache.get("a")
    cache.put("c", np.zeros(1000))
    assert [cache.get(key) is not None for key in "abc"] == [True, False, True]


def test_two_applications_are_too_few():
    with pytest.raises(PerfkitError, match=r"2 applications.*at least 3"):
        fresh_engine().score(runs_of(clean(2)), ModelSettings())


@pytest.mark.parametrize("preset", PRESETS)
def test_one_run_for_each_application_is_scored(preset):
    settings = replace(PRESETS[preset], early_stopping=True)
    assert np.isfinite(fresh_engine().score(runs_of(clean(3).iloc[::8]), settings).error_pct)
