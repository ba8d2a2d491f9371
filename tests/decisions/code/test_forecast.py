"""PTX and lists, their shares, and forecasts from them. All but the last test run as if without the extra."""

import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.forecast import forecast_from_code
from perfkit.decisions.code.learners import Programs, intensities
from perfkit.decisions.code.shares import find_mix
from perfkit.decisions.forecasting import read_curves
from perfkit.decisions.tuning import sweep_of_table
from perfkit.decisions.tuning.example import simulate_sweep
from perfkit.engine.compute import Runner
from perfkit.loading import load, load_table
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from perfkit.tables.table import Source
from tests.decisions.code.programs import write_kernels
from tests.made_up import written

PTX = b"""// a comment; with a semicolon
.version 7.0
.extern .func (.param .b32 out) vprintf (.param .b64 a, .param .b64 b);
.visible .entry scale(.param .u64 p)
.maxntid 256, 1, 1
{
    .reg .pred %p<2>;
    .loc 1 2 3
    ld.param.u64 %rd1, [p]; /* two
    lines */ @!%p1 bra $L__done;
    { .param .b32 r;
      ld.global.nc.v2.f32 {%f1, %f2}, [%rd1];
    }
    fma.rn.f64 %fd1, %fd2,
        %fd3, %fd4;
$L__done:
    ret;
}
"""


@pytest.fixture(autouse=True)
def without_the_extra(request, monkeypatch):
    if not request.node.get_closest_marker("code"):
        monkeypatch.setattr("perfkit.decisions.code.find_spec", lambda name: None)
        monkeypatch.setitem(sys.modules, "perfkit.decisions.code.lstm", None)


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def forecast(runs, folder, **goal):
    curves = read_curves(load_table(runs, Settings()))
    return forecast_from_code(Runner(), curves, Corpus.of_paths([folder]), curves.usual_origin, **goal)


def test_ptx_and_a_list_give_the_same_tokens_and_bad_files_are_named_with_their_line():
    files = {
        "a.ptx": PTX,
        "b.ops": b"# by hand\r\nld.param.u64\r\nbra.uni\nld.global.f32 %f1, [x];\n\nfma.f64\nret",
        "cut.ptx": PTX[:-3],
        "typo.ptx": PTX.replace(b"fma", b"?ma"),
        "typo.ops": b"ret\n12 34",
    }
    corpus = Corpus.of_sources([Source(name, content) for name, content in files.items()])
    assert corpus.tokens("a") == corpus.tokens("b") == ["ld.param.u64", "bra", "ld.global.f32", "fma.f64", "ret"]
    places = [note.split(": ")[:2] for note in corpus.notes]
    assert places == [["Skipped cut.ptx", "line 6"], ["Skipped typo.ptx", "line 14"], ["Skipped typo.ops", "line 2"]]
    shares = find_mix(corpus).shares.loc["a"]
    assert shares[shares > 0].to_dict() == {
        "moves": 0.2,
        "loads": 0.2,
        "double precision": 0.2,
        "branches and calls": 0.4,
    }


def test_a_folder_and_its_zip_name_the_same_programs(tmp_path):
    for name in "all/one/a.ops", "all/one/deep/b.ops", "all/two.v2.ops", "all/one/a.c":
        (tmp_path / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "code" / name).write_text("ret")
    shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "code")
    for path in "code", "packed.zip":
        corpus = Corpus.of_paths([tmp_path / path])
        assert {name: len(entries) for name, entries in corpus.programs.items()} == {"one": 2, "two.v2": 1}
        assert "a.c" in corpus.notes[0]


def test_limits_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("perfkit.decisions.code.corpus.MOST_INSTRUCTIONS", 300)
    write_kernels(tmp_path)
    assert "limit of 300" in run("code", "shares", tmp_path).stderr
    monkeypatch.setattr("perfkit.decisions.code.corpus.MOST_FILE_BYTES", 10)
    assert "larger than the limit" in run("code", "shares", tmp_path).stderr


def test_what_needs_the_extra_says_how_to_install_it(tmp_path):
    (tmp_path / "a.ll").write_text("")
    for words in ("train", "--analysis", "dominance", "--run", "r"), ("test", "--run", "r"), ("shares",):
        result = run("code", *words, tmp_path)
        assert result.exit_code == 2
        assert "pip install 'perfkit[code]'" in result.stderr


