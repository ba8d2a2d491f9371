"""The `perfkit` command."""

import os
from typing import Any

import click

from perfkit.cli import backup, compare, convert, diagnose, example, fit, predict, score, serve, solvers, tune
from perfkit.cli.output import note
from perfkit.errors import PerfkitError
from perfkit.version import __version__

COMMANDS = [
    serve.serve,
    diagnose.diagnose,
    score.score,
    fit.fit,
    predict.predict,
    compare.compare,
    diagnose.report,
    solvers.solvers,
    tune.tune,
    convert.convert,
    example.example,
    backup.backup,
]


class Perfkit(click.Group):
    """Serves the app when no command is named, and turns bad input into a message and exit status 2."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else "--"
        is_option = first.startswith("-") and first not in ("-h", "--help", "--version")
        if is_option or (first not in self.commands and _is_path(first)):
            args = ["serve", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PerfkitError as error:
            note(f"Error: {error.cause}\n{error.remedy}")
            ctx.exit(2)


def _is_path(word: str) -> bool:
    """Anything else is more likely a misspelt command."""
    return "." in word or "/" in word or os.path.exists(word)  # noqa: PTH110 (Path raises on an overlong name)


@click.group(cls=Perfkit, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="perfkit")
def main() -> None:
    """Will a model trained on these runs predict an application it has never seen?

    With no command, opens the app.
    """
