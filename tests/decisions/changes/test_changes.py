import json

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit import PerfkitError
from perfkit.decisions.changes import default_sides, why_no_changes
from perfkit.loading import load_measured, load_table
from perfkit.settings import Settings


def campaign(seed, apps=8, cores=(4,), repeats=3, noise=0.005, slower=None):
    """Runs whose time is instructions × cycles per instruction / 2 GHz. `slower` multiplies some apps' times."""
    random = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([range(apps), cores, range(repeats)], names=["app", "cores", "repeat"])
    runs = index.to_frame(index=False)
    time = 50 * (1 + runs["app"]) / runs["cores"] * np.exp(random.normal(0, noise, len(runs)))
    runs["app"] = "app" + runs["app"].astype(str)
    runs["runtime_s"] = time * runs["app"].map(slower or {}).fillna(1)
    runs["power_w"] = 100 * np.exp(random.normal(0, noise, len(runs)))
    return runs


def with_counters(runs):
    return runs.assign(cycles=runs["runtime_s"] * 2e9, instructions=1e10, LLC_MISSES=1e7, PAPI_BR_INS=1e9)


def with_verdict(result, verdict):
    rows = result.frame[result.frame["verdict"] == verdict]
    return set(zip(rows["app"], rows["quantity"], strict=True))


def measured(frame):
    return load_measured(load_table(frame, Settings()), Settings())


@pytest.mark.parametrize("shape", [{}, {"cores": (1, 2, 4, 8, 16), "repeats": 1}], ids=["repeats", "configurations"])
def test_planted_changes_are_named_and_no_others(shape):
    after = campaign(1, slower={"app1": 1.3, "app2": 0.85}, **shape)
    after.loc[after["app"] == "app3", "power_w"] *= 1.12
    result = perfkit.changes(campaign(0, **shape), after)
    assert with_verdict(result, "worse") == {
        ("app1", "runtime"),
        ("app1", "energy"),
        ("app3", "power"),
        ("app3", "energy"),
    }
    assert with_verdict(result, "better") == {("app2", "runtime"), ("app2", "energy")}
    assert ("app0", "runtime") in with_verdict(result, "same")
    assert "1 of 8 applications got slower (app1 +30%) and 1 drew more power (app3 +1" in result.sentence
    overall = result.to_dict()["overall"]["runtime"]
    assert overall["low"] < (1.3 * 0.85) ** (1 / 8) < overall["high"]
    assert [line.split(":")[0] for line in result.worse_than(20)] == ["app1", "app1"]


def test_a_change_at_one_configuration_is_placed():
    before, after = (campaign(seed, cores=(1, 2, 4, 8, 16, 32, 64, 128), noise=0.02) for seed in (0, 1))
    after.loc[(after["app"] == "app5") & (after["cores"] == 128), "runtime_s"] *= 1.3
    assert any("at 128 cores" in line for line in perfkit.changes(before, after).worse_than(15))


def test_one_bad_run_without_repeats_is_no_verdict():
    before, after = (campaign(seed, cores=range(1, 17), repeats=1) for seed in (0, 1))
    after.loc[5, "runtime_s"] *= 2
    assert with_verdict(perfkit.changes(before, after), "worse") == set()


def test_with_no_repeats_and_one_configuration_there_are_ratios_and_no_verdict():
    result = perfkit.changes(campaign(0, repeats=1), campaign(1, repeats=1, slower={"app1": 2}))
    document = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert {(row["verdict"], row["low"], row["repeats_needed"]) for row in document["changes"]} == {
        ("cannot_tell", None, 3)
    }
    assert document["overall"]["runtime"]["low"] is None
    assert "app1 +" in result.sentence
    assert (result.worse_than(5), len(result.may_be_worse_than(5))) == ([], 2)


