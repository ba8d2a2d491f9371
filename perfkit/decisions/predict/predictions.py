"""Predictions for new runs, with their intervals and warnings, and their error where the runs were measured."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.predict.calibration import Calibration, setups_of, shifts
from perfkit.decisions.predict.card import Card
from perfkit.decisions.predict.new_runs import USE_FORECAST, NewRuns, copied_rows, labels, needs_own_counters
from perfkit.engine.intervals import ranges_outside, widening_for
from perfkit.engine.task import FEWEST_APPS
from perfkit.errors import PerfkitError
from perfkit.loading import table_notes
from perfkit.results import ChartSpec, Result, Section, with_headings
from perfkit.runs.build import is_simulated
from perfkit.runs.measurements import impossible_runs
from perfkit.runs.roles import ORIGIN
from perfkit.wording import count, first_places, listing, percent

OUTSIDE, MISSING, IMPOSSIBLE = "outside the training range", "missing", "impossible count"
COPIED = "copied from another configuration, so use Forecast"
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Caution:
    """The new runs that leave the ground of training in one way, for one feature or column."""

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


UNNAMED = "(not named)"
MOST_NAMED = 3


HEADINGS = {
    "app": "application",
    "rows": "runs",
    "error_pct": "error (%)",
    "inside_pct": "inside the interval (%)",
    "in_training": "in training",
    "calibrated_on": "calibrated on (runs)",
}


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Result):
    """What `Model.predict` returns. `frame`, `per_app`, `summary` and `notes` are public."""

    card: Card
    new: NewRuns
    predicted: Floats  # in the user's units; NaN where the row is refused
    asked: int  # the coverage
    given: Ints | None = None  # if calibrated, the number of measured runs behind each prediction

    def calibrated(self) -> "Predictions":
        """Each application's predictions, shifted by how far off they are on its measured runs."""
        _require_calibrations(self.card)
        new = self.new
        misses = np.log10(self.predicted / new.measured)
        if (new.apps != "").any():  # in a table that names none, all runs are of one application
            misses[new.apps == ""] = np.nan
        shift, given = shifts(misses, new.apps, setups_of(new.x, self.card.is_config))
        given = np.where(np.isnan(self.predicted), 0, given)
        if not given.any():
            raise PerfkitError(
                f"There is nothing to calibrate on: no application in {new.data.table.name} has both a run with "
                f"{self.card.target.quantity} measured and another run to predict.",
                "Add a measured run, with its counters, under the same application name.",
                option="calibrate",
            )
        return replace(self, predicted=self.predicted / 10**shift, given=given)

    @property
    def calibration(self) -> Calibration | None:
        """The calibration trial that holds for most of the calibrated runs."""
        if self.given is None:
            return None
        return self.card.calibration(int(np.bincount(self.given[self.given > 0]).argmax()))

    def _intervals(self) -> tuple[Floats, Ints]:
        """Each run's half width and coverage, from held-out errors that were calibrated as it is."""
        given = np.zeros(len(self.predicted), int) if self.given is None else self.given
        widths, coverages = np.empty(len(given)), np.empty(len(given), int)
        for number in np.unique(given):
            known = (self.card.calibration(number) or self.card).half_widths
            coverage = min(self.asked, len(known))
            widths[given == number], coverages[given == number] = known[coverage - 1], coverage
        return widths * self.widening, coverages

    @cached_property
    def widening(self) -> Floats:
        """The factor on each run's half width, which is above 1 far from the training runs."""
        low, high = np.array([(one.low, one.high) for one in self.card.inputs]).T
        return widening_for(ranges_outside(self.new.x, low, high))

    @property
    def coverage(self) -> int:
        """In percent: what was asked for, or the highest that the training applications support."""
        return int(self._intervals()[1].min())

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
        names = dict.fromkeys(name for feature in self.card.features if feature.is_config for name in feature.columns)
        return self.new.data.table.frame[[self.new.found[name] for name in names if name in self.new.found]]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """One row for each row of the table, in its order: what `perfkit predict` writes."""
        new, (widths, coverages) = self.new, self._intervals()
        origin = new.data.table.origin
        first = {"app": new.apps, "file": origin["file"].to_numpy(), "line": origin["line"].to_numpy()}
        last = {
            "quantity": self.card.target.axis,
            "predicted": self.predicted,
            "low": self.predicted * 10**-widths,
            "high": self.predicted * 10**widths,
            "coverage_pct": coverages,
            **({} if self.given is None else {"calibrated_on": self.given}),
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
        if self.given is not None:
            opening = (
                f"Predicted {quantity} for {count(len(done), runs)}, {np.count_nonzero(self.given):,} of them "
                "calibrated on their application's other measured runs."
            )
        elif len(done) == 1:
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

    def sections(self) -> Iterator[Section]:
        notes = [f"Model: {self.card.label}."] if self.card.label else []
        chart = ChartSpec("Predictions", "predicted_runs", self)
        yield Section(text=self.summary, charts=[chart], notes=notes, simulated=self.simulated)
        yield Section(f"Each run’s {self.card.target.axis}", table=self._frame_to_read(), terminal_rows=0)
        if len(self.per_app):
            yield Section("Error on the measured runs", table=with_headings(self.per_app, HEADINGS))

    def _frame_to_read(self) -> pd.DataFrame:
        """`frame` without the columns that say nothing, and with the prediction before a wide configuration."""
        hidden = ["quantity", "coverage_pct", "in_training", "model_warning", ORIGIN]
        if self.frame["file"].nunique() == 1:
            hidden.append("file")
        frame = self.frame.drop(columns=hidden, errors="ignore").replace("", None).dropna(axis=1, how="all")
        first = [name for name in ("app", "predicted", "low", "high", "measured", "error_pct") if name in frame]
        headings = {name: heading for name, heading in HEADINGS.items() if name != "rows"}  # a setting may be rows
        return with_headings(frame[[*first, *frame.columns.drop(first)]], headings)

    def _tested(self) -> list[str]:
        """Sentences on the measured runs. Applications seen in training stand apart: they say little about new ones."""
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
            warnings.append(f"No prediction for {count(len(refused), 'run')} ({first_places(places, len(refused))}).")
        for kind, effect in ((OUTSIDE, "the interval may not hold"), (MISSING, "typical values stand in")):
            found = sorted((c for c in self.cautions if c.kind == kind), key=lambda c: -c.rows.sum())
            if found:
                rows = int(np.any([caution.rows for caution in found], axis=0).sum())
                names = listing((caution.about for caution in found), MOST_NAMED)
                warnings.append(f"Features are {kind} in {count(rows, 'run')}, so {effect}: {names}.")
        if far := int(((self.widening > 1) & np.isfinite(self.predicted)).sum()):
            warnings.append(f"The interval is wider for {count(far, 'run')} far from any in training.")
        copied = next((caution for caution in self.cautions if caution.kind == COPIED), None)
        if copied:
            warnings.append(
                f"The counts of {count(int(copied.rows.sum()), 'run')} also stand at another configuration. Counts "
                f"change with the configuration, so a copied row's prediction is wrong. {USE_FORECAST}"
            )
        if self.calibration and self.calibration.error_pct > self.calibration.uncalibrated_error_pct:
            warnings.append("On the training applications, calibrating did more harm than good.")
        trained = self.per_app[self.per_app["in_training"] == "yes"]
        if len(trained) and trained["inside_pct"].mean() < self.coverage / 2:
            warnings.append(
                f"Applications that the model was trained on are {percent(trained['error_pct'].mean())} off here, "
                "mostly outside their intervals. If these runs are another machine's, the model does not hold."
            )
        elif self.in_training.any():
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
        notes = [*self.new.notes, *card.target.prediction_notes(self.new.data, card)]
        if needs_own_counters(card) and all(caution.kind != COPIED for caution in self.cautions):
            notes.append(f"Each run's counts must have been measured at its own configuration. {USE_FORECAST}")
        if self.given is not None and (self.new.apps == "").all():
            notes.append("The runs name no application, so they were calibrated as one.")
        return [*notes, card.support]

    @property
    def notes(self) -> list[str]:
        """Everything that a reader of the predictions should know, one sentence each."""
        card = self.card
        model = ["The model was fitted on simulated data."] if card.simulated else []
        if card.verdict_warning:
            model.append(f"The model's verdict: {card.verdict_warning}")
        if self.calibration:
            model.append(self.calibration.sentence)
        return [*model, *self.warnings, *self.assumptions, *table_notes(self.new.data.table)]


def _require_calibrations(card: Card) -> None:
    if card.calibrations is None:
        raise PerfkitError(
            "This model file cannot calibrate: it was saved by a release that did not record calibrated errors.",
            "Fit it again on the same runs, or predict without calibrating.",
            option="calibrate",
        )
    if not card.calibration(1):
        raise PerfkitError(
            f"This model cannot calibrate: fewer than {FEWEST_APPS} of its training applications were run at more "
            "than one configuration, so neither the gain nor the intervals could be measured.",
            "Fit it on a table with more configurations, or predict without calibrating.",
            option="calibrate",
        )


def _figure(value: float) -> str:
    if 100 <= value < 1e6:
        return f"{value:,.0f}"
    return f"{value:.3g}"
