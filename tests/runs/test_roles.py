import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfkit.runs import DataSettings, Role
from perfkit.runs.notes import run_notes
from perfkit.runs.roles import assign_roles
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions, Source
from tests.made_up import runs_of

LULESH = {
    "clock": "freq_mhz",
    "cores": "cores",
    "wall_time": "runtime_s",
    "outcome": "power_w energy_j",
    "cycles": "PAPI_TOT_CYC",
    "instructions": "PAPI_TOT_INS",
    "counter": "FP_ARITH_INST_RETIRED_128B_PACKED_DOUBLE FP_ARITH_INST_RETIRED_SCALAR_DOUBLE "
    "FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE CAS_COUNT_RD CAS_COUNT_WR",
}
SWEEPS = {
    "lulesh_icelake": LULESH,
    "lulesh_sapphire": LULESH,
    "titanx_power": {
        "clock": "freq_mhz",
        "config_number": "mem_mhz",
        "outcome": "power_w",
        "metric": "util_sp util_int util_dp util_sfu util_cf util_l2 util_shared util_dram",
    },
    "rajaperf_quartz": {
        "config_category": "compiler opt",
        "wall_time": "runtime_s",
        "counter": "nominal_iterations nominal_bytes nominal_flops",
        "metric": "retiring_fraction frontend_bound_fraction backend_bound_fraction bad_speculation_fraction",
    },
    "energy_languages": {
        "config_category": "setup language",
        "wall_time": "runtime_s",
        "outcome": "power_w energy_j",
        "cpu_time": "cpu_time_s",
        "counter": "cache-references cache-misses",
    },
    "loghin_x86": {
        "config_category": "machine",
        "cores": "cores",
        "clock": "freq_mhz",
        "wall_time": "runtime_s",
        "outcome": "power_w energy_j",
    },
}


def made_up(seed=0):
    """Six applications at three core counts and two clocks, with counts summed over the cores."""
    random = np.random.default_rng(seed)
    frame = pd.MultiIndex.from_product(
        [list("abcdef"), [1.0, 2.0, 8.0], [1600.0, 2400.0]], names=["app", "num_threads", "cpu_freq"]
    ).to_frame(index=False)

    def drawn(low, high):
        return np.repeat(random.uniform(low, high, 6), 6) * random.uniform(0.9, 1.1, 36)

    instructions = drawn(1e11, 9e11).round()
    cycles = (instructions * drawn(0.5, 2)).round()
    wall = cycles / (frame["cpu_freq"] * 1e6 * frame["num_threads"] * drawn(0.5, 0.9))
    return frame.assign(
        exec_time=wall,
        cycles=cycles,
        instructions=instructions,
        cache_misses=(instructions * drawn(0.001, 0.05)).round(),
        l2_prefetch_requests=(instructions * drawn(0.001, 0.05)).round(),
        kernel_time=wall * drawn(0.3, 0.8),
        node_power=drawn(80, 300),
        dram_energy=drawn(80, 3000),
        mem_bw=drawn(1, 90),
        miss_ratio=drawn(0.1, 0.5),
        backend_bound=drawn(0.1, 0.5),
    )


FRAME = made_up()
ROLES = (
    "application cores clock wall_time cycles instructions counter counter outcome outcome outcome rate metric metric"
)
UNITS_OF = {
    "cpu_freq": ["MHz"],
    "exec_time": ["s", "ms", "sec"],
    "kernel_time": ["s", "us"],
    "node_power": ["W", "mW"],
    "dram_energy": ["J", "kJ"],
    "mem_bw": ["GB/s"],
}
STYLES = [
    "_".join,
    lambda words: "_".join(words).upper(),
    lambda words: words[0] + "".join(word.title() for word in words[1:]),
    lambda words: "".join(word.title() for word in words),
    lambda words: " ".join(words).capitalize(),
    "-".join,
    lambda words: ".".join(words).upper(),
]


def columns_of(frame):
    columns = assign_roles(read([Source("runs.csv", csv_bytes(frame))]), DataSettings())
    return {column.name: column for column in columns}


