"""H1 to H5: each finds a planted defect, and stays quiet without it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from perfkit.diagnostics.checks import CHECKS, Case, run_check
from perfkit.diagnostics.diagnosis import evidence_chart
from perfkit.engine.score import score_runs
from perfkit.glossary import TERMS
from perfkit.models.settings import PRESETS, ModelSettings
from perfkit.runs.examples import simulate
from perfkit.views.charts.results import draw_chart
from tests.made_up import RIDGE, clean, fresh_runner, runs_of
from tests.servers import ROOT

NAIVE = PRESETS["naive"]


def check(code, frame, settings=ModelSettings()):
    runs = runs_of(frame)
    return run_check(code, Case(runs, settings, score_runs(fresh_runner(), runs, settings) if code == "H5" else None))


@pytest.mark.parametrize("code", CHECKS)
def test_every_check_is_quiet_on_clean_data(code):
    finding = check(code, clean(20).assign(exit_code=0))
    assert (finding.status, finding.remedies, finding.advice) == ("ok", (), ())


def test_h1_warns_of_a_narrow_target_until_it_is_standardised():
    frame = simulate()
    finding = check("H1", frame, NAIVE)
    target = np.log10(frame["PAPI_TOT_CYC"] / 2.25e9 / frame.filter(like="wall").median(axis=1))
    assert finding.status == "warning"
    assert [finding.values[name] for name in ("min", "max", "sd")] == pytest.approx(
        [target.min(), target.max(), target.std(ddof=0)]
    )
    assert check("H1", frame, finding.remedies[0].change).status == "ok"


def test_h2_names_the_heavy_tail_and_sees_that_plain_log1p_misses_it():
    frame = clean()
    frame["PAPI_TLB_DM"] = frame["PAPI_TOT_INS"] * np.random.default_rng(0).lognormal(-14, 1.8, len(frame))
    finding = check("H2", frame, PRESETS["textbook"])
    name = "data TLB misses per instruction"
    assert finding.status == "warning"
    assert finding.values["skew"][name] == pytest.approx((frame["PAPI_TLB_DM"] / frame["PAPI_TOT_INS"]).skew())
    assert finding.values["skew_after"][name] > 2
    assert "Rescaling first" in finding.notes[1]
    assert check("H2", frame, finding.remedies[0].change).values["heavy_after"] < finding.values["heavy_after"]


def test_h2_says_when_log1p_makes_things_worse():
    frame = clean().assign(busy_pct=[*np.linspace(60, 100, 90), *np.linspace(1, 30, 6)])
    assert "adds to the skew of busy_pct" in " ".join(check("H2", frame, PRESETS["textbook"]).notes)


def test_h3_tells_gaps_that_follow_the_application_a_column_and_nothing():
    frame = clean()
    frame["PAPI_FP_OPS"] = frame["PAPI_FP_OPS"].mask(frame["app"].isin(["app02", "app05"]))
    frame["PAPI_TLB_DM"] = frame["PAPI_TLB_DM"].mask(frame["ncore"] == 128)
    frame["PAPI_L1_DCA"] = frame["PAPI_L1_DCA"].mask(frame.index.isin([1, 18, 44, 71]))
    finding = check("H3", frame, PRESETS["naive"])
    assert finding.status == "warning"
    assert finding.values["follows"] == {
        "PAPI_FP_OPS": "the application",
        "PAPI_TLB_DM": "the column ncore",
        "PAPI_L1_DCA": "no pattern",
    }
    assert finding.values["missing_counters_by_app"]["app02"] == 10
    assert [advice.action for advice in finding.advice] == ["Collect PAPI_FP_OPS for app02 and app05"]


def test_h3_names_an_application_that_lacks_a_counter_in_most_runs():
    frame = clean()
    gaps = [*frame.index[frame["app"] == "app02"][:5], 1, 44, 71]
    frame["PAPI_FP_OPS"] = frame["PAPI_FP_OPS"].mask(frame.index.isin(gaps))
    assert "most often in app02" in check("H3", frame, PRESETS["naive"]).summary


def test_h4_counts_rows_and_weights():
    finding = check("H4", simulate(), NAIVE)
    assert finding.status == "warning"
    assert finding.values == {"train_rows": dict.fromkeys(simulate()["app"], 32), "weights": 417, "budget": 150}
    assert check("H4", simulate(), finding.remedies[0].change).status == "ok"


def test_h4_sizes_the_blends_net_by_the_sample_that_it_learns_from():
    frame = clean(repeats=10)  # 880 training runs, of which the blend's net sees 300
    alone = check("H4", frame, ModelSettings(model="net", hidden=200))
    assert (alone.status, alone.values["budget"]) == ("ok", 4125)
    blended = check("H4", frame, ModelSettings(hidden=200))
    assert (blended.status, blended.values["budget"]) == ("warning", 1406)
    assert "from a sample of 300 runs" in blended.summary
    assert check("H4", frame, blended.remedies[0].change).status == "ok"


def test_h4_warns_of_uneven_folds_and_too_few_applications():
    uneven = pd.concat([clean(), clean(1, seed=1, repeats=11)])
    assert "from 8 to 96 runs" in check("H4", uneven).summary
    assert check("H4", clean(4)).advice[0].action == "Measure at least 1 more application"
    assert check("H4", clean(2)).status == "problem"


def test_h5_sees_that_adam_stops_under_trained():
    finding = check("H5", simulate(), NAIVE)
    assert finding.status == "warning"
    assert "under-trained" in finding.summary
    assert finding.values["stopped"] == {"no_improvement": 5}
    assert finding.remedies[0].change == replace(NAIVE, solver="lbfgs")


def test_h5_does_not_apply_without_a_net():
    assert check("H5", simulate(), ModelSettings(model="ridge")).status == "not_applicable"


@pytest.mark.parametrize("settings", [NAIVE, PRESETS["textbook"], ModelSettings(seeds=1), RIDGE])
@pytest.mark.parametrize("code", ["H1", "H2", "H3", "H4", "H5"])
def test_a_diagnostic_opens_with_one_short_sentence_without_jargon(code, settings):
    summary = check(code, simulate(), settings).summary
    assert len(summary.split()) <= 34
    assert summary.endswith(".")
    assert ". " not in summary
    assert not re.search(r"\b(folds?|skew|spread|variance|solver|L2|held-out|iterations)\b", summary)
    assert set(CHECKS[code].terms) <= TERMS.keys()


def test_h1_says_what_eta_is():
    assert "clock efficiency (the share of peak clock used) runs from 0.388 to 0.859" in check("H1", simulate()).summary


def test_h2_lists_many_features_without_a_stutter():
    lopsided = np.array([*np.linspace(60, 100, 90), *np.linspace(1, 30, 6)])
    frame = clean().assign(**{f"busy{n}_pct": np.roll(lopsided, 7 * n) for n in range(6)})
    assert re.search(r"adds to the skew of .* and \d more\.", " ".join(check("H2", frame, PRESETS["textbook"]).notes))


def test_each_check_names_a_page_that_exists():
    assert all((ROOT / "pages" / f"{check.page}.py").is_file() for check in CHECKS.values())
    assert [check.page for code, check in CHECKS.items() if code.startswith("H")] == ["h1", "h2", "h3", "h4", "h5"]


@pytest.mark.parametrize("code", ["H1", "H2", "H3", "H4", "V4", "V6"])
def test_a_chart_does_not_depend_on_the_wording_of_its_table(code):
    runs = runs_of(simulate())
    finding = run_check(code, Case(runs))
    spec = evidence_chart(replace(finding, evidence=finding.evidence.add_prefix("reworded "), details={}), runs)
    assert spec.title == finding.plot.title
    assert all(draw_chart(spec).to_dict()["datasets"].values())


@pytest.mark.parametrize("code", ["H4", "H5"])
def test_a_chart_of_many_folds_is_cut_and_says_so(code, monkeypatch):
    monkeypatch.setattr("perfkit.diagnostics.diagnosis.MOST_APPS", 3)
    finding = check(code, simulate(), RIDGE)
    spec = evidence_chart(finding, runs_of(simulate()))
    drawn = {row["label"] for rows in draw_chart(spec).to_dict()["datasets"].values() for row in rows}
    assert drawn == set(finding.plot.labels[:3])
    assert spec.title.endswith("(the first 3 of 5)")


@pytest.mark.parametrize("code", ["H4", "H5"])
def test_held_out_comes_first_so_that_it_has_one_colour_on_both_pages(code):
    first, second = check(code, clean()).plot.series
    assert first.startswith("held")
    assert second.startswith("training")
