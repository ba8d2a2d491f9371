import numpy as np
import pytest

from perfkit.engine.score import score_runs
from perfkit.errors import PerfkitError
from perfkit.loading import load_runs, load_table
from perfkit.runs import Role
from perfkit.runs.examples import simulate_energy
from perfkit.settings import Settings
from perfkit.storage.versions import add_runs, compare_versions, version_numbers
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import Source
from tests.made_up import ODD_NAMES, RIDGE, clean, fresh_runner, oddly_named

SETTINGS = Settings(model=RIDGE)


def source(frame, name="new.csv"):
    return [Source(name, csv_bytes(frame))]


def added(old, new, settings=SETTINGS):
    return add_runs(load_table(source(old, "old.csv"), settings), settings, source(new))


def split(frame, apps):
    is_old = frame["app"].isin(frame["app"].unique()[:apps])
    return frame[is_old], frame[~is_old]


def test_a_new_version_keeps_roles_target_and_excluded_runs():
    old, new = split(clean(8), 6)
    settings = SETTINGS.with_options(target="cpi", exclude_rows=[3], roles={"size": "ignored"})
    result = added(old, new, settings)
    runs = load_runs(result.table, result.settings)
    together = load_runs(load_table(source(clean(8)), settings), settings)
    assert (result.version, result.runs_added, result.duplicates) == (2, len(new), ())
    assert runs.features == together.features
    np.testing.assert_array_equal(runs.rows, together.rows)
    np.testing.assert_array_equal(runs.x, together.x)
    np.testing.assert_array_equal(runs.y, together.y)
    assert not [note for note in result.table.notes if "version" in note]


def test_duplicates_are_named_and_left_out():
    frame = clean(4)
    result = added(frame.head(20), frame.iloc[18:])
    assert result.duplicates == ("new.csv, line 2", "new.csv, line 3")
    assert len(result.table.frame) == len(frame)
    assert "Left out 2 duplicates" in result.summary
    with pytest.raises(PerfkitError, match="in the table already"):
        added(frame, frame.head(5))


def test_other_spellings_and_units_join_the_old_columns():
    frame = simulate_energy()
    old, new = split(frame, 10)
    new = new.assign(runtime_s=new["runtime_s"] * 1000, freq_mhz=new["freq_mhz"] / 1000)
    new = new.rename(columns={"app": "benchmark", "runtime_s": "elapsed_ms", "freq_mhz": "clock_ghz"})
    table = added(old, new).table
    assert list(table.frame) == [*frame, "added_in_version"]
    for name in ("runtime_s", "freq_mhz"):
        np.testing.assert_allclose(table.frame[name], frame[name], rtol=1e-12)


def test_names_stay_as_typed_through_several_versions():
    old, new = split(oddly_named(), 3)
    second = added(old, new.head(3))
    third = add_runs(second.table, second.settings, source(new.iloc[3:]))
    assert set(ODD_NAMES) <= set(third.table.labels("app"))
    assert np.bincount(version_numbers(third.table)).tolist() == [0, len(old), 3, len(new) - 3]


def test_a_guess_that_more_rows_would_change_is_kept():
    old, new = split(clean(8), 4)
    old = old.assign(knob=np.arange(len(old)) % 2 + 1, compiler="gcc")
    new = new.assign(knob=np.random.default_rng(0).lognormal(size=len(new)), compiler="clang")
    assert added(old, new).settings.data.roles == (("knob", Role.CONFIG_NUMBER),)


def test_runs_of_no_application_are_refused():
    with pytest.raises(PerfkitError, match="which application"):
        added(clean(4), clean(5).drop(columns=["app", "data_origin"], errors="ignore"))


def test_versions_are_compared_on_the_same_runs_and_then_on_the_newcomers():
    old, new = split(clean(9), 7)
    result = added(old, new)
    runner, runs = fresh_runner(), load_runs(result.table, result.settings)
    comparison = compare_versions(runner, runs, RIDGE, 1, 2)
    first = score_runs(runner, load_runs(load_table(source(old), SETTINGS), SETTINGS), RIDGE)
    np.testing.assert_allclose(comparison.errors["earlier"].dropna(), first.per_app)
    np.testing.assert_allclose(comparison.errors["later"], score_runs(runner, runs, RIDGE).per_app)
    assert comparison.test.units == 7
    assert comparison.sentence.startswith("On the 7 applications that both versions have, version 2 ")
    assert "Its 2 new applications" in comparison.sentence


def test_a_version_too_small_to_score_is_said_to_be():
    result = added(*split(clean(5), 2))
    comparison = compare_versions(fresh_runner(), load_runs(result.table, result.settings), RIDGE, 1, 2)
    assert comparison.sentence.startswith("Version 1 was too small to score.")
