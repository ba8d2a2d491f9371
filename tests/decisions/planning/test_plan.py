"""Which runs a plan holds, and what it says they cost."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli.commands.plan import plan as command
from perfkit.decisions.campaigns.campaign import read_campaign
from perfkit.errors import PerfkitError

pytestmark = pytest.mark.filterwarnings("ignore:Some of")
EVENTS = ["cycles", "instructions", "branches", "branch-misses", "cache-misses", "cache-references", "page-faults"]


def sweep():
    """Simulated: app0 takes an hour on one core, app1 two, and so on. Four cores halve that."""
    random, rows = np.random.default_rng(0), []
    for app in range(5):
        for cores in (1, 4, 16, 64):
            seconds = 3600 * (app + 1) / cores**0.5
            cycles = seconds * 2e9 * random.uniform(0.7, 1)
            counts = np.round(cycles * np.array([1, 1.5, 0.2, 0.01, 0.002, 0.02, 1e-6]) * random.uniform(0.9, 1.1, 7))
            rows.append([f"app{app}", cores, seconds, *counts])
    return pd.DataFrame(rows, columns=["app", "cores", "runtime_s", *EVENTS])


@pytest.fixture(scope="module")
def flawed():
    frame = sweep().assign(job_state="COMPLETED")
    frame.loc[1, ["job_state", "runtime_s"]] = "TIMEOUT", 5
    frame.loc[6, ["cache-misses", "cache-references"]] = np.nan
    return frame.drop(index=11)


def test_it_covers_each_kind_with_its_cost(flawed):
    plan = perfkit.plan(flawed, core_hours=1e6)
    first = {run.kind: run for run in plan.runs[:3]}
    assert {run.kind for run in plan.runs[:2]} == {"flagged", "missing_pass"}
    first |= {run.kind: run for run in plan.runs if run.kind == "unmeasured"}
    flagged, late, new = first["flagged"], first["missing_pass"], first["unmeasured"]
    assert (flagged.app, flagged.configuration, flagged.cost_from) == ("app0", {"cores": 4}, "forecast")
    assert "TIMEOUT" in flagged.why
    assert flagged.core_hours == pytest.approx(2 * 2, rel=0.1)
    assert late.events == ["cycles", "instructions", "cache-misses", "cache-references"]
    assert (late.core_hours, late.cost_from) == (pytest.approx(8), "measured")
    assert (new.app, new.configuration, new.cost_from) == ("app2", {"cores": 64}, "forecast")
    assert new.core_hours == pytest.approx(2 * 24, rel=0.1)
    assert [run.kind for run in plan.runs].count("repeat") == 17
    assert "1 flagged run, 1 missing pass, 1 unmeasured configuration and 17 repeats" in plan.summary


@pytest.mark.parametrize("budget", [2.5, 30, 200])
def test_it_spends_the_budget_and_no_more(flawed, budget):
    everything, plan = perfkit.plan(flawed, core_hours=1e6), perfkit.plan(flawed, core_hours=budget)
    left_out = [run.core_hours for run in everything.runs if run not in plan.runs]
    assert budget - min(left_out) < plan.core_hours <= budget


@pytest.mark.parametrize(("slots", "passes"), [(2, 1), (3, 5), (6, 2), (7, 1)])
def test_it_keeps_to_the_slots(slots, passes):
    plan = perfkit.plan(sweep(), core_hours=100, slots=slots)
    assert {(len(run.passes), max(map(len, run.passes))) for run in plan.runs} == {(passes, slots)}
    assert plan.core_hours <= 100
    campaign = read_campaign(plan.campaign("./{app}").text, "plan")
    assert (campaign.slots, campaign.core_hours, campaign.warmup) == (slots, 100, 0)
    assert {run.most_passes for run in campaign.runs} == {passes}


def test_an_unmeasured_configuration_beats_a_repeat_of_the_same_cost():
    frame = sweep().assign(size=lambda frame: frame["cores"], cores=1).drop(index=[3, 7, 11])
    frame[EVENTS] = frame[EVENTS].div(frame["runtime_s"] / 3600, axis=0).round()
    frame["runtime_s"] = 3600.0
    assert perfkit.plan(frame, core_hours=2.5, target="cpi").runs[0].kind == "unmeasured"


def test_what_was_excluded_or_made_up_for_is_not_planned(flawed):
    again = pd.concat([flawed, sweep().iloc[[1]].assign(job_state="COMPLETED")])
    plan = perfkit.plan(again, core_hours=1e6, exclude_apps=["app2"])
    assert {run.kind for run in plan.runs} == {"missing_pass", "repeat"}
    assert "app2" not in set(plan.frame["app"])


def test_a_size_in_one_applications_own_units_is_not_given_to_another():
    frame = sweep()
    frame["size"] = frame["app"].str[-1].astype(int) * 100 + 7
    own = set(zip(frame["app"], frame["size"], strict=True))
    plan = perfkit.plan(frame, core_hours=1e6)
    assert {(run.app, run.configuration["size"]) for run in plan.runs} == own


@pytest.mark.parametrize(
    ("dropped", "budget", "words"),
    [
        ([], 0.5, "too small for any run. The cheapest, app0 at 1 core, takes 2"),
        (["cores"], 100, "no core counts"),
        *(([], budget, "up to 1,000,000,000") for budget in (0, -1, np.nan, np.inf, 2e9)),
    ],
)
def test_what_cannot_be_planned_is_explained(dropped, budget, words):
    with pytest.raises(PerfkitError, match=words):
        perfkit.plan(sweep().drop(columns=dropped), core_hours=budget)


def test_a_table_with_no_counters_is_only_timed():
    plan = perfkit.plan(sweep().drop(columns=EVENTS), core_hours=10)
    assert "has no counters" in plan.notes[0]
    assert plan.runs[0].events == []


def test_the_command_writes_the_same_plan(flawed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flawed.to_csv("runs.csv", index=False)
    words = "runs.csv --core-hours 30 --json -o next/plan.csv --sbatch next --campaign plan.toml --command ./{app}"
    result = CliRunner().invoke(command, words, catch_exceptions=False)
    document = json.loads(result.stdout)
    assert document == perfkit.plan("runs.csv", core_hours=30).to_dict()
    assert {"app", "configuration", "events", "core_hours", "why"} <= set(document["runs"][0])
    assert pd.read_csv("next/plan.csv")["core_hours"].sum() == pytest.approx(document["core_hours"])
    first = ", ".join(f"{name}={value}" for name, value in document["runs"][0]["configuration"].items())
    assert pd.read_csv("next/plan.csv")["configuration"][0] == first
    campaign = (tmp_path / "plan.toml").read_text()
    assert len(read_campaign(campaign, "plan.toml").runs) == len(document["runs"])
    assert campaign in (tmp_path / "next/plan.sh").read_text()

    (tmp_path / "next/plan.sh").write_text("my own")
    assert "did not write it" in str(CliRunner().invoke(command, words).exception)
    assert (tmp_path / "next/plan.sh").read_text() == "my own"
