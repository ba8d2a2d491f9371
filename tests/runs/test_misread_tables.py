"""Made-up tables whose columns release 1 misread, and the right reading of each."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings, Role
from perfkit.runs.roles import assign_roles
from perfkit.runs.targets import available_targets
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions
from tests.made_up import runs_at

MISREAD = Path(__file__).parent / "misread"


def runs_in(name, **settings):
    return runs_at(MISREAD / f"{name}.csv", **settings)


def roles_of(runs):
    return {column.name: column.role for column in runs.data.columns}


def seen(runs):
    return {name for feature in runs.features for name in feature.columns}


@pytest.mark.parametrize("target", ["eta", "cpi", "runtime_s"])
def test_rates_in_disguise_are_left_out(target):
    runs, rates = runs_in("hidden_rates", target=target), {"dram-bw", "GBS", "IO_MBS"}
    assert {roles_of(runs)[name] for name in rates} == {Role.RATE}
    assert seen(runs).isdisjoint(rates)
    assert rates <= {giveaway.column for giveaway in runs.giveaways}


@pytest.mark.parametrize(
    ("table", "target", "column"),
    [
        ("per_watt", None, "MLUPS/W"),
        ("camel_power", None, "MeanPower[W]"),
        ("camel_time", "runtime_s", "kernelTime"),
        ("wall_cycles", None, "wall_cycles"),
    ],
)
def test_outcomes_are_no_features(table, target, column):
    runs = runs_in(table, target=target)
    assert roles_of(runs)[column] is Role.OUTCOME
    assert column not in seen(runs)


def test_power_is_a_target_and_work_per_watt_is_no_power():
    assert "MeanPower[W]" in available_targets(runs_in("camel_power").data)
    assert runs_in("camel_power", target="MeanPower[W]").target.kind == "power"
    assert runs_in("per_watt", target="MLUPS/W").target.kind == "other"


@pytest.mark.parametrize("table", ["wall_cycles", "mean_time"])
def test_the_wall_time_is_found(table):
    runs = runs_in(table)
    assert runs.target.name == "eta"
    assert runs.measured[0] == 299.38
    assert 0.55 < 10 ** runs.y.min() < 10 ** runs.y.max() < 0.95


def test_a_gpu_clock_is_the_clock():
    runs = runs_in("sm_clock")
    assert (roles_of(runs)["sm_clock"], runs.data.clock[0]) == (Role.CLOCK, 600e6)


def test_unix_times_are_no_target():
    columns = assign_roles(read(read_paths([MISREAD / "epoch_time.csv"])), DataSettings())
    assert (columns[1].name, columns[1].role) == ("time", Role.IGNORED)
    with pytest.raises(PerfkitError, match="no usable target"):
        runs_in("epoch_time")


def test_the_set_clock_is_the_clock_and_the_average_is_no_feature():
    runs = runs_in("ear_accounting")
    assert runs.target.name == "eta"
    assert list(runs.data.clock[:3]) == [2.4e9, 2.0e9, 1.6e9]
    assert seen(runs).isdisjoint({"AVG.CPUFREQ", "AVG.IMCFREQ", "GBS", "IO_MBS", "CPU-GFLOPS"})


def test_fractions_are_averaged():
    path = MISREAD / "fold_fractions.csv"
    folded = read(read_paths([path]), ReadOptions(fold_by=("app", "gpus"))).frame
    means = pd.read_csv(path).groupby(["app", "gpus"], sort=False)["DRAM_Active"].mean()
    np.testing.assert_allclose(folded["DRAM_Active"], means)


def test_a_count_per_kilo_instruction_is_not_divided_again():
    assert "l2-accesses-per1kinstr" in [feature.formula for feature in runs_in("per_kilo").features]


def test_a_mostly_zero_count_is_a_counter():
    formulas = [feature.formula for feature in runs_in("sparse_count", target="power_w").features]
    assert "flop_count_dp_fma / wall time" in formulas


def test_hardware_threads_are_the_divisor():
    runs = runs_in("smt_threads")
    assert len(runs.y) == 25
    np.testing.assert_array_equal(runs.data.divisor, runs.table.frame["threads"])


def test_top_down_fractions_are_kept():
    assert {"topdown_retiring", "topdown_backend_bound"} <= seen(runs_in("topdown_fractions", target="runtime_s"))


def test_a_category_of_many_levels_is_used():
    assert "compiler" in seen(runs_in("many_levels"))
    assert perfkit.score(MISREAD / "many_levels.csv", model="ridge").error_pct < 10
