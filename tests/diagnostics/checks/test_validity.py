"""V1 to V6: each names a planted defect and nothing else, and its fix works."""

import numpy as np
import pandas as pd
import pytest

from perfkit.diagnostics.checks import Case, run_check
from perfkit.engine.score import score_runs
from perfkit.runs import Role, build_runs
from tests.made_up import RIDGE, clean, fresh_runner, runs_of

TIMES = ["runtime_s", "wall_A", "wall_B", "wall_C", "wall_D"]


def check(code, runs):
    return run_check(code, Case(runs))


def fixed(code, runs, label):
    (remedy,) = (remedy for remedy in check(code, runs).remedies if remedy.label.startswith(label))
    return build_runs(runs.table, remedy.change)


def verdict(runs):
    return score_runs(fresh_runner(), runs, RIDGE).verdict.code


def test_v1_names_the_lines_and_the_table_is_still_scored():
    frame = clean()
    frame.loc[1, "PAPI_BR_MSP"] = -5
    frame.loc[9, "PAPI_TOT_INS"] = 11 * frame.loc[9, "PAPI_TOT_CYC"]
    frame.loc[20, "PAPI_BR_MSP"] = 2 * frame.loc[20, "PAPI_BR_INS"]
    frame.loc[30, "PAPI_BR_MSP"] = 2.0**64 - 2**12
    frame.loc[40, TIMES] /= 10
    frame.loc[50, "PAPI_TOT_INS"] = 5.2 * frame.loc[50, "PAPI_TOT_CYC"]  # high, but real
    runs = runs_of(frame)
    assert check("V1", runs).values["lines"] == [3, 11, 22, 32, 42]
    assert [one.row for one in runs.left_out] == [9, 20, 40]
    assert verdict(runs) == "better"
    assert check("V1", fixed("V1", runs, "Leave out 5 rows")).status == "ok"


def test_v1_makes_a_good_score_invalid_until_the_counts_are_divided():
    frame = clean()
    frame = frame.assign(**frame.filter(like="PAPI").mul(frame["ncore"], axis=0))
    runs = runs_of(frame, divisor="one")
    assert (check("V1", runs).status, verdict(runs)) == ("problem", "invalid_data")
    assert check("V1", fixed("V1", runs, "Divide by cores")).status == "ok"


def test_v1_proposes_a_clock_for_boosted_cores():
    runs = runs_of(clean().assign(PAPI_TOT_CYC=lambda f: f["PAPI_TOT_CYC"] * 1.4))
    assert check("V1", runs).status == "warning"
    assert check("V1", fixed("V1", runs, "Use a clock")).status == "ok"


def test_v1_only_warns_when_the_core_count_is_unknown():
    frame = clean().assign(PAPI_TOT_CYC=lambda f: f["PAPI_TOT_CYC"] * 16).drop(columns="ncore")
    finding = check("V1", runs_of(frame))
    assert finding.status == "warning"
    assert "core count" in finding.advice[0].action


def eta(frame):
    return frame["PAPI_TOT_CYC"] / 2.25e9 / frame[TIMES[1:]].median(axis=1)


@pytest.mark.parametrize("apps", [5, 12])
@pytest.mark.parametrize(
    "leak",
    [
        lambda f: (3 * eta(f)).round(4),
        lambda f: np.log(eta(f)),
        lambda f: f[TIMES[1:]].median(axis=1) * 7,  # gives eta with the cycles
        lambda f: (f[TIMES[1:]].median(axis=1) * 1e8).round(),  # looks like a counter
    ],
)
def test_v2_finds_a_give_away_by_value(apps, leak):
    runs = runs_of(clean(apps).assign(xyz=leak))
    assert check("V2", runs).values == {"columns": ["xyz"], "reach_model": []}
    assert runs.key == runs_of(clean(apps)).key


