"""One quantity's held-out error beside the baselines, and whether the given run adds anything to the typical curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.forecasting.curves import Curves
from perfkit.decisions.forecasting.quantities import LABELS, error_pct, mean_of_each
from perfkit.engine.paired import paired_by_group
from perfkit.engine.verdict import Code, Contest, Verdict
from perfkit.wording import percent

TYPICAL = "the typical curve"


@dataclass(frozen=True, eq=False)
class QuantityScore:
    error_pct: float
    baselines: dict[str, float]
    coverage_pct: float | None  # of the usual intervals; None with too few applications to have any
    verdict: Verdict
    per_app: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        return {
            "error_pct": self.error_pct,
            **{f"{name}_error_pct": error for name, error in self.baselines.items()},
            "coverage_pct": self.coverage_pct,
            "verdict": self.verdict.code,
            "summary": self.verdict.text,
            "per_app": self.per_app.to_dict("records"),
        }


def app_errors(curves: Curves, cases: Ints, forecast: Floats, truth: Floats) -> Floats:
    return mean_of_each(error_pct(forecast, truth), curves.app_codes[cases])


def score_quantity(
    curves: Curves,
    quantity: str,
    cases: Ints,
    truth: Floats,
    forecast: Floats,
    rivals: dict[str, Floats],
    coverage_pct: float | None,
) -> QuantityScore:
    """Arrays have a row for each of `cases`. The truth is NaN wherever nothing is scored."""
    first_cases = cases[np.unique(curves.app_codes[cases], return_index=True)[1]]
    errors = app_errors(curves, cases, forecast, truth)
    rival_errors = {name: app_errors(curves, cases, rival, truth) for name, rival in rivals.items()}
    typical = rival_errors["typical_curve"]
    test = paired_by_group(errors, typical, curves.groups[first_cases])
    contest = Contest("typical_curve", TYPICAL, float(typical.mean()), test, -test.change / (typical.mean() or 1), 0.1)
    apps = [curves.apps[case] for case in first_cases]
    return QuantityScore(
        error_pct=float(errors.mean()),
        baselines={name: float(values.mean()) for name, values in rival_errors.items()},
        coverage_pct=coverage_pct,
        verdict=_verdict(curves, quantity, float(errors.mean()), contest),
        per_app=pd.DataFrame({"app": apps, "error_pct": errors, "typical_curve_error_pct": typical}),
    )


def _verdict(curves: Curves, quantity: str, error: float, contest: Contest) -> Verdict:
    code: Code = "better" if contest.won else "worse" if contest.lost else "cannot_tell"
    sentence = (
        f"From one run of a new application, its {LABELS[quantity]} at the other configurations is typically "
        f"{percent(error)} off; {TYPICAL} is {percent(contest.baseline_pct)} off."
    )
    test = contest.test
    units = "applications" if len(set(curves.apps)) == len(set(curves.groups)) else "application groups"
    tally = f"The forecast is closer on {test.wins} of {test.units} {units}"
    if not test.change:
        caveats = [f"Nothing in the given run improved on {TYPICAL}, so that is the forecast."]
    elif code == "cannot_tell" and test.label != "cannot tell":
        caveats = [f"{tally}, but the difference is less than a tenth of the error."]
    else:
        caveats = [f"{tally}, {test.luck(units)}."]
    if not curves.counters:
        caveats.append("There are no counters, so the given run's own time and power are all that it has to go by.")
    elif code != "better" and test.change:
        caveats.append(f"These runs do not show that the counters add anything to {TYPICAL}.")
    return Verdict(code, sentence, tuple(caveats), (contest,), TYPICAL)
