"""However a campaign is laid out, it is read rightly or asked about. The files in layouts/ are made up."""

import itertools
import random
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.diagnostics.checks import Case, run_check
from perfkit.diagnostics.understanding import understanding
from perfkit.loading import load
from perfkit.runs import Role, build_runs
from perfkit.runs.configuration import free_settings, machine_column
from perfkit.settings import Settings
from perfkit.storage.uploads import from_parquet, to_parquet
from perfkit.tables.files.layouts import layout_of
from perfkit.tables.files.patterns import Pattern
from perfkit.tables.reading import read
from perfkit.tables.table import OpenQuestion, ReadOptions, Source
from tests.tables.samples import PERF_CSV, table_of

LAYOUTS = Path(__file__).parent / "layouts"
APPS = ["heron", "dense_lu", "otter", "s3d", "lynx", "sea-ice", "vole"]
MACHINES = ["icelake", "genoa", "Xeon-E3", "grace", "milan"]


def campaign(rng):
    """Each application on each machine at each core count. Machines may differ in speed more than applications do."""
    apps, machines = rng.sample(APPS, rng.randint(3, 7)), rng.sample(MACHINES, rng.randint(2, 5))
    work = {app: 10 ** rng.uniform(10, 12) for app in apps}
    speed = {machine: 10 ** rng.uniform(9, rng.choice([9.3, 11])) for machine in machines}
    rows = [
        (app, machine, cores, work[app] / speed[machine] / cores**0.8 * rng.uniform(0.99, 1.01))
        for app, machine, cores in itertools.product(apps, machines, rng.sample([1, 2, 4, 16, 48], 3))
    ]
    frame = pd.DataFrame(rows, columns=["app", "machine", "cores", "runtime_s"]).round(7)
    frame["instructions"] = [round(work[app] * rng.uniform(0.9, 1.1)) for app in frame["app"]]
    return frame


def with_decoys(frame, rng):
    decoys = {
        "l3_size": frame["machine"].map(lambda name: 2.0 ** sum(map(ord, name[:1])) % 97),
        "warps_launched": frame["app"].map(len) * 32,
        "timestamp": [f"2031-03-01 10:{row // 60:02}:{row % 60:02}" for row in range(len(frame))],
        "job_id": range(5000, 5000 + len(frame)),
    }
    return frame.assign(**{name: values for name, values in decoys.items() if rng.random() < 0.4})


def laid_out(truth, rng):
    """The files of one layout: each key is a column, a folder or a part of the file's name."""
    frame = with_decoys(truth, rng)
    if rng.random() < 0.4:
        frame = frame.drop(columns="instructions")
    keys = rng.sample(["app", "machine", "cores"], 3)
    place = {key: rng.choice(["column", "folder", "name"]) for key in keys}
    in_path = [key for key in keys if place[key] != "column"]
    shape = rng.choice(["plain", "long", "wide"])
    if shape == "wide" and place["machine"] == "column":
        others = [key for key in keys if key != "machine"]
        frame = frame.pivot_table("runtime_s", others, "machine").add_prefix("runtime_").reset_index()
    elif shape == "long":
        measured = [name for name in ("runtime_s", "instructions") if name in frame]
        frame = frame.melt(keys, measured, "metric", "value")
    spelt = {"app": "{}", "machine": "{}", "cores": rng.choice(["{}", "np{}", "NodeRank{}", "{}cores", "t{}"])}
    separator, tail = rng.choice("_-"), rng.choice([[], ["runs"]])
    if len(frame.columns) - len(in_path) < 2:  # one column alone is not taken for a table
        frame["exit_code"] = 0
    files = {}
    for values, rows in frame.groupby(in_path) if in_path else [((), frame)]:
        words = {key: spelt[key].format(value) for key, value in zip(in_path, values, strict=True)}
        name = separator.join([*(words[key] for key in in_path if place[key] == "name"), *tail]) or "runs"
        path = "/".join(["top", *(words[key] for key in in_path if place[key] == "folder"), f"{name}.csv"])
        files[path] = rows.drop(columns=in_path).to_csv(index=False)
    return [Source(path, text.encode()) for path, text in files.items()]