def test_noisy_runs_are_not_called_the_same_and_the_repeats_asked_for_settle_it():
    def compare(repeats):
        return perfkit.changes(
            campaign(0, 20, repeats=repeats, noise=0.03), campaign(1, 20, repeats=repeats, noise=0.03)
        )

    few = compare(3).frame
    assert set(few["verdict"]) == {"cannot_tell"}
    many = compare(int(few["repeats_needed"].quantile(0.75))).frame
    assert (many.loc[many["quantity"] == "runtime", "verdict"] == "same").mean() > 0.5


def test_repeats_that_agree_only_by_rounding_show_nothing():
    before = pd.DataFrame({"app": "a", "repeat": [1, 2, 3], "runtime_s": 4.0})
    assert perfkit.changes(before, before.assign(runtime_s=5.0)).frame["verdict"].item() == "cannot_tell"
    assert perfkit.changes(before, before.assign(runtime_s=12.0)).sentence.endswith("a got slower (+200%).")


def test_a_slow_node_for_one_round_of_repeats_widens_the_overall_interval():
    before, after = campaign(0, 40), campaign(1, 40)
    after.loc[after["repeat"] == 0, "runtime_s"] *= 1.04
    assert perfkit.changes(before, after).to_dict()["overall"]["runtime"]["low"] < 1


def test_other_names_and_units_are_converted():
    before = campaign(0).assign(freq_mhz=2000)
    after = campaign(1).assign(
        freq_ghz=2.0, time_ms=lambda runs: runs["runtime_s"] * 1000, power_mw=lambda runs: runs["power_w"] * 1000
    )
    result = perfkit.changes(before, after.drop(columns=["runtime_s", "power_w"]).rename(columns={"app": "benchmark"}))
    np.testing.assert_allclose(result.frame["ratio"], perfkit.changes(campaign(0), campaign(1)).frame["ratio"])
    assert not result.answer().notes


def test_the_change_splits_exactly_and_the_counter_that_moved_is_named():
    before, after = (
        with_counters(campaign(0)),
        with_counters(campaign(1, slower={"app1": 1.3, "app2": 1.2, "app3": 1.25})),
    )
    after.loc[after["app"] == "app1", "LLC_MISSES"] *= 5
    after.loc[after["app"] == "app2", "instructions"] *= 1.2
    after.loc[after["app"] == "app3", "cycles"] /= 1.25
    result = perfkit.changes(before, after)
    times = result.frame[result.frame["quantity"] == "runtime"]
    product = times["instructions_ratio"] * times["cycles_per_instruction_ratio"] / times["clock_ratio"]
    np.testing.assert_allclose(product, times["ratio"])
    assert "more cycles per instruction. LLC_MISSES per 1,000 instructions went from 1 to 5." in result.why["app1"]
    assert result.why["app2"] == "It ran with 20% more instructions."
    assert "20% fewer cycles a second" in result.why["app3"]
    assert set(result.why) == {"app1", "app2", "app3"}


def test_what_has_no_partner_is_named():
    result = perfkit.changes(campaign(0, cores=(4, 8)), campaign(1, 9, cores=(4,)))
    alone = {(row["app"], row["configuration"]["cores"], row["side"]) for row in result.to_dict()["unmatched"]}
    assert alone == {("app8", 4, "after"), *((f"app{number}", 8, "before") for number in range(8))}
    assert "partner: app8" in " ".join(result.answer().notes)


def test_a_setting_that_follows_the_side_is_part_of_the_change_unless_it_is_the_size():
    result = perfkit.changes(campaign(0).assign(freq_mhz=2000), campaign(1).assign(freq_mhz=2400))
    assert "freq_mhz (2000 to 2400)" in " ".join(result.answer().notes)
    with pytest.raises(PerfkitError, match="size goes from 1 to 2"):
        perfkit.changes(campaign(0).assign(size=1), campaign(1).assign(size=2))


