"""What a campaign file means, and what a bad one is told."""

import subprocess
from pathlib import Path

import pytest

from perfkit.decisions.campaigns.campaign import read_campaign
from perfkit.decisions.campaigns.command import parse_command
from perfkit.decisions.campaigns.resources import resources_of
from perfkit.errors import PerfkitError
from tests.decisions.campaigns.helpers import ODD, measure

GOOD = '[grid]\nn = [1, 2]\n[apps]\nfirst = "touch made"\n'


def test_each_round_has_every_run_in_another_order():
    text = '[grid]\nn = [1, 2, 3]\n[apps]\na = "x {n}"\n[apps.b]\ncommand = "x {n} {m}"\nn = [8, 9]\nm = ["u", "v"]'
    runs = read_campaign(text, "c").runs
    rounds = [[run.title for run in runs[at : at + 7]] for at in (0, 7, 14)]
    expected = {"a n=1", "a n=2", "a n=3", "b n=8 m=u", "b n=8 m=v", "b n=9 m=u", "b n=9 m=v"}
    assert [set(titles) for titles in rounds] == [expected] * 3
    assert len(set(map(tuple, rounds))) == 3
    assert {run.name for run in runs} < {run.name for run in read_campaign(f"repeats = 4\n{text}", "c").runs}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (f"repeat = 3\n{GOOD}", 1, "not a key"),
        (f"\nrepeats = 0\n{GOOD}", 2, "whole number from 1"),
        (f"repeats = true\n{GOOD}", 1, "whole number"),
        (f"time_limit = nan\n{GOOD}", 1, "Give a number"),
        (f'events = "cycles"\n{GOOD}', 1, "list of names"),
        (f"{GOOD}b = sort", 5, "not valid TOML"),
        (f"{GOOD}b = 3", 5, "needs a name and a command"),
        (f'{GOOD}n = "sort {{m}}"', 5, "{m}, which is no setting"),
        (f'{GOOD}b = "no-such-program {{n}}"', 5, "no program no-such-program"),
        (f'{GOOD}b = "sort |"', 5, "bash cannot read"),
        (f'{GOOD}b = "cd x && srun ./a"', 5, "starts the ranks itself"),
        (f'{GOOD}b = "mpirun -n 0 true"', 5, "whole number"),
        (GOOD.replace("[1, 2]", "[]"), 2, "no values"),
        (GOOD.replace("[1, 2]", "[[1], 2]"), 2, "no program can be given"),
        (GOOD.replace("n =", "repeats ="), 2, "Move it to the top"),
        (GOOD.replace("n =", "runtime_s ="), 2, "cannot be a setting's name"),
        (GOOD.replace("n = [1", "threads = [1.5"), 2, "whole number"),
        (GOOD.replace("n =", "nodes ="), 2, "Add --sbatch"),
        (GOOD.replace("n =", "freq_ghz ="), 2, "only Slurm can set the clock"),
        (GOOD.replace("n =", "gpu_freq_mhz ="), 4, "Nothing would set the clock"),
        (f"[grid]\na = {list(range(999))}\nb = {list(range(999))}\n[apps]\nx = 'true'", 1, "limit of 9,000"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_file_gets_its_line_before_anything_runs(text, line, words):
    result = measure(text)
    assert result.exit_code == 2
    assert words in result.stderr
    assert f"line {line}" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["campaign.toml"]


def test_a_dry_run_lists_the_commands_and_writes_nothing():
    text = 'repeats = 1\nevents = []\n[grid]\nf = ["a b"]\nfreq_mhz = [2000]\n[apps]\nx = "mpirun -n 2 touch {f}"'
    printed = measure(text, "--dry-run", "--sbatch").stdout
    assert "srun --ntasks=2 " in printed
    assert printed.endswith("--cpu-freq=2000000 touch 'a b'\n")
    assert len(measure(f"events = []\n{GOOD}", "--dry-run").stdout.splitlines()) == 1 + 6
    assert [path.name for path in Path().iterdir()] == ["campaign.toml"]


@pytest.mark.parametrize(
    ("values", "command", "options", "threads"),
    [
        ({}, "./a", "nodes=1 ntasks=1 cpus-per-task=1 threads-per-core=1", 0),
        ({"omp_num_threads": "8"}, "./a", "nodes=1 ntasks=1 cpus-per-task=8 threads-per-core=1", 8),
        ({"cores": "18", "threads": "36"}, "./a", "nodes=1 ntasks=1 cpus-per-task=36 threads-per-core=2", 36),
        ({"cores": "512"}, "srun -n {cores} ./a", "ntasks=512 cpus-per-task=1 threads-per-core=1", 1),
        ({"ranks": "8", "threads": "4", "nodes": "2"}, "./a", "nodes=2 ntasks=8 cpus-per-task=4 threads-per-core=1", 4),
        ({"nodes": "2", "ppn": "3"}, "mpiexec ./a", "nodes=2 ntasks=6 cpus-per-task=1 threads-per-core=1", 1),
        ({"processes": "4"}, "./pool {processes}", "nodes=1 ntasks=1 cpus-per-task=4 threads-per-core=1", 1),
    ],
)
def test_what_a_run_asks_of_slurm(values, command, options, threads):
    needs = resources_of(values, parse_command(command, dict.fromkeys(values, ())))
    assert (needs.slurm_options(), needs.threads) == ([f"--{option}" for option in options.split()], threads)


@pytest.mark.parametrize("template", ["printf %s [{app}]", 'printf %s "[{app}]"', "printf %s '[{app}]'"])
def test_a_value_stays_one_word_however_it_is_quoted(template):
    code = parse_command(template, {"app": ODD}).code
    for name in ODD:
        assert subprocess.check_output(["bash", "-c", code, "_", name], text=True) == f"[{name}]"
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("./{ap}", "no setting"),
        ("./run '{app}", "without its partner"),
        (" ", "1 to 4,000"),
        ("sh -c './run {app}'", "as code"),
        ("eval ./run {app}", "as code"),
        ("./run $(( {app} + 1 ))", "as code"),
    ],
)
def test_a_bad_template_is_explained(template, words):
    with pytest.raises(PerfkitError, match=words):
        parse_command(template, {"app": ODD})


def test_the_shells_own_braces_are_left_alone():
    assert parse_command("sh -c ${HOME}/{app} {1..3}", {"app": ["a"]}).code == 'sh -c ${HOME}/"${1}" {1..3}'
