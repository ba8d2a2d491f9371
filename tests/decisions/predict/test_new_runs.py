import numpy as np
import pandas as pd
import pytest

from perfkit import fit
from perfkit.errors import PerfkitError
from perfkit.models.settings import ModelSettings
from perfkit.runs import DataSettings
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from perfkit.tables.table import ReadOptions

TIMES = ["runtime_s", "wall_A", "wall_B", "wall_C", "wall_D"]


def ridge(frame, read=ReadOptions(), **data):
    return fit(frame, Settings(read, DataSettings(**data), ModelSettings(model="ridge")))


def predicted(model, frame):
    return model.predict(frame).frame["predicted"].to_numpy()


def summed(frame):
    return frame.assign(**frame.filter(like="PAPI").mul(frame["ncore"], axis=0))


def powered(frame):
    return frame.assign(power_w=20 + 10 * frame["PAPI_TOT_INS"] / frame["runtime_s"] / 1e9)


def test_labelled_runs_report_their_error_in_the_users_units(model, new):
    result = model.predict(new)
    frame, wall = result.frame, new[TIMES[1:]].median(axis=1)
    off = 100 * (frame["predicted"] / wall - 1).abs()
    np.testing.assert_allclose(frame["measured"], wall)
    np.testing.assert_allclose(result.per_app["error_pct"], off.groupby(new["app"], sort=False).mean())
    assert off.mean() < model.card.baseline_error_pct
    assert f"On 2 new applications it is {off.mean():.1f}% off" in result.summary
    assert ((frame["low"] < frame["predicted"]) & (frame["predicted"] < frame["high"])).all()
    assert (model.predict(new, 50).frame["high"] < frame["high"]).all()


def test_training_applications_are_named_and_kept_apart(model, new):
    result = model.predict(pd.concat([new, simulate().head(8)]))
    assert result.per_app.set_index("app")["in_training"].to_dict() == {"weather": "no", "plasma": "no", "ocean": "yes"}
    assert "On 2 new applications" in result.summary
    assert "On 1 training application" in result.summary
    assert any(note.startswith("ocean was in training") for note in result.notes)


@pytest.mark.parametrize(
    "change",
    [
        lambda new: new.drop(columns=[*TIMES, "app"]),
        lambda new: new.assign(**dict.fromkeys(TIMES, "to do")),
        lambda new: new.assign(runtime_s=["pending", *new["runtime_s"][1:]]),
        lambda new: new.assign(**new[TIMES] * 7),
        lambda new: new.rename(columns=str.lower),
        lambda new: new.rename(columns=lambda name: name.upper().replace("_", " ")),
        lambda new: new.rename(columns={"PAPI_TOT_CYC": "cycles:u", "PAPI_BR_MSP": "branch-misses"}),
        lambda new: new[new.columns[::-1]].assign(freq_mhz=900, comment="x"),
    ],
)
def test_predictions_do_not_depend_on_labels_spelling_or_other_columns(model, new, change):
    np.testing.assert_allclose(predicted(model, change(new)), predicted(model, new), rtol=1e-12)


def test_another_collectors_event_is_announced(model, new):
    notes = model.predict(new.rename(columns={"PAPI_BR_MSP": "branch-misses"})).notes
    assert any(note.startswith("Took branch-misses as PAPI_BR_MSP") for note in notes)


def test_a_wall_time_under_another_name_keeps_its_unit(model, new):
    frame = model.predict(new.drop(columns=TIMES).assign(time_ms=new["runtime_s"] * 1000)).frame
    np.testing.assert_allclose(frame["measured"], new["runtime_s"])


def test_a_row_alone_is_predicted_as_it_is_in_company(model, new):
    alone = [predicted(model, new.drop(columns=[*TIMES, "app"]).iloc[[row]])[0] for row in (0, 7, 15)]
    np.testing.assert_allclose(alone, predicted(model, new)[[0, 7, 15]], rtol=1e-12)


