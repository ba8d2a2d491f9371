"""New problems in the store. The address names an upload, what was typed, or the saved sweep that holds them."""

import json

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.intake import Source
from perfkit.server import resources
from perfkit.tuning import Sweep
from perfkit.tuning.from_table import new_problems
from perfkit.ui.pages.tuning import open_sweep
from perfkit.ui.shell import uploads

TYPED = "Typed problems"  # the name of their upload
SAVED = "new-problems"  # among a saved sweep's choices
MOST_ROWS = 2000  # that can be edited on the page, or saved with a sweep


def name_column(sweep: Sweep) -> str:
    name = "problem"
    while name in sweep.features:
        name += " name"
    return name


def shaped(sweep: Sweep, frame: pd.DataFrame) -> pd.DataFrame:
    """The names, then each feature of the sweep. What `frame` lacks is missing."""
    frame = frame.reindex(columns=[name_column(sweep), *sweep.features]).reset_index(drop=True)
    for name in frame:
        if name in sweep.features and sweep.features[name].dtype.kind == "f":
            frame[name] = pd.to_numeric(frame[name], errors="coerce").astype(float)
        else:
            frame[name] = frame[name].astype("string")
    return frame


def load(sweep: Sweep, kept_id: str | None) -> pd.DataFrame:
    if not kept_id:
        return shaped(sweep, pd.DataFrame())
    info = resources.store().describe(kept_id, resources.user())
    if info.kind == "sweep":
        return _from_text(sweep, json.loads(info.settings or "{}").get(SAVED, ["{}"])[0])
    if info.name == TYPED:
        return _from_text(sweep, uploads.sources(kept_id)[0].data)
    names, features = new_problems(sweep, open_sweep.table(kept_id))
    return shaped(sweep, features.assign(**{name_column(sweep): names}))


def keep(problems: pd.DataFrame) -> str:
    """Returns the id."""
    return uploads.keep([Source("problems.json", as_text(problems).encode())], TYPED)


def as_text(problems: pd.DataFrame) -> str:
    """Not CSV, whose reader guesses: it would take a last problem called "total" for a sum."""
    return json.dumps(problems.astype(object).where(problems.notna(), None).to_dict("list"))


def _from_text(sweep: Sweep, text: str | bytes) -> pd.DataFrame:
    try:
        return shaped(sweep, pd.DataFrame(json.loads(text)))
    except (ValueError, TypeError):
        raise PerfkitError("The typed problems are damaged.", "Clear them, and type or upload them again.") from None
