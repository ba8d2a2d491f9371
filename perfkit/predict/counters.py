"""New runs that lack counters of their own."""

import numpy as np

from perfkit.arrays import Mask
from perfkit.predict.calibration import setups_of
from perfkit.predict.card import Card
from perfkit.predict.new_runs import NewRuns
from perfkit.runs.roles import with_role
from perfkit.runs.settings import COUNTS

FEWEST_COUNTS = 2  # one count alone, such as the instructions, may well be the same at two configurations
USE_FORECAST = "For a run that was never made, use Forecast (the page, or `perfkit forecast`)."


def refuse_unmeasured(card: Card, new: NewRuns) -> None:
    """Typical values may stand in for some counters. With none left, the held-out errors say nothing about the run."""
    if any(feature.per_second for feature in card.features):
        new.refused[(new.refused == "") & np.isnan(new.data.wall)] = "no wall time to divide its counts by"
    if not card.is_config.all():
        lacks_all = np.isnan(new.x[:, ~card.is_config]).all(axis=1)
        new.refused[(new.refused == "") & lacks_all] = "none of the counters that the model uses"


def needs_own_counters(card: Card) -> bool:
    """Whether a row that was copied to another configuration gets a wrong prediction."""
    follows_counts = bool(card.target.scale_needs) or any(feature.per_second for feature in card.features)
    return follows_counts and bool(card.is_config.any())


def copied_rows(card: Card, new: NewRuns) -> Mask:
    """Runs with the very counts of a run at another configuration. If just one was measured, it is the original."""
    counts = new.data.numbers[with_role(new.data.columns, *COUNTS)]
    if not needs_own_counters(card) or counts.shape[1] < FEWEST_COUNTS:
        return np.zeros(len(new.x), bool)
    same = counts.groupby(list(counts), dropna=False).ngroup()
    is_measured = np.isfinite(new.measured)
    alike = counts[[]].assign(setup=setups_of(new.x, card.is_config), measured=is_measured).groupby(same)
    is_original = is_measured & (alike["measured"].transform("sum") == 1)
    is_copy = (alike["setup"].transform("nunique") > 1) & (counts.count(axis=1) >= FEWEST_COUNTS) & ~is_original
    return is_copy.to_numpy(bool)
