import numpy as np
import pandas as pd
import pytest

from perfkit.errors import PerfkitError
from perfkit.loading import load
from perfkit.runs.costs import OBJECTIVES, costs_of, objective_named, slowest_ratio
from perfkit.settings import Settings

SECONDS = np.array([100.0, 60, 40, 30, 90, 50, 20, 15, 70, 45, 25, 10])
WATTS = np.linspace(50, 160, 12)


def costs(**columns):
    frame = pd.DataFrame({"app": np.repeat(["a", "b", "c"], 4), "cores": [1, 2, 4, 8] * 3, "runtime_s": SECONDS})
    return costs_of(load(frame.assign(**columns), Settings()).runs.data)


@pytest.mark.parametrize(
    "columns",
    [
        {"power_w": WATTS},
        {"Power (mW)": WATTS * 1e3},
        {"energy_j": WATTS * SECONDS},
        {"energy_kWh": WATTS * SECONDS / 3.6e6},
        {"peak_power": WATTS * 3, "power_stddev": WATTS * 2, "power": WATTS, "dram_power_mW": WATTS * 100},
        {"energy_delay_product": WATTS * SECONDS**2, "energy_kJ": WATTS * SECONDS / 1e3},
        {"power_w": [np.nan, *WATTS[1:]], "energy_j": WATTS * SECONDS},
    ],
)
def test_power_and_energy_come_in_watts_and_joules(columns):
    found = costs(**columns)
    assert found.power == pytest.approx(WATTS)
    assert found.energy == pytest.approx(WATTS * SECONDS)


def test_objectives():
    found = costs(power_w=WATTS)
    second_run = {name: objective.of(found)[1] for name, objective in OBJECTIVES.items()}
    assert second_run == pytest.approx({"time": 60, "energy": 3600, "edp": 216_000, "core-hours": 2 / 60})


def test_what_is_missing_is_named():
    with pytest.raises(PerfkitError, match=r"no energy, which picking by energy × delay needs.*energy_j"):
        OBJECTIVES["edp"].require(costs(), "runs.csv")
    with pytest.raises(PerfkitError, match="no objective"):
        objective_named("money")


@pytest.mark.parametrize("limit", [-1, np.nan, np.inf])
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(PerfkitError, match="per cent"):
        slowest_ratio(limit)
