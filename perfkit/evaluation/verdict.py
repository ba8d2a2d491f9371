"""Does the model beat a constant on applications that it has not seen?"""

from dataclasses import dataclass
from typing import Literal

from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.held_out import Errors
from perfkit.evaluation.paired import LEVEL, Paired
from perfkit.runs import Runs
from perfkit.wording import listing, p_value, percent

# Folds share training runs, so the test alone passes too easily. A win must also be worth having.
SMALLEST_CUT = 0.10

Code = Literal["better", "worse", "cannot_tell", "invalid_data"]
TITLES: dict[Code, str] = {
    "better": "Better than a constant",
    "worse": "Worse than a constant",
    "cannot_tell": "Cannot tell",
    "invalid_data": "Invalid data",
}


@dataclass(frozen=True)
class Contest:
    """The model against one baseline."""

    baseline: str
    baseline_pct: float
    test: Paired

    @property
    def cut(self) -> float:
        return -self.test.change / self.baseline_pct if self.baseline_pct else 0.0

    @property
    def won(self) -> bool:
        return self.test.label == "helps" and self.cut >= SMALLEST_CUT

    @property
    def lost(self) -> bool:
        return self.test.label == "hurts" and self.cut <= -SMALLEST_CUT


@dataclass(frozen=True)
class Verdict:
    code: Code
    sentence: str
    caveats: tuple[str, ...] = ()
    contests: tuple[Contest, ...] = ()  # against the median, the mean and, if there is one, the configuration

    @property
    def title(self) -> str:
        return TITLES[self.code]

    @property
    def text(self) -> str:
        return " ".join([self.sentence, *self.caveats])


def judge(errors: Errors) -> Verdict:
    runs, known = errors.runs, baselines(errors.runs)
    rivals = {
        "training median": known.median,
        "training mean": known.mean,
        "per-configuration median": known.configuration,
    }
    contests = tuple(Contest(name, rival.error_pct, errors.against(rival)) for name, rival in rivals.items() if rival)
    median, mean, *configuration = contests
    has_counters = not runs.is_config.all()
    if runs.invalid:
        return Verdict("invalid_data", why_invalid(runs), (), contests)
    code: Code = "better" if median.won and mean.won else "worse" if median.lost and mean.lost else "cannot_tell"
    sentence = (
        f"On a new application, {runs.target.quantity} is typically {percent(errors.error_pct)} off, given its "
        f"{'counters' if has_counters else 'configuration'}; a constant guess is {percent(median.baseline_pct)} off."
    )
    caveats = [_evidence(code, median, mean, runs.evidence)]
    unbeaten = has_counters and configuration and not configuration[0].won
    if unbeaten and (code == "better" or configuration[0].baseline_pct < median.baseline_pct):
        caveats.append(_beyond_configuration(configuration[0]))
    return Verdict(code, sentence, tuple(caveats), contests)


def why_invalid(runs: Runs) -> str:
    reasons = []
    if runs.impossible_kept:
        rows = len({fault.row for fault in runs.impossible})
        reasons.append(f"{rows:,} of {len(runs.y):,} runs hold values that no machine can produce")
    if leaks := [giveaway.column for giveaway in runs.giveaways if giveaway.reaches_model]:
        reasons.append(f"the model is given {listing(leaks)}, which gives the target away")
    return f"Do not believe any score on this table: {', and '.join(reasons)}."


def _evidence(code: Code, median: Contest, mean: Contest, units: str) -> str:
    test = median.test
    tally = f"The model is closer on {test.wins} of {test.units} {units}"
    if code != "cannot_tell":
        return f"{tally}, which is unlikely to be luck ({p_value(max(test.p, mean.test.p))})."
    if test.smallest_p > LEVEL:
        return f"{tally}, but {test.units} {units} can never rule out luck: that takes at least 5."
    if median.won or median.lost:
        return f"{tally}, but the result does not hold against the training mean ({percent(mean.baseline_pct)})."
    if test.label != "cannot tell":
        return f"{tally}, but the difference is less than a tenth of the error."
    return f"{tally}, which could be luck ({p_value(test.p)})."


def _beyond_configuration(contest: Contest) -> str:
    alone = f"other applications' median at the same configuration is {percent(contest.baseline_pct)} off"
    if contest.cut < SMALLEST_CUT:
        return f"The counters add nothing beyond the configuration: {alone}."
    return f"The counters add nothing beyond the configuration that these runs can prove: {alone}."
