"""The questions that a table supports, each one's answer in brief, and what trying several means for a win."""

from dataclasses import dataclass, replace

from perfkit.engine.compute import Runner
from perfkit.engine.paired import LEVEL, Paired, holm
from perfkit.engine.score import Score, score_runs, seconds_to_score
from perfkit.engine.task import why_no_score
from perfkit.engine.verdict import Verdict
from perfkit.errors import PerfkitError
from perfkit.loading import load_runs
from perfkit.models.settings import RECOMMENDED
from perfkit.runs import Runs
from perfkit.runs.targets.measured import Power, Time
from perfkit.runs.targets.ratios import Cpi, Eta
from perfkit.settings import Settings
from perfkit.tables.table import Table
from perfkit.wording import listing, percent

FORECASTS = "forecasts"
SUBJECTS = {
    Eta.KIND: "Clock efficiency",
    Cpi.KIND: "Cycles per instruction",
    Power.KIND: "Power drawn",
    Time.KIND: "Time taken",
}


@dataclass(frozen=True)
class TableQuestion:
    """Something that the table could predict, as the Overview lists it."""

    name: str  # for sentences
    title: str
    settings: Settings  # that it is scored with
    is_target: bool = True


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    figures: str  # the error beside the baseline's
    test: Paired  # the weakest of those that decide the verdict

    @property
    def is_win(self) -> bool:
        return self.verdict.code == "better"


@dataclass(frozen=True)
class NoAnswer:
    why: str
    remedy: str


@dataclass(frozen=True)
class Untried:
    """It would take more than the time allowed, or was cancelled."""


Outcome = Answer | NoAnswer | Untried


def table_questions(runs: Runs, settings: Settings) -> list[TableQuestion]:
    """Forecasts, and then one target of each kind, in an order that stays whichever is open. The open one is there.

    All get the recommended model, so their answers describe the table and no toggle makes them stale.
    """
    names = {kind.KIND: found[0] for kind in (Eta, Cpi, Power, Time) if (found := kind.suggested(runs.data))}
    default = next(iter(names.values()), None)
    if Eta.KIND in names:  # which is scored on the runtime already
        names.pop(Time.KIND, None)
    names[runs.target.kind] = runs.target.name
    plain = replace(settings, data=replace(settings.data, target=None), model=RECOMMENDED)
    questions = [TableQuestion(FORECASTS, "Forecasts at other settings, from one run", plain, is_target=False)]
    for kind, name in names.items():
        data = replace(settings.data, target=None if name == default else name)
        questions.append(TableQuestion(name, SUBJECTS.get(kind, name), replace(plain, data=data)))
    return questions


def answer_target(runner: Runner, table: Table, settings: Settings, most_seconds: float) -> Outcome:
    """The answer for the target in `settings`, or why there is none."""
    try:
        runs = load_runs(table, settings)
    except PerfkitError as problem:
        return NoAnswer(problem.cause, problem.remedy)
    problem_of_runs = why_no_score(runs)
    if problem_of_runs:
        return NoAnswer(problem_of_runs.cause, problem_of_runs.remedy)
    if seconds_to_score(runner, runs, settings.model) > most_seconds:
        return Untried()
    return _answer_of(score_runs(runner, runs, settings.model))


def _answer_of(score: Score) -> Answer:
    verdict = score.verdict
    median, mean, *by_configuration = verdict.contests
    figures = f"{percent(score.error_pct)} off; a constant {percent(median.baseline_pct)}"
    if verdict.code == "invalid_data":
        figures = "No score on these runs can be believed"
    elif verdict.code == "better" and by_configuration and not by_configuration[0].won:
        figures += f"; without counters {percent(by_configuration[0].baseline_pct)}"
    return Answer(verdict, figures, max(median.test, mean.test, key=lambda test: test.p))


def weak_wins(answers: dict[str, Answer]) -> list[str]:
    """The names of the wins that do not pass Holm's correction."""
    # A clear loss has a small p too, and must not make room for a win.
    tests = holm([answer.test if answer.is_win else replace(answer.test, p=1.0) for answer in answers.values()])
    return [name for name, test in zip(answers, tests, strict=True) if answers[name].is_win and test.p > LEVEL]


def allowing_for_several(answers: dict[str, Answer]) -> str:
    """A sentence on which wins also pass Holm's correction for all that were tried. Empty for one question."""
    if len(answers) < 2:
        return ""
    tried = f"{len(answers)} questions were tried, and each is a chance of a lucky “better”"
    wins = [name for name, answer in answers.items() if answer.is_win]
    if not wins:
        return f"{tried}."
    weak = [SUBJECTS[name].lower() if name in SUBJECTS else name for name in weak_wins(answers)]
    if weak:
        return f"{tried}. Allowing for that, {listing(weak)} could be luck."
    return f"{tried}. Allowing for that, {'this one still stands' if len(wins) == 1 else 'these still stand'}."
