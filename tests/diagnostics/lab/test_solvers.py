import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.diagnostics.lab.solvers import common_losses, compare_solvers
from perfkit.diagnostics.lab.timing import growth_exponent
from perfkit.diagnostics.lab.trials import Trials, with_solver
from perfkit.engine.compute import MemoryCache, Runner
from perfkit.engine.score import score_runs
from perfkit.engine.task import HeldOut
from perfkit.models.net import SOLVERS
from perfkit.models.net.solvers import descent
from perfkit.models.settings import PRESETS, ModelSettings
from perfkit.runs.examples import example_source, simulate
from perfkit.views.charts import lab as charts


def test_each_error_is_what_adopting_the_solver_gives_and_adopting_trains_nothing(runs):
    comparison = compare_solvers(Runner(), runs, PRESETS["naive"])
    idle = Runner().reporting(lambda progress: pytest.fail("trained again"))
    assert list(comparison.solvers) == list(SOLVERS)
    for solver, measures in comparison.solvers.items():
        adopted = with_solver(PRESETS["naive"], solver)
        assert measures.score.error_pct == measures.net_alone.error_pct == score_runs(idle, runs, adopted).error_pct
        assert measures.spread.mean() > 0, "one seed has no spread, so more must have been trained"
    assert compare_solvers(idle, runs, with_solver(PRESETS["naive"], "sgd")).table().equals(comparison.table())


def test_the_figures_agree_with_the_curves_and_the_size_of_the_net(runs):
    comparison = compare_solvers(Runner(), runs, ModelSettings())
    weights, common = 8 * comparison.trials.parameters, common_losses(comparison.trials)
    arrays = {name: measures.state_bytes // weights for name, measures in comparison.solvers.items()}
    assert (arrays["sgd"], arrays["adam"], arrays["ademamix"]) == (1, 2, 3)
    assert arrays["lbfgs"] > 20
    for name, measures in comparison.solvers.items():
        for curve, step, loss in zip(comparison.trials.curves[name], measures.to_common, common, strict=True):
            assert curve[int(step) - 1] <= loss < curve[: int(step) - 1].min(initial=np.inf)
    assert comparison.awards["memory"].best == "sgd"
    assert "5 applications are too few" in comparison.summary
    assert "constant" not in comparison.summary
    wild = {name: replace(m, score=HeldOut.of_all(m.score.task, runs.y + 1)) for name, m in comparison.solvers.items()}
    assert "no solver beats a constant" in replace(comparison, solvers=wild).summary
    lowest = comparison.curves().groupby("solver")["loss"].min()
    assert (lowest[list(SOLVERS)] <= comparison.common_loss).all()
    assert "invalid" in replace(comparison, runs=replace(runs, impossible_kept=True)).summary


def test_the_common_loss_ignores_a_net_that_diverged():
    curves = {"a": [np.array([3.0, 1.0]), np.array([4.0])], "b": [np.array([2.0, 2.5]), np.empty(0)]}
    assert common_losses(Trials(1, 1, curves, {})).tolist() == [2.0, 4.0]


def test_a_diverging_solver_is_counted_and_everything_still_renders(runs, monkeypatch):
    monkeypatch.setattr(descent, "RATE", 1e3)
    comparison = compare_solvers(Runner(cache=MemoryCache()), runs, replace(PRESETS["naive"], model="ridge", hidden=3))
    figures = comparison.solvers["sgd"].figures()
    assert figures["diverged"] == figures["nets"] == 25
    assert np.isnan(figures["ms_to_common_loss"])
    assert "sgd" not in (comparison.awards["overall"].best, *comparison.awards["overall"].level_with)
    assert charts.loss_curves(comparison).to_dict()["layer"]


def test_the_growth_exponent():
    assert growth_exponent((10, 100, 1000), (3e2, 3e4, 3e6)) == pytest.approx(2)


def test_the_command_prints_a_table_or_strict_json(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_bytes(example_source().data)
    plain = CliRunner().invoke(main, ["solvers", str(path), "--jobs", "1"])
    result = CliRunner().invoke(main, ["solvers", str(path), "--jobs", "1", "--json", "--growth"])
    document = json.loads(result.stdout, parse_constant=pytest.fail)
    assert [row["solver"] for row in document["solvers"]] == [row["solver"] for row in document["growth"]] == [*SOLVERS]
    assert set(document["best"]) == {"overall", "speed", "memory", "convergence", "stability"}
    assert all(len(row["step_ms"]) == len(row["parameters"]) == 4 for row in document["growth"])
    assert document["summary"] in plain.stdout
    assert all(award["rule"] in plain.stdout for award in document["best"].values())


def test_the_command_explains_too_few_applications(tmp_path):
    simulate(2).to_csv(tmp_path / "two.csv", index=False)
    result = CliRunner().invoke(main, ["solvers", str(tmp_path / "two.csv"), "--jobs", "1"])
    assert result.exit_code == 2
    assert "needs at least 3" in result.stderr
