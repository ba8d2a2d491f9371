"""`perfkit code`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from perfkit.cli.options import load_table
from perfkit.cli.outputs import Output, OutputFolder, result_options
from perfkit.cli.printing import note_each, say
from perfkit.decisions.code import require
from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.dataflow import ANALYSES
from perfkit.decisions.code.shares import find_mix
from perfkit.decisions.code.training import EPOCHS, Training, evaluate
from perfkit.errors import PerfkitError
from perfkit.settings import Settings
from perfkit.wording import count, listing

folder_argument = click.argument("folder", type=click.Path(path_type=Path))
run_option = click.option(
    "--run", metavar="DIR", required=True, type=OutputFolder(file_okay=True), help="The set-up, log and checkpoints."
)


@click.group()
def code() -> None:
    """Learn from instructions. FOLDER, or a zip, has a folder or a file for each program."""


@code.command()
@folder_argument
@click.option("--analysis", required=True, type=click.Choice(list(ANALYSES)), help="What to label.")
@run_option
@click.option("--epochs", metavar="N", type=click.IntRange(1), default=EPOCHS, show_default=True, help="In all.")
@click.option("--max-steps", metavar="N", type=click.IntRange(1), help="Leave out roots whose labels travel further.")
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0, help="Of the split, the roots and the weights.")
@click.option("--resume", is_flag=True, help="Go on from the last finished epoch.")
def train(folder: Path, analysis: str, run: Path, epochs: int, max_steps: int | None, seed: int, resume: bool) -> None:
    """Teach an LSTM to label the instructions of LLVM IR."""
    require("Training", "torch", "llvmlite")
    training = Training(Corpus.of_paths([folder]), run, analysis, max_steps=max_steps, seed=seed, resume=resume)
    note_each(training.notes)
    setup = training.setup
    say(
        f"Training on {count(len(setup.training), 'program')}, on the {training.model.net.device.type.upper()}. "
        f"Validating on {listing(setup.validation)}, and keeping {listing(setup.test)} for the test."
    )
    while len(training.log) < epochs:
        line = training.epoch()
        say(
            f"Epoch {line['epoch']} of {epochs}: loss {line['loss']:.4f}, validation F1 {line['f1']:.3f} "
            f"(simple rule: {line['baseline_f1']:.3f})"
        )
    say(f"{run} holds {count(len(training.log), 'epoch')}. perfkit code test scores the best.")


@code.command()
@folder_argument
@run_option
@result_options()
def test(folder: Path, run: Path, out: Output) -> None:
    """Score the best checkpoint on the programs that it never saw."""
    require("Testing", "torch", "llvmlite")
    out.show(evaluate(Corpus.of_paths([folder]), run))


@code.command()
@folder_argument
@click.argument("files", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@result_options("Write the shares to a CSV file. With FILE..., write those runs with their code's shares.")
def shares(folder: Path, files: Sequence[Path], out: Output) -> None:
    """Give each program's instruction mix, or add it to a table as features for score and tune."""
    if files and not out.csv_path:
        raise PerfkitError("The runs with their shares need a file to go to.", "Add -o OUT.csv.")
    mix = find_mix(Corpus.of_paths([folder]))
    frame = mix.frame()
    if files:
        frame, notes = mix.added_to(load_table(files, Settings()))
        mix = replace(mix, notes=(*mix.notes, *notes))
    out.show(mix, rows=lambda: frame)
