"""The exported script is run, and must get perfkit's error."""

import ast
import io
import json
import re
import runpy
import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from perfkit import PerfkitError
from perfkit.cli import main
from perfkit.engine.score import effective_members
from perfkit.models import weighing
from perfkit.models.members import members_of
from perfkit.models.script import EVEN_SAMPLE, IN_ORDER
from perfkit.models.settings import MODEL_TITLES, ModelSettings
from perfkit.models.training_set import TrainingSet, in_order
from perfkit.runs.examples import simulate, simulate_energy
from tests.made_up import ODD_NAMES


@pytest.fixture(scope="module")
def frame():
    runs = simulate()
    runs = runs[runs.app.isin(runs.app.unique()[:4])].reset_index(drop=True)
    runs.loc[::5, "PAPI_L2_DCM"] = np.nan
    return runs


@pytest.fixture
def run(tmp_path, capsys):
    def printed_error(exported):
        exported.save(tmp_path / "script.py")
        names = runpy.run_path(str(tmp_path / "script.py"))
        last = capsys.readouterr().out.splitlines()[-1]
        return float(re.fullmatch(r"Held-out error: ([\d.]+)%", last)[1]), names

    return printed_error


def spread_over_seeds(score):
    """The range of the errors that the same model has with each of its nets alone."""
    runs = score.runs
    by_seed = np.empty((score.settings.seeds, len(runs.y)))
    net = next(member for member in effective_members(runs, score.settings) if hasattr(member, "net"))
    held = [runs.group_codes == code for code in np.unique(runs.group_codes)]
    sets = [TrainingSet(runs.x[~rows], runs.y[~rows], runs.group_codes[~rows], runs.is_config) for rows in held]
    for rows, fitted in zip(held, net.fit_many(sets, lambda: None), strict=True):
        by_seed[:, rows] = fitted.by_seed(runs.x[rows])
    return np.ptp([100 * np.abs(10 ** (runs.y - one) - 1).mean() for one in by_seed])


CHOICES = [{"preset": "naive"}, {"preset": "textbook"}, *({"model": name} for name in MODEL_TITLES)]


@pytest.mark.parametrize("options", CHOICES, ids=str)
def test_each_preset_and_family(frame, run, options):
    exported = perfkit.export(frame, seeds=3, **options)
    settings = exported.score.settings
    has_lbfgs = settings.uses_net and settings.solver == "lbfgs"
    error, _ = run(exported)
    assert error == pytest.approx(exported.error_pct, abs=spread_over_seeds(exported.score) if has_lbfgs else 1e-3)
    imported = re.findall(r"^(?:from|import) (\w+)", exported.script, re.MULTILINE)
    assert set(imported) <= {"collections", "pathlib", "warnings", "numpy", "pandas", "sklearn"}


@pytest.mark.parametrize("seed", range(6))
def test_support_vectors_stop_where_perfkits_do(run, seed):
    exported = perfkit.export(simulate(seed=seed), model="svr")
    _, names = run(exported)
    assert names["errors"].mean() == pytest.approx(exported.error_pct, abs=1e-8)


@pytest.mark.slow
def test_the_blend_and_several_layers_are_exact_without_lbfgs(frame, run):
    exported = perfkit.export(frame, solver="adam", seeds=1, hidden=(6, 4))
    assert run(exported)[0] == pytest.approx(exported.error_pct, abs=1e-3)


@pytest.mark.parametrize(("apps", "blocks"), [(15, 4), (16, 2)])
def test_the_script_weighs_a_member_on_the_same_blocks(apps, blocks):
    names, random = {"np": np}, np.random.default_rng(0)
    exec("\n".join([*weighing.SCRIPT_IMPORTS, EVEN_SAMPLE, IN_ORDER, weighing.SCRIPT]), names)
    runs = in_order(TrainingSet(random.random((apps, 1)), random.random(apps), np.arange(apps), np.zeros(1, bool)))
    member, guesses = members_of(ModelSettings())[-1], {}  # with no configuration, it is the median

    def median(x, y, groups, new, columns):
        guesses[y.tobytes()] = np.median(y)
        return np.median(y)

    names["weigh"]([median], runs.x, runs.y, runs.groups, weighing.inner_cv_of(member).blocks, apps)
    ((misses, _),) = weighing.inner_cv_errors(member, [runs], lambda: None)
    assert len(guesses) == blocks
    assert misses + runs.y == pytest.approx(np.array(list(guesses.values()))[runs.groups % blocks])


