"""Take a score home as a script."""

from typing import Unpack

from perfkit.api.options import Options, runs_of
from perfkit.compute import Runner
from perfkit.evaluation.score import score_runs
from perfkit.exporting import Export, export_score
from perfkit.intake.files.sources import Data, Location
from perfkit.settings import Settings


def export(
    data: Data,
    settings: Settings = Settings(),
    *,
    output: Location | None = None,
    jobs: int = 1,
    **options: Unpack[Options],
) -> Export:
    """Write the model as a script for NumPy 2, pandas and scikit-learn. The other arguments are those of `score`.

    Args:
        output: Where to save the script, NAME.py. Its table, NAME-runs.csv, goes beside it.

    Returns:
        The export, with `script`, `save(path)`, `error_pct`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> exported = perfkit.export("runs.csv", model="ridge", output="ridge.py")
        >>> "from sklearn.linear_model import Ridge" in exported.script
        True
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        exported = export_score(score_runs(runner, runs_of(data, settings), settings.model))
    if output is not None:
        exported.save(output)
    return exported
