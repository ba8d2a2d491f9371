import pytest

from perfkit.storage import Store
from perfkit.storage.admin import Admin
from perfkit.storage.bin import Bin
from perfkit.tables.table import Source
from tests.web.driver import App


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def app(app):
    """On the Library page, with the example open."""
    app.goto("/library?model=ridge")
    assert "Nothing is saved yet" in app.lead()
    app.example()
    return app


def popover(app, label):
    """The first with this label. Lists show the newest item first."""
    return next(block for block in app.main.get("popover") if block.proto.popover.label == label)


def fill_in(app, label, name, notes=None):
    form = popover(app, label)
    app.widget("text_input", "Name", form).set_value(name)
    if notes is not None:
        app.widget("text_area", "Notes", form).set_value(notes)
    app.click("Save", form)


def test_analyses_are_saved_edited_compared_found_and_reopened(app, store):
    first_score = app.score()
    fill_in(app, "Save this analysis", " ")
    assert "The name is empty" in app.alerts()[0]
    fill_in(app, "Save this analysis", "First", "As it comes.")
    for words in "“As it comes.”", f"Better than a constant: {first_score} off", "simulated data First":
        assert words in app.text()

    app.click("Change it on Scores →")
    app.toggle("log1p")
    app.visit("library")
    assert app.score() != first_score
    fill_in(app, "Save this analysis", "Second")
    fill_in(app, "Edit", "Without log1p", "one\ntwo")
    saved = [(item.name, item.notes) for item in store.analyses()]
    assert saved == [("Without log1p", "one\ntwo"), ("First", "As it comes.")]

    app.set("segmented_control", "Show", "Compare two")
    assert f"A is typically {first_score} off and B {app.score()}" in app.text()

    app.set("segmented_control", "Show", "Analyses")
    app.set("text_input", "Search", "WITHOUT two")
    assert "Without log1p" in app.text()
    assert "First" not in app.text()

    app.goto("/library")
    app.set("text_input", "Search", "First")
    app.click("Open")
    assert app.is_on("scores")
    assert app.score() == first_score


def test_a_job_log_stays_when_an_analysis_of_the_same_table_is_opened(app, store):
    fill_in(app, "Save this analysis", "First")
    app.goto(f"/library?{app.query()}&energy-mix=log")
    app.click("Open")
    assert "energy-mix=log" in app.query()


def test_a_data_set_is_renamed_and_deleted_and_its_analysis_outlives_it(app, store):
    fill_in(app, "Save this analysis", "First")
    app.set("segmented_control", "Show", "Data sets")
    fill_in(app, "Rename", "June")
    assert "June" in app.text(app.sidebar)
    assert "Links to it stop working" in app.text(popover(app, "Delete"))
    assert "1 analysis depends on this" in app.text(popover(app, "Delete"))
    assert len(store.datasets()) == 1
    app.click("Yes, delete it")
    assert "No data yet" in app.text(app.sidebar)
    assert store.datasets() == []

    app.set("segmented_control", "Show", "Analyses")
    assert "Its data set has been deleted" in app.text()
    app.click("Yes, delete it")
    assert store.analyses() == []

    app.set("segmented_control", "Show", "Bin")
    app.click("Restore")
    app.click("Yes, delete it for good")
    assert "Your bin is empty" in app.text()
    assert [(item.name, item.dataset_id) for item in store.analyses()] == [("First", None)]


def test_the_example_saved_on_two_visits_is_one_item(app, store):
    fill_in(app, "Save this analysis", "First")
    app.goto("/library?model=ridge")
    app.example()
    fill_in(app, "Save this analysis", "First")
    assert app.lead() == "The library holds 1 data set and 1 analysis."


def test_an_edit_from_a_second_tab_is_a_conflict_that_keeps_the_text(app, store):
    fill_in(app, "Save this analysis", "First")
    fill_in(App("/library"), "Edit", "Theirs", "from the other tab")
    fill_in(app, "Edit", "Mine", "typed here")
    assert "changed in another tab" in app.alerts()[0]
    assert "Saved Mine" not in app.text()
    assert store.analyses()[0].notes == "from the other tab"
    app.click("Save", popover(app, "Edit"))
    assert [(item.name, item.notes) for item in store.analyses()] == [("Mine", "typed here")]

    App("/library").click("Yes, delete it")
    fill_in(app, "Edit", "Mine", "a long thought")
    assert "no longer in the library" in app.alerts()[0]
    assert "a long thought" in app.text()


def test_a_typed_name_is_saved_though_the_data_set_was_renamed_meanwhile(app, store):
    fill_in(app, "Save the data set", "June")
    fill_in(App("/library?library-section=Data sets"), "Rename", "July")
    fill_in(app, "Save this analysis", "Typed", "notes")
    assert [(item.name, item.notes, item.dataset_name) for item in store.analyses()] == [("Typed", "notes", "July")]


def link_of_the_saved_file(app, store, kind):
    """Saves twice, and gives the one item to a colleague, so that its link is opened as somebody else's."""
    for _ in range(2):
        fill_in(app, "Save to the Library", "Kept")
    assert [item.name for item in store.datasets(kind)] == ["Kept"]
    Admin(store.folder, "admin").transfer("local", "ada@example.org")
    Bin(store.folder, "local").discard_uploads()
    app.goto("/library")
    assert "simulated data Kept" in app.text()
    return popover(app, "Link").code[0].value


@pytest.mark.parametrize("way_in", ["Try a simulated sweep", "Tune the open runs"])
@pytest.mark.slow
def test_a_saved_sweep_opens_by_link_with_its_choices(app, store, way_in):
    app.visit("tuning")
    app.click(way_in)
    app.set("selectbox", "Default", app.widget("selectbox", "Default").options[-1].removeprefix("Default: "))
    before = app.lead(), app.widget("selectbox", "Default").value
    app.goto(link_of_the_saved_file(app, store, "sweep"))
    assert (app.lead(), app.widget("selectbox", "Default").value) == before


@pytest.mark.parametrize(("page", "kind"), [("predict", "model"), ("forecast", "forecaster")])
def test_a_saved_model_opens_by_link_without_its_table(app, store, page, kind):
    app.visit(page)
    app.goto(link_of_the_saved_file(app, store, kind))
    assert app.is_on("predict")
    assert app.alerts() == []
    assert "No data yet" in app.text(app.sidebar)
    app.widget("button", "Close")


def test_an_item_with_unreadable_settings_does_not_hide_the_others(app, store):
    fill_in(app, "Save the data set", "June")
    store.save_dataset(store.add_upload("bad", [Source("bad", b"x")], "local"), "Bad", "{}", "local")
    app.set("segmented_control", "Show", "Data sets")
    assert len(app.alerts()) == 1
    assert popover(app, "Rename").text_input[0].value == "June"


def test_a_saved_chart_of_simulated_analyses_says_so_with_no_table_open(app, monkeypatch):
    for name in ("First", "Second"):
        fill_in(app, "Save this analysis", name)
    offered = []
    monkeypatch.setattr("perfkit.web.widgets.parts._chart_files", lambda figure, *_: offered.append(figure))
    app.goto("/library?library-section=Compare two")
    assert "No data yet" in app.text(app.sidebar)
    assert {figure.simulated for figure in offered} == {True}