@pytest.mark.parametrize("name", SWEEPS)
def test_the_roles_of_measured_sweeps(data, name):
    columns = assign_roles(read(read_paths([data / "sweeps" / f"{name}.csv"])), DataSettings())
    expected = {column: role for role, names in SWEEPS[name].items() for column in names.split()}
    assert {column.name: column.role for column in columns} == {"app": "application"} | expected
    assert not any(column.unconfirmed for column in columns)


@given(st.data())
def test_respelt_headers_get_the_same_roles(drawn):
    headers = []
    for name in FRAME:
        is_set = name in ("app", "num_threads")
        prefix = [] if is_set else drawn.draw(st.sampled_from([[], ["avg"], ["mean"], ["total"]]))
        header = drawn.draw(st.sampled_from(STYLES))([*prefix, *name.split("_")])
        if name in UNITS_OF:
            unit = drawn.draw(st.sampled_from(UNITS_OF[name]))
            header += drawn.draw(st.sampled_from(["", f" ({unit})", f"[{unit}]", f"_{unit}"]))
        headers.append(header)
    columns = columns_of(FRAME.set_axis(headers, axis=1)).values()
    assert [(column.name, column.role) for column in columns] == list(zip(headers, ROLES.split(), strict=True))
    assert not any(column.unconfirmed for column in columns)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 1000),
    name=st.text("bdgjkqvxz", min_size=4, max_size=7),
    count=st.sampled_from(["cycles", "instructions", "cache_misses"]),
    power_of_ten=st.integers(-12, 2),
    noise=st.sampled_from([0, 0.005, 0.2]),
    count_is_kept=st.booleans(),
    target=st.sampled_from(["eta", "exec_time"]),
)
def test_a_planted_rate_never_reaches_a_model_unflagged(seed, name, count, power_of_ten, noise, count_is_kept, target):
    frame = made_up(seed)
    rate = frame[count] / frame["exec_time"] * 10.0**power_of_ten
    frame[name] = rate * np.random.default_rng(seed).lognormal(0, noise, len(frame))
    if not count_is_kept and count != "cycles":
        frame = frame.drop(columns=count)
    runs = runs_of(frame, target=target)
    planted = next(column for column in runs.data.columns if column.name == name)
    reaches_model = any(name in feature.columns for feature in runs.features)
    assert planted.unconfirmed or not reaches_model
    if count in frame and noise < 0.01:
        assert (planted.role, reaches_model) == (Role.RATE, False)


NOISE = np.random.default_rng(1).uniform(0.5, 1, len(FRAME))
WALL = FRAME["exec_time"]


