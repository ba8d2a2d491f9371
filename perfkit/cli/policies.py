"""The options that `perfkit policy` and `perfkit report --brief` share."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from perfkit.cli.options import FiniteFloat, comma_list
from perfkit.cli.outputs import Command
from perfkit.decisions.forecasting.report import settings_in
from perfkit.decisions.policy import USUAL_LIMIT, Policy, Terms, estimate, make_policy, read_sweep, read_use
from perfkit.decisions.policy.job_mix import corrections_in, job_log_source
from perfkit.decisions.policy.result import GOALS
from perfkit.engine.compute import Runner
from perfkit.runs.measured import MeasuredRuns
from perfkit.settings import Settings

NUMBER = FiniteFloat()
OPTIONS = [
    click.option("--set", "chosen", metavar="COL[,COL]", help="The settings to choose.  [default: the clocks]"),
    click.option(
        "--default", metavar="COL=VALUE,...", help="The levels in use today, of any setting.  [default: the highest]"
    ),
    click.option(
        "--max-slowdown", metavar="PCT", type=NUMBER, help=f"The most that a job may slow.  [default: {USUAL_LIMIT:g}]"
    ),
    click.option("--minimise", type=click.Choice(list(GOALS)), help="What to pick by.  [default: energy]"),
    click.option(
        "--mix",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The centre's use: sacct or EAR output, or a table of node-hours.",
    ),
    click.option("--mix-days", metavar="N", type=NUMBER, help="The days that it covers.  [default: its dates, or 365]"),
    click.option(
        "--match", metavar="JOB=APP", multiple=True, help="Correct a job name's application; JOB= for none. Repeatable."
    ),
    click.option("--price", metavar="PER_KWH", type=NUMBER, help="The price of a kWh."),
    click.option("--other-watts", metavar="W", type=NUMBER, help="A node's power that the measurement misses."),
    click.option("--pue", type=NUMBER, help="The building's energy over the computers', for cooling.  [default: 1]"),
]


@dataclass(frozen=True)
class PolicyRequest:
    chosen: str | None
    default: str | None
    mix: Path | None
    terms: Terms
    is_stated: bool  # whether the user gave any of the options

    def answer(self, runner: Runner, runs: MeasuredRuns, settings: Settings) -> Policy:
        sweep = read_sweep(runs, comma_list(self.chosen or ""), settings_in(self.default or {}))
        log = read_use(job_log_source(self.mix)) if self.mix else None
        return make_policy(estimate(runner, sweep, settings), self.terms, log)


def policy_options(command: Command) -> Command:
    """Add the options. The command gets `request: PolicyRequest` in their place."""

    @functools.wraps(command)
    def with_request(
        chosen: str | None, default: str | None, mix: Path | None, match: tuple[str, ...], **values: Any
    ) -> Any:
        names = ("max_slowdown", "minimise", "mix_days", "price", "other_watts", "pue", "device")
        popped = {name: values.pop(name, None) for name in names}
        given = {name: value for name, value in popped.items() if value is not None}
        terms = Terms(matches=corrections_in(match), **given)
        is_stated = any([chosen, default, mix, match, given])
        return command(**values, request=PolicyRequest(chosen, default, mix, terms, is_stated))

    decorated: Command = with_request
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return decorated
