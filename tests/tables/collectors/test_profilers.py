"""Nsight Compute, rocprofv3, Caliper and CrayPat's extras. ncu is also run, where it is installed."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings, Role, build_runs
from perfkit.runs.roles import assign_roles, with_role
from tests.made_up import runs_of
from tests.tables.samples import CRAYPAT, ROCPROF, table_of

NCU = '"ID","Process ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value"\n'


def ncu(*metrics, launch=0, kernel="sweep"):
    return "".join(f'"{launch}","7","{kernel}","All","{name}","{unit}","{value}"\n' for name, unit, value in metrics)


def caliper(attributes, *records):
    """A profile whose records are each a region, a channel, a GPU kernel and the attributes' values."""
    lines = ["node,id=20,attr=10,data=65,parent=5", "node,id=21,attr=10,data=276,parent=3"]
    lines += ["node,id=22,attr=8,data=region,parent=21", "node,id=23,attr=10,data=64,parent=3"]
    lines += ["node,id=24,attr=8,data=spot.channel,parent=23", "node,id=25,attr=8,data=cupti.kernel.name,parent=23"]
    ids = [str(30 + at) for at in range(len(attributes))]
    lines += [f"node,id={at},attr=8,data={name},parent=20" for at, name in zip(ids, attributes, strict=True)]
    for at, (*labels, values) in enumerate(records, 10):
        nodes = {f"{at}{attribute}": label for attribute, label in zip((22, 24, 25), labels, strict=True) if label}
        lines += [f"node,id={node},attr={node[2:]},data={label}" for node, label in nodes.items()]
        lines.append(f"ctx,ref={'='.join(nodes)},attr={'='.join(ids)},data={values}")
    return "".join(f"__rec={line}\n" for line in lines)


def test_ncu_labels_instances_and_rates():
    gpus = '"GPU ID","GPU Name"\n"0","Made-up GPU"\n'
    text = NCU + ncu(("Duration (gpu__time_duration.sum)", "us", "2.50")) + gpus
    text += ncu(("lts__t_sectors.sum.per_second", "sector/us", "486.20"), ("inst_executed", "inst", "12 (5; 7)"))
    table = table_of(text)
    assert table.frame.iloc[0].tolist() == ["sweep", 2.5e-6, 486.2e6, 12]
    assert not table.losses


def test_an_ncu_summary_has_a_run_for_each_kernel():
    text = '"Process ID","Kernel Name","Invocations","Metric Name","Metric Unit","Minimum","Maximum","Average"\n'
    text += '"7","a","3","Duration","us","1.00","4.00","2.00"\n"7","b","9","Duration","ms","1.00","4.00","3.00"\n'
    assert table_of(text).frame.to_numpy().tolist() == [["a", 2e-6], ["b", 3e-3]]


def test_a_decimal_comma_is_applied_once():
    text = NCU + ncu(("Duration", "s", "1,234"))
    assert table_of(text, decimal=",").frame["runtime_s"].tolist() == [1.234]


def test_elapsed_cycles_are_not_scored_against_their_own_clock():
    text = NCU
    for launch in range(18):
        us, mhz = 20 + launch**2, 940 + launch
        metrics = [("SM Frequency", "Mhz", mhz), ("Elapsed Cycles", "cycle", us * mhz), ("Duration", "us", us)]
        metrics += [("Executed Instructions", "inst", 5000 + 977 * (launch * 7 % 18))]
        text += ncu(*metrics, ("Branch Instructions", "inst", 90 + launch % 5), launch=launch, kernel=f"k{launch % 6}")
    assert build_runs(table_of(text), DataSettings()).target.name == "cpi"


@pytest.mark.parametrize(("clock", "target"), [(np.linspace(2, 3, 24), "cpi"), (np.tile([2.0, 3.0], 12), "eta")])
def test_eta_is_no_default_where_the_clock_is_cycles_over_time(clock, target):
    time, cpi, noise = np.random.default_rng(0).uniform([5, 0.5, 0.998], [50, 2, 1], (24, 3)).T
    cycles = clock * 1e9 * time * noise
    frame = pd.DataFrame({"app": np.repeat(list("abcdef"), 4), "runtime_s": time, "freq_ghz": clock})
    frame = frame.assign(cycles=cycles, instructions=cycles / cpi, branches=np.roll(cycles, 1) / 90)
    assert runs_of(frame).target.name == target


@pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")
def test_real_ncu_gives_one_run_however_it_prints():
    program = Path(shutil.which("ncu")).resolve()
    reports = [path for top in program.parents[:2] for path in top.glob("*/**/sobelFloat.ncu-rep")]
    if not reports:
        pytest.skip("needs Nsight Compute's samples")

    def printed(options):
        command = [program, "--import", reports[0], "--csv", *options.split()]
        return table_of(subprocess.run(command, check=True, capture_output=True).stdout)

    def basics(table):
        roles = assign_roles(table, DataSettings())
        names = [with_role(roles, role)[0] for role in (Role.CYCLES, Role.INSTRUCTIONS)]
        assert not table.losses
        return table.frame[["runtime_s", *names]].to_numpy().ravel().tolist()

    with pytest.raises(PerfkitError, match="ncu --import REPORT --csv --page raw"):
        table_of(reports[0].read_bytes())
    base = printed("--page raw --print-units base")
    for options in ("", "--print-details all", "--print-metric-name label-name", "--print-summary per-kernel"):
        assert basics(printed(options)) == pytest.approx(basics(base), rel=1e-3)
    for options in ("--page raw", "--page raw --print-metric-instances values"):
        frame = printed(options).frame
        assert list(frame) == list(base.frame)
        numbers = frame.select_dtypes("number").iloc[0]
        assert numbers.to_dict() == pytest.approx(base.frame.loc[0, numbers.index].to_dict(), rel=1e-2, abs=0.01)


def test_a_rocprof_trace_keeps_every_nanosecond():
    assert table_of(ROCPROF).frame.to_numpy().tolist() == [["sweep(float*, int)", 1.001e-6, 2, 4096]]


def test_rocprofs_other_files_are_named():
    table = table_of(
        {"1_kernel_trace.csv": ROCPROF, "1_kernel_stats.csv": "Name,Calls,TotalDurationNs,StdDev\na,1,2,0"}
    )
    assert len(table.frame) == 1
    assert "rocprofv3's summary" in table.skipped[0][1]


def test_calipers_time_series_and_bookkeeping_are_left_out():
    attributes = ["max#inclusive#sum#time.duration", "min#min#aggregate.slot", "timeseries.starttime"]
    text = caliper(attributes, ("solve", "regionprofile", "", "2.5=1=0"), ("loop", "timeseries", "", "0.5=2=17"))
    assert table_of(text).frame.to_numpy().tolist() == [["solve", 2.5]]


@pytest.mark.parametrize(
    ("name", "unit"), [("#scale#cupti.activity.duration", 1), ("sum#cupti.activity.duration", 1e9)]
)
def test_a_caliper_gpu_profile_gives_its_kernels(name, unit):
    records = [("a", "", "sweep", unit), ("b", "", "sweep", 2 * unit), ("b", "", "halo", unit / 2)]
    assert table_of(caliper([name], *records)).frame.to_numpy().tolist() == [["sweep", 3], ["halo", 0.5]]


def test_the_longest_visit_is_never_a_regions_time():
    with pytest.raises(PerfkitError, match="no region has a total time"):
        table_of(caliper(["max#time.duration"], ("solve", "", "", "0.1")))


@pytest.mark.parametrize(
    "table", [" 1,500 |  600.000 | 2.500000 | Total\n| 800 | 320.0 | 2.5 | nid.7", "PM Energy Node  600 W  1,500 J"]
)
def test_craypat_energy(table):
    frame = table_of(f"{CRAYPAT}Table 4:  Program energy and power usage (from Cray PM)\n{table}\n").frame
    assert frame[["energy_j", "power_w"]].to_numpy().tolist() == [[1500, 600]]


def test_craypat_exit_status_and_threads_that_are_no_cores():
    assert "job_state" not in table_of(CRAYPAT + "Exit Status:  0 for 1,024 PEs\n").frame
    failed = table_of(CRAYPAT + "Exit Status:  0 for 1,020 PEs\n              1 for 4 PEs\n")
    assert failed.frame["job_state"].tolist() == ["CRASHED"]
    assert "cores" not in table_of(CRAYPAT.replace("PE:     1", "PE: 1,114\nNumber of Cores per Socket: 12")).frame
