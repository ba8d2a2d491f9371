"""One application as the additive cost model sees it: a stack of terms, fitted without that application."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import why_no_score
from perfkit.evaluation.run_samples import samples_of
from perfkit.evaluation.score import effective_members
from perfkit.models.kinds.additive import AdditiveMember, Costs
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs
from perfkit.wording import percent

BASE = "base"


@dataclass(frozen=True, eq=False)
class CostTerms:
    """Values are means over the application's runs, and add up to `predicted`."""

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
    """It takes one quick fit, and is the same whatever the chosen model."""
    if problem := why_no_score(runs):
        raise problem
    if app not in runs.app_names:
        raise PerfkitError(f"There is no application “{app}” in {runs.table.name}.", "Choose one that is in use.")
    samples, own = samples_of(runs), runs.app_codes == list(runs.app_names).index(app)
    others = samples.groups != samples.groups[own][0]
    (member,) = effective_members(runs, replace(ModelSettings(), model="additive"))
    assert isinstance(member, AdditiveMember)
    (fit,) = member.fit_many([samples.training(others)], lambda: None)
    costs, scaling = fit.estimator, fit.scaling
    assert isinstance(costs, Costs)
    assert scaling.columns is not None

    names = [runs.features[column].name for column in scaling.columns[scaling.features.kept]]
    names += [f"{name} is missing" for name, flagged in zip(names, scaling.features.flagged, strict=True) if flagged]
    terms = costs.terms(scaling.inputs(samples.x))[:, : len(names)]
    # Where the base and every term are 0, the model predicts its least total, which is then all base.
    base = np.maximum(costs.base, costs.least - terms.sum(axis=1))
    stack = np.column_stack([base, terms])
    logs = fit.predict(samples.x)
    predicted: Floats = 10 ** (samples.sign * logs)
    stack *= (predicted / stack.sum(axis=1))[:, None]
    shares = pd.DataFrame(stack[others]).groupby(samples.apps[others]).sum()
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
        quantity="time per cycle" if runs.target.is_share_of_clock else runs.target.name,  # which is 1 / eta
        frame=frame.sort_values("value", ascending=False, kind="stable", ignore_index=True),
        predicted=float(predicted[own].mean()),
        measured=float((10 ** (samples.sign * samples.y[own])).mean()),
        error_pct=float(samples.app_errors(logs[own], own)[0]),
    )
