"""The policy: a pick for each application, and what the picks add up to. Nothing here fits anything."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.picks import RISK, best_fixed, keeps_limit, pick, taken
from perfkit.decisions.policy.estimates import SAFE_ERRORS, Estimates
from perfkit.decisions.policy.job_mix import DAYS_A_YEAR, JobLog, JobMix, name_rules
from perfkit.decisions.policy.slurm import slurm_files, write_folder
from perfkit.decisions.policy.sweep import Device
from perfkit.errors import PerfkitError
from perfkit.results import CERTAINTY, ChartSpec, Result, Section, with_headings
from perfkit.runs.costs import slowest_ratio
from perfkit.runs.roles import ORIGIN
from perfkit.tables.columns.plain import configuration_in_words
from perfkit.tables.columns.words import words
from perfkit.tables.files.sources import Location
from perfkit.typed_json import strict_document
from perfkit.wording import count, listing, percent

TITLE = "Energy policy"
USUAL_LIMIT = 5.0  # per cent. Stricter than for one code's pick, since a policy slows other people's jobs
CHARTED_LIMITS = (0, 1, 2, 3, 4, 5, 7.5, 10, 12.5, 15, 20, 25, 30)
GOALS = {"energy": "energy", "edp": "energy × delay"}
COVERAGE = 90
CAUTION = 0.3  # standard errors by which a measured energy counts as higher, for the luck that smoothing leaves in
FEWEST_WEEKS = 3
MOST_MATCHES = 200
# Words in the name of a power column, and what it then covers.
RAILS = {
    "the whole node": {"node", "system", "ipmi", "wall"},
    "the GPU alone": {"gpu", "nvml"},
    "the processor alone": {"pkg", "pck", "package", "cpu", "rapl", "socket"},
}


@dataclass(frozen=True)
class Terms:
    """What the user decides. A change to any of it refits nothing."""

    max_slowdown: float = USUAL_LIMIT  # per cent of the default's time
    minimise: str = "energy"
    other_watts: float = 0.0  # for each node, beyond what was measured, and the same at every level
    pue: float = 1.0  # the building's energy over the computers'
    price: float | None = None  # of a kWh
    mix_days: float | None = None  # that the job log covers. By default its dates say, or else it is a year
    matches: Mapping[str, str | None] = field(default_factory=dict)  # job name -> application
    device: Device | None = None  # whose clock it is, where the columns' names mislead

    def __post_init__(self) -> None:
        slowest_ratio(self.max_slowdown)
        if self.minimise not in GOALS:
            cause = f"A policy cannot minimise “{self.minimise}”."
            raise PerfkitError(cause, f"It can minimise {listing(GOALS)}.", option="minimise")
        ranges = {"other_watts": (0, 1e5), "pue": (1, 10), "price": (0, 1e6), "mix_days": (0.01, 1e5)}
        for name, (least, most) in ranges.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                remedy = f"Give a number from {least:g} to {most:,.0f}."
                raise PerfkitError(f"{value:g} makes no sense for --{name.replace('_', '-')}.", remedy, option=name)


@dataclass(frozen=True, eq=False, repr=False)
class Policy(Result):
    """What `perfkit.policy` returns. Without a job mix, totals are of one run of each application."""

    estimates: Estimates
    terms: Terms = field(default_factory=Terms)
    mix: JobMix | None = None

    # The arithmetic. Arrays have shape (applications,) or (applications, levels).

    @cached_property
    def _watts(self) -> Floats:
        """A node's power at the default, with what was not measured."""
        return self.estimates.watts / self.estimates.nodes + self.terms.other_watts

    def _energy_of(self, time: Floats, power: Floats) -> Floats:
        """Energy over the default's."""
        watts = (self.estimates.watts / self.estimates.nodes)[:, None] * power + self.terms.other_watts
        return time * watts / self._watts[:, None]

    @cached_property
    def _expected(self) -> Floats:
        return self._energy_of(self.estimates.time, self.estimates.power)

    @cached_property
    def _energy(self) -> Floats:
        """The same, as it is picked by and counted.

        The limit lets through the runs that were fast by luck, so one that seems to beat the default's time counts as
        faster only by what noise cannot explain. Where the noise is only assumed, energy gets the same margin as time.
        """
        known = self.estimates
        is_measured = ~known.is_forecast[:, None]
        slowest = known.time * np.exp(SAFE_ERRORS * known.time_error * is_measured)
        time = np.clip(1, known.time, slowest)
        caution = SAFE_ERRORS if known.is_noise_assumed else CAUTION
        return self._energy_of(time, known.power) * np.exp(caution * known.energy_error * is_measured)

    def _cost(self, energy: Floats) -> Floats:
        if self.terms.minimise == "edp":
            return energy * self.estimates.time
        return energy

    @property
    def _logs_a_year(self) -> float:
        days = self.terms.mix_days or (self.mix and self.mix.log.days) or DAYS_A_YEAR
        return DAYS_A_YEAR / days

    @cached_property
    def _hours(self) -> Floats:
        """Node-hours at the default: in a year, or of one run."""
        if self.mix:
            return self.mix.hours * self._logs_a_year
        return self.estimates.seconds * self.estimates.nodes / 3600

    @cached_property
    def _kwh(self) -> Floats:
        return self._hours * self._watts * self.terms.pue / 1000

    @property
    def _covered(self) -> float:
        return self.mix.covered if self.mix else 1.0

    def _saved_kwh(self, choice: Ints) -> Floats:
        return self._kwh * (1 - taken(self._energy, choice))

    def _fixed_saving_pct(self, choice: Ints) -> float:
        """One level for all is counted as it was measured: noise averages out, and caution would flatter the picks."""
        energy = self._energy_of(self.estimates.raw_time, self.estimates.raw_power)
        return self._share_pct(np.nansum(self._kwh * (1 - taken(energy, choice))))

    def _share_pct(self, kwh: float) -> float:
        """Of all the energy. Hours that no application covers are taken to draw the others' mean power."""
        return float(100 * kwh / self._kwh.sum() * self._covered)

    def _extra_hours(self, choice: Ints) -> float:
        return float(self._hours @ np.nan_to_num(taken(self.estimates.time, choice) - 1))

    def _picks_at(self, limit: float) -> Ints:
        known = self.estimates
        margins = known.margins(self.terms.minimise, limit)
        return pick(self._cost(self._energy), known.time, known.sweep.default, limit, margins, known.allowed)

    def _fixed_at(self, limit: float) -> Ints:
        """The best one level for all whose total time keeps the limit, of those known for most of the hours."""
        known = self.estimates
        is_known = self._hours @ known.allowed > self._hours.sum() / 2
        cost = self._kwh[:, None] * np.nan_to_num(self._cost(self._expected), nan=1)
        time = self._hours[:, None] * np.nan_to_num(known.time, nan=1)
        return np.full(len(known.apps), best_fixed(cost, time, known.sweep.default, limit, allowed=is_known))

    @cached_property
    def _picked(self) -> Ints:
        return self._picks_at(self.terms.max_slowdown)

    @cached_property
    def _fixed(self) -> Ints:
        return self._fixed_at(self.terms.max_slowdown)

    @cached_property
    def _interval_kwh(self) -> tuple[float, float]:
        """For the noise of the runs, the errors of forecasts, and a log that is only some weeks of the year."""
        known, picked = self.estimates, self._picked
        errors = self._kwh * taken(self._expected * known.energy_error, picked)
        # Twins err together, and so may all the forecasts.
        variance = float((np.bincount(np.where(known.is_forecast, 0, known.groups + 1), errors) ** 2).sum())
        variance += float(self._kwh @ (taken(self._expected, picked) * known.shared_error[picked])) ** 2
        saved = self._saved_kwh(picked)
        if self.mix and len(self.mix.weekly_hours) >= FEWEST_WEEKS and saved.any():
            weekly = self.mix.weekly_hours @ (saved / np.where(self.mix.hours > 0, self.mix.hours, 1))
            unseen = max(0.0, 1 - 1 / self._logs_a_year)
            if weekly.any():
                variance += unseen * weekly.var(ddof=1) / len(weekly) * (saved.sum() / weekly.mean()) ** 2
        half = NormalDist().inv_cdf(0.5 + COVERAGE / 200) * variance**0.5
        return float(saved.sum() - half), float(self._kwh @ (1 - taken(self._expected, picked)) + half)

    # The figures.

    @property
    def saving_pct(self) -> float:
        """The share of all the joules that the picks save."""
        return self._share_pct(self._saved_kwh(self._picked).sum())

    @property
    def kwh_per_year(self) -> float | None:
        """None without a job mix."""
        return float(self._saved_kwh(self._picked).sum()) if self.mix else None

    @property
    def simulated(self) -> bool:
        return self.estimates.sweep.runs.simulated or bool(self.mix and self.mix.log.simulated)

    @property
    def source(self) -> str:
        """The names of the table and the job log."""
        return listing([self.estimates.sweep.runs.table.name, *([self.mix.log.name] if self.mix else [])])

    @property
    def notes(self) -> list[str]:
        notes = list(self.estimates.notes)
        if self.mix:
            notes += self.mix.log.notes
        elif self.terms.price is not None:
            notes.append("The price is not used: a year's saving needs a job log.")
        return notes

    @cached_property
    def picks(self) -> list[dict[str, Any]]:
        """For each application: app, configuration, time_ratio, energy_ratio and source."""
        known = self.estimates
        return [
            {
                "app": app,
                "configuration": known.sweep.grid.settings(level),
                "time_ratio": float(known.time[row, level]),
                "energy_ratio": float(self._energy[row, level]),
                "source": "forecast" if row in known.forecasts else "measured",
            }
            for row, (app, level) in enumerate(zip(known.apps, self._picked, strict=True))
        ]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The picks with a column for each setting, and with a job mix each one's hours and saving in a year."""
        picks = pd.DataFrame(self.picks)
        settings = pd.DataFrame(list(picks.pop("configuration")))
        if self.mix:
            picks = picks.assign(node_hours_per_year=self._hours, kwh_per_year=self._saved_kwh(self._picked))
        if self.simulated:
            picks[ORIGIN] = "simulated"
        settings = settings.rename(columns={name: f"{name} (setting)" for name in picks})
        return pd.concat([picks["app"], settings, picks.drop(columns="app")], axis=1)

    def trade_off(self) -> pd.DataFrame:
        """What other limits would save: max_slowdown_pct, saving_pct and fixed_saving_pct."""
        limit = self.terms.max_slowdown
        rows = [
            [
                one,
                self._share_pct(self._saved_kwh(self._picks_at(one)).sum()),
                self._fixed_saving_pct(self._fixed_at(one)),
            ]
            for one in sorted({*(one for one in CHARTED_LIMITS if one <= max(20, limit)), limit})
        ]
        return pd.DataFrame(rows, columns=["max_slowdown_pct", "saving_pct", "fixed_saving_pct"], dtype=float)

    def slurm_files(self) -> dict[str, bytes]:
        """By name: policy.csv, README.txt and, where Slurm can apply it, sbatch-options.txt and job_submit.lua."""
        known = self.estimates
        rules = name_rules(known.apps, self.terms.matches)
        summary = f"{'From simulated data. ' * self.simulated}{self.summary}"
        return slurm_files(known.sweep, known.apps, self._picked, self.terms.device, rules, self.frame, summary)

    def save_slurm(self, folder: Location) -> list[Path]:
        """Write those files, and return their paths. Nothing is installed or run."""
        return write_folder(Path(folder), self.slurm_files())

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit policy --json` prints."""
        sweep, kwh, price = self.estimates.sweep, self.kwh_per_year, self.terms.price
        document: dict[str, Any] = {
            "picks": self.picks,
            "saving_pct": self.saving_pct,
            "saving_pct_interval": [self._share_pct(end) for end in self._interval_kwh],
            "slowdown_pct": self._slowdown_pct(self._picked),
            "fixed": {
                "configuration": sweep.grid.settings(self._fixed[0]),
                "saving_pct": self._fixed_saving_pct(self._fixed),
                "slowdown_pct": self._slowdown_pct(self._fixed),
            },
            "default": sweep.grid.settings(sweep.default),
            "held": sweep.usually_held,
            "minimise": self.terms.minimise,
            "max_slowdown_pct": self.terms.max_slowdown,
            "kwh_per_year": kwh,
            "kwh_per_year_interval": self._interval_kwh if self.mix else None,
            "extra_node_hours_per_year": self._extra_hours(self._picked) if self.mix else None,
            "money_per_year": None if kwh is None or price is None else kwh * price,
            "covered_pct": 100 * self._covered if self.mix else None,
            "matches": self.mix.matches(MOST_MATCHES).to_dict("records") if self.mix else [],
            "trade_off": self.trade_off().to_dict("records"),
        }
        return strict_document(document | {"simulated": self.simulated, "summary": self.summary, "notes": self.notes})

    def _slowdown_pct(self, choice: Ints) -> float:
        return float(100 * self._extra_hours(choice) / self._hours.sum() * self._covered)

    # The words.

    @property
    def _what(self) -> str:
        sweep = self.estimates.sweep
        return "clock" if all(map(sweep.is_clock, range(len(sweep.grid.columns)))) else "setting"

    @property
    def summary(self) -> str:
        """The decision, in a sentence or two."""
        sweep, limit, kwh = self.estimates.sweep, f"{self.terms.max_slowdown:g}%", self.kwh_per_year
        default, moved = sweep.label(sweep.default), int((self._picked != sweep.default).sum())
        if not moved:
            goal = GOALS[self.terms.minimise]
            return f"Keep {default}: no other {self._what} safely takes less {goal} within a {limit} slowdown."
        saves = f"{percent(self.saving_pct)} of the energy"
        if kwh is not None:
            saves = f"{_energy_text(kwh)} a year, or {saves}"
        return (
            f"Changing the {self._what} for {moved:,} of {count(len(self._picked), 'application')} saves {saves}, "
            f"each within {limit} of its time at {default}."
        )

    def _beside_the_answer(self) -> list[str]:
        sweep, kwh = self.estimates.sweep, self.kwh_per_year
        sentences = []
        if kwh:
            extra = self._extra_hours(self._picked)
            sentence = f"It {'costs' if extra >= 0 else 'frees'} {_rounded(abs(extra))} node-hours a year"
            sentence += f" ({percent(abs(self._slowdown_pct(self._picked)))})"
            if self.terms.price is not None:
                sentence += f", and at {self.terms.price:g} a kWh it is worth {_rounded(kwh * self.terms.price)} a year"
            sentences.append(f"{sentence}. These applications are {percent(100 * self._covered)} of the node-hours.")
        if self.terms.minimise != "energy":
            sentences.append(f"The picks are for least {GOALS[self.terms.minimise]}.")
        if (self._picked == sweep.default).all():
            worthwhile = self.trade_off().query("saving_pct >= 1").head(1)
            for limit, saving, _ in worthwhile.itertuples(index=False):
                sentences.append(f"Allowing a {limit:g}% slowdown would save {percent(saving)}.")
        level = int(self._fixed[0])
        if level == sweep.default:
            return [*sentences, f"No single {self._what} for everyone does better than the default within the limit."]
        saving = percent(self._fixed_saving_pct(self._fixed))
        sentence = f"The best single {self._what} for everyone, {sweep.label(level)}, would save {saving}"
        too_slow = self._too_slow_at(level)
        if len(too_slow):
            worst = percent(100 * (too_slow.max() - 1))
            sentence += f", but slow {count(len(too_slow), 'application')} beyond the limit, by up to {worst}"
        return [*sentences, f"{sentence}."]

    @property
    def baseline_in_brief(self) -> str:
        """What the best single level would save, to follow the summary where there is little room."""
        level = int(self._fixed[0])
        if level == self.estimates.sweep.default:
            return f"One {self._what} for all would save nothing."
        catch = ", but break that limit" if len(self._too_slow_at(level)) else ""
        return f"One {self._what} for all would save {percent(self._fixed_saving_pct(self._fixed))}{catch}."

    def _too_slow_at(self, level: int) -> Floats:
        """The time ratios of the applications that this level takes beyond the limit."""
        times = self.estimates.time
        is_within = keeps_limit(times, self.estimates.sweep.default, self.terms.max_slowdown)[:, level]
        return times[np.isfinite(times[:, level]) & ~is_within, level]

    def _table(self) -> pd.DataFrame:
        """The picks for a reader, the largest saving first."""
        known, picked = self.estimates, self._picked
        labels = {level: known.sweep.label(level) for level in set(picked)}
        labels[known.sweep.default] = "unchanged"
        table = pd.DataFrame(
            {
                "application": known.apps,
                self._what: [labels[level] for level in picked],
                "saved (%)": np.round(100 * (1 - taken(self._energy, picked)), 1),
                "slower (%)": np.round(100 * (taken(known.time, picked) - 1), 1),
            }
        )
        saved = self._saved_kwh(picked)
        if self.mix:
            table["node-hours"], table["kWh a year"] = self._hours.round(), saved.round()
        changes = table.columns.intersection(["saved (%)", "slower (%)", "kWh a year"])
        table.loc[picked == known.sweep.default, changes] = np.nan
        table["source"] = [one["source"] for one in self.picks]
        return table.iloc[np.argsort(-saved, kind="stable")].reset_index(drop=True)

    def _how_sure(self) -> list[str]:
        known, (low, high) = self.estimates, self._interval_kwh
        sentences = []
        if high > low:
            ends = f"{percent(self._share_pct(low))} and {percent(self._share_pct(high))}"
            if self.mix:
                ends = f"{_energy_text(low)} and {_energy_text(high)} a year"
            sentences.append(
                f"The saving lies between {ends} ({COVERAGE}% interval), if real jobs behave as these runs did."
            )
        time, power = (percent(100 * noise) for noise in known.noise)
        verb = "are too few to show their noise, and are taken to vary" if known.is_noise_assumed else "typically vary"
        sentences.append(
            f"Runs {verb} by about {time} in time and {power} in power. That is allowed for: the chance that a pick "
            f"breaks the limit is at most about 1 in {1 / RISK:.0f}."
        )
        if known.forecasts:
            names = listing([known.apps[row] for row in known.forecasts], 3)
            sentences.append(
                f"The picks for {names} are forecast from the other applications. Confirm each with a run."
            )
        return [*sentences, self._weights_sentence(), self._power_sentence()]

    def _weights_sentence(self) -> str:
        others = self.estimates.sweep.usually_held
        held = f", with {configuration_in_words(others)}" if others else ""
        if self.mix is None:
            return f"The total is of one run of each application{held}. A job log would weigh them by their real use."
        span = "The job log has no dates, and is taken as a year."
        if self.terms.mix_days or self.mix.log.days:
            span = f"The job log’s {_rounded(DAYS_A_YEAR / self._logs_a_year)} days are scaled to a year."
        return f"{span} Hours of other applications save nothing. All jobs are taken to run at the default today{held}."

    def _power_sentence(self) -> str:
        costs, terms = self.estimates.sweep.runs.costs, self.terms
        column = costs.power_column or costs.energy_column or ""
        covers = next((what for what, names in RAILS.items() if names & set(words(column).split())), None)
        watts = _rounded(float(np.average(self._watts, weights=self._hours)) - terms.other_watts)
        sentence = f"The measured power, {column}, is {watts} W a node, and "
        sentence += (
            f"by its name covers {covers}." if covers else "its name does not say how much of the node it covers."
        )
        if terms.other_watts:
            sentence += f" {terms.other_watts:g} W a node is added for the rest."
        else:
            sentence += " Any power that it misses makes slowing down pay less."
        if terms.pue > 1:
            return f"{sentence} Cooling adds {percent(100 * (terms.pue - 1))}."
        return f"{sentence} Cooling is not counted."

    def sections(self) -> Iterator[Section]:
        yield Section(text=self.summary, notes=self._beside_the_answer(), simulated=self.simulated)
        title = "Energy saved against the slowdown allowed"
        yield Section(
            title, charts=[ChartSpec(title, "trade_off", self.trade_off(), self.terms.max_slowdown, self._what)]
        )
        yield Section(f"The {self._what} for each application, and the energy that it saves", table=self._table())
        if self.mix:
            headings = {
                "job_name": "job name",
                "app": "application",
                "node_hours": "node-hours",
                "share_pct": "share (%)",
            }
            covered = f"The applications cover {percent(100 * self._covered)} of the node-hours."
            matches = self.mix.matches(MOST_MATCHES).fillna({"app": "(none)"})
            yield Section(
                "How job names were matched", covered, table=with_headings(matches, headings), terminal_rows=20
            )
        yield Section(CERTAINTY, notes=self._how_sure())


def _rounded(number: float) -> str:
    """To three figures: "12,300"."""
    return f"{float(f'{number:.3g}'):,.10g}"


def _energy_text(kwh: float) -> str:
    if abs(kwh) >= 1000:
        return f"{_rounded(kwh / 1000)} MWh"
    return f"{_rounded(kwh)} kWh"


def make_policy(estimates: Estimates, terms: Terms, log: JobLog | None) -> Policy:
    """The policy under these terms, weighed by the log if there is one."""
    return Policy(estimates, terms, JobMix.of(log, estimates.apps, terms.matches) if log else None)
