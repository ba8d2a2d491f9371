"""CPU time to convert a wide table beside a long one, to refuse a huge workbook, and to convert many small files."""

import io
import tempfile
import time
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from click.testing import CliRunner

from benchmarks.common import against, heading, row
from perfkit.cli import main


def table(rows, counters):
    random = np.random.default_rng(0)
    names = ["cycles", "instructions", *(f"event_{number}" for number in range(counters - 2))]
    counts = pd.DataFrame(random.integers(10**6, 10**10, (rows, counters)), columns=names)
    runs = pd.DataFrame({"app": [f"app{run % 8}" for run in range(rows)], "runtime_s": random.uniform(1, 99, rows)})
    return pd.concat([runs.round(3), counts], axis=1).to_csv(index=False).encode()


def long_workbook(rows):
    empty, result = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(empty)
    cells = "".join(f'<row r="{at}"><c r="A{at}"><v>{at}</v></c></row>' for at in range(1, rows + 2))
    with zipfile.ZipFile(empty) as old, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            xml = old.read(name).decode()
            if name.endswith("sheet1.xml"):
                head = xml.partition("<dimension")[0]
                xml = f'{head}<dimension ref="A1:A{rows + 1}"/><sheetData>{cells}</sheetData></worksheet>'
            new.writestr(name, xml)
    return result.getvalue()


def seconds(content, status=0):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "in").write_bytes(content)
        start = time.process_time()
        result = CliRunner().invoke(main, ["convert", f"{folder}/in", "-o", f"{folder}/out.csv"])
        spent = time.process_time() - start
    assert result.exit_code == status, result.output
    return spent


def folder_cost(files):
    """The CPU seconds and the peak MB of Python's memory to convert that many perf files, and the lines of progress."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(files):
            app, cores, repeat = "abcdefghij"[number % 10] * 3, 2 ** (number // 10 % 5), number // 50
            counts = {"duration_time": 10**9 + number, "cycles": 2 * 10**9 + number, "instructions": 10**9 * cores}
            lines = [f"{value},,{event},1000,100.00,,\n" for event, value in counts.items()]
            (Path(folder) / f"{app}_np{cores}_run{repeat}.txt").write_text("".join(lines))
        command = ["convert", folder, "-o", f"{folder}.csv"]
        start = time.process_time()
        result = CliRunner().invoke(main, command)
        spent = time.process_time() - start
        assert f"{files:,} runs of 10 applications" in result.stderr, result.output
        Path(f"{folder}.csv").unlink()
        tracemalloc.start()  # it slows the work, so that is done again
        CliRunner().invoke(main, command)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        Path(f"{folder}.csv").unlink()
    return spent, peak / 1e6, result.stderr.count("Read ")


if __name__ == "__main__":
    seconds(table(10, 2))  # imports
    wide, long = seconds(table(40, 1900)), seconds(table(1_000_000, 2))
    heading("Input", "CPU time")
    row("40 rows of 1,900 counters", f"{wide:.1f} s")
    row("1,000,000 rows of 4 columns", f"{long:.1f} s")
    row("Refusing an xlsx of 1,000,001 rows", f"{seconds(long_workbook(1_000_001), status=2):.1f} s")
    print(f"\nWide over long: {wide / long:.2f}x. {against('Under 1x', wide < long)}")

    few, many = folder_cost(500), folder_cost(5000)
    heading("Small files", "CPU time", "Peak memory", "Lines of progress")
    for files, (spent, peak, lines) in ((500, few), (5000, many)):
        row(f"{files:,}", f"{spent:.1f} s", f"{peak:.1f} MB", str(lines))
    slower, larger = many[0] / few[0], many[1] / few[1]
    verdict = against("At most 12x", max(slower, larger) <= 12)
    print(f"\nTen times the files: {slower:.1f}x the time and {larger:.1f}x the memory. {verdict}")
