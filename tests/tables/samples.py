"""Made-up files in every format. Each collector sample is a run of 2.5 s, 6e9 cycles and 9e9 instructions."""

import io
import json
import zipfile

import openpyxl
import pandas as pd

from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions, Source

TABLE = """app,size,runtime_s,PAPI_TOT_CYC,PAPI_L1_DCM
ocean,1,12.5,30000000000,1250
ocean,2,1250.25,2500000000000,
ice shelf,1,7.125,16000000000,980400
ice shelf,2,64,150000000000,12
"""

PERF_TEXT = """step 1 of 2
 Performance counter stats for 'numactl -N 0 ./ocean --size 4':

          2,400.50 msec task-clock                #    0.960 CPUs utilized
     6,000,000,000      cycles                    #    2.499 GHz                      (62.50%)
     9,000,000,000      instructions              #    1.50  insn per cycle
                                                  #    0.10  stalled cycles per insn  (50.00%)
             2,909      page-faults               #    1.212 K/sec
   <not supported>      branch-misses

       2.500000000 seconds time elapsed

       2.300000000 seconds user
       0.100000000 seconds sys
12 files written
"""

PERF_CSV = """# started on Mon Mar  3 10:00:00 2025

2500000000,ns,duration_time,2500000000,100.00,1.041,G/sec
2400.50,msec,task-clock,2400500000,100.00,0.960,CPUs utilized
6000000000,,cycles,1500000000,62.50,2.499,GHz
9000000000,,instructions,1200000000,50.00,1.50,insn per cycle
,,,,,0.10,stalled cycles per insn
2909,,cpu/event=0x76,umask=0/,2400500000,100.00,,
<not supported>,,branch-misses,0,100.00,,
"""

PERF_JSON = "".join(
    json.dumps({"counter-value": value, "unit": unit, "event": event, "event-runtime": 2400500000, "pcnt-running": 100})
    + "\n"
    for value, unit, event in [
        ("2500000000.000000", "ns", "duration_time"),
        ("6000000000.000000", "", "cpu_core/cycles/u"),
        ("9000000000.000000", "", "instructions:u"),
        ("<not counted>", "", "branch-misses"),
    ]
)

LIKWID = """CPU name:\tMade-up CPU
CPU type:\tMade-up architecture
CPU clock:\t2.25 GHz
Group 1: MEM
+-----------------------+---------+------------+------------+
|         Event         | Counter |   Core 0   |   Core 1   |
+-----------------------+---------+------------+------------+
|   INSTR_RETIRED_ANY   |  FIXC0  | 4000000000 | 5000000000 |
| CPU_CLK_UNHALTED_CORE |  FIXC1  | 2500000000 | 3500000000 |
|      CAS_COUNT_RD     | MBOX0C0 |        700 |      -     |
|      CAS_COUNT_RD     | MBOX1C0 |        300 |          0 |
+-----------------------+---------+------------+------------+
|            Event           | Counter |     Sum    |     Min    |     Max    |     Avg    |
|   INSTR_RETIRED_ANY STAT   |  FIXC0  | 9000000000 | 4000000000 | 5000000000 | 4500000000 |
+----------------------+--------+--------+
|        Metric        | Core 0 | Core 1 |
|  Runtime (RDTSC) [s] | 2.4000 | 2.5000 |
| Runtime unhalted [s] | 2.9000 | 3.1000 |
|          Metric          |   Sum  |   Min  |   Max  |   Avg  |
| Runtime (RDTSC) [s] STAT | 4.9000 | 2.4000 | 2.5000 | 2.4500 |
"""

LIKWID_CSV = """STRUCT,Info,3,,,
CPU name:,Made-up CPU,,,,
TABLE,Region solve,Group 1 Raw,CACHE,2,
Region Info,HWThread 0,HWThread 1,,,
RDTSC Runtime [s],2.500000,2.400000,,,
call count,1,1,,,
Event,Counter,HWThread 0,HWThread 1,,
RETIRED_INSTRUCTIONS,PMC0,4.000000e+09,5.000000e+09,,
CPU_CLOCKS_UNHALTED,PMC1,2500000000,3500000000,,
TABLE,Region solve,Group 1 Raw STAT,CACHE,2,
Event,Counter,Sum,Min,Max,Avg
RETIRED_INSTRUCTIONS STAT,PMC0,9000000000,4000000000,5000000000,4500000000
"""


def _region(parent, nanoseconds, cycles, instructions):
    times = {"name": "solve", "parent_region_id": parent, "cycles": "77", "real_time_nsec": nanoseconds}
    return times | {"PAPI_TOT_CYC": cycles, "PAPI_TOT_INS": {"region_value": instructions, "read_1": "5"}}


PAPI = json.dumps(
    {
        "papi_version": "7.0.0.0",
        "event_definitions": {"PAPI_TOT_CYC": {"type": "delta"}, "PAPI_TOT_INS": {"type": "delta"}},
        "threads": {
            "0": {
                "regions": {
                    "0": _region("-1", "2000000000", "4000000000", "7000000000"),
                    "1": _region("0", "1000000000", "2000000000", "3000000000"),
                    "2": _region("-1", "500000000", "1000000000", "1000000000"),
                }
            },
            "1": {"regions": {"0": _region("-1", "400000000", "1000000000", "1000000000")}},
        },
    },
    indent=1,
)

