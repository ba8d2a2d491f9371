"""`perfkit changes`."""

from pathlib import Path

import click

from perfkit.cli.options import FiniteFloat, data_options, files_argument, load_table, read_files
from perfkit.cli.outputs import Output, has_columns, result_options
from perfkit.cli.printing import note
from perfkit.decisions.changes import changes_in
from perfkit.settings import Settings
from perfkit.wording import listing

AFTER = "--after"


class TakesFilesAfter(click.Command):
    """Lets --after take every file up to the next option, as a shell's wildcard gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        is_after = False
        for word in args:
            if word.startswith("-"):
                is_after = word.partition("=")[0] == AFTER
            elif is_after and spelt_out[-1] != AFTER:
                spelt_out.append(AFTER)
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


@click.command(cls=TakesFilesAfter)
@files_argument
@click.option(
    AFTER, metavar="FILE...", multiple=True, type=click.Path(path_type=Path), help="The runs after the change."
)
@click.option("--by", metavar="COL=BEFORE,AFTER", help="Compare two levels of a column.  [default: the likeliest]")
@click.option(
    "--fail-over", metavar="PCT", type=FiniteFloat(), help="Exit with status 1 if something is shown worse by more."
)
@result_options(
    "Write each application, configuration and quantity to a CSV file.",
    is_earlier_output=has_columns("app", "quantity", "ratio", "verdict"),
)
@data_options
def changes(
    files: tuple[Path, ...],
    after: tuple[Path, ...],
    by: str | None,
    fail_over: float | None,
    out: Output,
    settings: Settings,
) -> None:
    """Say what got slower or hungrier between two sets of runs.

    FILE... are the runs before the change, or with --by, both sets.
    """
    later = read_files(after) if after else None
    result = changes_in(load_table(files, settings), settings, later, by)
    worse = [] if fail_over is None else result.worse_than(fail_over)
    out.show(result, rows=lambda: result.frame)
    if worse:
        note(f"Failed. Worse by more than {fail_over:g}%: {listing(worse, 10)}.")
        click.get_current_context().exit(1)
    if fail_over is not None:
        note(f"Passed. Nothing is shown to be worse by more than {fail_over:g}%.")
        unsettled = result.may_be_worse_than(fail_over)
        if unsettled:
            note(f"Over the limit, but too few repeats to show it: {listing(unsettled, 10)}.")
