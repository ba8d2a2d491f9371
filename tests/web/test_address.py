"""What a page shows is in its address, so a reload shows it again."""

from urllib.parse import parse_qs

import pytest

from perfkit import fit
from perfkit.decisions.predict.model import NEW_APPLICATIONS
from perfkit.runs.examples import EXAMPLE, simulate
from perfkit.web.shell.navigation import ENTRIES
from tests.made_up import clean, written
from tests.web import walk


def reload(app, page):
    app.goto(f"/{page}?{app.query()}")


def test_a_model_file_and_new_runs_outlast_a_reload(app, tmp_path):
    fit(simulate(), model="ridge", log1p=False).save(tmp_path / "m.perfkit")
    app.goto("/predict?model=ridge")
    app.upload(tmp_path / "m.perfkit")
    app.upload(written(simulate(NEW_APPLICATIONS, seed=1), tmp_path / "new.csv"))
    sentence = app.lead()
    assert sentence.count("16 simulated runs") == 1
    reload(app, "predict")
    assert app.lead() == sentence


def test_the_chosen_fold_outlasts_a_reload(app):
    app.goto("/training?model=ridge")
    app.example()
    app.choose("Held-out application", EXAMPLE[2].name)
    reload(app, "training")
    assert app.widget("selectbox", "Held-out application").value == EXAMPLE[2].name


def test_a_new_upload_keeps_the_model(app, tmp_path):
    app.goto("/data?model=ridge")
    app.upload(written(clean(4), tmp_path / "runs.csv"))
    assert "model=ridge" in app.query()


def test_a_mistyped_setting_is_named_and_the_rest_of_the_link_holds(app):
    app.goto("/data?model=ridge&solver=newton")
    assert "There is no solver “newton”" in app.text()
    app.example()
    assert app.at.query_params.keys() == {"data", "model"}


def test_the_data_tab_stays_open_when_a_reading_option_changes(app):
    app.goto("/data?model=ridge")
    app.example()
    walk.make(app, *next(pair for pair in walk.choices_on(app).items() if pair[0].option == "Files and repairs"))
    app.choose("Decimal mark", "comma")
    assert any(line.startswith("tab: Files and repairs") for line in walk.view(app))


@pytest.mark.parametrize("lines", [1, 40])
def test_a_draft_outlasts_a_reload_in_a_short_address_and_goes_with_its_data_set(app, lines):
    draft = "\n".join(f"mine{number} = PAPI_FP_OPS / (PAPI_L2_DCM + {number})" for number in range(lines))
    app.goto("/data?model=ridge")
    app.example()
    app.set("text_area", "Your own features", draft)
    reload(app, "data")
    assert app.widget("text_area", "Your own features").value == draft
    assert len(app.query()) < 1000
    app.click("Try the energy example")
    assert app.widget("text_area", "Your own features").value == ""


def test_every_link_to_another_page_carries_the_data_and_settings(app):
    app.goto("/?model=ridge")
    app.example()
    for page in ("overview", "h3"):
        app.visit(page)
        links = app.main.get("page_link")
        assert len(links) > len(ENTRIES)  # more than the menu's
        for link in links:
            assert parse_qs(link.proto.query_string).items() >= parse_qs(app.query()).items(), link.label


def test_a_file_in_another_encoding_is_read_once_that_is_named(app, tmp_path):
    path = tmp_path / "runs.csv"
    path.write_bytes(clean().assign(app=lambda frame: "海洋" + frame["app"]).to_csv(index=False).encode("shift_jis"))
    app.goto("/data?model=ridge")
    app.upload(path)
    assert "name its encoding" in app.text()
    app.set("text_input", "Text encoding", "shift_jis")
    reload(app, "data")
    assert "read as shift_jis, which gives 海洋" in app.text()
