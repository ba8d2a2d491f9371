import re

import numpy as np
import pytest

from perfkit.errors import PerfkitError
from perfkit.runs import Role
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.units import ELECTRICAL_UNITS, UNITS, clock_unit, timestamp_unit
from perfkit.tables.columns.vocabulary import entries
from perfkit.tables.columns.words import find, words
from tests.made_up import clean, runs_of

# The name, its kind, and where it has them its unit and its event. Model-labelled.
TABLE = """
app                           | application
benchmark_name                | application
kernel                        | application
binary                        | application
start_time                    | timestamp
time_stamp                    | timestamp
unix_time                     | timestamp
run_id                        | repeat
iteration                     | repeat
job_id                        | identifier
Unnamed: 0                    | identifier
seed                          | identifier
host_name                     | label
rank                          | label
problem_size                  | setting
power_cap                     | setting
sampling_rate                 | setting
threads_per_rank              | setting
mem_freq_mhz                  | setting    | mhz
freq_khz                      | clock      | khz
freq_kHz                      | clock      | khz
Freq (MHz) C0                 | clock      | mhz
CPU(4) Frequency(MHz)         | clock      | mhz
clock_rate                    | clock
current_freq                  | clock
cores                         | core_count
n_threads                     | core_count
omp_num_threads               | core_count
runtime_s                     | wall_time  | s
exec_time_ms                  | wall_time  | ms
time (ms)                     | wall_time  | ms
time [µs]                     | wall_time  | us
Elapsed [msec]                | wall_time  | ms
elapsed_mSec                  | wall_time  | ms
wall_msec                     | wall_time  | ms
Runtime (RDTSC) [s]           | wall_time  | s
duration_time:u               | wall_time  | ns
wall                          | wall_time
time/s                        | wall_time
time_min                      | wall_time
wall_H                        | wall_time
wall_a                        | pass_time
wall_a_ms                     | pass_time  | ms
task-clock                    | cpu_time   | ms
cpu_time_s                    | cpu_time   | s
user_time                     | cpu_time
kernel_time                   | other_time
load_time                     | other_time
latency                       | other_time
solve_ms                      | other_time | ms
mean_power                    | power
MeanPower[W]                  | power      | w
wall_power                    | power
energy_j                      | electrical | j
CPU(4) Current(A)             | electrical
speedup                       | outcome
cpu_temp                      | outcome
ipc                           | ratio
l2_miss_rate                  | ratio
Utilisation [%]               | ratio
bytes/s                       | rate
bytes_per_s                   | rate
ops_per_sec                   | rate
Memory bandwidth [MiB/s]      | rate
GFlops                        | rate
papi_tot_cyc                  | count      |     | cycles
cpu/instructions/u            | count      |     | instructions
L1-dcache-load-misses         | count      |     | l1d_misses
l2_prefetch_misses            | count
DTLB_LOAD_MISSES:WALK_DURATION | count
0x1B                          | count
avg_exec_time                 | wall_time
mean_time_ms                  | wall_time  | ms
time/ms                       | wall_time  | ms
DurationNs                    | wall_time  | ns
gpu__time_duration.sum        | wall_time
TIME_SEC                      | wall_time  | s
Runtime unhalted [s]          | other_time | s
time_per_step                 | other_time
UserCPU                       | cpu_time
BeginNs                       | timestamp
wall_cycles                   | outcome
sm_clock                      | clock
clocks.current.sm [MHz]       | clock      | mhz
DCGM_FI_DEV_SM_CLOCK          | clock
AVG.CPUFREQ                   | clock
DEF_FREQ_KHZ                  | clock      | khz
AveCPUFreq                    | clock
mem_clock                     | setting
AVG.IMCFREQ                   | setting
power/W                       | power      | w
PKG [W]                       | power      | w
gpu_mw                        | power      | mw
PkgWatt                       | power      | w
power/energy-pkg/             | electrical
PWR_PKG_ENERGY                | electrical
dram_uj                       | electrical | uj
Package (kWh)                 | electrical | kwh
MLUPS/W                       | electrical
gflops_per_watt               | electrical
dram_bw                       | rate
MEM_GBS                       | rate
GBps                          | rate
read_gb_s                     | rate
MLUPS                         | rate
ns/day                        | rate
ops_per_ms                    | rate
samples_per_second            | rate
dram__bytes.sum.per_second    | rate
Memory Throughput [%]         | rate
flop_sp_efficiency            | rate
sm__throughput.avg.pct_of_peak_sustained_elapsed | rate
DCGM_FI_PROF_PCIE_TX_BYTES    | rate
l2-accesses-per1kinstr        | ratio
misses/kinstr                 | ratio
l2mpki                        | ratio
PERC_MPI                      | ratio
Operational intensity         | ratio
avg_papi_tot_ins              | count      |     | instructions
cycles_mean                   | count      |     | cycles
flop_count_dp_fma             | count
FETCH_SIZE                    | count
Memory data volume [GBytes]   | count
image_w                       | unknown
instance                      | unknown
RD_BLK_S                      | unknown
time_limit                    | unknown
time_steps                    | unknown
dt                            | unknown
"""
ROWS = [[cell.strip() for cell in f"{line}||".split("|")][:4] for line in TABLE.strip().splitlines()]


