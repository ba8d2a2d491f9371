"""What was stored before a role was corrected still opens."""

from dataclasses import replace

import numpy as np
import pandas as pd

import perfkit
from perfkit.diagnostics.scored import ScoreReport
from perfkit.storage.scores import drift, to_saved
from perfkit.tables.table import Source
from perfkit.wording import percent
from tests.runs.test_misread_tables import MISREAD
from tests.storage.test_reopened import RIDGE, reasons, saved, scored

PATH = MISREAD / "hidden_rates.csv"
# The roles that release 1 guessed.
AS_METRICS = {"dram-bw": "metric", "GBS": "metric", "IO_MBS": "metric"}


def test_the_same_runs_stay_excluded_and_the_correction_stands_beside_both_scores(store):
    sources, settings = (Source(PATH.name, PATH.read_bytes()),), RIDGE.with_options(exclude_rows=[2, 7])
    then, now = scored(settings.with_options(roles=AS_METRICS), sources), scored(settings, sources)
    scores = to_saved(ScoreReport(then))
    found = drift(replace(saved(store), settings=settings.to_json(), scores=scores), settings, now)
    assert [row.row for row in now.runs.left_out] == [row.row for row in then.runs.left_out] == [1, 6]
    assert list(reasons(found)) == ["role"]
    assert all(f"{name} (metric → rate)" in reasons(found)["role"] for name in AS_METRICS)
    assert percent(then.error_pct) in found.sentence
    assert percent(now.error_pct) in found.sentence


def test_a_model_file_predicts_by_its_stored_roles(tmp_path):
    perfkit.fit(PATH, model="ridge", roles=AS_METRICS).save(tmp_path / "old.perfkit")
    model, frame = perfkit.Model.load(tmp_path / "old.perfkit"), pd.read_csv(PATH)
    predicted = model.predict(frame).frame["predicted"]
    assert not np.allclose(model.predict(frame.assign(GBS=frame["GBS"] * 3)).frame["predicted"], predicted)
