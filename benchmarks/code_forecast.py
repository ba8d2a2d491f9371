"""Forecasts from PTX alone for the Titan X's 24 real applications, by what the learners may train on."""

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from benchmarks.common import against, data_folder, heading, row
from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.forecast import ask, choose
from perfkit.decisions.code.learners import LOSS
from perfkit.decisions.forecasting import read_curves
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Experiment, cross_validate_all, held_out_baselines
from perfkit.engine.task import holding_out
from perfkit.loading import load_table
from perfkit.settings import Settings

CODE = data_folder() / "code"
MOST_POWER_PCT = 5.4

curves = read_curves(load_table([CODE / "titanx_micro.csv", CODE / "titanx_real.csv"], Settings()))
origin = curves.grid.find({"mem_mhz": 3505, "freq_mhz": 975})
question = ask(curves, Corpus.of_paths([CODE / "titanx_kernels.zip"]), origin)
task = question.task
is_real = np.isin(np.array(task.app_names)[task.apps], pd.read_csv(CODE / "titanx_real.csv")["app"])
SETTINGS = {
    "all but its twins": [fold for fold in task.folds if is_real[fold.test].any()],
    "microbenchmarks": [holding_out("real", is_real)],
}

heading("trained on", "quantity", "forecast", "shares", "LSTM", "mean curve", "typical curve", "target")
for setting, folds in SETTINGS.items():
    experiments = [Experiment(task, learner, folds) for learner in question.learners.values()]
    scored = dict(zip(question.learners, cross_validate_all(Runner(), experiments), strict=True))
    outputs = {name: np.full(task.y.shape, np.nan) for name in ("forecast", "shares", "lstm")}
    for place, fold in enumerate(folds):
        chosen = choose(question, fold.train, {name: one.results[place] for name, one in scored.items()})
        outputs["forecast"][fold.test] = np.hstack(list(chosen.ratios.values()))
    outputs |= {name: one.predicted for name, one in scored.items()}
    baselines = held_out_baselines(task, folds)
    outputs |= {name: baselines[name].predicted for name in ("mean_curve", "typical_curve")}
    for quantity, truth in question.by_quantity(task.y[is_real]).items():
        errors = [LOSS.per_row(question.by_quantity(one[is_real])[quantity], truth).mean() for one in outputs.values()]
        most = MOST_POWER_PCT if quantity == "power" else errors[-1]
        row(setting, quantity, *(f"{error:.1f}%" for error in errors), against(f"{most:.1f}%", errors[0] < most))

# Eleven of the 24 are twins, so a median of the real applications alone is mostly theirs.
heading("typical curve of the other real applications", *question.quantities)
for setting, labels in {"with its twins": task.apps, "without them": task.groups}.items():
    typical = np.array([np.median(task.y[is_real & (labels != label)], axis=0) for label in labels[is_real]])
    pairs = zip(question.by_quantity(typical).values(), question.by_quantity(task.y[is_real]).values(), strict=True)
    row(setting, *(f"{LOSS.per_row(*pair).mean():.1f}%" for pair in pairs))

# What more knowledge than the code would give. Trees learn a program's power curve from its measured time curve.
time, power = question.by_quantity(task.y).values()
knowing_time = np.full(power.shape, np.nan)
for fold in SETTINGS["all but its twins"]:
    trees = ExtraTreesRegressor(100, random_state=0).fit(time[fold.train], power[fold.train])
    knowing_time[fold.test] = trees.predict(time[fold.test])
heading("power, given", "error")
hindsight = np.broadcast_to(np.median(power[is_real], axis=0), power.shape)
for given, predicted in {"the real applications' own median": hindsight, "its measured times": knowing_time}.items():
    row(given, f"{LOSS.per_row(predicted[is_real], power[is_real]).mean():.1f}%")
