"""A score's error on the folds that have finished so far. It is never tested, and gives no verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from perfkit.evaluation.baselines import baselines
from perfkit.runs import Runs
from perfkit.wording import percent


@dataclass(frozen=True)
class Provisional:
    error_pct: float
    constant_pct: float  # on the same applications
    finished: int
    applications: int

    @property
    def extent(self) -> str:
        if self.finished < self.applications:
            return f"on {self.finished:,} of {self.applications:,} applications so far"
        return f"on all {self.applications:,} applications"

    @property
    def sentence(self) -> str:
        rest = "waits for the rest" if self.finished < self.applications else "is being checked"
        return (
            f"The model is {percent(self.error_pct)} off {self.extent}, and a constant guess is "
            f"{percent(self.constant_pct)} off on the same. The verdict {rest}."
        )


def provisional(runs: Runs, errors: Mapping[str, float]) -> Provisional:
    """From a score's `Progress.errors`, which must not be empty."""
    constant = baselines(runs).median
    of_constant = dict(zip(constant.app_names, constant.per_app, strict=True))
    return Provisional(fmean(errors.values()), fmean(of_constant[app] for app in errors), len(errors), len(of_constant))
