"""What a page shows is in its address, so a reload shows it again."""

from perfkit import fit
from perfkit.example import EXAMPLE, simulate
from perfkit.predict.demo import NEW_APPLICATIONS
from perfkit.recipes import NEWEST
from tests.tables import clean, written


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


def test_the_demo_keeps_its_place_and_gives_the_settings_back(app, tmp_path):
    app.goto("/demo?model=ridge")
    app.click("Start the demo")
    app.toggle("Missingness indicators")
    reload(app, "demo")
    assert "The naive model" in app.text()
    app.visit("data")
    app.upload(written(clean(4), tmp_path / "runs.csv"))
    assert app.widget("selectbox", "Model family").value == "ridge"


def test_a_new_upload_starts_on_the_newest_recipe(app, tmp_path):
    app.goto("/data?recipe=1&model=ridge")
    app.upload(written(clean(4), tmp_path / "runs.csv"))
    assert f"recipe={NEWEST.number}" in app.query()
    assert "model=ridge" in app.query()


def test_a_mistyped_setting_is_named_and_the_rest_of_the_link_holds(app):
    app.goto("/data?model=ridge&solver=newton")
    assert "There is no solver “newton”" in app.text()
    app.example()
    assert app.at.query_params.keys() == {"data", "recipe", "model"}
