"""Every upload of releases 1 and 2 keeps its rows, names, roles and exclusions, or asks before it excludes a run.

If a change to a reader fails these, keep the old rule in perfkit/migrations. Never edit what was recorded.
"""

import json
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from perfkit.errors import PerfkitError
from perfkit.loading import load_runs
from perfkit.migrations.uploads import RULES, Record, has_same_rows
from perfkit.runs import DataSettings
from perfkit.settings import Settings, from_query
from perfkit.storage import backup, uploads
from perfkit.storage.bin import Bin
from perfkit.storage.uploads import Upload, migrate_uploads
from perfkit.tables.files.sources import read_paths
from perfkit.tables.files.text import ENCODINGS
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions, Source
from tests.made_up import clean
from tests.migrations.pinned import HERE, old_library, recorded
from tests.tables import test_misread
from tests.web.driver import App, serving

RELEASE2 = HERE / "release2"
ONE, TWO = recorded("stored"), json.loads((RELEASE2 / "stored.json").read_text(encoding="utf-8"))
VIEWS = {
    f"{kind}: {name}": item
    for kind in ("datasets", "analyses", "links", "files")
    for name, item in TWO[kind].items()
    if "read" in item
}
# These gave no runs, or have their options only in a link, so the library recorded nothing to check them against.
UNPROVED = {"datasets: ncu_raw", "links: pattern only in the link"}


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    store = old_library(2, tmp_path_factory.mktemp("release2") / "store")
    migrate_uploads(store)
    everything = Bin(store.folder, "admin", as_admin=True)
    everything.restore(*(item.id for item in everything.items()))
    return store


def settings_in(address):
    return from_query(dict(parse_qsl(urlsplit(address).query)))


def assert_table_is(table, name):
    then = TWO["tables"][name]
    types = {column: "str" if column in then["text_columns"] else float for column in then["columns"]}
    frame = pd.read_csv(RELEASE2 / then["csv"], dtype="str", keep_default_na=False, na_values=[""]).astype(types)
    pd.testing.assert_frame_equal(table.frame, frame, check_exact=True)
    assert [table.place(row) for row in range(len(frame))] == then["places"]
    assert table.sha256 == then["sha256"]


@pytest.mark.parametrize("name", VIEWS)
def test_release_2_opens_with_the_same_rows_names_roles_and_exclusions(two, name):
    item, then = VIEWS[name], VIEWS[name]["read"]
    settings = Settings.from_document(then["settings"])
    upload = Upload(two, item.get("dataset_id") or item["id"], item.get("user") or item["owner"])
    upload.table(settings.read)
    table = upload.table(settings.read)  # from its Parquet file
    assert_table_is(table, then["table"])
    in_address = settings_in(item["address"])
    assert (in_address.read, in_address.data) == (settings.read, settings.data)
    assert [table.place(row - 1) for row in settings.data.exclude_rows] == [one["place"] for one in then["excluded"]]
    assert bool(upload.unconfirmed(settings.read, settings.data.exclude_rows)) == (name in UNPROVED)
    if "roles" in then:
        runs = load_runs(table, settings.with_options(keep_failed=True))
        assert (runs.rows + 1).tolist() == then["kept_rows"]
        assert runs.all_apps == then["all_apps"]
        assert {column.name: column.role for column in runs.data.columns} == then["roles"]


def test_release_2_keeps_every_item_note_and_stored_score(two):
    for item in [*TWO["datasets"].values(), *TWO["files"].values()]:
        now = two.open(item["id"], item["owner"])
        assert (now.owner, now.sha256, now.kind) == (item["owner"], item["sha256"], item.get("kind", "runs"))
        assert now.previous == item.get("previous")
        if "choices" in item:
            assert json.loads(now.settings) == item["choices"]
    for item in TWO["analyses"].values():
        now = two.analysis(item["id"])
        assert (now.dataset_id, now.notes) == (item["dataset_id"], item["notes"])
        assert json.loads(now.scores.to_json()) == item["read"]["score"]
    sweep = TWO["files"]["sweep"]
    assert_table_is(read(Upload(two, sweep["id"], "anyone")), sweep["table"])
    assert backup.check(two.folder).ok


@pytest.mark.parametrize("name", TWO["settings_files"])
def test_a_settings_file_of_release_2_means_the_same_runs_and_model(name):
    then = TWO["settings_files"][name]["read"]
    settings = Settings.from_json((RELEASE2 / name).read_bytes())
    runs = load_runs(read(read_paths([RELEASE2 / "models" / "runs.csv"]), settings.read), settings)
    assert ((runs.rows + 1).tolist(), runs.target.name) == (then["kept_rows"], then["target"])
    assert {column.name: column.role for column in runs.data.columns} == then["roles"]
    assert settings.to_document()["model"].items() >= then["settings"]["model"].items()


def test_release_1_opens_with_the_same_names_and_exclusions(tmp_path, monkeypatch):
    store = old_library(1, tmp_path / "store")
    migrate_uploads(store)
    monkeypatch.delattr(uploads, "read")  # from here on, no reader has a say
    migrate_uploads(store)
    for name, then in ONE["uploads"].items():
        settings, upload = settings_in(then["link"]), Upload(store, then["data"], "local")
        runs = load_runs(upload.table(settings.read), settings)
        assert (runs.app_names, len(runs.rows)) == (then["apps"], then["rows"]), name
        assert len(settings.data.exclude_rows) == 2
        assert not upload.unconfirmed(settings.read, settings.data.exclude_rows), name
        roles = {column.name: column.role for column in runs.data.columns}
        assert roles.items() >= dict(settings.data.roles).items()


