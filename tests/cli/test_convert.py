import pytest
from click.testing import CliRunner

from perfkit.cli.commands.convert import convert
from perfkit.errors import PerfkitError
from tests.tables.samples import PERF_CSV, table_of


def converted(folder, files, *options):
    for name, text in files.items():
        (folder / name).write_text(text)
    output = folder / "runs.csv"
    CliRunner().invoke(convert, [str(folder), "-o", str(output), *options], catch_exceptions=False)
    return output.read_text()


def test_a_table_gets_the_standard_names_and_seconds(tmp_path):
    text = "size;Benchmark;CPU_CYCLES;time (ms);INST_RETIRED\n1;=1+1;50;1500,5;70\n2;007;60;20;oops\n3;NA;70;3;90\n"
    result = converted(tmp_path, {"in.csv": text})
    assert result.splitlines() == [
        "app,runtime_s,size,PAPI_TOT_CYC,PAPI_TOT_INS",
        "'=1+1,1.5005,1,50,70",
        "007,0.02,2,60,oops",
        "NA,0.003,3,70,90",
    ]
    assert table_of(result).labels("app").tolist() == ["=1+1", "007", "NA"]


def test_one_run_is_written_and_the_output_is_not_read_again(tmp_path):
    first = converted(tmp_path, {"ocean.txt": PERF_CSV})
    assert first.splitlines()[1].startswith("ocean,2.5,6000000000,9000000000,")
    assert converted(tmp_path, {}) == first


def test_options_choose_columns_and_rows(tmp_path):
    text = "app,kind,took,junk\nx,a,1,9\nx,b,2,9\n"
    options = ["--app-column", "kind", "--time-column", "took", "--ignore", "junk", "--exclude-app", "b"]
    assert converted(tmp_path, {"in.csv": text}, *options) == "app,runtime_s,app (unused)\na,1,x\n"


def test_an_input_is_never_overwritten(tmp_path):
    file = tmp_path / "in.csv"
    file.write_text("app,time\na,1\n")
    with pytest.raises(PerfkitError, match="also an input"):
        CliRunner().invoke(convert, [str(file), "-o", str(file)], catch_exceptions=False)


def test_a_stated_time_unit_is_applied_to_the_wall_and_pass_times(tmp_path):
    result = converted(tmp_path, {"in.csv": "app,time,wall_A,wall_B\na,1100,1000,1200\n"}, "--time-unit", "ms")
    assert result == "app,runtime_s,wall_A,wall_B\na,1.1,1,1.2\n"
