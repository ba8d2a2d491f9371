"""What the picks were worth. The page and the command line both show this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Names
from perfkit.evaluation.paired import Paired, by_group, paired
from perfkit.evaluation.verdict import Code
from perfkit.results import Glance, Result
from perfkit.tuning.selectors import SELECTORS, Selector
from perfkit.tuning.sweep import Sweep
from perfkit.wording import count, listing

SMALLEST_CHANGE = 0.02  # in log speedup. Folds share training problems, so a win must also be worth having
MOST_UNITS = 1000  # of the test; more families than this are pooled


def times(speedup: float) -> str:
    return f"{speedup:,.0f}×" if speedup >= 100 else f"{speedup:.2f}×" if speedup >= 0.1 else f"{speedup:.2g}×"


def share(fraction: float) -> str:
    """Never rounded to none or all."""
    return "under 1%" if 0 < fraction < 0.01 else "over 99%" if 0.99 < fraction < 1 else f"{fraction:.0%}"


@dataclass(frozen=True, eq=False)
class Picks:
    """For each problem, the candidate picked while it was held out, and its fold's default."""

    sweep: Sweep
    picked: Ints
    default: Ints

    @cached_property
    def oracle(self) -> Ints:
        """The fastest candidate that ran."""
        fastest: Ints = np.where(np.isnan(self.sweep.values), np.inf, self.sweep.log_cost).argmin(axis=1)
        return fastest

    def gains(self, choice: Ints) -> Floats:
        """Each problem's log speedup over the default."""
        return _taken(self.sweep.log_cost, self.default) - _taken(self.sweep.log_cost, choice)

    @cached_property
    def speedups(self) -> Floats:
        return np.exp(self.gains(self.picked))

    @property
    def speedup(self) -> float:
        return float(np.exp(self.gains(self.picked).mean()))

    @property
    def oracle_speedup(self) -> float:
        return float(np.exp(self.gains(self.oracle).mean()))

    @property
    def has_room(self) -> bool:
        """Whether any selector could gain something worth having."""
        return bool(np.log(self.oracle_speedup) >= SMALLEST_CHANGE)

    @property
    def reached(self) -> float | None:
        """The share of the oracle's gain. It is negative for a slowdown."""
        return (self.speedup - 1) / (self.oracle_speedup - 1) if self.oracle_speedup > 1 + 1e-9 else None

    @property
    def switched(self) -> float:
        return float((self.picked != self.default).mean())

    @cached_property
    def test(self) -> Paired:
        """The change in log cost, with the family as the unit of evidence."""
        costs, units = -self.gains(self.picked), self.sweep.family_codes % MOST_UNITS
        # Centred first, so that a large family is not stronger evidence merely for being large.
        pulls = by_group(costs - costs.mean(), units)
        return paired(costs.mean() + pulls, np.zeros(len(pulls)))

    @property
    def interval(self) -> tuple[float, float]:
        return float(np.exp(-self.test.high)), float(np.exp(-self.test.low))


def _taken(cells: Floats, choice: Ints) -> Floats:
    return cells[np.arange(len(choice)), choice]