def respellings(name):
    if not re.fullmatch(r"[a-z0-9_]+", name):
        return [name]
    first, *rest = name.split("_")
    camel = first + "".join(word.capitalize() for word in rest)
    pascal = camel[0].upper() + camel[1:]
    return [name, name.upper(), camel, pascal, *(name.replace("_", mark).title() for mark in " -.")]


@pytest.mark.parametrize(("name", "kind", "unit", "event"), ROWS)
def test_a_name_means_the_same_however_it_is_spelt(name, kind, unit, event):
    spellings = respellings(name)
    if name == "wall_a_ms":  # in camelCase, a one-letter word cannot be told from the next: wallAMs
        spellings = [spelt for spelt in spellings if "AM" not in spelt]
    found = {spelt: (meaning(spelt).kind, meaning(spelt).unit, meaning(spelt).event) for spelt in spellings}
    assert found == dict.fromkeys(spellings, (Kind(kind), (UNITS | ELECTRICAL_UNITS).get(unit), event or None))


def test_the_table_has_every_kind():
    assert {row[1] for row in ROWS} == set(Kind)


def test_words():
    assert words("CPUTimeRAW") == "cpu time raw"
    assert words("numCPUs l2Misses") == "num cpus l2 misses"
    assert words("sizeMiB freq_kHz 2GHz") == "size mib freq khz 2ghz"
    assert words("hit% MB/s_avg") == "hit pct mb per second avg"
    assert words("__") == ""


def test_every_term_has_words_and_is_cancelled_only_by_earlier_terms():
    rows = entries()
    assert {row.term for row in rows} == set(Term)
    for index, row in enumerate(rows):
        assert row.unless.isdisjoint(later.term for later in rows[index:]), row.term


def test_the_surest_name_comes_first():
    names = ["time_solver", "size", "elapsed", "runTime"]
    assert saying(Term.WALL_TIME, names) == ["runTime", "elapsed", "time_solver"]


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [
        ("holds_durations", "time_limit latency dt kernelTime", "size freq_mhz"),
        ("is_elapsed", "runtime_s interval t", "cpu_time user_seconds time_limit start_time wall_power"),
        ("is_cpu_time", "task-clock user_seconds", "runtime_s cpu user"),
        ("accumulates", "cycles l2Misses energy_j", "load ipc"),
        ("is_level", "power_w miss_ratio freq busy_fraction", "cycles avg_energy bytes"),
        ("is_measured", "cycles runtime_s power timestamp", "threads freq_mhz app"),
    ],
)
def test_how_rows_combine(question, yes, no):
    names = f"{yes} {no}".split()
    assert [name for name in names if getattr(meaning(name), question)] == yes.split()


def test_units_that_no_name_states():
    assert [clock_unit(value).factor for value in (2.4, 2400, 2.4e6, 2.4e9)] == [1e9, 1e6, 1e3, 1]
    assert [timestamp_unit(1.7e9 * scale).factor for scale in (1, 1e3, 1e6, 1e9)] == [1, 1e-3, 1e-6, 1e-9]
    assert [meaning(name).seconds for name in ("taskClock", "task_clock_s", "freq_mhz")] == [1e-3, 1, 1]


def test_find_forgives_case_and_spacing_but_never_guesses():
    assert find("kernel time", ["kernelTime", "app"], "column", "a.csv") == "kernelTime"
    with pytest.raises(PerfkitError, match="no column named “kernel time”"):
        find("kernel time", ["kernelTime", "kernel_time"], "column", "a.csv")


@pytest.fixture(scope="module")
def frame():
    table = clean(4)
    return table.drop(columns=[name for name in table if meaning(name).kind is Kind.PASS_TIME])


@pytest.mark.parametrize("name", ["kernel_time", "kernelTime"])
def test_a_part_of_the_runtime_is_no_feature(frame, name):
    share = np.random.default_rng(0).uniform(0.6, 0.95, len(frame))
    runs = runs_of(frame.assign(**{name: frame["runtime_s"] * share}), target="runtime_s")
    assert {column.name: column.role for column in runs.data.columns}[name] is Role.OUTCOME
    assert runs.features == runs_of(frame, target="runtime_s").features


@pytest.mark.parametrize("name", ["exec_time_ms", "execTimeMs"])
def test_a_wall_time_in_milliseconds_gives_eta(frame, name):
    runs = runs_of(frame.assign(**{name: frame["runtime_s"] * 1000}).drop(columns="runtime_s"))
    assert runs.target.name == "eta"
    np.testing.assert_allclose(runs.y, runs_of(frame).y)
