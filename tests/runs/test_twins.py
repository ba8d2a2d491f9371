"""Which names count as one application, and what follows from that."""

import json

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit.decisions.forecasting.reading import read_curves
from perfkit.errors import PerfkitError
from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES
from perfkit.runs.notes import run_notes, summary
from perfkit.runs.twins import twin_labels
from perfkit.settings import Settings, from_query, to_query
from tests.made_up import clean, runs_of

ENERGY = simulate_energy()
OUTCOMES = ["runtime_s", "power_w"]


def copy_of(frame, prefix="x", noise=0.0, scale=1.0, per_app=False):
    """The same runs under other names. The noise is in every cell, or the same in all of an application's runs."""
    measured = [*frame.filter(regex="PAPI|runtime|wall|power")]
    apps = pd.factorize(frame["app"])[0]
    factors = np.random.default_rng(list(prefix.encode())).lognormal(0, noise, frame[measured].shape)
    values = frame[measured] * (factors[apps] if per_app else factors) * scale
    return frame.assign(app=prefix + frame["app"], **values)


def found(*frames, **settings):
    return {frozenset(names) for names in runs_of(pd.concat(frames), **settings).twins.sets}


def pairs(frame, prefixes=("", "x")):
    return {frozenset(prefix + app for prefix in prefixes) for app in frame["app"]}


@pytest.mark.parametrize("per_app", [False, True])
@pytest.mark.parametrize("noise", [0, 0.002, 0.02, 0.04])
def test_noisy_copies_are_twins(noise, per_app):
    assert found(ENERGY, copy_of(ENERGY, noise=noise, per_app=per_app)) == pairs(ENERGY)


def test_another_problem_size_is_a_twin():
    assert found(ENERGY, copy_of(ENERGY, noise=0.01, scale=7)) == pairs(ENERGY)


def test_a_code_that_is_measured_again_is_a_twin():
    assert found(ENERGY, copy_of(simulate_energy(seed=1))) == pairs(ENERGY)


@pytest.mark.parametrize("setting", ["freq_mhz", "cores"])
def test_twins_need_not_share_a_configuration(setting):
    high = ENERGY[setting] > ENERGY[setting].median()
    one = ENERGY["app"] == "climate"
    assert found(ENERGY[~(high & one)], copy_of(ENERGY[high & one])) == pairs(ENERGY[one])


def test_a_copy_of_a_few_runs_is_a_twin():
    frame = clean()
    assert found(frame, copy_of(frame.head(2), noise=0.005)) == pairs(frame.head(2))


def test_a_column_that_differs_for_every_name_hides_no_twin():
    frame = pd.concat([ENERGY, copy_of(ENERGY, noise=0.002)])
    frame["zq"] = np.random.default_rng(0).lognormal(0, 1, 28)[pd.factorize(frame["app"])[0]]
    assert found(frame) == pairs(ENERGY)


@pytest.mark.parametrize(("apps", "seed"), [(3, 0), (5, 1), (12, 2), (12, 3), (40, 4), (150, 5)])
def test_distinct_codes_are_no_twins(apps, seed):
    assert not found(clean(apps, seed=seed))


def test_one_outlandish_code_does_not_make_the_others_twins():
    frame = clean()
    counters = [*frame.filter(regex="FP_OPS|DCM|TLB|BR_")]
    frame[counters] = frame[counters].mul(np.where(frame["app"] == "app01", 1e-5, 1), axis=0)
    assert not found(frame)


def test_the_groups_do_not_depend_on_the_target_or_the_features():
    frame = pd.concat([ENERGY, copy_of(ENERGY[ENERGY["app"] < "g"], noise=0.02)])
    groups = runs_of(frame).groups.tolist()
    ignored = tuple((name, "ignored") for name in frame.filter(regex="FP_OPS|DCM|TCM|TLB|BR_"))
    for settings in (
        {"target": "cpi"},
        {"target": "power_w"},
        {"roles": ignored},
        {"dropped_counters": tuple(name for name, _ in ignored)},
        {"formulas": ("a = PAPI_L2_DCM / PAPI_TOT_INS",), "only_formulas": True},
    ):
        assert runs_of(frame, **settings).groups.tolist() == groups
    shuffled = frame.assign(power_w=np.random.default_rng(0).permutation(frame["power_w"]))
    assert runs_of(shuffled, target="power_w").groups.tolist() == groups


