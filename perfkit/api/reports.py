"""Make a report to keep or to share."""

from typing import Unpack

from perfkit.analysis.diagnosis import diagnose
from perfkit.api.options import Options, runs_of
from perfkit.compute import Runner
from perfkit.intake.files.sources import Data
from perfkit.reporting import Report
from perfkit.reporting.contents import gather
from perfkit.settings import Settings


def report(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Unpack[Options]) -> Report:
    """Diagnose the runs, for a report to keep or to share. The arguments are those of `score`.

    Returns:
        The report, with `save()`, `save_bundle()`, `html()`, `methods`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> result = perfkit.report("runs.csv", model="ridge")
        >>> result.methods.split(".")[0]
        'We used 40 simulated runs of 5 applications'
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return Report(gather(runner, diagnose(runner, runs_of(data, settings), settings.model), settings))
