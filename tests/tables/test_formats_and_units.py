import json
import zipfile
from io import BytesIO
from pathlib import Path

import pytest

from perfkit.errors import PerfkitError
from perfkit.tables.files.sources import read_paths
from perfkit.tables.formats import workbooks
from perfkit.tables.reading import read
from tests.tables.samples import FRAME, LIKWID_CSV, PERF_CSV, PERF_TEXT, ROWS, TABLE, XLSX, table_of, zipped

ODS = "application/vnd.oasis.opendocument.spreadsheet"


def ods(rows, repeat=1):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return (
            f'<table:table-cell office:value-type="float" office:value="{value}"/>' if value else "<table:table-cell/>"
        )

    start = f'<table:table-row table:number-rows-repeated="{repeat}">'
    body = "".join(f"{start}{''.join(map(cell, row))}</table:table-row>" for row in rows)
    content = f'<office:document-content><table:table table:name="Runs">{body}</table:table></office:document-content>'
    return zipped({"mimetype": ODS, "META-INF/manifest.xml": "<manifest:manifest/>", "content.xml": content})


FORMS = {
    "xls": (Path(__file__).parent / "formats/runs.xls").read_bytes(),
    "ods": ods(ROWS),
    "lines": FRAME.to_json(orient="records", lines=True),
    "held": json.dumps({"context": {"a": 1}, "runs": json.loads(FRAME.to_json(orient="records"))}, indent=1),
    **{orient: FRAME.to_json(orient=orient) for orient in ("records", "split", "columns", "index")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_table(form):
    assert table_of(FORMS[form]).frame.equals(table_of(TABLE).frame)


def test_a_workbook_that_states_too_many_rows_is_refused_unread(monkeypatch):
    with zipfile.ZipFile(BytesIO(XLSX)) as book:
        files = {name: book.read(name) for name in book.namelist()}

    def stating(size):
        return zipped({name: xml.replace(b'ref="A1:E5"', b'ref="A1:%s"' % size) for name, xml in files.items()})

    assert len(table_of(stating(b"E1048576")).frame) == 4  # whole columns were formatted
    monkeypatch.delattr(workbooks, "_rows")
    for content in (stating(b"E1000002"), ods(ROWS, repeat=900_000)):
        with pytest.raises(PerfkitError, match="limit"):
            table_of(content)


@pytest.mark.parametrize(
    ("files", "column", "values"),
    [
        ("app,real_time,time_unit\na,500,ms\nb,2,s\n", "real_time", [0.5, 2]),
        ("a__b.sum,Kernel Name,ID\nMbyte,,\n2,gemm,0.0\n", "a__b.sum", [2e6]),
        ("app,time\n,msecond\na,5\n", "time (ms)", [5]),
        ("app,time,power\na,1,45 W\nb,2,1.2 kW\n", "power", [45, 1200]),
        ({"a.csv": "app,time (ms)\na,5\n", "b.csv": "app,time_s\nb,2\n"}, "time (ms)", [5, 2000]),
        ({"a.csv": "app,energy\n,J\na,5\n", "b.csv": "app,energy\n,kJ\nb,2\n"}, "energy (J)", [5, 2000]),
        ("app,energy,energy_unit\na,500,Wh\nb,2,kWh\n", "energy", [1.8e6, 7.2e6]),
        ("app,size,time\n,-,-\na,1,5\n", "time", [5]),
        ("app,metric,unit,value\na,moved,MB,5\nb,moved,GB,2\n", "moved", [5, 2000]),
        ('{"app": "a", "time": {"value": 500, "unit": "ms"}}\n' * 2, "time", [0.5, 0.5]),
    ],
)
def test_units_may_differ(files, column, values):
    assert table_of(files).frame[column].tolist() == values


def test_quoted_thousands_in_perf_output_are_counts():
    for text in (
        PERF_CSV.replace("6000000000", '"6,000,000,000"'),
        PERF_TEXT.replace("6,000,000,000", '"6,000,000,000"'),
    ):
        assert table_of(text).frame["PAPI_TOT_CYC"].tolist() == [6e9]


def test_a_crash_marks_only_its_own_run():
    table = table_of(PERF_TEXT + "./ocean: Aborted\n" + PERF_TEXT * 2)
    assert table.frame["job_state"].fillna("").tolist() == ["", "CRASHED", ""]


def test_a_space_before_a_region_makes_no_second_one():
    assert table_of(LIKWID_CSV.replace("solve", " solve")).frame["region"].tolist() == ["solve"]


def test_the_nodes_of_an_ear_step_are_one_run():
    header = "NODENAME;JOBID;STEPID;JOBNAME;DEF_FREQ_KHZ;TIME_SEC;DC_NODE_POWER_W;CYCLES\n"
    rows = ["n1;9;4294967291;a;2400000;12;300;0", "n1;9;0;a;2400000;10;300;40", "n2;9;0;a;2400000;11;400;60"]
    frame = table_of(header + "\n".join(rows)).frame
    assert frame[["TIME_SEC", "DC_NODE_POWER_W", "CYCLES", "nodes"]].to_numpy().tolist() == [[11, 350, 50, 2]]


def test_caliper_profiles_give_their_kernels_and_no_groups(data):
    frame = read(read_paths([data / "raw/rajaperf-cali"])).frame
    assert (len(frame), frame["kernel"].nunique()) == (335, 67)
    assert frame.loc[4 * 67, ["kernel", "runtime_s"]].tolist() == ["Basic_COPY8", pytest.approx(11.689252204)]
    assert [name for name in frame.columns if "time" in name] == ["runtime_s"]


def test_a_row_of_units_gives_power_and_energy_theirs():
    text = "app,runtime,power,energy,fan\n,s,kW,kJ,W\na,10,0.2,2,5\nb,10,0.3,3,6\n"
    assert list(table_of(text).frame) == ["app", "runtime (s)", "power (kW)", "energy (kJ)", "fan"]
