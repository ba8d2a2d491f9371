import pytest

from perfkit.errors import PerfkitError
from perfkit.tables.files.layouts import suggest_pattern
from perfkit.tables.files.patterns import preview_pattern
from perfkit.tables.table import BadCell
from tests.tables.samples import PERF_CSV, sources_of, table_of, zipped

LONG = "app,cpu,metric,value\n" + "".join(
    f"{app},{cpu},cycles,100\n{app},{cpu},cycles,300\n{app},{cpu},time_s,{cpu + 1}\n{app},{cpu},ipc,{cpu}\n"
    for app in "ab"
    for cpu in range(3)
)


def test_a_long_table_is_pivoted_and_its_threads_fold():
    table = table_of(LONG)
    assert table.frame.iloc[1].to_dict() == {"app": "a", "cpu": 1, "cycles": 200, "time_s": 2, "ipc": 1}
    assert "averaged" in table.notes[-1]
    assert table.suggested_fold == ("app",)
    run = table_of(LONG, fold_by=("APP",)).frame.iloc[0].to_dict()
    assert run == {"app": "a", "cycles": 600, "time_s": 3, "ipc": 1, "count_scope": "summed", "cores": 3}


def test_a_pivot_can_be_refused_or_named():
    assert len(table_of(LONG, pivot=()).frame) == 24
    timings = "kernel,dataset,elapsed\nx,m,1\ny,m,2\n"
    assert len(table_of(timings).frame) == 2
    assert table_of(timings, pivot=("kernel", "elapsed")).frame.to_numpy().tolist() == [["m", 1, 2]]
    with pytest.raises(PerfkitError, match="such as kernel"):
        table_of(timings, pivot=("kernal", "elapsed"))


def test_a_pivot_keeps_units_and_bad_cells():
    table = table_of("app,event,value,unit,sd\na,time,5,ms,1\na,cycles,7,,2\nb,time,6,ms,3\nb,cycles,oops,,4\n")
    assert list(table.frame) == ["app", "time (ms)", "cycles"]
    assert table.bad_cells == (BadCell(1, "cycles", "oops"),)


@pytest.mark.parametrize(
    "stamp", [lambda s: int((1.7e9 + s) * 1e9), lambda s: 1.7e9 + s, lambda s: f"2025-03-01T10:00:{s:04.1f}"]
)
def test_samples_fold_into_timed_runs(stamp):
    rows = [(app, step, 10 * at + step / 2) for at, app in enumerate("ab") for step in range(4)]
    text = "timestamp,app,freq_mhz,power_w,cycles\n" + "".join(f"{stamp(s)},{a},2000,{n},50\n" for a, n, s in rows)
    assert table_of(text).suggested_fold == ("app",)
    run = table_of(text, fold_by=("app",)).frame.iloc[1].to_dict()
    expected = {"app": "b", "freq_mhz": 2000, "power_w": 1.5, "cycles": 200, "runtime_s": 2, "runtime_estimated": "yes"}
    assert run == pytest.approx(expected)


def test_a_thread_without_a_count_is_not_a_zero():
    frame = table_of("app,thread,cycles\na,0,5\na,1,\nb,0,5\nb,1,6\n", fold_by=("app",)).frame
    assert frame["cycles"].fillna(-1).tolist() == [-1, 11]


def one_pass(seconds, event):
    return f"{seconds}000000000,ns,duration_time,1,100.00,,\n{seconds}00,,cycles,1,100.00,,\n7,,{event},1,100.00,,\n"


CAMPAIGN = {
    f"top/{app}_16/run{repeat}_pass{name}.txt": one_pass(seconds, event)
    for app in ("dense_lu", "ocean")
    for repeat in (1, 2)
    for name, seconds, event in (("A", 2, "cache-misses"), ("B", 4, "branch-misses"))
}


@pytest.mark.parametrize("files", [CAMPAIGN, {"all.zip": zipped(CAMPAIGN)}])
def test_passes_merge(files):
    frame = table_of(files, pattern="{app}_{cores}/run{repeat}_pass{pass}.txt").frame
    assert len(frame) == 4
    shown = ["app", "cores", "runtime_s", "wall_A", "wall_B", "PAPI_TOT_CYC", "cache-misses", "branch-misses"]
    assert frame[shown].iloc[0].tolist() == ["dense_lu", 16, 3, 2, 4, 300, 7, 7]


def test_passes_merge_from_tables():
    files = {
        "A.csv": "app,size,time_ms,loads\nx,1,1000,5\nx,2,2000,6\n",
        "B.csv": "app,size,time_ms,stores\nx,2,4000,8\nx,1,3000,7\n",
    }
    frame = table_of(files, pattern="{pass}.csv").frame
    assert frame[["size", "wall_A", "wall_B", "loads", "stores"]].to_numpy().tolist() == [
        [1, 1, 3, 5, 7],
        [2, 2, 4, 6, 8],
    ]


def test_passes_merge_even_if_the_times_are_text():
    files = {"A.csv": "app,runtime_s,loads\nx,slow,5\n", "B.csv": "app,runtime_s,stores\nx,slow,7\n"}
    assert table_of(files, pattern="{pass}.csv").frame.to_numpy().tolist() == [["x", "slow", 5, 7]]


def test_a_pattern_is_suggested_and_previewed():
    sources = sources_of(
        {
            f"c/{cc}/{app}_{n}_passA.txt": PERF_CSV
            for cc in ("gcc", "cce")
            for app in ("a_b", "cd", "ef")
            for n in (1, 2)
        }
    )
    assert suggest_pattern(sources) == "{compiler}/{app}_{config1}_passA.txt"
    assert suggest_pattern(sources[:1]) is None
    preview = preview_pattern(sources, "gcc/{app}_{size}_*.txt")
    assert preview["matched"].sum() == 6
    assert preview.iloc[6].tolist() == ["c/gcc/a_b_1_passA.txt", True, "a_b", "1"]


def test_files_outside_the_pattern_are_listed():
    table = table_of({"a.txt": PERF_CSV, "b.log": PERF_CSV}, pattern="{app}.txt")
    assert [name for name, _ in table.skipped] == ["b.log"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("{app", "brace"), ("{a}{b}", "nothing between"), ("*.txt", "no field"), ("{app}.csv", r"Try \{app\}\.txt")],
)
def test_a_bad_pattern_is_explained(pattern, message):
    with pytest.raises(PerfkitError, match=message):
        table_of({"lake.txt": PERF_CSV, "sea.txt": PERF_CSV}, pattern=pattern)