_OLD_REGION = {"region_count": "1", "cycles": "77", "perf::TASK-CLOCK": "2500000000", "PAPI_TOT_CYC": "6000000000"}
PAPI_OLD = json.dumps(
    {
        "cpu in mhz": "2250",
        "threads": [{"id": "9", "regions": [{"solve": _OLD_REGION | {"PAPI_TOT_INS": {"total": "9000000000"}}}]}],
    }
)

CRAYPAT = """CrayPat/X:  Version 22.06.0
Number of PEs (MPI ranks):   1,024
Numbers of Threads per PE:     1
Table 2:  Program HW Performance Counter Data
==========================================
  Total
------------------------------------------
  Thread Time                                    2.400000 secs
  PAPI_TOT_CYC               2.400G/sec     6,000,000,000 cycles
  INST_RETIRED:
    ANY_P                                   9,000,000,000
  PAPI_TLB_DM                                       12.75 misses
  Memory traffic GBytes      0.119G/sec              2.11 GB
==========================================
  USER
------------------------------------------
  PAPI_TOT_CYC                              5,000,000,000
Table 3:  Wall Clock Time, Memory High Water Mark
 2.500000 |      50.9 | Total
| 2.600000 |      36.7 | pe.20
"""

SACCT = """JobID|JobName|State|Elapsed|NCPUS|TotalCPU
5001|ocean|COMPLETED|1-00:00:05|128|10:00:00
5001.batch|batch|COMPLETED|1-00:00:05|128|00:01.250
5001.0|ocean.x|COMPLETED|1-00:00:00|128|10:00:00
5002_7|ice|shelf|COMPLETED|10:00|64|05:00.500
5003|ocean|CANCELLED by 17|00:00:09|64|00:00:00
"""

ROCPROF = """"Kind","Agent_Id","Dispatch_Id","Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp",\
"Grid_Size_X","Grid_Size_Y"
"KERNEL_DISPATCH","Agent 2",1,"__amd_rocclr_fillBufferAligned",1,1700000000000000000,1700000000000000500,256,1
"KERNEL_DISPATCH","Agent 2",2,"sweep(float*, int)",2,1700000000000001000,1700000000000002001,64,64
"""

REFRAME = """result|job_completion_time|environ|job_exitcode|jobid|name|num_gpus_per_node|num_tasks|partition|\
solve_time_value|solve_time_unit|solve_time_ref|system|unique_name
pass|2031-03-01T10:00:00|gnu|0|71|Ocean %size=1|null|4|batch|1500.0|ms|2000|hill|Ocean_0
fail|2031-03-01T10:01:00|gnu|0|72|Ocean %size=2|null|4|batch|4500.0|ms|2000|hill|Ocean_1
fail|2031-03-01T10:02:00|gnu|1|73|Ocean %size=3|null|4|batch|None|ms|2000|hill|Ocean_2
"""

REFRAME_3 = "".join(
    f"2031-03-01T10:00:0{second}|reframe 3.4|Ocean_4 on hill:batch using gnu|jobid={job}|num_tasks=96|{figure}"
    f"|ref=0 (l=null, u=null)|{unit}\n"
    for second, job, figure, unit in [
        (0, 71, "time=7.5", "s"),
        (1, 71, "triad=12", "GB/s"),
        (8, 72, "time=7.25", "s"),
        (8, 72, "triad=13", "GB/s"),
    ]
)

EXTRAP = """# made up
PARAMETER p n
POINTS (4 100) (8 100)
REGION main->solve
METRIC time
DATA 5 5.5
DATA 2.5 3
METRIC visits
DATA 10
DATA 20
"""

HYPERFINE = json.dumps(
    {
        "results": [
            {"command": f"./fft2 -j{t}", "stddev": 1, "user": 1, "times": times, "exit_codes": codes}
            | {"parameters": {"t": t}}
            for t, times, codes in [("2", [4, 4.5], [0, 0]), ("4", [2, 0.5], [0, 139])]
        ]
    }
)

GOOGLE_BENCHMARK = json.dumps(
    {
        "context": {"host_name": "hill"},
        "benchmarks": [
            {"name": f"Grid/sweep/8{name}", "run_type": kind, "real_time": time, "cpu_time": time, "time_unit": "ms"}
            for name, kind, time in [
                ("", "iteration", 2.5),
                ("_median", "aggregate", 2.5),
                ("/threads:4_median", "aggregate", 1),
                ("/threads:4_cv", "aggregate", 0.1),
            ]
        ],
    }
)

COLLECTORS = {
    "perf text": PERF_TEXT,
    "perf -x": PERF_CSV,
    "perf -j": PERF_JSON,
    "likwid": LIKWID,
    "likwid -O": LIKWID_CSV,
    "papi": PAPI,
    "old papi": PAPI_OLD,
    "craypat": CRAYPAT,
}


def sources_of(files):
    files = files if isinstance(files, dict) else {"runs.csv": files}
    return [Source(name, data.encode() if isinstance(data, str) else data) for name, data in files.items()]


def table_of(files, **options):
    """Read one file's content, or a dictionary of them by name."""
    return read(sources_of(files), ReadOptions(**options))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def workbook(sheets, merge=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


FRAME = pd.read_csv(io.StringIO(TABLE))
ROWS = [list(FRAME.columns), *FRAME.astype(object).where(FRAME.notna(), None).to_numpy().tolist()]
XLSX = workbook({"Runs": ROWS})
PARQUET = FRAME.to_parquet()
