import numpy as np
import pytest

from perfkit import fit
from perfkit.decisions.applications.measured import known_runs, new_runs
from perfkit.runs import Role
from perfkit.runs.counterparts import in_known_terms
from perfkit.runs.examples import simulate
from tests.made_up import runs_of
from tests.tables.samples import table_of

IN_SECONDS = simulate().drop(columns=["wall_A", "wall_B", "wall_C", "wall_D"])
IN_MILLISECONDS = IN_SECONDS.assign(time=IN_SECONDS["runtime_s"] * 1000).drop(columns="runtime_s")


@pytest.mark.parametrize("new", [IN_SECONDS, IN_MILLISECONDS], ids=["another column", "the same column"])
def test_a_stated_time_unit_holds_only_for_the_column_that_it_was_stated_for(new):
    model = fit(IN_MILLISECONDS, model="ridge", time_unit="ms")
    np.testing.assert_allclose(model.predict(new).frame["measured"], IN_SECONDS["runtime_s"])
    beside = new_runs(runs_of(IN_MILLISECONDS, time_unit="ms"), runs_of(new).table)
    np.testing.assert_allclose(beside.outcomes["runtime"], IN_SECONDS["runtime_s"])


def test_a_formula_follows_its_columns_to_their_new_spelling():
    runs = runs_of(IN_SECONDS, formulas=("misses = PAPI_L2_DCM / PAPI_TOT_INS",))
    respelt = runs_of(IN_SECONDS.rename(columns=str.lower)).table
    np.testing.assert_allclose(new_runs(runs, respelt).profile, known_runs(runs).profile)


KNOWN = {
    "app": Role.APPLICATION,
    "machine": Role.CONFIG_CATEGORY,
    "freq_mhz": Role.CLOCK,
    "runtime_s": Role.WALL_TIME,
    "power_w": Role.OUTCOME,
}


@pytest.mark.parametrize(
    "text",
    [
        "kernel,freq_ghz,time (ms),power_mw\nnew,1.2,4000,50000\n",
        "app,clock,elapsed,energy_j\nnew,1200000,4,200\n",
        "app,runtime_s,Energy [kJ]\nnew,4,0.2\n",
    ],
)
def test_new_runs_get_the_known_names_and_units(text):
    table = table_of({"new_on_genoa.csv": text})
    new = in_known_terms(table, KNOWN, levels={"machine": ["genoa", "milan"]}, assumed={"freq_mhz": 1200})
    assert new.frame[list(KNOWN)].iloc[0].tolist() == ["new", "genoa", 1200, 4, 50]


def test_the_power_of_a_part_is_not_the_known_power():
    assert "power_w" not in in_known_terms(table_of("app,runtime_s,dram_power_w\nnew,4,5\n"), KNOWN).frame