@pytest.mark.parametrize(
    ("name", "values", "role", "unconfirmed"),
    [
        ("zq", NOISE, Role.METRIC, True),
        ("zq", 1 + NOISE / 1000, Role.METRIC, True),
        ("zq", (NOISE * 1e7).round(), Role.COUNTER, True),
        ("zq", np.where(FRAME["app"] == "a", NOISE * 1e7, 0).round(), Role.COUNTER, True),
        ("zq", 5 / WALL, Role.RATE, False),
        ("zq", FRAME["cache_misses"] * FRAME["num_threads"] / WALL, Role.RATE, False),
        ("zq", WALL * 1000, Role.OUTCOME, False),
        ("bytes", (NOISE * 1e7).round(), Role.COUNTER, False),
        ("bytes", (FRAME["cache_misses"] * 64 / WALL).round(), Role.RATE, False),
        ("busy_pct", FRAME["cycles"] / WALL / 2e8, Role.RATE, False),
        ("br_rate", NOISE / 5, Role.METRIC, True),
        ("br_rate", NOISE * 1e6, Role.RATE, False),
        ("br_rate", FRAME["cache_misses"] / WALL / 1e11, Role.RATE, False),
        ("bandwidth", np.tile([10, 100], 18), Role.CONFIG_NUMBER, False),
        ("L2CacheHit", NOISE * 100, Role.METRIC, False),
        ("L2CacheHit", (NOISE * 1e7).round(), Role.COUNTER, False),
        ("MaxRSS", (NOISE * 1e7).round(), Role.METRIC, False),
        ("ts", 1.7e12 + np.arange(36) * 5e4, Role.IGNORED, False),
        ("ts", np.tile([16, 32], 18), Role.CONFIG_NUMBER, False),
        ("wall_b", WALL * NOISE, Role.PASS_TIME, False),
        ("wall_b", WALL * 1e6, Role.OUTCOME, False),
        ("Clock [MHz]", FRAME["cpu_freq"] - NOISE, Role.OUTCOME, False),
        ("effective_freq", FRAME["cpu_freq"] - 9, Role.OUTCOME, False),
        ("uncore_freq", np.tile([1200, 1800, 2400], 12), Role.CONFIG_NUMBER, False),
        ("returncode", np.arange(36) // 35 * 139, Role.IGNORED, False),
    ],
)
def test_words_and_values_decide_together(name, values, role, unconfirmed):
    column = columns_of(FRAME.assign(**{name: values}))[name]
    assert (column.role, column.unconfirmed) == (role, unconfirmed), column.why


def test_cpu_clock_is_a_frequency_or_a_time():
    assert columns_of(FRAME.rename(columns={"cpu_freq": "cpu_clock"}))["cpu_clock"].role is Role.CLOCK
    assert columns_of(FRAME.assign(cpu_clock=WALL * 900))["cpu_clock"].role is Role.CPU_TIME


def test_top_down_slots_still_give_the_time_away():
    runs = runs_of(FRAME.assign(topdown_retiring=(FRAME["cycles"] * NOISE).round()), target="exec_time")
    assert "topdown_retiring" in [giveaway.column for giveaway in runs.giveaways]


def test_a_chosen_role_is_confirmed_and_stands():
    runs = runs_of(FRAME.assign(zq=NOISE, zr=5 / WALL), roles=(("zq", Role.METRIC), ("zr", Role.METRIC)))
    assert [(column.role, column.unconfirmed) for column in runs.data.columns[-2:]] == [(Role.METRIC, False)] * 2


@pytest.mark.parametrize(
    ("cores", "counted", "divisor"),
    [
        (np.full(36, 64), FRAME["num_threads"], "num_threads"),  # the machine's cores
        (FRAME["num_threads"].clip(upper=2), FRAME["num_threads"], "num_threads"),  # hardware threads
        (FRAME["num_threads"].clip(upper=2), FRAME["num_threads"].clip(upper=2), "cores"),  # threads take turns
        (FRAME["num_threads"].clip(upper=2), 1, "cores"),  # one rank's counts
    ],
)
def test_cores_or_threads(cores, counted, divisor):
    columns = columns_of(FRAME.assign(cores=cores, cycles=(WALL * 2e9 * counted * NOISE).round()))
    assert [name for name, column in columns.items() if column.role is Role.CORES] == [divisor]


def test_too_many_labels_are_named():
    frame = pd.DataFrame({"app": np.repeat(list("abc"), 101), "flags": [f"f{n}" for n in range(101)] * 3})
    notes = run_notes(runs_of(frame.assign(runtime_s=np.arange(1, 304))))
    assert "Left out flags: 101 labels are too many for a category." in notes


def test_folding_averages_shares_and_rates_and_adds_counts():
    samples = pd.DataFrame(
        {"app": "a", "zq": [0.2, 0.4], "VALUBusy": [40, 60], "dram_bw": [2, 4], "active_warps": [500, 700]}
    ).assign(at=[1.7e9, 1.7e9 + 1])
    folded = read([Source("runs.csv", csv_bytes(samples))], ReadOptions(fold_by=("app",))).frame
    assert folded.drop(columns="app").iloc[0].to_dict() == pytest.approx(
        {"zq": 0.3, "VALUBusy": 50, "dram_bw": 3, "active_warps": 1200}
    )
