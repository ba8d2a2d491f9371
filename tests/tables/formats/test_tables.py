import bz2
import datetime
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest

from perfkit.errors import PerfkitError
from perfkit.tables.columns.events import common_name, label_of, quantity_of
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import BadCell
from tests.tables.samples import FRAME, PARQUET, ROWS, TABLE, XLSX, table_of, workbook, zipped

HEADER, BODY = TABLE.split("\n", 1)


def written(separator, number):
    rows = [[cell if isinstance(cell, str) else "" if cell is None else number(cell) for cell in row] for row in ROWS]
    return "".join(separator.join(row) + "\n" for row in rows)


def grouped(value):
    return f"{value:,}".removesuffix(".0")


REPAIRED = {
    "tabs": TABLE.replace(",", "\t"),
    "bars": TABLE.replace(",", "|"),
    "markdown": "| " + f"{HEADER}\n---,---,---,---,---\n{BODY}".replace(",", " | ").replace("\n", " |\n| ")[:-2],
    "aligned": TABLE.replace(",\n", ",NA\n").replace(",", "    "),
    "sep line": "sep=;\n" + TABLE.replace(",", ";"),
    "decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "german": written(";", lambda value: grouped(value).translate(str.maketrans(",.", ".,"))),
    "french": written("\t", lambda value: grouped(value).translate(str.maketrans(",.", "\u202f,"))),
    "swiss": written(";", lambda value: grouped(value).replace(",", "'")),
    "grouped": written(",", lambda value: f'"{grouped(value)}"'),
    "utf-16": TABLE.encode("utf-16"),
    "titles": "Campaign 3,,,,\nExported,2025-03-01\n\n" + TABLE,
    "facts above": "Machine: big, 128 cores, 2 sockets, warm, idle\nDate,2025,3,1\n" + TABLE,
    "hash": "# runs, of March\n#" + TABLE,
    "blank rows": TABLE.replace("\nice", "\n\n,,,,\nice"),
    "index": FRAME.to_csv(),
    "r index": HEADER + "\n" + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.splitlines(), 1)),
    "padding": TABLE.replace(",", " , "),
    "markers": TABLE.replace(",\n", ",#N/A\n"),
    "repeated header": TABLE.replace("\nice shelf,1", f"\n{HEADER}\nice shelf,1"),
    "comment": TABLE.replace("\nice shelf,1", "\n# redone, on, a, new, node, today\nice shelf,1"),
    "totals": TABLE + "Total,6,1333.875,,\nMade on Monday\n",
    "short row": TABLE.replace(",\n", "\n"),
    "cut short": TABLE + "ocean,3,1",
    "times": TABLE.replace("12.5", "12500 ms").replace("1250.25", "0:20:50.25").replace(",64,", ",1m4s,"),
}
UNCHANGED = {
    "bom and crlf": b"\xef\xbb\xbf" + TABLE.replace("\n", "\r\n").encode(),
    "cr": TABLE.replace("\n", "\r"),
    "trailing commas": TABLE.replace("\n", ",,\n"),
    "gzip": gzip.compress(TABLE.encode()),
    "bzip2": bz2.compress(TABLE.encode()),
    "xz": lzma.compress(TABLE.encode()),
    "zip": zipped({"top/runs.csv": TABLE, "top/LICENSE": "Free", "__MACOSX/._runs.csv": "\0"}),
    "xlsx": XLSX,
    "parquet": PARQUET,
    "merged cells": workbook({"Notes": [["hello"]], "Runs": [["Title"], [], *ROWS]}, merge="A4:A5"),
}


@pytest.mark.parametrize("form", [*REPAIRED, *UNCHANGED])
def test_a_messy_file_equals_its_clean_twin(form):
    table = table_of((REPAIRED | UNCHANGED)[form])
    pd.testing.assert_frame_equal(table.frame, FRAME.astype(dict.fromkeys(FRAME.columns[1:], float)))
    assert table.notes or form in UNCHANGED
    assert not table.bad_cells


def test_a_clean_file_needs_no_repair():
    table = table_of(TABLE)
    assert (table.notes, table.skipped, table.suggested_fold) == ((), (), ())


@pytest.mark.parametrize("copies", [1, 2000])  # the careful parser, then the fast one
def test_lines_are_those_of_the_file(copies):
    table = table_of(f"Title\n\n{HEADER}\n" + (BODY + "\n") * copies + "last,1,2,3,oops\n")
    assert table.origin["line"].tolist()[:4] == [4, 5, 6, 7]
    assert table.bad_cells == (BadCell(4 * copies, "PAPI_L1_DCM", "oops"),)
    assert table.place(4 * copies) == f"runs.csv, line {4 + 5 * copies}"
    assert np.isnan(table.frame["PAPI_L1_DCM"].iloc[-1])


def test_a_cell_may_span_lines():
    table = table_of('app,note,time\na,"one\ntwo",1\nb,x,2\n')
    assert table.origin["line"].tolist() == [2, 4]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "Météo"), ("cp1252", "año"), ("cp1252", "ÉTÉ")],
)
def test_legacy_encodings(encoding, name):
    assert table_of(TABLE.replace("ocean", name).encode(encoding)).frame["app"][0] == name


@pytest.mark.parametrize("column", ["app", "code"])
def test_names_stay_as_typed(column):
    table = table_of(f"{column},time\nNA,1\n007,2\n1.10,3\n")
    assert table.labels(column).tolist() == ["NA", "007", "1.10"]


