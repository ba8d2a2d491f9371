import numpy as np
import pytest

from perfkit.errors import PerfkitError
from perfkit.runs import Role
from perfkit.runs.applications import LeftOut
from perfkit.runs.examples import simulate
from tests.made_up import clean, runs_of

PASSES = ["wall_A", "wall_B", "wall_C", "wall_D"]


def roles(runs):
    return {column.name: column.role for column in runs.data.columns}


def formulas(runs):
    return {feature.formula for feature in runs.features}


def test_the_home_layout_is_guessed():
    found = roles(runs_of(simulate()))
    expected = {
        "app": Role.APPLICATION,
        "size": Role.CONFIG_NUMBER,
        "ncore": Role.CORES,
        "runtime_s": Role.WALL_TIME,
        "wall_B": Role.PASS_TIME,
        "PAPI_TOT_CYC": Role.CYCLES,
        "PAPI_TOT_INS": Role.INSTRUCTIONS,
        "PAPI_TLB_DM": Role.COUNTER,
        "data_origin": Role.IGNORED,
    }
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize("respell", [str.upper, str.lower, lambda name: name.replace("_", " ").title()])
def test_the_spelling_of_headers_changes_nothing(respell):
    plain, other = runs_of(simulate()), runs_of(simulate().rename(columns=respell))
    assert other.key == plain.key


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("mpi_time", Role.OUTCOME),
        ("latency", Role.OUTCOME),
        ("wall_power_w", Role.OUTCOME),
        ("wall_std", Role.OUTCOME),
        ("wall_time_std", Role.OUTCOME),
        ("sys_time", Role.OUTCOME),
        ("branch_mispredict_rate", Role.METRIC),
        ("power_cap_w", Role.CONFIG_NUMBER),
        ("sample_rate", Role.CONFIG_NUMBER),
        ("mem_freq_mhz", Role.CONFIG_NUMBER),
        ("output_freq", Role.CONFIG_NUMBER),
    ],
)
def test_a_look_alike_column_does_not_change_the_target(name, role):
    frame = simulate()
    frame.insert(1, name, np.tile([1.5, 2.5, 7, 9], 10))
    runs = runs_of(frame)
    assert roles(runs)[name] is role
    assert runs.y == pytest.approx(runs_of(simulate()).y)
    assert (name in formulas(runs)) is (role is not Role.OUTCOME)


@pytest.mark.parametrize(("outer", "inner"), [("ranks", "threads_per_rank"), ("nodes", "cores_per_node")])
def test_factors_of_the_core_count_are_multiplied(outer, inner):
    frame = simulate()
    split = frame.assign(**{outer: frame["ncore"] / 8, inner: 8}).drop(columns="ncore")
    assert runs_of(split).data.cores.tolist() == frame["ncore"].tolist()


def test_eta_uses_the_median_pass_and_falls_back_on_the_runtime():
    frame = simulate()
    frame.loc[0, PASSES] = np.nan
    frame.loc[1, PASSES] = [10, 20, 90, np.nan]
    eta = 10 ** runs_of(frame).y[:2]
    assert eta == pytest.approx(frame["PAPI_TOT_CYC"][:2] / 2.25e9 / [frame["runtime_s"][0], 20])


def test_units_in_headers_are_applied():
    frame = simulate().drop(columns=PASSES)
    other = frame.assign(runtime_s=frame["runtime_s"] * 1000, freq=2250).rename(columns={"runtime_s": "Time (ms)"})
    assert runs_of(other).y == pytest.approx(runs_of(frame).y)


def test_summed_counts_are_recognised_and_can_be_overruled():
    frame = simulate()
    counts = frame.filter(like="PAPI").columns
    summed = frame.assign(**frame[counts].mul(frame["ncore"], axis=0))
    assert runs_of(summed).y == pytest.approx(runs_of(frame).y)
    assert runs_of(summed[summed["ncore"] == 32]).data.divisor_setting == "cores"
    assert runs_of(frame[frame["ncore"] == 32]).data.divisor_setting == "one"
    assert runs_of(summed, divisor="one").invalid


