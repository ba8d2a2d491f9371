import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.runs import build_runs
from perfkit.runs.examples import example_source, simulate
from perfkit.settings import Settings
from perfkit.storage import Store
from perfkit.storage.scores import drift, to_saved
from perfkit.tables.reading import read
from perfkit.tables.table import Source
from perfkit.wording import percent
from tests.storage.samples import ADA

RIDGE = Settings().with_options(model="ridge")


def scored(settings, sources=(example_source(),)):
    runs = build_runs(read(sources, settings.read), settings.data)
    return score_runs(Runner(), runs, settings.model)


def saved(store, **guessed_then):
    """An analysis of RIDGE, saved by a perfkit that guessed what these options state."""
    scores = to_saved(ScoreReport(scored(RIDGE.with_options(**guessed_then))))
    upload = store.add_upload("runs.csv", [example_source()], ADA)
    return store.analysis(store.save_analysis(upload, "First try", RIDGE.to_json(), "", scores, ADA).id)


def reasons(found):
    return {reason.code: reason.text for reason in found.reasons}


def test_an_analysis_keeps_its_resolved_roles_apart_from_the_users_own(store):
    analysis = saved(store)
    assert analysis.scores.resolved.roles["PAPI_TOT_CYC"] == "cycles"
    assert Settings.from_json(analysis.settings).data.roles == ()
    assert drift(analysis, RIDGE, scored(RIDGE)) is None
    assert store.analysis("no such id") is None


def test_a_corrected_role_is_named_beside_both_scores(store):
    analysis, score = saved(store, roles={"PAPI_L2_DCM": "ignored"}), scored(RIDGE)
    found = drift(analysis, RIDGE, score)
    assert list(reasons(found)) == ["role"]
    assert "PAPI_L2_DCM (ignored → counter)" in reasons(found)["role"]
    assert percent(analysis.scores.error_pct) in found.sentence
    assert percent(score.error_pct) in found.sentence
    assert not found.by_choice


@pytest.mark.parametrize(
    ("then", "code", "words"),
    [
        ({"target": "cpi"}, "target", "was cycles per instruction, and is now clock efficiency"),
        ({"exclude_apps": ["ocean"]}, "runs", "32 runs, and this uses 40. Newly scored: ocean"),
        ({"log1p": False}, "arithmetic", "roles, features and runs are the same"),
    ],
)
def test_other_causes_are_named(store, then, code, words):
    assert words in reasons(drift(saved(store, **then), RIDGE, scored(RIDGE)))[code]


def test_other_runs_of_the_same_number_are_noticed(store):
    analysis = saved(store, exclude_rows=[1])
    found = drift(analysis, RIDGE, scored(RIDGE.with_options(exclude_rows=[2])))
    assert reasons(found) == {"runs": "As many runs are used, but not the same ones."}


def test_the_users_own_changes_are_told_apart(store):
    now = RIDGE.with_options(log1p=False, roles={"PAPI_L2_DCM": "ignored"})
    found = drift(saved(store), now, scored(now))
    assert found.by_choice
    assert list(reasons(found)) == ["settings"]
    assert "log1p on → off" in reasons(found)["settings"]


def test_an_analysis_of_release_1_has_no_resolved_roles_and_says_what_it_can(tmp_path):
    store = Store(shutil.copytree(Path(__file__).parents[1] / "migrations" / "store-v1", tmp_path / "old"))
    (analysis,) = store.analyses()
    settings = Settings.from_json(analysis.settings)
    score = scored(settings, store.open(analysis.dataset_id, ADA).sources)
    assert analysis.scores.resolved is None
    assert drift(analysis, settings, score) is None
    moved = replace(analysis, scores=replace(analysis.scores, error_pct=2 * score.error_pct))
    assert list(reasons(drift(moved, settings, score))) == ["model"]


def test_twins_that_were_held_out_apart_are_named_as_the_reason(store):
    frame = simulate()
    both = pd.concat([frame, frame[frame["app"] == "ocean"].assign(app="copy")])
    sources = (Source("runs.csv", both.to_csv(index=False).encode()),)
    then = to_saved(ScoreReport(scored(RIDGE.with_options(twins="apart"), sources)))
    assert "groups" in reasons(drift(replace(saved(store), scores=then), RIDGE, scored(RIDGE, sources)))
