"""Release 1's links and library, opened in the app."""

import hashlib
import re
import shutil

import pytest

import perfkit
from perfkit.storage import Store
from perfkit.wording import percent
from tests.migrations.pinned import RELEASE1, RUNS, recorded
from tests.web.driver import App, serving

STORED = recorded("stored")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = shutil.copytree(RELEASE1 / "store", tmp_path_factory.mktemp("release1") / "store")
    with serving(copy):
        yield copy


CHANGED = {name: value for part in ("read", "data", "model") for name, value in recorded("changed")[part].items()}
MEANINGS = {
    "library, changed": CHANGED,
    "address bar, one toggle": {"log1p": False},
    "address bar, another target": {"log1p": False, "target": "cpi"},
    "naive preset": {"preset": "naive"},
    "address bar, textbook": {"preset": "textbook"},
}


def score_of_link(name):
    """Today's score for what the link stood for."""
    return percent(perfkit.score(RUNS, **MEANINGS.get(name, {})).error_pct)


@pytest.mark.parametrize("name", STORED["links"])
def test_a_link_shows_the_score_of_its_data_and_settings(folder, name):
    assert App(STORED["links"][name]["address"]).score() == score_of_link(name)


def test_a_link_to_a_sweep_shows_the_same_speedups(folder):
    speedups = re.findall(r"[\d.]+×", STORED["tuning"]["lead"])
    assert len(speedups) == 2
    lead = App(STORED["tuning"]["address"]).lead()
    assert all(speedup in lead for speedup in speedups)


def test_every_page_keeps_its_address(folder):
    app = App("/")
    for page in recorded("surface")["pages"]:
        app.visit(page)
        assert app.is_on(page)


@pytest.mark.parametrize("name", STORED["uploads"])
def test_an_upload_reopens_with_the_same_text_and_the_same_excluded_runs(folder, name):
    """Its link names a column and an application outside ASCII, and leaves out two runs that are five times too slow.

    Leaving out their neighbours instead gives another score.
    """
    upload = STORED["uploads"][name]
    app = App(upload["link"])
    assert app.score() == upload["score"]
    assert f"{upload['rows']} simulated runs" in app.text(app.sidebar)
    cells = {cell for table in app.tables() for cell in table.astype(str).to_numpy().flat}
    assert cells >= set(upload["apps"])


@pytest.mark.parametrize(
    ("analysis", "score", "link"),
    [
        ("Campaign scored", STORED["links"]["library, recommended"]["score"], "library, recommended"),
        ("Changed", STORED["links"]["library, changed"]["score"], "library, changed"),
        ("cp1251.csv scored", STORED["uploads"]["cp1251.csv"]["score"], None),
        ("empty-row.parquet scored", STORED["uploads"]["empty-row.parquet"]["score"], None),
    ],
)
def test_a_saved_analysis_opens_from_the_library_with_its_stored_score(folder, analysis, score, link):
    app = App("/library")
    app.set("text_input", "Search", analysis)
    assert f"{score} off" in app.text()
    app.click("Open")
    assert app.is_on("scores")
    assert app.score() == (score_of_link(link) if link else score)


def test_the_store_keeps_every_file_note_and_stored_score(folder):
    store = Store(folder)
    assert {item.name: item.id for item in store.datasets()} == {
        name: item["id"] for name, item in STORED["datasets"].items()
    }
    for item in STORED["datasets"].values():
        content = b"".join(source.data for source in store.open(item["id"], "anyone").sources)
        assert hashlib.sha256(content).hexdigest() == item["sha256"]
    analyses = {item.name: item for item in store.analyses()}
    assert analyses.keys() == STORED["analyses"].keys()
    for name, then in STORED["analyses"].items():
        now = analyses[name]
        assert (now.id, now.notes) == (then["id"], then["notes"])
        for key in "error_pct", "baseline_error_pct", "per_app", "verdict":
            assert getattr(now.scores, key) == then[key]
