import pytest

from perfkit.errors import PerfkitError
from perfkit.tables.files.text import decode
from tests.tables.samples import TABLE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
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
