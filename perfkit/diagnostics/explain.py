"""Why one application was missed, and which features the model leans on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.diagnostics.checks.reach import reaches
from perfkit.engine.blend import Blend, shuffled_rows, weights_in
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Experiment, fit_all
from perfkit.engine.score import Score, effective_members, score_task
from perfkit.engine.task import application_folds, why_no_score
from perfkit.errors import PerfkitError
from perfkit.models.kinds.additive import AdditiveCosts, AdditiveMember
from perfkit.models.settings import ModelSettings
from perfkit.models.weighing import blended
from perfkit.runs import Runs
from perfkit.wording import count, listing, percent


@dataclass(frozen=True, eq=False)
class Explanation:
    sentences: tuple[str, ...]
    features: pd.DataFrame  # furthest out of range first


def explain(score: Score, app: str) -> Explanation:
    """Why the model missed this application: its gaps, its features out of range, and its nearest neighbour."""
    runs, reach = score.runs, reaches(score.runs)[app]
    own = runs.apps == app
    off = score.task.percent_off(score.predicted)[own]
    sentences = [
        f"{app} is {percent(float(np.abs(off).mean()))} off; the prediction of {runs.target.quantity} is too high in "
        f"{int((off > 0).sum()):,} of its {count(len(off), 'run')}."
    ]
    features = pd.DataFrame(
        {
            "feature": [feature.name for feature in runs.features],
            "its median": reach.median,
            "training lowest": reach.low,
            "training highest": reach.high,
            "runs out of range (%)": 100 * reach.outside,
            "runs filled in (%)": 100 * reach.filled,
        }
    ).iloc[np.lexsort((-reach.filled, -reach.outside, -reach.beyond))]
    outside = features.loc[features["runs out of range (%)"] > 0, "feature"]
    filled = features.loc[features["runs filled in (%)"] > 0, "feature"]
    sentences.append(
        f"It leaves the training range in {listing(outside, 3)}."
        if len(outside)
        else "It is within the training range."
    )
    if len(filled):
        sentences.append(f"Missing counters were filled in for {listing(filled, 3)}.")
    if reach.nearest:
        theirs, mine = (np.median(10 ** runs.y[rows]) for rows in (runs.apps == reach.nearest, own))
        sentences.append(
            f"By its counters it is most like {reach.nearest}, whose median {runs.target.words} is {theirs:.3g} "
            f"against its own {mine:.3g}."
        )
    return Explanation(tuple(sentences), features)


BASE = "base"


@dataclass(frozen=True, eq=False)
class CostTerms:
    """One application as a stack of additive costs, fitted without it.

    Values are means over the application's runs, and add up to `predicted`.
    """

    app: str
    quantity: str  # what the terms add up to
    frame: pd.DataFrame  # term, value, share_pct, others_share_pct; largest first
    predicted: float
    measured: float
    error_pct: float  # of this model alone, on this application

    @property
    def sentence(self) -> str:
        counters = self.frame[self.frame["term"] != BASE]
        if counters.empty:
            return f"The additive cost model finds no counter that adds to {self.quantity}."
        top = counters.iloc[0]
        return (
            f"Fitted without {self.app}, the additive cost model puts {percent(top['share_pct'])} of its "
            f"{self.quantity} down to {top['term']}, against {percent(top['others_share_pct'])} in the other "
            f"applications. That model is {percent(self.error_pct)} off here, and its terms are fitted, not measured."
        )


def cost_terms(runs: Runs, app: str) -> CostTerms:
    """The application's stack of costs. It takes one quick fit, and is the same whatever the chosen model."""
    problem = why_no_score(runs)
    if problem:
        raise problem
    if app not in runs.app_names:
        raise PerfkitError(f"There is no application “{app}” in {runs.table.name}.", "Choose one that is in use.")
    task, own = score_task(runs), runs.app_codes == list(runs.app_names).index(app)
    others = task.groups != task.groups[own][0]
    (member,) = effective_members(runs, replace(ModelSettings(), model="additive"))
    assert isinstance(member, AdditiveMember)
    (fit,) = member.fit_many([task.training(others)], lambda: None)
    costs, scaling = fit.estimator, fit.scaling
    assert isinstance(costs, AdditiveCosts)
    assert scaling.columns is not None

    names = [runs.features[column].name for column in scaling.columns[scaling.features.kept]]
    names += [f"{name} is missing" for name, flagged in zip(names, scaling.features.flagged, strict=True) if flagged]
    terms = costs.terms(scaling.inputs(task.x))[:, : len(names)]
    # Where the base and every term are 0, the model predicts its least total, which is then all base.
    base = np.maximum(costs.base, costs.least - terms.sum(axis=1))
    stack = np.column_stack([base, terms])
    logs = fit.predict(task.x)
    predicted: Floats = 10 ** (runs.target.sign * logs)
    stack *= (predicted / stack.sum(axis=1))[:, None]
    shares = pd.DataFrame(stack[others]).groupby(task.apps[others]).sum()
    frame = pd.DataFrame(
        {
            "term": [BASE, *names],
            "value": stack[own].mean(axis=0),
            "share_pct": 100 * stack[own].sum(axis=0) / stack[own].sum(),
            "others_share_pct": 100 * shares.div(shares.sum(axis=1), axis=0).mean().to_numpy(),
        }
    )
    frame = frame[(frame["value"] > 0) | (frame["others_share_pct"] > 0)]
    return CostTerms(
        app=app,
        quantity="time per cycle" if runs.target.is_share_of_clock else runs.target.words,  # which is 1 / eta
        frame=frame.sort_values("value", ascending=False, kind="stable", ignore_index=True),
        predicted=float(predicted[own].mean()),
        measured=float((10 ** (runs.target.sign * task.y[own])).mean()),
        error_pct=float(task.app_errors(logs[own], own)[0]),
    )


def importance(runner: Runner, runs: Runs, settings: ModelSettings) -> pd.DataFrame:
    """Held-out permutation importance: how much the error grows when a feature takes another run's value.

    The columns are feature, formula, rise (percentage points) and apps (how many got worse). Largest rise first.
    """
    folds = application_folds(runs)
    task = score_task(runs)
    (results,) = fit_all(runner, [Experiment(task, Blend(effective_members(runs, settings), shuffle=True), folds)])
    per_app = []
    for fold, members in zip(folds, results, strict=True):
        rows = shuffled_rows(fold, runs.group_codes)
        predictions = blended([one.shuffled for one in members if one.shuffled is not None], weights_in(members))
        per_app.append([task.app_errors(row, rows) for row in predictions])
    errors = np.hstack(per_app)
    rise = errors[1:] - errors[0]
    frame = pd.DataFrame(
        {
            "feature": [feature.name for feature in runs.features],
            "formula": [feature.formula for feature in runs.features],
            "rise": rise.mean(axis=1),
            "apps": (rise > 0).sum(axis=1),
        }
    )
    return frame.sort_values("rise", ascending=False, kind="stable", ignore_index=True)
