from dataclasses import replace

import pytest

from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.models.settings import ModelSettings
from perfkit.runs import DataSettings, build_runs
from perfkit.runs.examples import example_source
from perfkit.settings import Settings
from perfkit.storage import SavedAnalysis
from perfkit.storage.scores import compare, to_saved
from perfkit.tables.reading import read

TABLE = read([example_source()])
APPS = build_runs(TABLE).app_names


def analysed(data=DataSettings(), **model):
    settings = Settings(data=data, model=ModelSettings(**{"model": "ridge", **model}))
    score = score_runs(Runner(), build_runs(TABLE, data), settings.model)
    scores = to_saved(ScoreReport(score))
    return score, SavedAnalysis("id", "name", "owner", 0, "data", "runs", "sha", settings.to_json(), "", scores, "1")


@pytest.mark.parametrize("families", [(), (tuple(APPS[:2]),)])
def test_saved_scores_get_the_same_test_as_live_ones(families):
    data = DataSettings(families=families)
    (before, a), (after, b) = analysed(data), analysed(data, log1p=False)
    result, live = compare(a, b), after.against(before)
    assert (result.test.change, result.test.p, result.test.units) == pytest.approx((live.change, live.p, live.units))
    assert result.differences.to_numpy().tolist() == [["log1p", "on", "off"]]
    assert list(result.errors.index) == APPS


def test_the_sentence_names_the_winner_either_way_round():
    a = analysed()[1]
    worse = replace(a, scores=replace(a.scores, per_app={app: 2 * error for app, error in a.scores.per_app.items()}))
    assert "A is closer on 5 of 5 applications, which is unlikely to be luck" in compare(a, worse).sentence
    assert "B is closer on 5 of 5" in compare(worse, a).sentence
    assert "Neither is ahead" in compare(a, a).sentence


def test_unlike_analyses_are_shown_but_not_tested():
    a = analysed()[1]
    for other, why in [
        (replace(a, sha256="another"), "different data"),
        (replace(a, scores=replace(a.scores, verdict="invalid_data")), "invalid"),
        (analysed(DataSettings(target="cpi"))[1], "different targets"),
        (analysed(DataSettings(exclude_apps=(APPS[0],)))[1], "different runs"),
    ]:
        result = compare(a, other)
        assert result.test is None
        assert why in result.sentence
        assert len(result.errors) == len(APPS)


def test_twins_held_apart_are_not_called_a_new_application():
    together, apart = analysed()[1], analysed(DataSettings(twins="apart"))[1]
    assert compare(together, together).sentence.startswith("On a new application, A is")
    assert compare(together, apart).sentence.startswith("On these applications, A is")
