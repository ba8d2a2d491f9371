"""Release 1's commands, options and Python names. test_numbers.py holds its JSON keys."""

import json
from operator import attrgetter

import click
import pandas as pd
import pytest

import perfkit
from perfkit.cli import main
from tests.migrations import pinned
from tests.migrations.pinned import BLEND, EXACT, FORMAT1, RELEASE1, RUNS, assert_holds, recorded

SURFACE, PRINTED = recorded("surface"), recorded("printed")


@pytest.fixture(scope="module")
def ridge():
    return perfkit.Settings.from_json((RELEASE1 / "recommended.json").read_text()).with_options(model="ridge")


def assert_has(thing, kind):
    """Names that end in brackets are called."""
    for name in SURFACE["python"][kind]:
        found = attrgetter(name.removesuffix("()"))(thing)
        if name.endswith("()"):
            assert found() is not None, name


@pytest.mark.parametrize("name", SURFACE["commands"])
def test_each_command_takes_its_options_in_the_same_form(name):
    context = click.Context(main)
    options = {
        spelling: option
        for option in main.get_command(context, name).params
        for spelling in (*option.opts, *option.secondary_opts)
    }
    for spelling, form in SURFACE["commands"][name].items():
        assert spelling in options
        option = options[spelling]
        assert option.is_flag == (form == "flag"), spelling
        if form == "repeatable":
            assert option.multiple, spelling
        if isinstance(form, list):
            for choice in form:
                option.type.convert(choice, option, context)  # raises on a choice that has gone


def test_single_options_mean_what_they_meant():
    """As flags and as keywords, these amount to changed.json."""
    flags = """--decimal . --ignore PAPI_TLB_DM --role size=config_category --peak-ghz 3 --divisor one
        --exclude-app fourier --exclude-row 2 --exclude-row 11 --family ocean,molecular
        --hidden 6 --l2 0.5 --seeds 2 --no-indicators --no-clip --jobs 1 --json"""
    printed = pinned.perfkit("score", RUNS, "--settings", "recommended.json", *flags.split()).stdout
    keywords = {name: value for part in ("read", "data", "model") for name, value in recorded("changed")[part].items()}
    keywords["roles"] = dict(keywords["roles"])
    settings = perfkit.Settings.from_json((RELEASE1 / "recommended.json").read_text())
    scored = perfkit.score(RUNS, settings, jobs=1, **keywords)
    for error in json.loads(printed)["error_pct"], scored.error_pct:
        assert error == pytest.approx(PRINTED["changed"]["printed"]["error_pct"], rel=BLEND)


@pytest.mark.parametrize("preset", ["naive", "textbook"])
def test_the_plain_presets_mean_what_they_meant(ridge, preset):
    error = perfkit.score(RUNS, ridge, preset=preset).error_pct
    assert error == pytest.approx(PRINTED[preset]["printed"]["error_pct"], rel=EXACT)


@pytest.mark.parametrize("given", [str, lambda path: [path], pd.read_csv], ids=["path", "list", "frame"])
def test_score_takes_the_same_data_and_has_the_same_names(ridge, given):
    result = perfkit.score(given(RUNS), ridge)
    assert_has(result, "score")
    assert_holds(result.to_dict(), PRINTED["ridge"]["printed"], EXACT, ["summary"])
    assert set(result.per_app()) >= set(SURFACE["columns"]["per_app()"])
    assert set(result.predictions()) >= set(SURFACE["columns"]["predictions()"])


def test_diagnose_and_compare_have_the_same_names(ridge):
    diagnosis = perfkit.diagnose(RUNS, ridge, seeds=1)
    assert_has(diagnosis, "diagnose")
    assert_has(diagnosis.findings[0], "finding")
    assert perfkit.compare(RUNS, ridge, seeds=1).to_dict().keys() >= PRINTED["compare"]["printed"].keys()


def test_a_model_has_the_same_names(ridge, tmp_path):
    perfkit.fit(RUNS, ridge).save(str(tmp_path / "model.perfkit"))
    model = perfkit.Model.load(str(tmp_path / "model.perfkit"))
    assert_has(model, "Model")
    result = model.predict(str(FORMAT1 / "new.csv"), coverage=80)
    assert_has(result, "prediction")
    assert set(result.frame) >= set(SURFACE["columns"]["prediction.frame"])
    assert set(result.per_app) >= set(SURFACE["columns"]["prediction.per_app"])


def test_the_package_its_settings_and_its_error_have_the_same_names():
    assert set(perfkit.__all__) >= set(SURFACE["python"]["perfkit"])
    assert_has(perfkit, "perfkit")
    assert_has(perfkit.Settings(), "Settings")
    with pytest.raises(perfkit.PerfkitError) as raised:
        perfkit.score(RUNS, preset="none of them")
    assert_has(raised.value, "PerfkitError")
