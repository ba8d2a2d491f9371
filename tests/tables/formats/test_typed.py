import io

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit.errors import PerfkitError
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import sources_of
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions
from tests.made_up import clean
from tests.tables.samples import FRAME, TABLE, table_of, workbook


def taken(frame, **options):
    return read(sources_of(frame), ReadOptions(**options))


def parquet(frame):
    buffer = io.BytesIO()
    frame.to_parquet(buffer)
    return buffer.getvalue()


def test_a_frame_gives_the_table_and_the_lines_of_its_csv():
    ours, theirs = taken(FRAME), table_of(csv_bytes(FRAME))
    pd.testing.assert_frame_equal(ours.frame, theirs.frame, check_exact=True)
    assert ours.origin["line"].tolist() == theirs.origin["line"].tolist()


def test_a_frame_s_digest_follows_its_cells_names_and_order():
    frame = pd.DataFrame({"app": ["a", "b"], "time": [1.0, 2.0]})
    others = [frame.assign(time=[1.0, 2.5]), frame.rename(columns={"time": "t"}), frame[::-1].reset_index(drop=True)]
    assert taken(frame).sha256 == taken(frame.copy()).sha256
    assert len({taken(one).sha256 for one in [frame, *others]}) == 4


def test_an_application_called_sum_in_the_last_row_is_scored():
    frame = clean(8).groupby("app", sort=False).head(1).assign(app=[*"abcdefg", "sum"])
    assert "sum" in perfkit.score(frame, model="ridge").per_app()["app"].tolist()


@pytest.mark.parametrize("table", [taken, lambda frame, **options: table_of(parquet(frame), **options)])
def test_typed_rows_and_numbers_are_not_guessed_at(table):
    frame = pd.DataFrame({"app": ["s", "#b", "app", "sum"], "time": [1.234, 2.5, 3.125, 4.0]})
    found = table(frame, decimal=",")
    assert found.frame.to_dict("list") == frame.to_dict("list")
    assert not found.losses


def test_every_kind_of_column_in_a_frame():
    frame = pd.DataFrame(
        {
            "app": pd.Categorical(["'=a", None]),
            "cores": pd.array([4, None], dtype="Int32"),
            "time": pd.to_timedelta([1.5, 90], unit="s"),
            "power": [np.inf, 2.5],
            "smt": [True, False],
            "mixed": [1.0, "2.5"],
            "run_id": np.array([2**63 + 1, 2**63 + 2], dtype=np.uint64),
        }
    )
    table = taken(frame)
    expected = {"cores": [4, np.nan], "time": [1.5, 90], "power": [np.nan, 2.5], "mixed": [1, 2.5]}
    pd.testing.assert_frame_equal(table.frame[list(expected)], pd.DataFrame(expected))
    assert table.labels("app")[0] == "'=a"
    assert table.labels("smt").tolist() == ["True", "False"]
    assert table.labels("run_id").tolist() == [str(2**63 + 1), str(2**63 + 2)]


@pytest.mark.parametrize(("frame", "message"), [(pd.DataFrame(), "is empty"), (FRAME[:0], "no rows")])
def test_an_empty_frame_is_refused(frame, message):
    with pytest.raises(PerfkitError, match=message):
        taken(frame)


def test_blank_rows_and_totals_in_parquet_move_no_other_row():
    first = pd.DataFrame({"app": ["a", None, "b", "Total"], "time": np.array([0.1, None, 2, 2.1], np.float32)})
    table = table_of({"1.parquet": parquet(first), "2.csv": "app,time\nc,3\nd,4\n"})
    assert table.frame.to_dict("list") == {"app": ["a", "b", "c", "d", "Total"], "time": [0.1, 2, 3, 4, 2.1]}
    assert table.origin["file"].iloc[-1] == "1.parquet"
    assert any("may be totals" in note for note in table.notes)


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbook_keeps_its_numbers_among_text_with_decimal_commas(decimal):
    rows = [["app", "time"], ["a", 1.234], ["b", "2,5"], ["c", "3,25"], ["d", "4,5"]]
    assert table_of(workbook({"Runs": rows}), decimal=decimal).frame["time"].tolist() == [1.234, 2.5, 3.25, 4.5]
    pairs = workbook({"Run": [["time", 1.234], ["power", "2,5"], ["energy", "3,5"]]})
    assert table_of(pairs, decimal=decimal).frame["time"].tolist() == [1.234]


def test_losses_name_dropped_rows_and_files_but_not_paperwork():
    files = {"a.csv": TABLE + "Total,6,1,2,3\n", "b.csv": TABLE.replace(",", ";"), "c.csv": "", "README.md": "Runs"}
    totals, empty = table_of(files).losses
    assert totals == "a.csv: Totals or remarks below the table were left out: line 6."
    assert empty.startswith("Skipped c.csv: c.csv is empty.")
