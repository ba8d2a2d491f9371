"""Judge predictions that were made elsewhere."""

import warnings
from typing import Unpack

from perfkit.analysis.judging import Judgement, read_submission, unmatched_sentences
from perfkit.api.options import Options, runs_of
from perfkit.compute import Runner
from perfkit.evaluation.score import score_runs
from perfkit.intake.files.sources import Data
from perfkit.settings import Settings


def judge(
    data: Data, settings: Settings = Settings(), *, held_out: Data, jobs: int = 1, **options: Unpack[Options]
) -> Judgement:
    """Give the verdict on held-out predictions made elsewhere, and test them against perfkit's model.

    perfkit cannot check that they were really held out. The other arguments are those of `score`.

    Args:
        held_out: A data frame or a file, with a column `predicted` in the unit of the measured values, and columns
            that say which run each is for: `line`, `row`, or the application and its configuration.

    Returns:
        The judgement, with `error_pct`, `verdict`, `against_model`, `per_app()`, `unmatched()` and `to_dict()`.

    Example:
        >>> theirs = perfkit.score("runs.csv", model="ridge", log1p=False).predictions()
        >>> result = perfkit.judge("runs.csv", held_out=theirs, model="ridge")
        >>> len(result.unmatched())
        0
    """
    settings = settings.with_options(**options)
    runs = runs_of(data, settings)
    submission = read_submission(held_out, runs, settings.read.decimal)
    if unmatched := unmatched_sentences(submission.matched):
        warnings.warn(f"{' '.join(unmatched[:3])} The result's .unmatched() lists every row.", stacklevel=2)
    with Runner(jobs) as runner:
        return Judgement(submission, score_runs(runner, runs, settings.model))
