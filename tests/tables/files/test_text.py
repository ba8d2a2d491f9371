import pytest

from perfkit.errors import PerfkitError
from perfkit.tables.files.text import decode
from tests.tables.samples import TABLE, table_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Météo", "time (µs)", "°C", "Größe"])
@pytest.mark.parametrize("rows_before", [0, 200])
def test_text_is_read_however_it_was_saved(encoding, name, rows_before):
    text = TABLE * rows_before + TABLE.replace("ocean", name)
    read, notes = decode("runs.csv", text.encode(encoding))
    assert read == text
    assert bool(notes) == (not encoding.startswith("utf-8"))


@pytest.mark.parametrize("name", ["Météo", "año", "é", "ÉTÉ", "São Paulo", "Ångström", "Müller €", "µs", "naïve"])
def test_short_western_files_are_not_taken_for_another_script(name):
    for text in (f"app,time\n{name},1\nb,2\n", f"{name};time\n{name};1\n", f"app;time\n{name};12\n"):
        assert decode("runs.csv", text.encode("cp1252"))[0] == text


@pytest.mark.parametrize("name", ["樊冲逗羔樊", "done ✅ 👩\u200d🎨", "η→∞", "größer ÄÖÜ", "океан"])
def test_utf_8_in_any_script_is_not_taken_for_a_code_page(name):
    for text in (f"app,time\n{name},1\nb,2\n", TABLE.replace("ocean", name) * 50):
        assert decode("runs.csv", text.encode()) == (text, [])


def test_an_encoding_that_the_text_only_mentions_is_not_believed():
    text = "# coding: cp1251\n" + TABLE.replace("ocean", "Météo")
    assert decode("runs.csv", text.encode()) == (text, [])


def test_a_perf_recording_is_named():
    with pytest.raises(PerfkitError, match="perf stat"):
        decode("perf.data", b"PERFILE2" + bytes(range(256)))


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1253", "ροή"), ("cp1251", "океан"), ("shift_jis", "海洋"), ("utf-16-be", "año"), ("utf-32", "año")],
)
def test_any_other_encoding_is_shown_or_refused_and_can_be_named(encoding, name):
    data = TABLE.replace("ocean", name).encode(encoding)
    try:
        said = table_of(data).notes[0]
    except PerfkitError as error:
        said = error.remedy
    assert "--encoding" in said
    table = table_of(data, encoding=encoding)
    assert table.frame["app"][0] == name
    assert f"read as {encoding}, which gives {name}." in table.notes[0]


def test_a_stray_byte_in_utf_8_is_refused_with_its_line():
    data = "app,time\ncafé,1\n海洋,2\n".encode() + b"caf\xe9,3\n"
    with pytest.raises(PerfkitError, match="line 4: the byte 0xE9 is not UTF-8"):
        decode("runs.csv", data)


@pytest.mark.parametrize("encoding", ["klingon", "zip", "rot13", "punycode", "undefined", "a\0"])
def test_an_unknown_encoding_is_named(encoding):
    with pytest.raises(PerfkitError, match="is not a text encoding"):
        table_of(TABLE, encoding=encoding)