def test_a_kernel_with_no_run_gets_ratios_and_a_pick(tmp_path):
    runs = written(write_kernels(tmp_path / "code"), tmp_path / "runs.csv")
    result = run("forecast", runs, "--code", tmp_path / "code", "--json", "-o", tmp_path / "out.csv", "--jobs", 1)
    answer = json.loads(result.stdout)
    time = answer["quantities"]["runtime"]
    assert max(time["error_pct"], time["shares_pct"]) < time["typical_curve_pct"] / 2
    assert time["lstm_pct"] is None
    assert "perfkit[code]" in result.stderr
    (new,) = answer["new"]
    assert (new["app"], new["configuration"]) == ("fresh", {"freq_mhz": 1000})
    assert new["runtime_ratio"] == pytest.approx(1.25, rel=0.1)
    rows = pd.read_csv(tmp_path / "out.csv").query("app == 'fresh' and pick")
    assert rows.set_index("quantity")["predicted"]["energy"] == pytest.approx(new["energy_ratio"])
    strict = run("forecast", runs, "--code", tmp_path / "code", "--max-slowdown", 2, "--jobs", 1)
    assert "fresh: stay at 2000 MHz" in strict.stdout
    assert "--save" in run("forecast", runs, "--code", tmp_path / "code", "--save", tmp_path / "f").stderr


def test_the_trees_are_given_the_work_per_memory_access():
    listed = "ld.global.f32\n" * 6 + "st.global.f32\n" * 3 + "fma.f64\n" * 79 + "add.s32\nmov.u32\n" * 6
    corpus = Corpus.of_sources([Source("a.ops", listed.encode()), Source("b.ops", b"sin.f32")])
    mixed, without_accesses = np.exp(intensities(Programs.of(corpus).features))
    assert mixed == pytest.approx([0.1, 8, 0.1, 0.1, 1.3, 9.2, 100])
    assert without_accesses == pytest.approx([1, 1, 101, 1, 1, 101, 1])


def test_code_of_other_names_is_refused(tmp_path):
    write_kernels(tmp_path / "code")
    result = run("forecast", written(simulate(), tmp_path / "runs.csv"), "--code", tmp_path / "code")
    assert result.exit_code == 2
    assert "both runs and code" in result.stderr


def test_shares_become_features_of_score_and_tune(tmp_path):
    tables = {"app": simulate(), "matrix": simulate_sweep(3)}
    for column, table in tables.items():
        (tmp_path / column).mkdir()
        for number, name in enumerate(table[column].unique()):
            (tmp_path / column / f"{name}.ops").write_text("ld.global.f32\n" * (1 + number) + "fma.f32\n" * 9)
        given = written(table, tmp_path / f"{column}-runs.csv")
        assert run("code", "shares", tmp_path / column, given, "-o", tmp_path / f"{column}.csv").exit_code == 0
    joined = pd.read_csv(tmp_path / "app.csv")
    assert len(joined) == len(tables["app"])
    assert joined["code_loads_share"][0] == pytest.approx(0.1)
    assert "code_loads_share" in repr(load(tmp_path / "app.csv", Settings()).runs.features)
    assert "code_loads_share" in sweep_of_table(load_table(tmp_path / "matrix.csv", Settings())).features


@pytest.mark.code
def test_neither_learner_nor_the_choice_sees_an_application_or_its_twin(tmp_path):
    runs = write_kernels(tmp_path, apps=6)
    (tmp_path / "double.ops").write_text((tmp_path / "k00x.ops").read_text().replace("fma.f32", "fma.f64"))
    twin = runs.query("app == 'k00x'").assign(app="double", runtime_s=[90, 70, 65])
    before = forecast(pd.concat([runs, twin]), tmp_path)
    runs.loc[(runs["app"] == "k00x") & (runs["freq_mhz"] == 1000), "runtime_s"] *= 3
    after = forecast(pd.concat([runs, twin.assign(runtime_s=[400, 90, 65])]), tmp_path)
    held = np.isin(np.array(before.question.task.app_names)[before.question.task.apps], ["k00x", "double"])
    assert {"forecast", "shares", "lstm", "typical_curve"} <= before.held_out.keys()
    for name, predicted in before.held_out.items():
        np.testing.assert_array_equal(predicted[held], after.held_out[name][held])
    assert not np.allclose(before.held_out["lstm"][~held], after.held_out["lstm"][~held])
    assert before.errors("runtime")["lstm"] < before.errors("runtime")["typical_curve"]
