import pytest

from perfkit.decisions.applications import scaling, summarise
from perfkit.decisions.applications.measured import known_runs, new_runs
from perfkit.decisions.applications.portrait import portrait_of
from perfkit.diagnostics.checks.reach import reaches
from perfkit.errors import PerfkitError
from perfkit.loading import load, load_table
from perfkit.runs.examples import simulate, simulate_energy
from perfkit.settings import Settings

TABLE = simulate_energy()


def runs_of(frame):
    return load(frame, Settings()).runs


def portrait(frame, app):
    return portrait_of(known_runs(runs_of(frame)), app)


def new_portrait(frame, app):
    runs = runs_of(TABLE)
    return portrait_of(known_runs(runs), app, new_runs(runs, load_table(frame, Settings())))


def test_the_sentence_gives_the_measured_saving():
    own = TABLE[TABLE.app == "chemistry"].assign(energy=lambda runs: runs.runtime_s * runs.power_w)
    fastest, leanest = own.loc[own.runtime_s.idxmin()], own.loc[own.energy.idxmin()]
    summary = portrait(TABLE, "chemistry").summary
    assert f"At {leanest.freq_mhz} MHz, {leanest.cores} cores it used" in summary
    assert float(summary.split("used ")[1].split("%")[0]) == pytest.approx(
        100 * (1 - leanest.energy / fastest.energy), abs=0.5
    )


def test_sizes_are_not_compared_with_each_other():
    found = portrait(simulate(), "ocean")
    assert found.summary.startswith("With size 4, ocean ran fastest at 128 cores")
    assert len(scaling.along(found.runs, "ocean", ["ncore"]).outcomes) == 4


def test_the_nearest_neighbour_is_that_of_the_range_check():
    runs = runs_of(TABLE)
    for app, reach in reaches(runs).items():
        near = portrait_of(known_runs(runs), app).neighbours
        assert (near.index[0], near.iloc[0]) == (reach.nearest, pytest.approx(reach.distance))


def test_one_new_run_finds_its_twin_under_other_column_names():
    run = TABLE[TABLE.app == "seismic"].tail(1).rename(columns={"PAPI_TOT_CYC": "cycles", "PAPI_L3_TCM": "LLC_MISSES"})
    found = new_portrait(run, "seismic (new)")
    assert (found.neighbours.index[0], found.neighbours.iloc[0]) == ("seismic", pytest.approx(0, abs=1e-6))
    assert summarise(found.runs).frame["bound"].item() == "memory"
    assert found.configurations()["energy (J)"].item() == pytest.approx((run.runtime_s * run.power_w).item())


def test_new_runs_with_nothing_in_common_are_refused():
    with pytest.raises(PerfkitError, match="no time, no power and none of the counters"):
        new_portrait(TABLE[["app", "cores"]].head(3), "climate (new)")