def test_the_models_clock_and_divisor_are_used_rather_than_a_new_guess(new):
    per_rank, added = ridge(simulate()), ridge(summed(simulate()), peak_ghz=3.0)
    assert (added.card.divisor, added.card.peak_ghz) == ("cores", 3.0)
    # Eta differs only by a constant factor between the two, which cancels in the runtime.
    alone = summed(new).drop(columns=TIMES).iloc[[3]]
    np.testing.assert_allclose(predicted(added, alone), predicted(per_rank, new)[3], rtol=1e-9)
    with pytest.raises(PerfkitError, match="ncore"):
        added.predict(alone.drop(columns="ncore"))


def test_what_a_collector_states_about_summed_counts_is_believed(model, new):
    result = model.predict(summed(new).assign(count_scope="summed"))
    np.testing.assert_allclose(result.frame["predicted"], predicted(model, new), rtol=1e-6)
    assert any("as the collector states" in note for note in result.notes)


def test_an_empty_clock_is_not_replaced_by_the_assumed_one(new):
    model = ridge(simulate().assign(freq_mhz=2500))
    with pytest.raises(PerfkitError, match="no usable clock"):
        model.predict(new.assign(freq_mhz=np.nan))
    assert "outside the training range: freq_mhz" in model.predict(new.assign(freq_mhz=2600)).frame["warning"][0]


def test_cpi_needs_no_cycles(new):
    result = predicted(ridge(simulate(), target="cpi"), new.drop(columns=["PAPI_TOT_CYC", *TIMES]))
    np.testing.assert_allclose(result, new["PAPI_TOT_CYC"], rtol=0.5)


def test_power_needs_a_wall_time_for_its_features(new):
    model = ridge(powered(simulate()), target="power_w")
    np.testing.assert_allclose(predicted(model, new), powered(new)["power_w"], rtol=0.25)
    with pytest.raises(PerfkitError, match="needs: “runtime_s”"):
        model.predict(new.drop(columns=TIMES))


def test_every_lacking_column_is_named(model, new):
    with pytest.raises(PerfkitError, match="lacks columns") as caught:
        model.predict(new.drop(columns=["PAPI_TOT_CYC", "PAPI_L2_DCM", "size", "PAPI_FP_OPS"]))
    assert all(name in caught.value.cause for name in ("PAPI_TOT_CYC", "PAPI_L2_DCM", "size"))
    assert "PAPI_FP_OPS" not in caught.value.cause  # one training application had none either


def test_missing_and_outlying_features_warn_on_their_own_rows(model):
    frame = simulate().head(4).astype({"PAPI_L2_DCM": float})
    frame.loc[1, "PAPI_L2_DCM"], frame.loc[2, "ncore"] = np.nan, 4096
    warnings = model.predict(frame).frame["warning"].tolist()
    assert warnings == ["", "missing: L2 misses per instruction", "outside the training range: ncore", ""]
    for lacking in frame.assign(PAPI_L2_DCM=np.nan), frame.drop(columns="PAPI_FP_OPS"):
        assert model.predict(lacking).frame["warning"].str.contains("missing").all()


def test_a_category_that_training_never_saw_warns(new):
    model = ridge(simulate().assign(compiler=["gcc", "icx"] * 20))
    warnings = model.predict(simulate().head(3).assign(compiler=["gcc", "clang", ""])).frame["warning"].tolist()
    assert warnings == ["", "outside the training range: compiler", "missing: compiler"]


def test_impossible_counts_are_treated_as_in_training(model, new):
    spoilt, gaps = new.astype({"PAPI_L2_DCM": float}), new.astype({"PAPI_L2_DCM": float})
    spoilt.loc[[0, 1], "PAPI_L2_DCM"], gaps.loc[[0, 1], "PAPI_L2_DCM"] = [-5, 2.0**64 - 4096], np.nan
    spoilt.loc[2, "PAPI_TOT_CYC"] = 0
    spoilt.loc[3, "PAPI_TOT_INS"] *= 100
    result = model.predict(spoilt)
    np.testing.assert_allclose(result.frame["predicted"][:2], predicted(model, gaps)[:2])
    assert result.frame["predicted"].isna().tolist() == [False, False, True, True] + [False] * 12
    assert "impossible count: PAPI_L2_DCM" in result.frame["warning"][0]
    assert result.frame["warning"][2] == "not predicted: no usable cycle count"
    assert "line 5: impossible" in " ".join(result.notes)


