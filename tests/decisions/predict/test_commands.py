import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit import fit
from perfkit.cli import main

FORMAT1 = Path(__file__).parents[2] / "migrations" / "format1"
RUNS, NEW, BLEND = FORMAT1 / "runs.csv", FORMAT1 / "new.csv", FORMAT1 / "blend.perfkit"


def perfkit(*args, status=0):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def fit_args(folder, *options):
    return ["fit", RUNS, "-o", folder / "model", "--resume", folder / "run", "--jobs", 1, *options]


def killed(write, *args):
    command = [sys.executable, "-m", "tests.decisions.predict.dying", *map(str, (write, *args))]
    ended = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert ended.returncode == -signal.SIGKILL, ended.stderr


def losses(folder):
    return pd.read_csv(folder / "run" / "log.csv").drop(columns="seconds")


def test_fit_then_predict(tmp_path):
    fitted = perfkit("fit", RUNS, "-o", tmp_path / "model", "--jobs", 1)
    assert "5 applications can support a coverage of up to 83%" in fitted.stdout
    said = perfkit("predict", tmp_path / "model", NEW, "-o", tmp_path / "out.csv", "--coverage", 50)
    written, expected = pd.read_csv(tmp_path / "out.csv"), fit(RUNS).predict(NEW, 50)
    np.testing.assert_allclose(written[["predicted", "low", "high"]], expected.frame[["predicted", "low", "high"]])
    assert expected.summary in said.stdout
    assert "fitted on simulated data" in said.stdout
    assert "Features are missing in 8 runs" in said.stderr


def test_names_are_not_formulas_in_the_output(tmp_path):
    pd.read_csv(NEW).assign(app="=1+1").to_csv(tmp_path / "new.csv", index=False)
    perfkit("predict", BLEND, tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("'=1+1,")


def test_bad_input_exits_2_and_writes_nothing(tmp_path):
    out, cut = tmp_path / "out", tmp_path / "cut"
    cut.write_bytes(BLEND.read_bytes()[:50_000])
    for args, message in [
        (["predict", cut, NEW, "-o", out], "is damaged"),
        (["predict", NEW, BLEND, "-o", out], "not a perfkit model"),
        (["predict", tmp_path / "absent", NEW, "-o", out], "cannot be read"),
        (["predict", BLEND, FORMAT1 / "blend.csv", "-o", out], "PAPI_TOT_CYC"),
        (["predict", BLEND, cut, "-o", cut], "also an input"),
        (["fit", RUNS, "-o", out / "model"], "folder does not exist"),
        (["fit", RUNS, "-o", out, "--resume", tmp_path], "holds other files"),
        (["fit", NEW, "-o", out, "--resume", tmp_path / "run"], "needs at least 3"),
    ]:
        assert message in perfkit(*args, status=2).stderr
    assert list(tmp_path.iterdir()) == [cut]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(
    ("options", "deaths"),
    [
        # In the set-up; among the folds; then in the net's training, at a checkpoint and at a log.
        ([], [1, 8, 34, 15]),
        (["--model", "net", "--solver", "adam", "--seeds", 2, "--early-stopping"], [20]),
    ],
)
@pytest.mark.slow
def test_a_killed_fit_resumes_to_the_same_bytes(tmp_path, options, deaths):
    broken, unbroken = tmp_path / "broken", tmp_path / "unbroken"
    broken.mkdir()
    unbroken.mkdir()
    for write in deaths:
        killed(write, *fit_args(broken, *options))
        assert not (broken / "model").exists()
    folds = {file: file.stat().st_ino for file in broken.glob("run/folds/*.npz")}
    assert "goes on from its checkpoint" in perfkit(*fit_args(broken, *options)).stderr
    assert folds == {file: file.stat().st_ino for file in broken.glob("run/folds/*.npz")}  # none was fitted again
    assert not list(broken.rglob("*.partial"))
    perfkit(*fit_args(unbroken, *options))
    perfkit("fit", RUNS, "-o", tmp_path / "model", "--jobs", 1, *options)
    assert len({(folder / "model").read_bytes() for folder in (broken, unbroken, tmp_path)}) == 1
    assert losses(broken).equals(losses(unbroken))
    assert losses(broken)["epoch"].max() > 10


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_while_saving_leaves_the_old_model(tmp_path):
    shutil.copy(BLEND, tmp_path / "model")
    killed(1, "fit", RUNS, "-o", tmp_path / "model", "--model", "ridge", "--jobs", 1)
    assert (tmp_path / "model").read_bytes() == BLEND.read_bytes()


def test_a_folder_refuses_another_fit_and_outlives_damage(tmp_path):
    perfkit(*fit_args(tmp_path))
    whole, run = (tmp_path / "model").read_bytes(), tmp_path / "run"
    assert "other settings: seeds was 5" in perfkit(*fit_args(tmp_path, "--seeds", 2), status=2).stderr
    assert "other data" in perfkit(*fit_args(tmp_path, NEW), status=2).stderr
    for file in run / "checkpoint.npz", run / "log.csv", next(run.glob("folds/*.npz")):
        file.write_bytes(b"\xff broken")
    assert "checkpoint is damaged" in perfkit(*fit_args(tmp_path)).stderr
    assert (tmp_path / "model").read_bytes() == whole
    for setup, message in [('{"perfkit_run": 2}', "newer perfkit"), ("[", "damaged"), ("[]", "damaged")]:
        (run / "setup.json").write_text(setup)
        assert message in perfkit(*fit_args(tmp_path), status=2).stderr
