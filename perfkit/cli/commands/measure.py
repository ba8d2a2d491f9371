"""`perfkit measure`."""

import shlex
import time
from datetime import timedelta
from pathlib import Path

import click

from perfkit.cli.outputs import OutputFolder
from perfkit.cli.printing import note, say
from perfkit.decisions.campaigns.campaign import MOST_BYTES, Campaign, Run, example_text, read_campaign
from perfkit.decisions.campaigns.execution import launcher
from perfkit.decisions.campaigns.measuring import Measurer, check_commands, make_folder
from perfkit.decisions.campaigns.records import has_failed, saved_records
from perfkit.decisions.campaigns.slurm import slurm_script, write_script
from perfkit.errors import PerfkitError
from perfkit.files import write_atomically
from perfkit.wording import count, listing

SCRIPT_NAME, EXAMPLE_NAME = "submit.sh", "campaign.toml"


@click.command()
@click.argument("file", metavar="CAMPAIGN.toml", required=False)
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    metavar="FOLDER",
    type=OutputFolder(),
    help="Where each run's result goes. Runs that it already holds are not made again.",
)
@click.option("--example", is_flag=True, help=f"Measure the example campaign, and copy it to FOLDER/{EXAMPLE_NAME}.")
@click.option("--sbatch", is_flag=True, help=f"Run nothing, and write FOLDER/{SCRIPT_NAME} to submit Slurm job arrays.")
@click.option("--dry-run", is_flag=True, help="List the runs that would be made, and write nothing.")
@click.option("--retry-failed", is_flag=True, help="Make again the runs that failed or reached their time limit.")
@click.option("--task", metavar="RUN", hidden=True)  # how a job of the script makes its run
def measure(
    file: str | None, folder: Path, example: bool, sbatch: bool, dry_run: bool, retry_failed: bool, task: str | None
) -> None:
    """Run each application over a grid of settings under perf, here or through Slurm."""
    if example == (file is not None):
        raise PerfkitError("Give a campaign file or --example.", "Try: perfkit measure --example -o results")
    campaign = _read(file) if file is not None else read_campaign(example_text(), "the example")
    if task:
        _measure(campaign, folder, [run for run in campaign.runs if run.name == task], in_slurm=True)
        return
    check_commands(campaign, to_run_here=not sbatch)
    saved = saved_records(campaign, folder)
    done = {name for name, record in saved.items() if not (retry_failed and has_failed(record))}
    runs = [run for run in campaign.runs if run.name not in done]
    note(campaign.summary + (f" {folder} already has {len(done):,} of them." if done else ""))
    for text in campaign.notes:
        _tell(text)
    if dry_run:
        _list(campaign, folder, runs, sbatch)
        return
    with make_folder(folder):
        for run in runs:
            (folder / f"{run.name}.json").unlink(missing_ok=True)  # a failure that is to be tried again
    if example and not (folder / EXAMPLE_NAME).exists():
        write_atomically(folder / EXAMPLE_NAME, campaign.text.encode())
    if sbatch:
        write_script(folder / SCRIPT_NAME, slurm_script(campaign, folder.absolute(), Path.cwd()))
        say(f"Submit it with: bash {shlex.quote(str(folder / SCRIPT_NAME))} [options for sbatch]")
    else:
        _measure(campaign, folder, runs, in_slurm=False)


def _read(file: str) -> Campaign:
    try:
        with click.open_file(file, encoding="utf-8-sig") as stream:
            return read_campaign(stream.read(MOST_BYTES + 1), file)
    except OSError as error:
        raise PerfkitError(f"{file} cannot be read: {error.strerror}.", "Check the path.") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise PerfkitError(f"{file}, line {line}: this is not UTF-8.", "Save the file as UTF-8.") from error


def _tell(text: str) -> None:
    note(f"Note: {text}")


def _list(campaign: Campaign, folder: Path, runs: list[Run], sbatch: bool) -> None:
    """A job's passes depend on its node, so they are found only for runs that would be made here."""
    if not sbatch:
        measurer = Measurer(campaign, folder, _tell)
        for passes in dict.fromkeys(tuple(map(tuple, measurer.passes(run).each)) for run in runs):
            for number, events in enumerate(passes, 1):
                say(f"Pass {number} counts {listing(events, 100) if events else 'only time'}.")
    for run in runs:
        say(f"{run.title}, repeat {run.repeat}: {' '.join([*launcher(run, sbatch), run.command.shown(run.arguments)])}")


def _measure(campaign: Campaign, folder: Path, runs: list[Run], in_slurm: bool) -> None:
    began = time.monotonic()
    try:
        for made, (run, record) in enumerate(Measurer(campaign, folder, _tell, in_slurm).measure(runs), 1):
            left = timedelta(seconds=round((time.monotonic() - began) / made * (len(runs) - made)))
            outcome = "failed" if has_failed(record) else f"{record['seconds']:.3g} s"
            line = f"[{made}/{len(runs)}, about {left} left] {run.title}, repeat {run.repeat}: {outcome}."
            note(" ".join([line, *record["notes"]]))
    except KeyboardInterrupt:
        note("Stopped. The same command goes on from here.")
        raise click.exceptions.Exit(130) from None
    saved = saved_records(campaign, folder)
    ours = runs if in_slurm else campaign.runs
    failed = [run for run in ours if run.name in saved and has_failed(saved[run.name])]
    if len(saved) > len(failed) and not in_slurm:
        next_step = f"perfkit applications {shlex.quote(str(folder))}"
        say(f"{folder} has {len(saved) - len(failed):,} of {count(len(ours), 'run')}. Next: {next_step}")
    if failed:
        apps = listing(dict.fromkeys(run.app for run in failed))
        say(f"{count(len(failed), 'run')} of {apps} failed. To make those again, add --retry-failed.")
        raise click.exceptions.Exit(1)
