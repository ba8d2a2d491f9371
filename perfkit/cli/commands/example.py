"""`perfkit example`."""

import csv
import io
import shlex
from pathlib import Path

import click

from perfkit import suffixes
from perfkit.cli.outputs import output_option, write
from perfkit.cli.printing import note
from perfkit.runs.examples import EXAMPLES, Example
from perfkit.runs.examples.energy import job_log_source, upgrade_source
from perfkit.runs.examples.measured import AUTHORS, MEASURED, ORIGIN_VARIABLE, ExampleCache, MeasuredExample
from perfkit.web.server.instance import default_data_dir

SIMULATED = EXAMPLES | {
    "jobs": Example("Job log", "A simulated job log for the energy example, for policy --mix.", job_log_source),
    "upgrade": Example("Upgrade", "The energy example after a simulated upgrade, for changes --after.", upgrade_source),
}
ABOUT = [
    *(f"{name}: {one.about}" for name, one in SIMULATED.items()),
    *(f"{name} (a download): {one.about}" for name, one in MEASURED.items()),
]
examples_from_option = click.option(
    "--examples-from",
    metavar="authors|off|URL",
    default=AUTHORS,
    envvar=ORIGIN_VARIABLE,
    help="Where measured examples are downloaded from on request: their authors' repositories, nowhere, or a mirror.  "
    f"[default: ${ORIGIN_VARIABLE}, or {AUTHORS}]",
)


@click.command()
@click.option(
    "--name",
    type=click.Choice([*SIMULATED, *MEASURED]),
    default="campaign",
    show_default=True,
    help=" ".join(ABOUT).replace("×", "x"),
)
@examples_from_option
@output_option("The file to write.", formats=[suffixes.CSV, suffixes.TSV, suffixes.JOB_LOG])
def example(name: str, examples_from: str, output: Path) -> None:
    """Write a simulated table of runs, or download a measured one."""
    if name in SIMULATED:
        suffixes.check_suffix(output, suffixes.JOB_LOG if name == "jobs" else suffixes.CSV)
        write(output, SIMULATED[name].source().data)
        return
    measured, cache = MEASURED[name], ExampleCache(default_data_dir(), examples_from)
    suffixes.check_suffix(output, suffixes.CSV, suffixes.TSV)
    content = cache.get(measured).data
    write(output, _with_commas(content) if output.suffix.lower() == ".csv" else content)
    note(f"{measured.credited_title}. The source and the text of its licence are at\n  {measured.home_page}")
    note(f"Score it with this command. diagnose and serve take the same options.\n  {_next_command(measured, output)}")


def _with_commas(content: bytes) -> bytes:
    """The same cells as CSV. The measured examples' authors separate them with tabs."""
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(line.split("\t") for line in content.decode().splitlines())
    return written.getvalue().encode()


def _next_command(measured: MeasuredExample, file: Path) -> str:
    words = ["perfkit", "score", str(file), "--target", measured.target]
    if measured.fold_by:
        words += ["--fold-by", ",".join(measured.fold_by)]
    return shlex.join(words)