def is_right(table, truth):
    """Whether it has the same runs, grouped into the same applications, with just the machine and cores as settings."""
    runs = build_runs(table)
    settings = [name for name in free_settings(table, runs.data.columns) if table.frame[name].nunique() > 1]
    found = table.frame.assign(time=runs.data.wall.round(7)).merge(
        truth, left_on="time", right_on="runtime_s", suffixes=("", "!")
    )
    if not len(found) == len(truth) == len(runs.y) or len(settings) != 2:
        return False

    def matches(column, key):
        key = f"{key}!" if f"{key}!" in found else key
        return found[column].nunique() == found[key].nunique() == found.groupby([column, key]).ngroups

    return matches(runs.app_column, "app") and all(
        any(matches(s, key) for s in settings) for key in ("machine", "cores")
    )


def outcome(seed):
    rng = random.Random(seed)
    truth = campaign(rng)
    sources = laid_out(truth, rng)
    table = read(sources)
    if len(table.readings) < 2:
        return "right" if is_right(table, truth) else f"misread: {sources[-1].name} as {table.readings}"
    if any(is_right(read(sources, reading.applied_to(ReadOptions())), truth) for reading in table.readings):
        return "asked"
    if any("Xeon-E3" in one.name and "sea-ice" in one.name for one in sources):  # no pattern can part these two
        return "asked"
    return f"no answer is right: {sources[-1].name} as {[one.value for one in table.readings]}"


def test_one_campaign_in_many_layouts_is_read_the_same_or_asked_about():
    outcomes = {seed: outcome(seed) for seed in range(40)}
    assert {seed: text for seed, text in outcomes.items() if text not in ("right", "asked")} == {}
    assert list(outcomes.values()).count("right") >= 24  # asking every time would pass otherwise


@pytest.mark.parametrize(
    ("name", "runs", "apps", "settings"),
    [
        ("ranks_in_name", 48, 6, ["machine", "cores"]),
        ("dead_run", 18, 6, ["cores"]),
        ("count_as_setting.csv", 64, 8, ["sm_clock"]),
        ("machine_dropped", 72, 6, ["gpu_device_name", "N"]),
        ("result_and_samples", 18, 6, ["config1"]),
        ("mean_ms.csv", 54, 6, ["gpu_device_name", "N"]),
    ],
)
def test_layouts_that_were_misread(name, runs, apps, settings):
    loaded = load(LAYOUTS / name, Settings())
    assert (len(loaded.runs.y), len(loaded.runs.app_names)) == (runs, apps)
    assert free_settings(loaded.table, loaded.runs.data.columns) == settings
    assert loaded.runs.data.column(Role.WALL_TIME)


def test_a_dead_run_is_named():
    assert [name for name, _ in load(LAYOUTS / "dead_run", Settings()).table.skipped] == ["dead_run/otter_8.txt"]


def test_a_jobs_inputs_are_no_counters_and_its_repeats_no_duplicates():
    runs = load(LAYOUTS / "job_parameters", Settings()).runs
    assert {"records", "samples", "edges", "tokens"} <= set(runs.config_columns())
    assert run_check("V5", Case(runs)).values["duplicate_rows"] == 0
    assert run_check("H3", Case(runs)).values["missing"] == 0


def two_files(names, slower):
    rows = list(itertools.product(APPS[:4], (1, 2, 4)))
    files = {}
    for number, name in enumerate(names):
        rng = random.Random(number)
        times = [len(app) * 9 / cores * slower**number * rng.uniform(0.99, 1.01) for app, cores in rows]
        files[name] = pd.DataFrame(rows, columns=["app", "cores"]).assign(runtime_s=times).to_csv(index=False)
    return files


@pytest.mark.parametrize(
    ("names", "machines"),
    [
        (["lulesh_icelake.csv", "lulesh_sapphire.csv"], ["icelake", "sapphire"]),
        (["a100/runs.csv", "h100/runs.csv"], ["a100", "h100"]),
        (["zen2.csv", "zen3.tsv"], ["zen2", "zen3"]),
    ],
)
def test_the_same_runs_with_other_times_are_another_machines(names, machines):
    runs = build_runs(table_of(two_files(names, 1.2)))
    assert runs.table.frame[machine_column(runs.data.columns)].unique().tolist() == machines


def test_numbered_files_with_like_times_are_repeats():
    assert list(table_of(two_files(["day1.csv", "day2.csv"], 1)).frame) == ["app", "cores", "runtime_s"]