@pytest.mark.parametrize(
    "options",
    [
        {"divisor": "cores"},
        {"target": "cpi", "log1p": False, "exclude_rows": [2]},
        {"target": "power_w", "roles": {"freq_mhz": "config_category"}, "formulas": ["f = 1 / freq_mhz"]},
        {"target": "edp = power_w * runtime_s ** 2", "formulas": ["m = max(log(PAPI_TOT_INS), 9**2 / 4)"]},
        {"formulas": lambda table: np.log(table[["PAPI_TOT_INS"]]), "only_formulas": True},
    ],
)
def test_targets_and_formulas_give_the_same_features(run, options):
    table = simulate_energy()
    exported = perfkit.export(table, model="ridge", families=[list(table.app.unique()[:2])], **options)
    error, names = run(exported)
    np.testing.assert_allclose(names["x"], exported.score.runs.x, rtol=1e-12)
    assert error == pytest.approx(exported.error_pct, abs=1e-3)


def test_very_many_applications_and_runs_are_thinned_alike(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"app": [f"a{n}" for n in random.integers(0, 110, 1700)], "size": random.integers(1, 9, 1700)})
    table["runtime_s"] = table["size"] * random.uniform(1, 1.02, 1700)
    exported = perfkit.export(table, model="svr")
    assert "even_sample" in exported.script
    assert run(exported)[0] == pytest.approx(exported.error_pct, abs=1e-3)


def test_names_stay_data(frame, run):
    quotes = "'''\"\"\"]); raise SystemExit #{x}\\"
    odd = frame.replace({"app": dict(zip(frame.app.unique(), ODD_NAMES, strict=False))})
    odd = odd.rename(columns={"PAPI_L1_DCA": quotes, "PAPI_TLB_DM": "=cmd"})
    odd["mode"] = np.resize(["-O2", quotes, "NA"], len(odd))
    roles = {quotes: "counter", "=cmd": "counter", "mode": "config_category"}
    exported = perfkit.export(odd, model="ridge", roles=roles, formulas=[f"{quotes} = sqrt(`{quotes}`)"])
    error, names = run(exported)
    np.testing.assert_allclose(names["x"], exported.score.runs.x)
    assert error == pytest.approx(exported.error_pct, abs=1e-3)
    assert not any(isinstance(node, ast.Raise) for node in ast.walk(ast.parse(exported.script)))
    assert zipfile.ZipFile(io.BytesIO(exported.to_zip())).namelist() == ["held_out.py", "held_out-runs.csv"]


@pytest.mark.parametrize("options", [{"solver": "adamw"}, {"early_stopping": True}])
def test_what_scikit_learn_cannot_do_is_refused(frame, options):
    with pytest.raises(PerfkitError, match="cannot be written as a scikit-learn script"):
        perfkit.export(frame, model="net", seeds=1, hidden=2, **options)


def test_the_command_writes_both_files_and_overwrites_no_other_table(frame, tmp_path):
    def export(table, script):
        frame.to_csv(tmp_path / table, index=False)
        arguments = [str(tmp_path / table), "-o", str(tmp_path / script), "--model", "ridge", "--jobs", "1", "--json"]
        return CliRunner().invoke(main, ["export", *arguments])

    for _ in range(2):
        assert json.loads(export("runs.csv", "runs.py").stdout)["rows"] == len(frame)
    assert (tmp_path / "runs-runs.csv").is_file()
    assert "among the inputs" in export("my-runs.csv", "my.py").output
    assert "would overwrite" in export("runs.csv", "my.py").output
    assert (tmp_path / "my-runs.csv").read_text() == frame.to_csv(index=False)