def test_names_that_only_look_different():
    table = table_of("app,time\nm\u00e9t\u00e9o,1\nme\u0301te\u0301o,2\nOcean,3\nocean,4\n")
    assert table.frame["app"].nunique() == 3
    assert "Ocean / ocean" in table.notes[0]


def test_cells_take_the_unit_of_their_header():
    frame = table_of("app,time,wall (ms),freq,power\n,ms,,,\na,5,1.5 s,2250 MHz,45 W\nb,6,0:00:02,2 GHz,50 W\n").frame
    assert frame.iloc[:, 1:].to_dict("list") == {
        "time (ms)": [5, 6],
        "wall (ms)": [1500, 2000],
        "freq": [2.25, 2],
        "power": [45, 50],
    }


def test_sheets_and_excel_times():
    book = workbook({"Runs": ROWS, "Old": [["app", "time"], ["a", datetime.timedelta(hours=30, seconds=1.5)]]})
    assert table_of(book, sheet="old").frame["time"].tolist() == [108001.5]
    with pytest.raises(PerfkitError, match="Runs and Old"):
        table_of(book, sheet="New")


def test_an_ambiguous_number_is_not_guessed():
    text = "app;time\na;1,234\nb;12,500\n"
    with pytest.raises(PerfkitError, match=r"line 2: 1,234 in column time.*--decimal"):
        table_of(text)
    assert table_of(text, decimal=",").frame["time"].tolist() == [1.234, 12.5]
    assert table_of(text, decimal=".").frame["time"].tolist() == [1234, 12500]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (bytes(range(256)) * 9, "binary"),
        (HEADER, "no rows"),
        (BODY, "no row of column names"),
        ("The job ran.\nIt went well, mostly\nand then it ended without any trouble\n", "runs.csv"),
        ('{"a": 1}', "JSON"),
        (TABLE.replace("7.125", "7,125"), "line 4 has 6 cells"),
        (TABLE.replace("ocean,2", '"ocean,2'), "line 3: a quotation mark"),
        (XLSX[:900], "cut short"),
        (PARQUET[:900], "damaged Parquet"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "damaged, has a password"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 26 else "",
)
def test_bad_input_names_its_cause(content, message):
    with pytest.raises(PerfkitError, match=message):
        table_of(content)


def test_files_stack_whatever_their_spelling_and_locale():
    other = "App;Size;Runtime S;cycles:u\nlake;3;1,5;4000\n"
    table = table_of({"a.csv": TABLE, "b.csv": other, "c.bin": b"\0\1" * 9 + b"\0\0\2", "d.csv": "x,y\n1,2\n"})
    assert table.frame.iloc[-1].tolist()[:4] == ["lake", 3, 1.5, 4000]
    assert table.frame.shape == (5, 5)
    assert [name for name, _ in table.skipped] == ["c.bin", "d.csv"]


@pytest.mark.parametrize("form", ["{},{}\n", "{} = {}\n", "{}: {}\n", "{}\t{}\n"])
def test_name_and_value_lines_are_one_run(form):
    files = {f"{app}.txt": form.format("time", 2.5) + form.format("cycles", 9000) for app in ("ocean", "lake")}
    assert table_of(files).frame.to_numpy().tolist() == [["lake", 2.5, 9000], ["ocean", 2.5, 9000]]


def test_a_table_of_two_columns_is_not_one_run():
    assert table_of("app,runtime\nlatency,1\nocean,2\n").frame.shape == (2, 2)


def test_an_export_is_harmless_and_reads_back():
    names = ["=1+1", "+a", "-b", "@c", "'=d", "#e", 'f,"g"', "h;=i", "NA", "'j"]
    frame = pd.DataFrame({"app": names, "=x": [0.1 + 0.2, -3, 1e-9, np.nan, 2.0**60, 1, 2, 3, 4, 5]})
    data = csv_bytes(frame)
    assert data.startswith(b"app,'=x\n'=1+1,0.30000000000000004\n'+a,-3\n")
    pd.testing.assert_frame_equal(table_of(data).frame, frame, check_exact=True)


@pytest.mark.parametrize(
    ("name", "quantity"),
    [
        *[(name, "cycles") for name in ("PAPI-TOT-CYC", "cycles:u", "CPU_CYCLES", "Cpu Cycles", "cpu/cycles/u")],
        *[(name, None) for name in ("cycles:k", "CPU_CLK_UNHALTED:REF_P", "ACTUAL_CPU_CLOCK", "cpu_atom/cycles/")],
        ("inst_executed", "instructions"),
        ("L1D_CACHE_REFILL", "l1d_misses"),
    ],
)
def test_event_names(name, quantity):
    assert quantity_of(name) == quantity


def test_only_identical_events_are_renamed():
    assert common_name("INSTR_RETIRED_ANY") == "PAPI_TOT_INS"
    assert [common_name(name) for name in ("BRANCH_PRED", "L2_RQSTS_MISS")] == ["BRANCH_PRED", "L2_RQSTS_MISS"]
    assert label_of("l1d_misses") == "L1 data misses"


@pytest.mark.parametrize("length", [1, 40, 400])
def test_a_quoted_cell_may_hold_lines_of_code(length):
    code = "void step(float* u, float* v, int n) {\n" + "  f(u[1], v[2], w, n); g(u, 3);\n" * length + "}"
    rows = [[app, 1, 2.5, code] for app in "abcdefghi"]
    text = "app,unroll,time,source\n" + "".join(f'{app},1,2.5,"{code}"\n' for app, *_ in rows)
    assert table_of(text).frame.to_numpy().tolist() == rows
