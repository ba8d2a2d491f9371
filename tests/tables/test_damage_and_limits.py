import gzip
import io
import tarfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfkit.errors import PerfkitError
from perfkit.tables import table as limits
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from tests.tables import samples
from tests.tables.samples import COLLECTORS, PARQUET, SACCT, TABLE, XLSX, table_of, zipped

TEXTS = COLLECTORS | {
    "sacct": SACCT,
    **{name: getattr(samples, name) for name in ("ROCPROF", "REFRAME", "REFRAME_3", "EXTRAP", "HYPERFINE")},
    "google benchmark": samples.GOOGLE_BENCHMARK,
    "table": TABLE,
    "german": TABLE.replace(",", ";").replace(".", ","),
    "long": "app,cpu,metric,value\na,0,cycles,1\na,1,cycles,2\na,0,time,3\nb,0,cycles,4\n",
    "samples": "timestamp,app,pass,cycles\n1,a,A,5\n2,a,A,6\n3,a,B,\n4,a,B,\n",
    "pairs": "time,2.5\ncycles,7\n",
}
FILES = {name: text.encode() for name, text in TEXTS.items()}
FILES |= {
    "xlsx": XLSX,
    "parquet": PARQUET,
    "zip": zipped({"a.csv": TABLE}),
    "gzip": gzip.compress(FILES["table"], mtime=0),
}
JUNK = st.binary(max_size=3) | st.sampled_from(
    [*(bytes([c]) for c in b'\n,;|"#{}-.0 \t'), b"1e999", b"9" * 400, b"nan"]
)
EDITS = st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from([0, 1, 5, 40, 10**6]), JUNK), min_size=1, max_size=4)


def mangle(data, edits):
    for where, length, junk in edits:
        at = where % (len(data) + 1)
        data = data[:at] + junk + data[at + length :]
    return data


def check_table_or_clear_error(files, **options):
    try:
        table = table_of(files, **options)
    except PerfkitError as error:
        clear = bool(error.cause and error.remedy)
    else:
        frame = table.frame
        assert list(frame.index) == list(table.origin.index) == list(range(len(frame)))
        assert {str(kind) for kind in frame.dtypes} <= {"float64", "str"}
        assert not np.isinf(frame.select_dtypes("number").to_numpy()).any()
        clear = len(frame) > 0 and frame.columns.is_unique
    assert clear


@pytest.mark.parametrize("name", FILES)
@given(edits=EDITS, fold_by=st.sampled_from([(), ("app",)]))
def test_mangled_or_truncated_input_gives_a_table_or_a_clear_error(name, edits, fold_by):
    check_table_or_clear_error(mangle(FILES[name], edits), fold_by=fold_by)


@given(st.lists(st.sampled_from(list(FILES)), min_size=2, max_size=4), EDITS, st.sampled_from([None, "{pass}"]))
def test_so_does_any_mix_of_files(names, edits, pattern):
    files = {f"500{index}": FILES[name] for index, name in enumerate(names)}
    check_table_or_clear_error(files | {"5001": mangle(files["5001"], edits)}, pattern=pattern)


def tarred(files, link=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
        if link:
            member = tarfile.TarInfo("link.csv")
            member.type, member.linkname = tarfile.SYMTYPE, str(link)
            archive.addfile(member)
    return buffer.getvalue()


def test_archives_touch_nothing_on_disk(tmp_path, monkeypatch):
    outside = tmp_path / "outside.csv"
    outside.write_text(TABLE)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for archive in (zipped({"../up.csv": TABLE}), tarred({"../up.csv": TABLE}, link=outside)):
        assert table_of({"all": archive}).origin["file"].tolist() == ["all/up.csv"] * 4
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["here", "outside.csv"]


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress("".join(files.values()).encode())])
def test_archives_stop_at_the_limit(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    with pytest.raises(PerfkitError, match="once unpacked, larger than the limit of 1 MB"):
        table_of({"good.csv": TABLE, "big": pack({f"{n}.csv": "0" * 400_000 for n in range(3)})})


def test_archives_do_not_nest_without_end():
    data = TABLE.encode()
    for _ in range(5):
        data = gzip.compress(data)
    with pytest.raises(PerfkitError, match="nested too deeply"):
        table_of(data)


def test_too_many_columns_rows_or_files(monkeypatch):
    with pytest.raises(PerfkitError, match="2,001 columns"):
        table_of(",".join(f"c{n}" for n in range(2001)) + "\n" + ",".join("1" * 2001))
    with pytest.raises(PerfkitError, match="more rows than the limit of 1,000,000"):
        table_of("app,time\n" + "a,1\n" * 1_000_001)
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    with pytest.raises(PerfkitError, match="more files"):
        table_of(zipped(dict.fromkeys("abc", TABLE)))


def test_paths(tmp_path):
    for name in ("runs/a/x.csv", "runs/.git/y.csv", "runs/README.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(TABLE)
    table = read(read_paths([tmp_path / "runs", tmp_path / "runs/a/x.csv"]))
    assert table.origin["file"].tolist() == ["runs/a/x.csv"] * 4
    with pytest.raises(PerfkitError, match="no such file"):
        read_paths([tmp_path / "absent.csv"])
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(PerfkitError, match="200 MB"):
        read_paths([tmp_path])