def test_runs_on_like_nodes_are_repeats():
    before = campaign(0).assign(node=["n1", "n2", "n2"] * 8)
    result = perfkit.changes(before, campaign(1, slower={"app1": 1.3}).assign(node=["n3", "n4", "n4"] * 8))
    assert "app1 +30%" in result.sentence
    assert "node (n1 and n2 to n3 and n4)" in " ".join(result.answer().notes)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"after": campaign(1).assign(app="other")}, "No application is on both sides"),
        ({"by": "cores=4,5"}, "No run in use has cores=5"),
        ({"by": {"cores": (4, 4.0)}}, "two different levels"),
        ({"by": "compiler=a,b"}, "no column named"),
        ({"by": "cores", "after": campaign(1)}, "two ways"),
        ({}, "no two versions, dates or machines"),
    ],
)
def test_what_cannot_be_compared_is_refused(arguments, words):
    with pytest.raises(PerfkitError, match=words):
        perfkit.changes(campaign(0, cores=(4, 8)), **arguments)


def versions(column, levels, steps, **shape):
    """`steps` gives an application the place of the level from which it is 10% slower."""
    parts = []
    for place, level in enumerate(levels):
        slower = {app: 1.1 for app, start in steps.items() if place >= start}
        parts.append(campaign(place, slower=slower, **shape).assign(**{column: level}))
    return pd.concat(parts[::-1])


def test_versions_are_in_natural_order_and_the_last_two_are_the_default():
    result = perfkit.changes(versions("version", ["1.8.0", "1.9.0", "1.10.0"], {"app1": 1, "app2": 2}))
    assert result.sides.titles == ("version 1.9.0", "version 1.10.0")
    assert set(zip(result.history.steps["app"], result.history.steps["level"], strict=True)) == {
        ("app1", "1.9.0"),
        ("app2", "1.10.0"),
    }


def test_a_step_is_found_among_single_nightly_runs_and_a_bad_night_is_none():
    nights = pd.date_range("2026-03-01 02:00", periods=30).strftime("%Y-%m-%d %H:%M")
    runs = versions("date", nights, {"app1": 12}, repeats=1, noise=0.01).drop(columns="repeat")
    runs.loc[(runs["app"] == "app4") & (runs["date"] == nights[7]), "runtime_s"] *= 1.5
    result = perfkit.changes(runs)
    assert result.history.steps.to_dict("records") == [
        {"app": "app1", "level": "2026-03-13", "ratio": pytest.approx(1.1, abs=0.02)}
    ]
    assert "app1" in result.sentence
    for section in result.sections():
        for chart in section.charts:
            perfkit.results.Result.draw_chart(chart).to_dict()


def test_a_sweep_is_no_comparison_but_two_machines_are():
    sweep = campaign(0, cores=(4, 8))
    assert "again after the change" in why_no_changes(measured(sweep))
    both = measured(pd.concat([sweep.assign(machine="old"), campaign(1).assign(machine="new")]))
    assert (why_no_changes(both), default_sides(both).titles) == (None, ("old", "new"))


def test_the_ratios_of_real_runs_are_those_of_pandas(data):
    runs = pd.read_csv(data / "sweeps/rajaperf_repeats.csv").query("compiler == 'gcc'")
    logs = np.log(runs["runtime_s"]).groupby([runs["opt"], runs["app"]]).mean()
    found = perfkit.changes(data / "sweeps/rajaperf_repeats.csv", by="opt=O2,O3").frame.set_index("app")["ratio"]
    np.testing.assert_allclose(found.sort_index(), np.exp(logs["O3"] - logs["O2"]))

    paths = [data / f"sweeps/lulesh_{name}.csv" for name in ("icelake", "sapphire")]
    keys = ["app", "freq_mhz", "cores"]
    before, after = (pd.read_csv(path).set_index(keys) for path in paths)
    found = perfkit.changes(*paths).frame.pivot(index=keys, columns="quantity", values="ratio")
    expected = (after / before)[["runtime_s", "power_w", "energy_j"]].dropna().sort_index()
    np.testing.assert_allclose(found[["runtime", "power", "energy"]], expected, rtol=1e-6)
