"""Hardware counters, RAPL and the clock, which a virtual machine lacks: perf's output and /sys are played back."""

import sys
from pathlib import Path

import pytest

from perfkit.decisions.campaigns import execution, rank
from perfkit.decisions.campaigns.campaign import read_campaign
from perfkit.decisions.campaigns.counters import Counters, Passes
from perfkit.decisions.campaigns.execution import Execution
from perfkit.decisions.campaigns.records import record_of
from tests.decisions.campaigns.helpers import measure, put_on_path, results
from tests.tables import samples

# It prints what perf does on a processor with four free counters and no LLC events, for a user who is not root.
FOUR_COUNTERS = f"""#!{sys.executable} -IS
import subprocess, sys
words = sys.argv[1 : sys.argv.index("--")]
events = [words[at + 1] for at, word in enumerate(words) if word == "-e"]
if any(event.startswith("PAPI") for event in events):
    sys.exit(129)
status = subprocess.call(sys.argv[len(words) + 2 :])
software = {{"duration_time": "2000000000,ns", "task-clock": "2000.00,msec", "page-faults": "70,"}}
hardware = [event for event in events if event not in software and "LLC" not in event]
with open(words[words.index("-o") + 1], "w") as output:
    for event in events:
        value = software.get(event, "6000000000," if event == "cycles" else "5000,")
        share = min(100, 400 / len(hardware)) if event in hardware else 100
        value = "<not supported>," if "LLC" in event else value
        print(value, event + ":u", f"2000000000,{{share:.2f}},,", sep=",", file=output)
sys.exit(status)
"""
EVENTS = ["cycles", "instructions", "PAPI_BR_MSP", "branches", "LLC-loads", "cache-misses", "page-faults"]


def test_events_are_translated_and_split_into_passes_that_fit(monkeypatch):
    put_on_path(monkeypatch, "perf", FOUR_COUNTERS)
    result = measure(f'repeats = 1\nwarmup = 0\nevents = {EVENTS}\n[apps]\na = "echo >> calls"')
    assert "cannot count LLC-loads" in result.stderr
    assert Path("calls").read_text() == "\n\n"
    (row,) = results().frame.to_dict("records")
    counts = dict.fromkeys(["PAPI_TOT_INS", "PAPI_BR_MSP", "PAPI_BR_INS", "cache-misses"], 5000)
    expected = counts | {"PAPI_TOT_CYC": 6e9, "runtime_s": 2, "running_pct": 100, "clock_reached_mhz": 3000}
    assert {name: row[name] for name in expected} == expected

    budgeted = Counters().passes(EVENTS, slots=6, most=1)
    assert (len(budgeted.each), budgeted.left_over, budgeted.lacking) == (1, ("cache-misses",), ("LLC-loads",))
    assert budgeted.each[0]["PAPI_BR_MSP"] == "branch-misses"


def row_of(perf, ranks=1, held_khz=None, watts=None):
    campaign = read_campaign(f'[grid]\nfreq_ghz = [2.0]\nranks = [{ranks}]\n[apps]\na = "true"', "c")
    seen = {"perf": perf, "seconds": 9, "cpu_seconds": 9, "held_khz": held_khz, "host": "n1", "processor": "x"}
    passes = Passes(({"cycles": "cycles", "instructions": "instructions"},), (), ())
    made = Execution(0, 9, [seen] * ranks, watts, Path())
    return record_of(campaign, campaign.runs[0], passes, [made], 9)["row"]


def test_a_real_processors_output_is_added_over_ranks(data):
    row = row_of((data / "collectors/perf_csv/user_modifier_msec.txt").read_text(), ranks=2)
    assert (row["PAPI_TOT_CYC"], row["clock_reached_mhz"]) == (2 * 4416296539338, 3385)


@pytest.mark.parametrize(("held_khz", "label"), [(2_000_000, "2.0"), (2_200_000, "2.2"), (None, None)])
def test_a_run_is_labelled_with_the_clock_that_it_had(held_khz, label):
    row = row_of(samples.PERF_CSV, held_khz=held_khz, watts=100)
    assert (row["freq_ghz"], row["running_pct"], row["energy_j"], row["power_w"]) == (label, 50, 250, 100)


def write_sys(monkeypatch, files):
    monkeypatch.setattr(rank, "SYS", Path("sys").absolute())
    for name, value in files.items():
        (rank.SYS / name).parent.mkdir(parents=True, exist_ok=True)
        (rank.SYS / name).write_text(f"{value}\n")


@pytest.mark.parametrize(
    ("governor", "least", "held"), [("userspace", 800, 2000), ("ondemand", 800, None), ("performance", 3000, 3000)]
)
def test_the_kernel_says_whether_the_clock_is_held(monkeypatch, governor, least, held):
    values = {"governor": governor, "setspeed": 2000, "min_freq": least, "max_freq": 3000}
    write_sys(monkeypatch, {f"devices/system/cpu/cpu7/cpufreq/scaling_{key}": one for key, one in values.items()})
    monkeypatch.setattr(rank.os, "sched_getaffinity", lambda pid: {7})
    assert rank.held_khz() == held


def test_rapl_adds_packages_and_memory_across_a_wrap(monkeypatch):
    for zone, name in {"0": "package-0", "0:0": "core", "0:1": "dram", "1": "psys"}.items():
        values = {"name": name, "energy_uj": 9_000_000, "max_energy_range_uj": 10_000_000}
        write_sys(monkeypatch, {f"class/powercap/intel-rapl:{zone}/{key}": one for key, one in values.items()})
    seen = rank.measure(["sh", "-c", 'for zone in sys/class/powercap/*; do echo 2000000 > "$zone/energy_uj"; done'], [])
    assert seen["watts"] * seen["seconds"] == pytest.approx(6)
    # Two ranks of one node read the same counters.
    assert execution._watts([seen, seen, seen | {"host": "other"}], in_slurm=False) == 2 * seen["watts"]


@pytest.mark.parametrize(("whole_nodes", "watts"), [(True, 300), (False, None)])
def test_slurms_energy_is_taken_only_for_whole_nodes(monkeypatch, whole_nodes, watts):
    put_on_path(monkeypatch, "sacct", "#!/bin/sh\necho 'JobIDRaw|ConsumedEnergyRaw'; echo '7|999'; echo '7.1|600'")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setattr(execution, "_has_whole_nodes", lambda: whole_nodes)
    monkeypatch.setattr(execution, "_slurm_gathers_energy", lambda: True)
    assert execution._watts([{"host": "n1", "watts": None, "seconds": 2, "step": "1"}], in_slurm=True) == watts