@dataclass(frozen=True, eq=False, repr=False)
class Tuned(Result):
    sweep: Sweep
    selector: Selector
    default: str  # the user's, or the best single candidate on the whole table
    held_out: Picks  # by family: the score to believe
    random: Picks

    @property
    def verdict(self) -> Code:
        test = self.held_out.test
        if test.label == "cannot tell" or abs(test.change) < SMALLEST_CHANGE:
            return "cannot_tell"
        return "better" if test.label == "helps" else "worse"

    @property
    def sentence(self) -> str:
        picks = self.held_out
        who = "the cautious selector" if self.selector == "cautious" else f"the {SELECTORS[self.selector].lower()}"
        usual = self.default if len(set(picks.default)) == 1 else "the best single candidate"
        oracle = times(picks.oracle_speedup)
        if not picks.has_room:
            return f"There is little to tune: even perfect picks would gain under {SMALLEST_CHANGE:.0%} on {usual}."
        if not picks.switched:
            return f"On unseen problem families, {who} never leaves {usual}; perfect picks would give {oracle}."
        return (
            f"On unseen problem families, {who}’s picks run {times(picks.speedup)} as fast as always using {usual}; "
            f"perfect picks would give {oracle}."
        )

    @property
    def caveats(self) -> list[str]:
        picks, notes = self.held_out, []
        if picks.switched and self.verdict == "cannot_tell":
            if too_few := picks.test.too_few("families"):
                notes.append(f"{too_few}.")
            elif picks.test.label == "cannot tell":
                notes.append(f"The difference could be luck (p = {picks.test.p:.2g}).")
            else:
                notes.append(f"The difference is less than {SMALLEST_CHANGE:.0%}.")
        if len(defaults := list(pd.unique(self._names(picks.default)))) > 1:
            notes.append(
                f"The best single candidate depends on which families are held out ({listing(defaults, 3)}), which "
                "can flatter the speedup. Name the default that you use."
            )
        if failed := int((np.isnan(_taken(self.sweep.values, picks.picked)) & (picks.picked != picks.default)).sum()):
            notes.append(f"On {count(failed, 'problem')} it switched to a candidate that failed or went unmeasured.")
        return notes

    def _names(self, choice: Ints) -> Names:
        return np.array(self.sweep.candidates, dtype=object)[choice]

    def totals(self) -> pd.DataFrame:
        """The default, the selector and the oracle side by side, in the table's own units."""
        picks, timed = self.held_out, self.sweep.lower_is_better
        choices = {"default": picks.default, "selected": picks.picked, "oracle": picks.oracle}
        values = [_taken(self.sweep.charged, choice) for choice in choices.values()]
        return pd.DataFrame(
            {
                "picks": list(choices),
                "speedup": [np.exp(picks.gains(choice).mean()) for choice in choices.values()],
                "total time" if timed else "mean throughput": [v.sum() if timed else v.mean() for v in values],
            }
        )

    def picks(self) -> pd.DataFrame:
        """Every problem, in the table's order."""
        picks, quantity = self.held_out, "time" if self.sweep.lower_is_better else "throughput"
        choices = {"pick": picks.picked, "default": picks.default, "oracle": picks.oracle}
        return pd.DataFrame(
            {"problem": self.sweep.problems, "family": self.sweep.families, "speedup": picks.speedups}
            | {name: self._names(choice) for name, choice in choices.items()}
            | {f"{name} {quantity}": _taken(self.sweep.values, choice) for name, choice in choices.items()}
        )

    def extremes(self, most: int = 5) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The picks that lost most, and those that gained most. Either may be empty."""
        picks = self.picks()[["problem", "pick", "speedup"]]
        lost, gained = picks[picks["speedup"] < 1], picks[picks["speedup"] > 1]
        return lost.nsmallest(most, "speedup"), gained.nlargest(most, "speedup")

    def per_family(self) -> pd.DataFrame:
        """The largest family first."""
        picks = self.held_out
        each = {
            "gain": picks.gains(picks.picked),
            "room": picks.gains(picks.oracle),
            "left": picks.picked != picks.default,
        }
        groups = pd.DataFrame(each).groupby(self.sweep.families, sort=False)
        frame = pd.DataFrame(
            {
                "problems": groups.size(),
                "switched": groups["left"].sum(),
                "speedup": np.exp(groups["gain"].mean()),
                "oracle speedup": np.exp(groups["room"].mean()),
                "worst pick": np.exp(groups["gain"].min()),
            }
        )
        return frame.rename_axis("family").reset_index().sort_values("problems", ascending=False, kind="stable")

    @property
    def notes(self) -> list[str]:
        return [*self.sweep.notes, *self.caveats]

    def glance(self) -> Glance:
        label = "The data is simulated. " if self.sweep.simulated else ""
        return Glance(label + self.sentence, self.totals(), self.notes)

    def to_dict(self) -> dict[str, Any]:
        picks = self.held_out
        return {
            "problems": len(self.sweep.problems),
            "default": self.default,
            "speedup": picks.speedup,
            "speedup_interval": picks.interval,
            "oracle_speedup": picks.oracle_speedup,
            "worst_speedup": picks.speedups.min(),
            "best_speedup": picks.speedups.max(),
            "switched_pct": 100 * picks.switched,
            "random_split_speedup": self.random.speedup,
            "verdict": self.verdict,
        }
