import pytest

from perfkit.library import Store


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
    for words in "“As it comes.”", f"{first_score} off", "simulated data First":
        assert words in app.text()

    app.toggle("log1p")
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


def test_a_data_set_is_renamed_and_deleted_and_its_analysis_outlives_it(app, store):
    fill_in(app, "Save this analysis", "First")
    app.set("segmented_control", "Show", "Data sets")
    fill_in(app, "Rename", "June")
    assert "June" in app.text(app.sidebar)
    assert "Links to it stop working" in app.text(popover(app, "Delete"))
    assert len(store.datasets()) == 1
    app.click("Yes, delete it")
    assert "No data yet" in app.text(app.sidebar)
    assert store.datasets() == []

    app.set("segmented_control", "Show", "Analyses")
    assert "Its data set has been deleted" in app.text()
    app.click("Yes, delete it")
    assert store.analyses() == []
