"""What one setting does to the held-out error, with everything else left as it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from perfkit.engine.compute import Runner
from perfkit.engine.paired import Label, Paired, holm
from perfkit.engine.score import Score, effective_members, score_all, score_runs, seconds_to_score
from perfkit.models.net.types import as_text
from perfkit.models.own import estimator
from perfkit.models.settings import OF_OUR_NET, TOGGLES, ModelSettings
from perfkit.runs import Runs
from perfkit.wording import error_change, percent


@dataclass(frozen=True)
class Switch:
    """A setting's two sides."""

    setting: str
    title: str
    off: Any
    on: Any
    off_name: str = "off"
    on_name: str = "on"


def switch(setting: str, settings: ModelSettings) -> Switch:
    """Two values of the setting, one of which is the current one."""
    if setting == "solver":
        other = "adam" if settings.solver == "lbfgs" else settings.solver
        return Switch(setting, f"using lbfgs instead of {other}", other, "lbfgs", other, "lbfgs")
    if setting == "hidden":
        is_large = isinstance(settings.hidden, tuple) or settings.hidden > 8
        small, large = (8, settings.hidden) if is_large else (settings.hidden, 32)
        title = f"using {small} units instead of {as_text(large)}"
        return Switch(setting, title, large, small, f"{as_text(large)} units", f"{small} units")
    if setting == "l2":
        weak, strong = sorted((settings.l2, 1.0 if settings.l2 < 0.1 else 1e-4))
        return Switch(
            setting, f"raising L2 from {weak:g} to {strong:g}", weak, strong, f"L2 {weak:g}", f"L2 {strong:g}"
        )
    if setting == "seeds":
        many = settings.seeds if settings.seeds > 1 else 10
        return Switch(setting, f"averaging {many} nets", 1, many, "1 net", f"{many} nets")
    titles = {
        "log1p": "log1p",
        "indicators": "adding indicators",
        "standardise": "standardising the target",
        "early_stopping": "early stopping",
    }
    return Switch(setting, titles[setting], False, True)


def why_no_effect(runs: Runs, settings: ModelSettings, setting: str) -> str | None:
    """Why a control cannot change the predictions on this table, if it cannot."""
    if settings.is_own and setting in OF_OUR_NET:
        return f"The size, penalty, random seeds and early stopping of {settings.title} are set in its own code."
    if estimator.is_missing(settings.model) or (settings.solvers and settings.solver not in settings.solvers):
        return None  # scoring says what is wrong
    off, on = _sides(settings, switch(setting, settings))
    if effective_members(runs, off) != effective_members(runs, on):
        return None
    if setting == "indicators":
        return "No feature has a missing value in this table, so there is nothing to flag."
    if setting == "log1p":
        return "Costs add up on the features as they are, so this family never takes their logarithm."
    if setting == "standardise":
        return f"The model family “{settings.title}” predicts the same at any scale of the target."
    return f"This is a setting of the net, and the model family is “{settings.title}”."


def _sides(settings: ModelSettings, sides: Switch) -> tuple[ModelSettings, ModelSettings]:
    return replace(settings, **{sides.setting: sides.off}), replace(settings, **{sides.setting: sides.on})


SLIGHT = 0.01  # of the error


@dataclass(frozen=True)
class Effect:
    """The scores with a setting off and on, and the test of their difference."""

    switch: Switch
    off: Score
    on: Score
    test: Paired  # on minus off
    together: int = 1  # tests in its Holm correction
    no_effect: str | None = None

    @property
    def label(self) -> Label:
        return self.test.label

    @property
    def is_slight(self) -> bool:
        """Whether a change that is more than luck is still too small to matter. Many applications can show one."""
        return self.label != "cannot tell" and abs(self.test.change) < SLIGHT * self.off.error_pct

    @property
    def sentence(self) -> str:
        if self.no_effect:
            return self.no_effect
        test = self.test
        title = self.switch.title
        text = (
            f"{title if title == 'log1p' else title[0].upper() + title[1:]} "
            f"{error_change(self.off.error_pct, self.on.error_pct)}. The error is lower on {test.wins} of "
            f"{test.units} {self.on.runs.evidence}."
        )
        unanimous = test.wins in (0, test.units)
        if unanimous and (too_few := test.too_few(self.on.runs.evidence, self.together)):
            return f"{text} But {too_few}."
        if self.is_slight:
            return f"{text} It {self.label} too little to matter."
        return text


def source_of_change(before: Score, after: Score) -> str:
    """Which application moved most, and how the middle one moved. One wild prediction can rule a mean."""
    moves = abs(after.per_app - before.per_app)
    most = int(moves.argmax())
    return (
        f"{after.app_names[most]} alone accounts for {moves[most] / moves.sum():.0%} of all the change; the median "
        f"over applications goes from {percent(before.median_pct)} to {percent(after.median_pct)}."
    )


def effects(runner: Runner, runs: Runs, settings: ModelSettings, names: Sequence[str] = TOGGLES) -> list[Effect]:
    """The effect of each setting, with Holm's correction across those that can have one."""
    switches = [switch(name, settings) for name in names]
    scores = score_all(runner, runs, [side for sides in switches for side in _sides(settings, sides)])
    found = []
    for sides, off, on in zip(switches, scores[::2], scores[1::2], strict=True):
        found.append(Effect(sides, off, on, on.against(off), no_effect=why_no_effect(runs, settings, sides.setting)))
    live = [place for place, effect in enumerate(found) if not effect.no_effect]
    for place, corrected in zip(live, holm([found[place].test for place in live]), strict=True):
        found[place] = replace(found[place], test=corrected, together=len(live))
    return found


MOST_SECONDS = 300  # of estimated work on one setting that nobody may ever ask for


def neighbours(runs: Runs, settings: ModelSettings) -> list[ModelSettings]:
    """The settings with each toggle flipped that can act on these runs. None for a user's own estimator."""
    if settings.is_own:
        return []
    found = []
    for toggle in TOGGLES:
        if why_no_effect(runs, settings, toggle) is None:
            sides = switch(toggle, settings)
            other = sides.off if getattr(settings, toggle) == sides.on else sides.on
            found.append(replace(settings, **{toggle: other}))
    return found


def score_neighbours(runner: Runner, runs: Runs, settings: ModelSettings) -> None:
    """Score the settings that are one click away, cheapest first, so that the click finds its folds cached."""
    seconds = {one: seconds_to_score(runner, runs, one) for one in neighbours(runs, settings)}
    for one in sorted(seconds, key=seconds.__getitem__):
        if seconds[one] <= MOST_SECONDS:
            score_runs(runner, runs, one)