def test_without_counters_only_equal_outcomes_show_a_copy():
    bare = ENERGY[["app", "freq_mhz", "cores", *OUTCOMES]]
    assert not found(bare)
    assert found(bare, copy_of(bare, noise=0.002)) == pairs(bare)


def test_related_names_widen_the_tolerance():
    one = ENERGY[ENERGY["app"] == "climate"]
    larger = one.assign(**one.filter(regex="FP_OPS|DCM|TCM|TLB|BR_|ITV") * 1.45)
    assert not found(ENERGY, larger.assign(app="weather"))
    assert found(ENERGY, larger.assign(app="climate_large")) == {frozenset({"climate", "climate_large"})}


def test_a_chain_of_near_codes_is_not_one_application():
    steps = np.exp(0.05 * np.arange(60))[:, None] * np.ones(8)
    sizes = np.bincount(twin_labels(steps))
    assert sizes.max() <= 12


def test_thousands_of_applications():
    rng = np.random.default_rng(0)
    levels = rng.lognormal(0, 1, (2500, 8))
    owners = np.repeat(np.arange(5000), 6)
    values = levels[owners % 2500] * rng.lognormal(0, 0.02, (30_000, 8))
    labels = twin_labels(values, owners, np.tile(np.arange(6), 5000))
    assert labels[:2500].tolist() == labels[2500:].tolist() == list(range(2500))


@pytest.fixture(scope="module")
def three_as_twelve():
    frame = simulate_energy(CODES[:3])
    return pd.concat([copy_of(frame, prefix, noise=0.002) for prefix in "wxyz"])


def test_three_codes_under_four_names_are_three_for_scores_and_forecasts(three_as_twelve):
    runs = runs_of(three_as_twelve)
    curves = read_curves(runs.table)
    assert {frozenset(names) for names in runs.twins.sets} == pairs(simulate_energy(CODES[:3]), "wxyz")
    assert (len(runs.group_names), len(set(curves.groups))) == (3, 3)
    assert "12 applications (3 with twins counted once)" in summary(runs)
    for notes in run_notes(runs), curves.notes:
        assert any("held out together: wclimate + xclimate + yclimate + zclimate" in note for note in notes)


def test_apart_is_one_fold_a_name_and_never_better(three_as_twelve):
    runs = runs_of(three_as_twelve, twins="apart")
    assert runs.groups.tolist() == runs.apps.tolist()
    assert runs.scored_on == "these applications"
    together, apart = (perfkit.score(three_as_twelve, model="trees", twins=one) for one in ("together", "apart"))
    assert apart.error_pct < together.error_pct / 3
    assert apart.verdict.code == together.verdict.code == "cannot_tell"
    assert "Twins are held out apart" in apart.verdict.text


def test_apart_changes_nothing_without_twins():
    assert perfkit.score(clean(), model="ridge", twins="apart").verdict.code == "better"


def test_where_all_are_twins_nothing_is_held_out():
    frame = pd.concat([copy_of(ENERGY.head(16), prefix, noise=0.03, scale=n + 1) for n, prefix in enumerate("uvwxyz")])
    for function in perfkit.score, perfkit.fit, perfkit.forecast:
        with pytest.raises(PerfkitError, match="are twins of one another"):
            function(frame)


def test_the_choice_is_stored_and_is_together_where_it_was_not():
    settings = Settings().with_options(twins="apart", keep_failed=True)
    assert Settings.from_json(settings.to_json()) == from_query(to_query(settings, "id")) == settings
    document = settings.to_document()
    del document["data"]["twins"], document["data"]["keep_failed"]
    assert Settings.from_json(json.dumps(document)) == Settings()
    with pytest.raises(PerfkitError, match="twins"):
        Settings().with_options(twins="separate")


@pytest.mark.parametrize("twins", ["together", "apart"])
def test_copies_do_not_narrow_a_models_intervals(twins):
    frame = clean(8, signal="none")
    alone = perfkit.fit(frame, model="trees").card
    doubled = perfkit.fit(pd.concat([frame, copy_of(frame, noise=0.002)]), model="trees", twins=twins).card
    assert doubled.groups == alone.groups == 8
    assert doubled.error_pct == pytest.approx(alone.error_pct, rel=0.2)
    assert doubled.half_widths[-1] == pytest.approx(alone.half_widths[-1], rel=0.2)