def read_by_release_1(sources, options=ReadOptions()):
    return read(sources, options, RULES[1])


# Release 1's misreadings of these are not kept. They are read as today, and ask before a run is excluded.
READ_AS_TODAY = {
    "app_in_path",
    "decimal_folder",
    "likwid_power9.txt",
    "likwid_timeline_one_thread.csv",
    "long_mixed_units.csv",
    "ncu_long.csv",
    "ncu_raw",
    "papi_ranks_split",
    "perf_comma_locale_no_duration.txt",
    "perf_per_thread_names.csv",
    "perf_ranks_interleaved.txt",
    "perf_under_timeout.txt",
    "sacct_aligned_extra_field.txt",
    "sacct_two_clusters.txt",
    "summary_columns",
}


@pytest.mark.parametrize(("name", "then"), [(name, then) for name, then in recorded("misread").items() if then])
def test_a_misreading_of_release_1_keeps_its_rows_and_names_or_is_not_taken_as_proved(name, then):
    sources = read_paths([test_misread.FOLDER / name])
    try:
        table = read_by_release_1(sources, test_misread.OPTIONS.get(name, ReadOptions()))
    except PerfkitError:
        assert name in READ_AS_TODAY
        return
    same_rows = [table.place(row) for row in range(len(table.frame))] == then["rows"]
    apps = table.labels("app").tolist() if "app" in table.frame else None
    same = same_rows and apps == then["apps"] and set(table.frame) >= set(then["columns"])
    assert same == (name not in READ_AS_TODAY)
    if not same_rows:
        shape = Record(DataSettings(), len(then["rows"]), len(set(then["apps"] or ())))
        assert not has_same_rows(table, sources, 1, [])
        assert not has_same_rows(table, sources, 1, [shape])


def test_a_file_that_release_1_could_not_read_adds_no_rows():
    files = [Source("a.json", clean().head(3).to_json(orient="records").encode())]
    files.append(Source("b.csv", clean().to_csv(index=False).encode()))
    assert read_by_release_1(files).place(1) == "b.csv, line 3"
    assert read(files).place(1).startswith("a.json")


def change_the_reader(monkeypatch, order):
    """As if a later reader gave these of the rows, in this order."""

    def later(*arguments):
        table = read(*arguments)
        rows = order(list(range(len(table.frame))))
        frame, origin = (part.iloc[rows].reset_index(drop=True) for part in (table.frame, table.origin))
        return replace(table, frame=frame, origin=origin, typed={})

    monkeypatch.setattr(uploads, "read", later)


@pytest.mark.parametrize("order", [lambda rows: rows[1:], lambda rows: rows[::-1], lambda rows: [0, *rows[:-1]]])
@pytest.mark.parametrize("name", ["cp1252", "likwid", "unsaved"])
def test_a_later_reader_that_moves_rows_is_caught(tmp_path, monkeypatch, name, order):
    """The last order keeps the number of rows, so only the stored error of the constant can tell."""
    item = TWO["datasets"][name]
    upload = Upload(old_library(2, tmp_path / "store"), item["id"], item["owner"])
    rows = tuple(one["row"] for one in item["read"]["excluded"])
    change_the_reader(monkeypatch, order)
    upload.table(ReadOptions())
    assert upload.unconfirmed(ReadOptions(), rows) == rows


@pytest.fixture
def served(tmp_path):
    with serving(old_library(2, tmp_path / "store").folder):
        yield


def test_unproved_exclusions_are_shown_and_scored_only_once_confirmed(served):
    link = TWO["links"]["pattern only in the link"]
    app = App(link["address"])
    assert "Are these the runs" in app.text()
    assert not app.sidebar.metric
    assert link["read"]["excluded"][0]["place"] in app.tables()[0]["excluded row"].iloc[0]
    app.click("No, put them back")
    assert app.score()
    assert "exclude_rows" not in app.query()

    app = App(link["address"])
    app.click("Yes, leave them out")
    assert "exclude_rows" in app.query()
    assert App(link["address"]).score() == app.score()


def test_a_misread_upload_is_read_again_as_a_new_data_set_with_its_exclusions(tmp_path, monkeypatch):
    monkeypatch.setitem(ENCODINGS, "cp932", "Shift JIS")  # as a later release might
    then = ONE["uploads"]["cp932-read-as-cp1252.csv"]
    store = old_library(1, tmp_path / "store")
    with serving(store.folder):
        assert "differently" not in App(ONE["uploads"]["utf-8.csv"]["link"].replace("/scores", "/data")).text()
        assert "differently" not in App(ONE["uploads"]["cp1251.csv"]["link"].replace("/scores", "/data")).text()
        app = App(then["link"].replace("/scores", "/data"))
        score = app.score()
        assert f"“{then['apps'][0]}” would be" in app.text()
        app.click("Read them again")
        assert "were carried over" in app.text()
        assert then["data"] not in app.query()
        assert app.score() == score == App(then["link"]).score()
