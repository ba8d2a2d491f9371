"""Predictions for new runs, with their intervals and warnings, and their error where the runs were measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.loading import table_notes
from perfkit.predict.card import Card
from perfkit.predict.cautions import MISSING, OUTSIDE, Caution, find_cautions, warnings_by_row
from perfkit.predict.new_runs import NewRuns
from perfkit.results import Glance, Result
from perfkit.runs.build import is_simulated
from perfkit.runs.roles import ORIGIN
from perfkit.wording import count, listing, percent

UNNAMED = "(not named)"
MOST_NAMED = 3


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Result):
    """What `Model.predict` returns. `frame`, `per_app`, `summary` and `notes` are public."""

    card: Card
    new: NewRuns
    predicted: Floats  # in the user's units; NaN where the row is refused
    asked: int  # the coverage

    @property
    def coverage(self) -> int:
        """In percent: what was asked for, or the highest that the training applications support."""
        return min(self.asked, self.card.highest_coverage)

    @property
    def simulated(self) -> bool:
        return is_simulated(self.new.data.table)

    @cached_property
    def cautions(self) -> list[Caution]:
        return find_cautions(self.card, self.new)

    @cached_property
    def in_training(self) -> Mask:
        return pd.Series(self.new.apps).isin([app.app for app in self.card.held_out]).to_numpy(bool)

    @cached_property
    def configuration(self) -> pd.DataFrame:
        names = dict.fromkeys(feature.column for feature in self.card.features if feature.is_config)
        return self.new.data.table.frame[[self.new.found[name] for name in names if name in self.new.found]]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """One row for each row of the table, in its order: what `perfkit predict` writes."""
        new, (low, high) = self.new, self.card.margins(self.coverage)
        origin = new.data.table.origin
        first = {"app": new.apps, "file": origin["file"].to_numpy(), "line": origin["line"].to_numpy()}
        last = {
            "quantity": self.card.target.axis,
            "predicted": self.predicted,
            "low": self.predicted * low,
            "high": self.predicted * high,
            "coverage_pct": self.coverage,
            "measured": new.measured,
            "error_pct": 100 * (self.predicted / new.measured - 1),
            "in_training": np.where(new.apps == "", "", np.where(self.in_training, "yes", "no")),
            "warning": warnings_by_row(self.cautions, new),
            "model_warning": self.card.label,
            **({ORIGIN: "simulated"} if self.simulated else {}),
        }
        middle = {
            f"{name} (configuration)" if name in first or name in last else str(name): values.to_numpy()
            for name, values in self.configuration.items()
        }
        return pd.DataFrame({**first, **middle, **last})

    @cached_property
    def per_app(self) -> pd.DataFrame:
        """The error on the runs that were both predicted and measured. Empty if there are none."""
        tested = self.frame[self.frame["error_pct"].notna()]
        groups = tested.assign(
            app=tested["app"].replace("", UNNAMED),
            error_pct=tested["error_pct"].abs(),
            inside_pct=100.0 * tested["measured"].between(tested["low"], tested["high"]),
        ).groupby("app", sort=False, as_index=False)
        return groups.agg(
            rows=("error_pct", "size"),
            error_pct=("error_pct", "mean"),
            inside_pct=("inside_pct", "mean"),
            in_training=("in_training", "first"),
        )

    @property
    def summary(self) -> str:
        """The outcome, in a sentence or two."""
        done = self.frame[self.frame["predicted"].notna()]
        quantity, runs = self.card.target.quantity, "simulated run" if self.simulated else "run"
        if len(done) == 1:
            predicted, low, high = (_figure(done[name].iloc[0]) for name in ("predicted", "low", "high"))
            opening = (
                f"Predicted {self.card.target.axis}: {predicted}, with the {self.coverage}% interval {low} to {high}."
            )
        else:
            opening = (
                f"Predicted {quantity} for {count(len(done), runs)}; the {self.coverage}% interval is "
                f"{self.card.span(self.coverage)}."
            )
        return " ".join([opening, *self._tested()])

    def glance(self) -> Glance:
        shown = ["app", "predicted", "low", "high", "measured", "error_pct", "warning"]
        return Glance(self.summary, self.frame[shown], self.notes)

    def _tested(self) -> list[str]:
        """Applications that the model has seen are kept apart: their error says little about new ones."""
        sentences = []
        for seen, kind in (("no", "new application"), ("yes", "training application"), ("", "")):
            apps = self.per_app[self.per_app["in_training"] == seen]
            if len(apps):
                rows, inside = apps["rows"].sum(), round((apps["rows"] * apps["inside_pct"]).sum() / 100)
                sentences.append(
                    f"On {count(len(apps), kind) if kind else 'runs that name no application'} it is "
                    f"{percent(apps['error_pct'].mean())} off, with {inside:,} of {count(rows, 'measured run')} inside."
                )
        return sentences

    @property
    def warnings(self) -> list[str]:
        """What weakens these predictions in particular."""
        warnings = []
        if len(refused := np.flatnonzero(self.new.refused != "")):
            places = [f"{self.new.data.table.place(row)}: {self.new.refused[row]}" for row in refused[:MOST_NAMED]]
            if len(refused) > MOST_NAMED:
                places.append(f"and {len(refused) - MOST_NAMED:,} more")
            warnings.append(f"No prediction for {count(len(refused), 'run')} ({'; '.join(places)}).")
        for kind, effect in ((OUTSIDE, "the interval may not hold"), (MISSING, "typical values stand in")):
            if found := sorted((c for c in self.cautions if c.kind == kind), key=lambda c: -c.rows.sum()):
                rows = int(np.any([caution.rows for caution in found], axis=0).sum())
                names = listing((caution.about for caution in found), MOST_NAMED)
                warnings.append(f"Features are {kind} in {count(rows, 'run')}, so {effect}: {names}.")
        if self.in_training.any():
            seen = pd.unique(self.new.apps[self.in_training])
            warnings.append(
                f"{listing(seen)} {'was' if len(seen) == 1 else 'were'} in training, which flatters any error "
                "measured here."
            )
        if self.coverage < self.asked:
            warnings.append(
                f"The intervals are for {self.coverage}%, not {self.asked}%: there are too few applications."
            )
        return warnings

    @property
    def assumptions(self) -> list[str]:
        card = self.card
        return [*self.new.notes, *card.target.prediction_notes(self.new.data, card), card.support]

    @property
    def notes(self) -> list[str]:
        """Everything that a reader of the predictions should know, one sentence each."""
        return [*self.notes_on_predicting, *table_notes(self.new.data.table)]

    @property
    def notes_on_predicting(self) -> list[str]:
        """Those that are not about reading the files."""
        card = self.card
        model = ["The model was fitted on simulated data."] if card.simulated else []
        if card.doubt:
            model.append(f"The model's verdict: {card.doubt}")
        return [*model, *self.warnings, *self.assumptions]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e6 else f"{value:.3g}"
