import json

import numpy as np
import pytest
from click.testing import CliRunner

import perfkit
from perfkit import PerfkitError, Settings
from perfkit.cli import main
from perfkit.loading import load
from perfkit.runs.examples import simulate
from perfkit.settings import from_query, to_query

INTENSITY = "intensity = PAPI_FP_OPS / (64 * PAPI_L2_DCM)"
MISSES = "misses = PAPI_L2_DCM / PAPI_TOT_INS"


@pytest.fixture(scope="module")
def frame():
    return simulate()


def runs_of(frame, **options):
    return load(frame, Settings().with_options(**options)).runs


def names(runs):
    return [feature.name for feature in runs.features]


def mine(table):
    misses = table.PAPI_L2_DCM / table.PAPI_TOT_INS
    return table.assign(intensity=table.PAPI_FP_OPS / (64 * table.PAPI_L2_DCM), misses=misses)[["intensity", "misses"]]


def test_formulas_add_to_the_built_in_features_or_replace_them(frame):
    plain = runs_of(frame)
    assert names(runs_of(frame, formulas=[INTENSITY])) == [*names(plain), "intensity"]
    only = runs_of(frame, formulas=f"{INTENSITY}\n\n{MISSES}", only_formulas=True)
    np.testing.assert_allclose(only.x, mine(frame).iloc[only.rows])
    np.testing.assert_array_equal(only.configuration_id, plain.configuration_id)


def test_a_function_gives_what_the_formulas_give_however_it_orders_its_rows(frame):
    expected = runs_of(frame, formulas=[INTENSITY, MISSES], only_formulas=True).x
    for function in mine, lambda t: mine(t).sort_values("misses"), lambda t: mine(t).reset_index(drop=True):
        runs = runs_of(frame, formulas=function, only_formulas=True)
        np.testing.assert_allclose(runs.x, expected)
        assert set(runs.features[1].columns) == {"PAPI_L2_DCM", "PAPI_TOT_INS"}


@pytest.mark.parametrize("centre", [lambda t: t.ncore.mean(), lambda t: t.groupby("app").ncore.transform("max")])
def test_a_function_that_uses_other_rows_is_refused(frame, centre):
    with pytest.raises(PerfkitError, match="a run's scaled depends on other rows"):
        perfkit.score(frame, model="ridge", formulas=lambda t: mine(t).assign(scaled=t.PAPI_FP_OPS / centre(t)))


@pytest.mark.parametrize(
    ("target", "leak"),
    [
        ("eta", "leak = PAPI_FP_OPS / runtime_s"),
        ("eta", lambda t: (t.PAPI_FP_OPS / t.runtime_s).to_frame("leak")),
        ("cpi", "leak = PAPI_TOT_INS / PAPI_TOT_CYC"),
        ("runtime_s", "leak = sqrt(runtime_s) + ncore"),
        ("runtime_s", "leak = PAPI_FP_OPS / PAPI_TOT_CYC"),
        ("runtime_s", "leak = p - q"),  # only its values tell
        ("flops = PAPI_FP_OPS / runtime_s", "leak = 1 / PAPI_TOT_CYC"),
    ],
)
def test_a_feature_that_gives_the_target_away_is_caught(frame, target, leak):
    noise = np.random.default_rng(0).uniform(0, 1e6, len(frame))
    table = frame.assign(p=frame.runtime_s + noise, q=noise)
    settings = Settings().with_options(target=target, formulas=[leak, MISSES], roles={"p": "ignored", "q": "ignored"})
    loaded = load(table, settings)
    assert "leak" in [giveaway.column for giveaway in loaded.runs.giveaways]
    assert "leak" not in names(loaded.runs)
    assert "misses" in names(loaded.runs)
    assert any(note.startswith("Your feature leak is not used") for note in loaded.notes)


def test_an_unknown_column_is_pointed_at(frame):
    with pytest.raises(PerfkitError, match=r"character 9.*PAPI_FP_OPS"):
        runs_of(frame, formulas=["x = 2 * PAPI_FP_OP"])
    with pytest.raises(PerfkitError, match="backticks: `odd-name`"):
        runs_of(frame.assign(**{"odd-name": frame.PAPI_FP_OPS}), formulas=["x = odd-name"])


def test_formulas_travel_in_links_and_settings_but_a_function_never_does():
    settings = Settings().with_options(formulas={"a b": "`x&y` + 1"}, only_formulas=True)
    assert from_query(to_query(settings, "id")) == settings == Settings.from_json(settings.to_json())
    with_function = settings.with_options(formulas=mine).with_options(log1p=False)
    for store in with_function.to_json, with_function.to_link:
        with pytest.raises(PerfkitError, match=r"\(mine\) cannot go into"):
            store()
    with pytest.raises(PerfkitError, match="functions"):
        Settings.from_json('{"perfkit_settings": 2, "data": {"functions": ["mine"]}}')


def test_a_saved_model_finds_its_formulas_columns_under_other_names(frame):
    frame = frame.dropna(subset="PAPI_FP_OPS")
    formulas = ["flops = PAPI_FP_OPS / runtime_s", MISSES, "share = 1 / ncore"]
    fitted = perfkit.fit(frame, model="ridge", formulas=formulas, target="flops", only_formulas=True)
    model = perfkit.Model.from_bytes(fitted.to_bytes())
    assert [feature.name for feature in model.card.features] == ["misses", "share"]
    renamed = model.predict(frame.rename(columns={"PAPI_TOT_INS": "instructions:u"}))
    np.testing.assert_array_equal(renamed.predicted, fitted.predict(frame).predicted)
    np.testing.assert_allclose(renamed.new.measured, frame.PAPI_FP_OPS / frame.runtime_s)
    with pytest.raises(PerfkitError, match="PAPI_TOT_INS"):
        model.predict(frame.drop(columns="PAPI_TOT_INS"))


def test_a_model_with_a_function_predicts_but_cannot_be_saved(frame, tmp_path):
    model = perfkit.fit(frame, model="ridge", formulas=mine)
    twin = perfkit.fit(frame, model="ridge", formulas=[INTENSITY, MISSES])
    renamed = frame.rename(columns={"PAPI_TOT_INS": "instructions"})
    np.testing.assert_allclose(model.predict(renamed).predicted, twin.predict(frame).predicted)
    with pytest.raises(PerfkitError, match="cannot go into a model file"):
        model.save(tmp_path / "model.perfkit")
    assert not list(tmp_path.iterdir())


def test_the_command_line_takes_formulas_and_the_checks_see_them(frame, tmp_path):
    frame.to_csv(tmp_path / "runs.csv", index=False)
    options = ["--model", "ridge", "--formula", INTENSITY, "--formula", MISSES, "--only-formulas", "--jobs", "1"]
    result = CliRunner().invoke(main, ["score", str(tmp_path / "runs.csv"), *options, "--json"])
    assert json.loads(result.stdout)["features"] == ["intensity", "misses"]
    gappy = "wide = log(ncore - 16) * PAPI_TOT_INS"
    diagnosis = perfkit.diagnose(frame, model="ridge", formulas=[INTENSITY, gappy], only_formulas=True)
    found = {finding.code: finding for finding in diagnosis.findings}
    assert set(found["H2"].evidence["feature"]) == {"intensity", "wide"}
    assert f"Your feature wide has no value in {(frame.ncore == 16).sum()} runs" in " ".join(found["H3"].notes)