def test_each_target_keeps_its_own_ingredients_out_of_the_features():
    frame = clean().assign(power_w=lambda f: 100 + f["ncore"] * np.random.default_rng(0).uniform(1, 2, len(f)))
    assert "PAPI_TOT_INS / PAPI_TOT_CYC" in formulas(runs_of(frame))
    assert not any("wall" in formula or "power" in formula for formula in formulas(runs_of(frame)))
    assert not any("CYC" in formula for formula in formulas(runs_of(frame, target="cpi")))
    assert not any("CYC" in formula for formula in formulas(runs_of(frame, target="runtime_s")))
    assert "PAPI_L2_DCM / wall time" in formulas(runs_of(frame, target="power_w"))


def test_rows_are_left_out_with_a_reason():
    frame = simulate()
    frame.loc[0, [*PASSES, "runtime_s"]] = np.nan
    frame.loc[1, "PAPI_TOT_CYC"] = np.nan
    runs = runs_of(frame, exclude_apps=("fourier",), exclude_rows=(3,))
    assert runs.left_out[:3] == (
        LeftOut(0, "no_runtime", "no runtime"),
        LeftOut(1, "no_target", "no usable value of clock efficiency"),
        LeftOut(2, "excluded", "excluded by you"),
    )
    assert len(runs.y) == 29
    assert "fourier" not in runs.app_names


def test_a_missing_counter_is_missing_and_not_zero():
    runs = runs_of(simulate())
    flops = [feature.formula for feature in runs.features].index("PAPI_FP_OPS / PAPI_TOT_INS")
    assert np.isnan(runs.x[runs.apps == "multigrid", flops]).all()


def test_families_that_overlap_are_joined():
    runs = runs_of(clean(6), families=(("app01", "app02"), ("app02", "app03")))
    assert runs.group_names == ["app01 + app02 + app03", "app04", "app05", "app06"]


def test_a_category_becomes_one_flag_for_each_level():
    frame = clean().assign(toolchain=lambda f: np.where(f.index % 2, "gnu", "cray"))
    assert {"toolchain = gnu", "toolchain = cray"} <= {feature.name for feature in runs_of(frame).features}


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda f: f.drop(columns="app"), {}, "no application column.*--app-column"),
        (lambda f: f[["app", "size", "PAPI_L1_DCA"]], {}, "no usable target.*--target"),
        (lambda f: f.drop(columns="PAPI_TOT_CYC"), {"target": "eta"}, "clock efficiency needs cycles.*runtime_s"),
        (lambda f: f.assign(power=5.0), {"target": "power"}, "power is constant"),
        (lambda f: f.assign(PAPI_L1_DCA=["oops", *f["PAPI_L1_DCA"][1:]]), {}, "line 2.*PAPI_L1_DCA.*oops.*--ignore"),
        (lambda f: f, {"target": "runtim"}, "no column named.*runtime_s"),
        (lambda f: f, {"target": "app"}, "holds text"),
        (lambda f: f, {"exclude_apps": ("oceans",)}, "no application named.*ocean"),
        (lambda f: f, {"exclude_rows": (41,)}, "no row 41"),
        (lambda f: f, {"peak_ghz": 2250}, "not plausible"),
        (lambda f: f.drop(columns="ncore"), {"divisor": "cores"}, "no core count"),
        (lambda f: f.assign(PAPI_TOT_CYC=0), {"target": "cpi"}, "cycles per instruction needs cycles"),
    ],
)
def test_bad_input_names_the_cause_and_the_remedy(change, settings, message):
    with pytest.raises(PerfkitError, match=message):
        runs_of(change(simulate()), **settings)


@pytest.mark.parametrize("column", ["State", "job_state"])
def test_jobs_that_did_not_complete_are_never_scored(column):
    frame = clean(5).assign(**{column: "COMPLETED"})
    frame.loc[[1, 9, 12], column] = ["TIMEOUT", "CANCELLED by 1000", None]
    runs = runs_of(frame)
    assert runs.left_out == (
        LeftOut(1, "unfinished", "not completed: TIMEOUT"),
        LeftOut(9, "unfinished", "not completed: CANCELLED"),
    )
    np.testing.assert_array_equal(runs.x, runs_of(frame.drop(index=[1, 9], columns=column)).x)
    assert runs_of(frame.assign(**{column: "running"})).left_out == ()
    with pytest.raises(PerfkitError, match="40 not completed"):
        runs_of(frame.assign(**{column: "FAILED"}))
