"""Where new runs leave the ground that training covered."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Mask
from perfkit.predict.card import Card
from perfkit.predict.counters import copied_rows
from perfkit.predict.new_runs import NewRuns, labels
from perfkit.runs.physics import impossible_runs
from perfkit.wording import listing

OUTSIDE, MISSING, IMPOSSIBLE = "outside the training range", "missing", "impossible count"
COPIED = "copied from another configuration, so use Forecast"
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Caution:
    kind: str
    about: str  # a feature or a column
    rows: Mask
    training: str = ""  # what training saw
    here: str = ""


def find_cautions(card: Card, new: NewRuns) -> list[Caution]:
    found = []
    seen = defaultdict(list, {column: [value] for column, value in card.fixed})
    for one, values in zip(card.inputs, new.x.T, strict=True):
        if one.feature.level is not None:
            seen[one.feature.column].append(one.feature.level)
            continue
        name, trained = one.feature.name, _span(one.low, one.high)
        outside = (values < one.low - ROUNDING * abs(one.low)) | (values > one.high + ROUNDING * abs(one.high))
        if outside.any():
            found.append(Caution(OUTSIDE, name, outside, trained, _span(np.nanmin(values), np.nanmax(values))))
        found.append(Caution(MISSING, name, np.isnan(values), trained))
    for column, levels in seen.items():
        given = labels(new, column)
        known = given.isin(levels)
        if column in dict(card.fixed):
            known |= pd.to_numeric(given, errors="coerce") == pd.to_numeric(levels[0], errors="coerce")  # 2.50 is 2.5
        else:
            found.append(Caution(MISSING, column, (given == "").to_numpy(bool), listing(levels)))
        unseen = ((given != "") & ~known).to_numpy(bool)
        found.append(Caution(OUTSIDE, column, unseen, listing(levels), listing(given[unseen].unique())))
    faults = (*new.data.faults, *impossible_runs(new.data))
    for column in dict.fromkeys(fault.column for fault in faults):
        rows = [fault.row for fault in faults if fault.column == column]
        found.append(Caution(IMPOSSIBLE, column, np.isin(np.arange(len(new.x)), rows)))
    found.append(Caution(COPIED, "its counts", copied_rows(card, new)))
    predicted = new.refused == ""
    return [Caution(c.kind, c.about, c.rows & predicted, c.training, c.here) for c in found if c.rows[predicted].any()]


def warnings_by_row(cautions: list[Caution], new: NewRuns) -> list[str]:
    """One line of text for each row, which is empty where all is well."""
    flags = np.array([caution.rows for caution in cautions], bool).reshape(len(cautions), len(new.x)).T
    texts: dict[bytes, str] = {}
    lines = []
    for row, refused in zip(flags, new.refused, strict=True):
        if (key := row.tobytes()) not in texts:
            by_kind = defaultdict(list)
            for index in np.flatnonzero(row):
                by_kind[cautions[index].kind].append(cautions[index].about)
            texts[key] = "; ".join(f"{kind}: {listing(names)}" for kind, names in sorted(by_kind.items()))
        lines.append(f"not predicted: {refused}" if refused else texts[key])
    return lines


def cautions_table(cautions: list[Caution]) -> pd.DataFrame:
    rows = [(c.about, c.kind, int(c.rows.sum()), c.training, c.here) for c in cautions]
    frame = pd.DataFrame(rows, columns=["feature", "warning", "runs", "in training", "in the new runs"])
    return frame.sort_values("runs", ascending=False, kind="stable")


def _span(low: float, high: float) -> str:
    ends = (f"{end:,.0f}" if 1000 <= abs(end) < 1e6 else f"{end:.3g}" for end in (low, high))
    return " to ".join(dict.fromkeys(ends))