def test_text_in_a_counter_names_its_line(model, new):
    with pytest.raises(PerfkitError, match=r"line 4.*PAPI_L2_DCM.*oops"):
        model.predict(new.assign(PAPI_L2_DCM=[1, 2, "oops", *new["PAPI_L2_DCM"][3:]]))


def test_samples_are_folded_as_they_were_in_training(new):
    def halves(frame):
        frame = frame.drop(columns=TIMES[1:])
        return pd.concat([frame.assign(**frame.filter(like="PAPI") / 2, rank=rank) for rank in (0, 1)])

    model = ridge(halves(simulate()), ReadOptions(fold_by=("app", "size", "ncore")))
    assert len(model.predict(halves(new)).frame) == len(new)
    assert "training folded by" in model.predict(new.drop(columns="app")).new.data.table.notes[-1]


def test_a_model_of_invalid_or_simulated_data_says_so(new):
    frame, measured = simulate().drop(columns="data_origin"), new.drop(columns="data_origin")
    assert set(ridge(frame).predict(measured).frame["model_warning"]) == {""}
    assert set(ridge(simulate()).predict(measured).frame["model_warning"]) == {"fitted on simulated data"}
    result = ridge(frame.assign(PAPI_TOT_INS=frame["PAPI_TOT_INS"] * 50)).predict(measured)
    assert set(result.frame["model_warning"]) == {"fitted on invalid data"}
    assert "Do not believe" in result.notes[0]


def test_measured_applications_that_were_left_out_are_predicted_as_scoring_predicts_them(data):
    path = data / "tables" / "parsec_a15.csv"
    for target in ("eta", "cpi", "power_w"):
        held_out = ridge(path, target=target).card.held_out[0]
        per_app = ridge(path, target=target, exclude_apps=(held_out.app,)).predict(path).per_app.iloc[0]
        assert (per_app["app"], per_app["in_training"]) == (held_out.app, "no")
        assert per_app["error_pct"] == pytest.approx(held_out.error_pct)


def test_paths_are_read_as_they_were_in_training(new, tmp_path):
    for folder, frame in ("old", simulate()), ("new", new):
        for size, runs in frame.groupby("size"):
            (tmp_path / folder / str(size)).mkdir(parents=True)
            runs.drop(columns="size").to_csv(tmp_path / folder / str(size) / "runs.csv", index=False)
    model = ridge(tmp_path / "old", ReadOptions(pattern="{size}/runs.csv"))
    np.testing.assert_allclose(np.sort(predicted(model, tmp_path / "new")), np.sort(predicted(model, new)))
    with pytest.raises(PerfkitError, match=r"“size”.*paths like \{size\}/runs.csv"):
        model.predict(tmp_path / "new" / "1" / "runs.csv")


def test_a_job_that_did_not_complete_gets_no_prediction_from_its_partial_counts(model, new):
    result = model.predict(new.assign(job_state=["TIMEOUT", *["COMPLETED"] * (len(new) - 1)]))
    assert result.frame.loc[0, ["predicted", "measured"]].isna().all()
    np.testing.assert_allclose(result.frame["predicted"][1:], predicted(model, new)[1:])
    assert any("not completed: TIMEOUT" in warning for warning in result.warnings)


def test_a_model_that_needs_no_counts_predicts_an_unfinished_job_but_ignores_its_time(new):
    columns = ["app", "ncore", "runtime_s"]
    model = ridge(simulate()[columns])
    result = model.predict(new[columns].assign(state=["RUNNING", *["COMPLETED"] * (len(new) - 1)]))
    np.testing.assert_allclose(result.frame["predicted"], predicted(model, new[columns]))
    assert result.frame["measured"].isna().tolist() == [True] + [False] * (len(new) - 1)
    assert any("1 run whose job did not complete" in note for note in result.notes)
