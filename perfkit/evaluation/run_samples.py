"""Runs as scoring sees them: one sample for each run."""

from perfkit.evaluation.samples import Samples
from perfkit.runs import Runs
from perfkit.runs.build import remembered


@remembered
def samples_of(runs: Runs) -> Samples:
    return Samples(
        x=runs.x,
        y=runs.y,
        is_config=runs.is_config,
        apps=runs.app_codes,
        app_names=runs.app_names,
        groups=runs.group_codes,
        sign=runs.target.sign,
    )
