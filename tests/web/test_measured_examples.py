import shutil

from perfkit.runs.examples.measured import ORIGIN_VARIABLE
from tests.mirror import mirror


def test_an_example_is_fetched_on_the_click_and_opens_with_its_credit(app, data, monkeypatch):
    with mirror(data / "raw") as server:
        monkeypatch.setenv(ORIGIN_VARIABLE, server.url)
        app.visit("data")
        assert "1.1 MB from 127.0.0.1" in app.text()
        assert server.asked == []
        app.click("Download PARSEC")
    app.visit("h1")
    assert "108 runs of 9 applications" in app.text(app.sidebar)
    assert "PARSEC, by Kris Nikov (BSD-3-Clause)" in app.text(app.sidebar)
    assert app.score().endswith("%")


def test_a_failed_download_leaves_the_open_data(app, tmp_path, monkeypatch):
    with mirror(tmp_path / "empty") as server:
        monkeypatch.setenv(ORIGIN_VARIABLE, server.url)
        app.click("Try the example")
        app.click("Download cBench")
    assert "status 404" in app.text()
    assert "Example campaign" in app.text(app.sidebar)


def test_with_downloads_off_only_the_files_in_place_are_offered(app, data, tmp_path):
    place = tmp_path / "store" / "examples" / "armpm-xu3"
    place.mkdir(parents=True)
    shutil.copy(data / "raw/armpm-xu3/xu3_cset_perfcpu_PARSEC_eMMC_big.data", place)
    app.visit("data")
    assert [one.label for one in app.main.button if one.disabled] == ["Download cBench", "Download powmon-a15"]
    app.click("Open PARSEC")
    assert "108 runs of 9 applications" in app.text(app.sidebar)
