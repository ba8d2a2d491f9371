"""What the picks were worth. The page and the command line both show this."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Names
from perfkit.decisions.picks import SEE_POLICY, is_policy_question, taken
from perfkit.decisions.tuning.selectors import SELECTORS, Selector
from perfkit.decisions.tuning.sweep import Sweep
from perfkit.decisions.tuning.task import LEAST_GAIN, HeldOutPicks
from perfkit.engine.verdict import Code, decide
from perfkit.results import ChartSpec, Result, Section
from perfkit.tables.columns.plain import level_in_words
from perfkit.typed_json import strict_document
from perfkit.wording import count, listing, p_value, percent

MOST_FAMILIES = 10  # in a chart, or on a terminal


def times(speedup: float) -> str:
    """A speedup as text, such as "1.27×"."""
    if speedup >= 100:
        return f"{speedup:,.0f}×"
    if speedup >= 0.1:
        return f"{speedup:.2f}×"
    return f"{speedup:.2g}×"


def share(fraction: float) -> str:
    """A share as text in per cent, never rounded to none or all."""
    if 0 < fraction < 0.01:
        return "under 1%"
    if 0.99 < fraction < 1:
        return "over 99%"
    return f"{fraction:.0%}"


@dataclass(frozen=True, eq=False, repr=False)
class Tuned(Result):
    sweep: Sweep
    selector: Selector
    default: str  # the user's, or the best single candidate on the whole table
    held_out: HeldOutPicks  # by family: the score to believe
    random: HeldOutPicks
    new_picks: pd.DataFrame | None = None  # for the `pick_for` of `perfkit.tune`

    @property
    def verdict(self) -> Code:
        code = decide([self.held_out.contest])
        if code == "better" and self.sweep.why_flattered:
            return "cannot_tell"
        return code

    @property
    def sentence(self) -> str:
        picks = self.held_out
        who = "the cautious selector" if self.selector == "cautious" else f"the {SELECTORS[self.selector].lower()}"
        where = "On unseen problem families"
        if self.sweep.why_flattered:
            where = "On problems that are not really unseen"
        usual = self._in_words(self.default) if len(set(picks.default)) == 1 else "the best single candidate"
        oracle = f"give {times(picks.oracle_speedup)}"
        if self.sweep.saves:
            oracle = f"save {percent(picks.score.outcome(picks.oracle).saving_pct)}"
        if not picks.has_room:
            return f"There is little to tune: even perfect picks would gain under {LEAST_GAIN:.0%} on {usual}."
        if not picks.switched:
            return f"{where}, {who} never leaves {usual}; perfect picks would {oracle}."
        if self.sweep.saves:
            saving = picks.score.outcome(picks.picked).saving_pct
            return (
                f"{where}, {who}’s picks take {percent(abs(saving))} "
                f"{'less' if saving >= 0 else 'more'} {self.sweep.saves} in total than always using {usual}; "
                f"perfect picks would {oracle}."
            )
        return (
            f"{where}, {who}’s picks run {times(picks.speedup)} as fast as always using {usual}; "
            f"perfect picks would {oracle}."
        )

    @property
    def caveats(self) -> list[str]:
        picks, notes = self.held_out, self._beside_fixed()
        test = picks.contest.test
        if self.sweep.why_flattered:
            notes.insert(0, self.sweep.why_flattered)
        elif picks.switched and self.verdict == "cannot_tell":
            if too_few := test.too_few("families"):
                notes.append(f"{too_few}.")
            elif test.label == "cannot tell":
                notes.append(f"The difference could be luck ({p_value(test.p)}).")
            else:
                notes.append(f"The difference is less than {LEAST_GAIN:.0%}.")
        if len(defaults := list(pd.unique(self._names(picks.default)))) > 1:
            notes.append(
                f"The best single candidate depends on which families are held out "
                f"({listing(map(self._in_words, defaults), 3)}), which can flatter the {self.sweep.gain}. "
                "Name the default that you use."
            )
        if failed := int((np.isnan(taken(self.sweep.values, picks.picked)) & (picks.picked != picks.default)).sum()):
            notes.append(f"On {count(failed, 'problem')} it switched to a candidate that failed or went unmeasured.")
        if self.sweep.objective and is_policy_question(self.sweep.objective.name, self.sweep.layout.candidates):
            notes.append(f"This scores a selector for unseen codes. {SEE_POLICY}")
        return notes

    def _beside_fixed(self) -> list[str]:
        """Sentences on how the picks kept the limit, and on what one candidate for all would have done."""
        picks, limit = self.held_out, self.sweep.max_slowdown
        if picks.fixed is None or (limit is None and np.array_equal(picks.fixed, picks.default)):
            return []
        ours, fixed = picks.score.outcome(picks.picked), picks.score.outcome(picks.fixed)
        effect = f"saves {percent(fixed.saving_pct)}"
        if fixed.saving_pct < 0:
            effect = f"costs {percent(-fixed.saving_pct)} more"
        if fixed.saving_pct > max(ours.saving_pct, 0):
            effect += ", which is more than the picks do"
        names = map(self._in_words, pd.unique(self._names(picks.fixed)))
        rival = f"The best fixed choice ({listing(names, 2)}) {effect}"
        if limit is None:
            return [f"{rival}."]
        return [
            f"The picks broke the {limit:g}% limit on {share(ours.over_limit_pct / 100)} of problems. "
            f"{rival}, and breaks the limit on {share(fixed.over_limit_pct / 100)}."
        ]

    def _in_words(self, candidate: str) -> str:
        """A level of a setting of runs as "2000 MHz". A sweep's candidates keep their names."""
        column = self.sweep.layout.candidates[0] if self.sweep.objective else ""
        if column and candidate.startswith(f"{column}="):
            return level_in_words(column, candidate.removeprefix(f"{column}="))
        return candidate

    def _names(self, choice: Ints) -> Names:
        return np.array(self.sweep.candidates, dtype=object)[choice]

    def totals(self) -> pd.DataFrame:
        """The default, the selector and the oracle side by side, in the table's own units."""
        picks, sweep = self.held_out, self.sweep
        named = {"default": picks.default, "best fixed": picks.fixed, "selected": picks.picked, "oracle": picks.oracle}
        choices = {name: choice for name, choice in named.items() if choice is not None}
        values = [taken(sweep.charged, choice) for choice in choices.values()]
        frame = pd.DataFrame({"picks": list(choices)})
        frame[sweep.gain] = [np.exp(picks.gains(choice).mean()) for choice in choices.values()]
        if sweep.lower_is_better:
            frame[f"total {sweep.quantity}"] = [each.sum() for each in values]
        else:
            frame[f"mean {sweep.quantity}"] = [each.mean() for each in values]
        outcomes = [picks.score.outcome(choice) for choice in choices.values()]
        if sweep.saves:
            frame["saved (%)"] = [outcome.saving_pct for outcome in outcomes]
        if sweep.max_slowdown is not None:
            frame["too slow (%)"] = [outcome.over_limit_pct for outcome in outcomes]
        return frame

    def picks(self) -> pd.DataFrame:
        """A row for each problem, in the table's order: its pick, default and oracle, and their values."""
        picks, sweep = self.held_out, self.sweep
        choices = {"pick": picks.picked, "default": picks.default, "oracle": picks.oracle}
        frame = pd.DataFrame(
            {"problem": sweep.problems, "family": sweep.families, sweep.gain: picks.speedups}
            | {name: self._names(choice) for name, choice in choices.items()}
            | {f"{name} {sweep.quantity}": taken(sweep.values, choice) for name, choice in choices.items()}
        )
        if sweep.max_slowdown is not None:
            frame["slowdown_pct"] = picks.score.slowdowns_pct(picks.picked)
        return frame

    def extremes(self, most: int = 5) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The picks that lost most, and those that gained most. Either may be empty."""
        gain = self.sweep.gain
        picks = self.picks()[["problem", "pick", gain]]
        lost, gained = picks[picks[gain] < 1], picks[picks[gain] > 1]
        return lost.nsmallest(most, gain), gained.nlargest(most, gain)

    def per_family(self) -> pd.DataFrame:
        """A row for each family, the largest first."""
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
                self.sweep.gain: np.exp(groups["gain"].mean()),
                f"oracle {self.sweep.gain}": np.exp(groups["room"].mean()),
                "worst pick": np.exp(groups["gain"].min()),
            }
        )
        return frame.rename_axis("family").reset_index().sort_values("problems", ascending=False, kind="stable")

    @property
    def notes(self) -> list[str]:
        return [*self.sweep.notes, *self.caveats]

    def sections(self) -> Iterator[Section]:
        yield Section(text=self.sentence, notes=[self.sweep.summary, *self.caveats], simulated=self.sweep.simulated)
        yield self._totals_section()
        yield self.families_section()
        for title, frame in zip(("Worst picks", "Best picks"), self.extremes(3), strict=True):
            yield Section(title, table=frame)

    def _totals_section(self) -> Section:
        picks, gain = self.held_out, self.sweep.gain.capitalize()
        low, high = map(times, picks.interval)
        text = f"{gain}: {times(picks.speedup)} (90% interval {low} to {high})"
        if picks.reached is not None and picks.reached >= 0:
            text += f", {share(picks.reached)} of the oracle's gain"
        text += f". Left the default on {share(picks.switched)} of problems."
        text += f" On a random split: {times(self.random.speedup)}."
        chart = ChartSpec(f"{gain} on each unseen problem", "speedups", picks)
        return Section("Beside the default and the oracle", text, charts=[chart], table=self.totals())

    def families_section(self) -> Section:
        """The gain in each family of problems, with a chart of the largest families."""
        frame, gain = self.per_family(), self.sweep.gain
        top = frame.head(MOST_FAMILIES)
        title = "Families"
        if len(top) < len(frame):
            title = f"The {len(top)} largest of {len(frame):,} families"
        series = {"selected": 100 * (top[gain] - 1), "oracle": 100 * (top[f"oracle {gain}"] - 1)}
        axis = f"{gain} over the default, %"
        chart = ChartSpec(title, "dots", top["family"].tolist(), series, axis, marker=(0.0, "default"))
        return Section("Families", charts=[chart], table=frame, terminal_rows=MOST_FAMILIES)

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit tune --json` prints."""
        picks = self.held_out
        document: dict[str, Any] = {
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
        if self.sweep.objective:
            document |= {
                "minimise": self.sweep.objective.name,
                "max_slowdown": self.sweep.max_slowdown,
                "saving_pct": picks.score.outcome(picks.picked).saving_pct,
                "oracle_saving_pct": picks.score.outcome(picks.oracle).saving_pct,
            }
        if picks.fixed is not None:
            document["fixed_saving_pct"] = picks.score.outcome(picks.fixed).saving_pct
        if self.sweep.max_slowdown is not None:
            document["over_limit_pct"] = picks.score.outcome(picks.picked).over_limit_pct
        return strict_document(document)
