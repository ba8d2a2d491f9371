"""Rank what to do next: first what stands between the user and a verdict, then what has most error behind it."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from perfkit.checks.finding import Advice, Finding
from perfkit.evaluation.learning_curve import BLOCKS, Halving, LearningCurve
from perfkit.evaluation.score import Score
from perfkit.models.settings import ModelSettings
from perfkit.wording import error_change, listing

MOST_PER_CHECK = 4
WORTH_IT = 0.05  # the least cut in error that counts as a gain
PROBLEM_STAKE = 0.5


def next_steps(findings: Sequence[Finding], score: Score | None, growth: LearningCurve | None) -> pd.DataFrame:
    ranked = [
        (advice, finding.code, _stake(advice, finding, score)) for finding in findings for advice in finding.advice
    ]
    if score and (columns := score.verdict.rests_on):
        why = "perfkit does not recognise what the verdict rests on."
        ranked.append((Advice(f"Confirm or leave out {listing(columns, 3)}", why, urgent=True), "V2", 1.0))
    if score and growth and (more := _more_data(growth, score.settings)):
        ranked.append((more[0], "H4", more[1]))
    ranked.sort(key=lambda entry: (not entry[0].urgent, -entry[2]))
    rows, seen = {}, Counter[str]()
    for advice, code, _ in ranked:
        seen[code] += 1
        if seen[code] <= MOST_PER_CHECK:
            rows[advice.action] = (advice.action, advice.why, code)
    numbered = [(rank, *row) for rank, row in enumerate(rows.values(), 1)]
    return pd.DataFrame(numbered, columns=["rank", "action", "why", "check"])


def _stake(advice: Advice, finding: Finding, score: Score | None) -> float:
    """The share of the headline error that lies with the applications concerned."""
    if not advice.apps or score is None or not score.error_pct:
        # Advice that names no application counts in full if a setting can follow it, since that is free to try.
        share = 1.0 if finding.remedies else 0.0
    else:
        concerned = pd.Index(score.runs.app_names).isin(advice.apps)
        share = float(score.per_app[concerned].sum() / score.per_app.sum())
    return share + PROBLEM_STAKE if finding.status == "problem" else share


def _gain(halving: Halving | None) -> float:
    return 1 - halving.full_pct / halving.half_pct if halving and halving.half_pct else 0.0


def _proven_gain(halving: Halving | None) -> float:
    return _gain(halving) if halving and halving.test.label == "helps" else 0.0


def growth_sentence(growth: LearningCurve) -> str:
    def change(what: str, halving: Halving) -> str:
        sure = "" if halving.test.label != "cannot tell" else ", which could be luck"
        return f"Going from half to all {what} {error_change(halving.half_pct, halving.full_pct)}{sure}."

    runs = [change("of each one's runs", growth.runs)] if growth.runs else []
    return " ".join([change("the training applications", growth.apps), *runs])


def _more_data(growth: LearningCurve, settings: ModelSettings) -> tuple[Advice, float] | None:
    """None where the only gain could be luck: that is no ground for measuring more, nor for giving up."""
    apps, runs = _proven_gain(growth.apps), _proven_gain(growth.runs)
    if max(apps, runs) < WORTH_IT:
        if max(_gain(growth.apps), _gain(growth.runs)) >= WORTH_IT:
            return None
        action = "Try other counters before measuring more of the same"
    elif min(apps, runs) >= WORTH_IT:
        action = "Add applications first, then runs" if apps >= runs else "Add runs first, then applications"
    elif min(_gain(growth.apps), _gain(growth.runs)) >= WORTH_IT:  # the other may help too
        action = "Add applications" if apps > runs else "Add runs"
    else:
        action = "Add applications rather than runs" if apps > runs else "Add runs rather than applications"
    method = f"Measured with “{settings.title}”"
    if not settings.is_own:
        method += " and otherwise the recommended settings"
    if growth.in_blocks:
        method += f", holding out the applications in {BLOCKS} groups, so it can differ from the headline"
    why = f"{growth_sentence(growth)} {method}."
    return Advice(action, why), max(apps, runs, 0.0)