def test_v2_finds_give_aways_by_name():
    noise = np.random.default_rng(0).uniform(1, 2, (4, 96))
    frame = clean().assign(speedup=noise[0], **{"GB/s": noise[1], "Power (W)": noise[2], "Current (A)": noise[3]})
    assert check("V2", runs_of(frame)).values["columns"] == ["speedup", "GB/s"]
    assert check("V2", runs_of(frame, target="Power (W)")).values["columns"] == ["Current (A)"]


@pytest.mark.parametrize("role", [Role.METRIC, Role.CONFIG_NUMBER])
def test_v2_makes_the_verdict_invalid_when_the_user_insists(role):
    runs = runs_of(clean().assign(xyz=eta), roles=(("xyz", role),))
    assert (check("V2", runs).status, verdict(runs)) == ("problem", "invalid_data")
    assert verdict(fixed("V2", runs, "Leave out")) == "better"


@pytest.mark.parametrize("apps", [3, 5, 12])
def test_v2_accuses_no_innocent_counter(apps):
    for seed in range(8):
        for target in ("eta", "cpi"):
            assert runs_of(clean(apps, seed=seed), target=target).giveaways == ()


def test_v3_names_an_application_that_ignores_its_size():
    frame = clean()
    frame.loc[12:15, "PAPI_TOT_INS"] = frame.loc[8:11, "PAPI_TOT_INS"].to_numpy()
    runs = runs_of(frame)
    assert check("V3", runs).values["apps"] == ["app02"]
    assert check("V3", fixed("V3", runs, "Leave out")).status == "ok"


def test_v3_names_an_application_that_ignores_its_threads():
    frame = clean().assign(cpu_time_s=lambda f: f["runtime_s"] * f["ncore"].mask(f["app"] == "app03", 1) * 0.9)
    assert check("V3", runs_of(frame)).values["apps"] == ["app03"]


def test_v3_names_applications_with_the_same_counts():
    frame = clean()
    twin = frame[frame["app"] == "app04"].assign(app="other", PAPI_TOT_INS=lambda f: f["PAPI_TOT_INS"] * 1.002)
    assert set(check("V3", runs_of(pd.concat([frame, twin]))).values["apps"]) == {"app04", "other"}


def test_v4_names_runs_whose_passes_disagree_or_were_barely_counted():
    frame = clean().assign(running_pct=100.0)
    frame.loc[7, "wall_B"] *= 2
    frame.loc[9, "running_pct"] = 8
    runs = runs_of(frame)
    assert check("V4", runs).evidence["line"].tolist() == [9, 11]
    assert check("V4", fixed("V4", runs, "Leave out")).status == "ok"


def test_v4_warns_of_estimated_times_only_when_the_target_needs_them():
    frame = clean().assign(runtime_estimated="yes")
    assert [check("V4", runs_of(frame, target=target)).status for target in ("eta", "cpi")] == ["warning", "ok"]


def test_v5_finds_twins_and_duplicates():
    frame = clean()
    twin = frame[frame["app"] == "app04"].assign(app="other", PAPI_TLB_DM=lambda f: f["PAPI_TLB_DM"] * 1.05)
    runs = runs_of(pd.concat([frame, twin, frame.iloc[:2]]))
    assert check("V5", runs).values == {"duplicate_rows": 2, "families": [["app04", "other"]]}
    runs = fixed("V5", runs, "Leave out 2 duplicates")
    assert check("V5", runs).status == "ok"
    assert "app04 + other" in runs.group_names


def test_v5_warns_of_twins_that_are_held_out_apart():
    frame = clean()
    runs = runs_of(pd.concat([frame, frame.head(8).assign(app="other")]), twins="apart")
    assert "app01 + other" in check("V5", runs).summary
    assert "app01 + other" in fixed("V5", runs, "Hold twins out together").group_names


def test_v6_names_the_application_and_the_feature():
    frame = clean(20)
    frame["PAPI_TLB_DM"] = frame["PAPI_TLB_DM"] * np.where(frame["app"] == "app07", 1e6, 1)
    assert check("V6", runs_of(frame)).values["far_outside"] == {"app07": ["data TLB misses per instruction"]}
