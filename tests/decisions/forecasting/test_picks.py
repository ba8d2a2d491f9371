import pandas as pd
import pytest

from perfkit import PerfkitError
from perfkit.decisions.forecasting import Forecaster, score_forecasts
from perfkit.engine.compute import Runner
from tests.decisions.forecasting.sweeps import curves_of, score_of, sweep

RUNS = sweep(apps=5)


@pytest.mark.parametrize(("name", "levels"), [("size", (1, 8)), ("input", ("small", "very large")), ("n", (1, 8))])
def test_a_pick_never_shrinks_the_problem(name, levels):
    runs = RUNS.query("cores == 4")
    small, large = runs.assign(**{name: levels[0]}), runs.assign(**{name: levels[1]}, runtime_s=8 * runs.runtime_s)
    role = "config_category" if name == "input" else "config_number"
    score = score_of(pd.concat([small, large]), roles={name: role})
    picks = score.picks("energy", 10)
    assert picks.per_case.pick.str.endswith(f"{name}={levels[1]}").all()
    assert max(picks.oracle_saving_pct, picks.fixed_saving_pct) < 50
    assert f"{name}={levels[1]}" in score.case("app2").pick("time").label


def test_a_pick_keeps_the_cores_of_a_weak_scaling():
    assert curves_of(RUNS.assign(runtime_s=RUNS.runtime_s * RUNS.cores**1.2)).held == ["cores"]
    assert curves_of(RUNS).held == []


def test_a_held_setting_stays_also_in_a_saved_forecaster():
    score = score_forecasts(Runner(), curves_of(RUNS).holding(["freq_mhz"]), trees=10)
    assert score.picks("energy").per_case.pick.str.startswith("freq_mhz=2500").all()
    assert Forecaster.from_bytes(Forecaster.of(score).to_bytes()).curves.held == ["freq_mhz"]
    with pytest.raises(PerfkitError, match="colour"):
        score.curves.holding(["colour"])


def test_the_margin_is_named_where_it_rules_out_a_cheaper_configuration():
    case = score_of(RUNS).case("app2")
    time = case.frame().query("quantity == 'runtime' and cores == 4").set_index("freq_mhz").predicted
    picked = case.pick("energy", 100 * (time[2000] / time[2500] - 1) + 0.01)
    assert "2000 MHz, 4 cores looks cheaper, but with its safety margin" in picked.sentence


def test_a_run_without_power_gets_no_pick_by_energy():
    result = Forecaster.of(score_of(RUNS)).predict(RUNS.tail(1).drop(columns="power_w"), minimise="energy")
    assert "no pick" in result.picks[0]
    assert not result.frame.pick.any()