def test_power_goes_with_its_machines_time():
    table = table_of("app,runtime_ice_s,runtime_zen4_ms,power_ice_w,power_zen4_w\na,1,2000,3,4\nb,5,,6,\n")
    assert table.frame.to_numpy().tolist() == [["a", "ice", 1, 3], ["b", "ice", 5, 6], ["a", "zen4", 2, 4]]


@pytest.mark.parametrize(
    "header", ["runtime_s,time_solve", "time_min,time_max", "wall_A,wall_B", "time_run1,time_run2"]
)
def test_other_times_are_no_machines(header):
    assert len(table_of(f"app,{header}\na,1,2\nb,3,4\n").frame) == 2


DOUBTFUL = {
    "like times": two_files(["monday.csv", "tuesday.csv"], 1),
    "phases": {
        "runs.csv": "app,size,time_setup,time_solve\n" + "".join(f"a{n},{n % 2},{n},{9 - n}\n" for n in range(1, 8))
    },
    "glued numbers": {
        f"{app}{cores}.csv": f"size,runtime_s\n1,{len(app) * 9 / cores}\n2,{len(app) * cores}\n"
        for app in ("lu", "fft", "heron")
        for cores in (2, 4)
    },
}


@pytest.mark.parametrize("files", DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_command_gives_no_verdict_on_a_guess_and_each_option_leads_on(files, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = ["score", str(tmp_path), "--model", "ridge", "--jobs", "1"]
    asked = CliRunner().invoke(main, command)
    assert (asked.exit_code, asked.stdout) == (2, "")
    options = [shlex.split(line) for line in asked.stderr.splitlines() if line.startswith("  --")]
    assert len(options) == 2
    for option in options:
        answered = CliRunner().invoke(main, [*command, *option])
        assert answered.exit_code == 0, answered.stderr


def test_a_kept_table_keeps_its_question():
    with pytest.raises(OpenQuestion):
        build_runs(from_parquet(to_parquet(table_of(DOUBTFUL["like times"]))))


@pytest.mark.parametrize(
    ("pattern", "path", "fields"),
    [
        ("{app}{cores}.txt", "s3d16.txt", {"app": "s3d", "cores": "16"}),
        ("{app}-np{cores}*.txt", "sea-ice-np4-MEM_DP.txt", {"app": "sea-ice", "cores": "4"}),
        ("{app}_{group+}.txt", "lu_MEM_DP.txt", {"app": "lu", "group": "MEM_DP"}),
    ],
)
def test_a_pattern_can_cut_where_there_is_no_one_separator(pattern, path, fields):
    assert Pattern.parse(pattern).match(path) == fields


def test_the_parts_of_a_path_give_a_pattern_and_back():
    layout = layout_of([f"top/{site}/{app}_np{n}.txt" for site in "ab" for app in APPS for n in (1, 2)])
    names = dict(zip(layout.parts, ["machine", "app", "*"], strict=True))
    assert layout.pattern(names) == "{machine}/{app}_np*.txt"
    assert layout.names_in(layout.pattern(names)) == names


def test_a_table_whose_counters_were_never_counted_is_told_to_collect_them():
    rows = "".join(f"{app},{cores},{len(app) ** 2 / cores},,\n" for app in APPS for cores in (1, 2, 4))
    runs = build_runs(table_of(f"app,cores,runtime_s,cycles,instructions\n{rows}"))
    finding = run_check("H3", Case(runs))
    assert (finding.status, runs.giveaways) == ("warning", ())
    assert finding.advice[0].action.startswith("Collect hardware counters")


def test_rows_that_are_left_out_are_named_with_their_machine():
    files = two_files(["genoa.csv", "milan.csv"], 1.2)
    files["milan.csv"] += "lynx,1,\n"
    notes = load([Source(name, text.encode()) for name, text in files.items()], Settings()).notes
    assert "Runs of lynx on milan are left out (with no runtime)." in notes


def test_the_summary_says_which_setting_another_decides():
    rows = [
        f"{app},{name},{mhz},{len(app) * 9e3 / mhz}\n" for app in APPS for name, mhz in (("ice", 2400), ("zen", 3000))
    ]
    runs = build_runs(table_of("app,machine,freq_mhz,runtime_s\n" + "".join(rows)))
    assert "machine and freq_mhz. Another setting decides freq_mhz" in [line.words for line in understanding(runs)]


def perf_report(app, seconds=1.0, ghz=2.0):
    counts = {"task-clock": seconds * 1e3, "cycles": seconds * ghz * 1e9, "instructions": 10.0 ** len(app) * 1e4}
    lines = [f"{count:.0f},{'msec' * (name == 'task-clock')},{name},9,100.00,," for name, count in counts.items()]
    return "\n".join([*lines, f"{seconds * 1e9:.0f},ns,duration_time,9,100.00,,\n"])


@pytest.mark.parametrize("endings", [(".txt", ""), (".txt", ".out", "")])
def test_files_with_and_without_extensions_are_judged_alike(endings):
    runs, ending = list(itertools.product(APPS[:4], (1, 2, 4))), itertools.cycle(endings)
    table = table_of({f"{app}_np{n}{next(ending)}": perf_report(app, 8 / n) for app, n in runs})
    assert [reading.value for reading in table.readings] == ["{app}_np{cores}[.*]"]
    assert sorted(zip(table.frame["app"], table.frame["cores"], strict=True)) == sorted(runs)


def test_what_only_looks_like_an_extension_is_a_setting():
    table = table_of({f"{app}.{how}": perf_report(app) for app in APPS for how in ("fast", "O2")})
    assert (set(table.frame["app"]), set(table.frame["config1"])) == (set(APPS), {"fast", "O2"})


def with_numbers(parts):
    rng = random.Random(0)
    paths = [(app, "_".join(str(rng.randint(1, 4)) for _ in range(parts))) for app in APPS[2:5] for _ in range(6)]
    return table_of({f"{app}_{numbers}.txt": perf_report(app) for app, numbers in paths})


def test_many_parts_are_judged_and_too_many_are_asked_about():
    table = with_numbers(15)
    assert (len(table.readings), set(table.frame["app"])) == (1, set(APPS[2:5]))
    with pytest.raises(OpenQuestion) as question:
        build_runs(with_numbers(70))
    assert [len(reading.apps) for reading in question.value.readings] == [18, 3]


@pytest.mark.parametrize(
    ("folders", "ghz", "column"),
    [
        (("gcc", "clang"), 2, "compiler"),
        (("gcc12", "gcc13"), 2, "compiler"),
        (("gcc", "icx"), 3, "compiler"),
        (("icelake", "genoa"), 2, "machine"),
        (("icx", "spr"), 2, "machine"),
        (("debug", "release"), 3, "config1"),
        (("red", "blue"), 2, "config1"),
        (("red", "blue"), 3, "machine"),
    ],
)
def test_a_folder_is_a_machine_only_by_its_name_or_its_clock(folders, ghz, column):
    clocks = dict(zip(folders, (2, ghz), strict=True))
    table = table_of({f"{one}/{app}.txt": perf_report(app, ghz=clocks[one]) for one in folders for app in APPS})
    assert {column} == {"machine", "compiler", "config1"}.intersection(table.frame)
    assert table.frame[column].nunique() == 2


def test_a_compiler_does_not_take_the_machines_place():
    paths = itertools.product(("gcc", "clang"), ("a100", "h100"), APPS)
    table = table_of({f"{cc}/{gpu}/{app}.txt": perf_report(app) for cc, gpu, app in paths})
    assert table.readings[0].value == "{compiler}/{machine}/{app}.txt"
    assert set(table_of(two_files(["gcc.csv", "clang.csv"], 1.2)).frame["compiler"]) == {"gcc", "clang"}


@pytest.mark.parametrize("name", ["run{}.txt", "np{}.txt", "{}.txt", "slurm-{}.out"])
def test_numbered_files_that_name_no_program_are_one_application_or_one_each_as_the_user_says(name):
    files = [Source(name.format(number), PERF_CSV.encode()) for number in (1, 2, 4)]
    with pytest.raises(OpenQuestion) as question:
        load(files, Settings())
    answers = [read(files, reading.applied_to(ReadOptions())) for reading in question.value.readings]
    assert [table.frame["app"].nunique() for table in answers] == [1, 3]
    assert [len(reading.apps) for reading in question.value.readings] == [1, 3]
