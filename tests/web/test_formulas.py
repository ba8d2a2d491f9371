"""The editor on the Data page, the size of the net in the sidebar, and the script on Scores."""

from urllib.parse import parse_qsl

LABEL = "Your own features, one on each line"
INTENSITY = "intensity = PAPI_FP_OPS / (64 * PAPI_L2_DCM)"


def query(app):
    return dict(parse_qsl(app.query()))


def test_a_formula_is_previewed_used_and_made_the_target(app):
    app.goto("/data?model=ridge")
    app.example()
    app.set("text_area", LABEL, f"{INTENSITY}\nwrong = 2 * ln(ncore)")
    assert "Line 2: there is no function “ln”." in app.text()
    assert app.widget("button", "Use these formulas").disabled
    app.set("text_area", LABEL, f"{INTENSITY}\nspeed = PAPI_FP_OPS / runtime_s")
    assert "Your feature speed is not used" in app.text()
    assert "setup" not in app.query()
    app.click("Use these formulas")
    app.toggle("Only formulas", app.main)
    assert INTENSITY in query(app)["setup"]
    assert "with 1 feature to predict clock efficiency" in app.lead()
    app.choose("Target", "speed", app.main)
    assert "to predict speed = PAPI_FP_OPS / runtime_s" in app.lead()


def test_a_link_with_a_broken_formula_can_be_mended(app):
    app.goto("/data?model=ridge")
    app.example()
    app.goto(f'/data?data={query(app)["data"]}&setup={{"perfkit_settings":2,"data":{{"formulas":["x=gone"]}}}}')
    assert "no column named “gone”" in app.text()
    app.set("text_area", LABEL, "")
    app.click("Use these formulas")
    assert "to predict clock efficiency" in app.lead()


def test_the_sidebar_takes_layers_and_scores_offers_the_script(app):
    app.goto("/scores?model=net&seeds=1&scores-tab=Script")
    app.example()
    app.set("text_input", "Hidden units", "3, 2")
    assert query(app)["hidden"] == "3,2"
    assert "hidden_layer_sizes=(3, 2)" in app.main.code[0].value
    app.set("text_input", "Hidden units", "many")
    assert query(app)["hidden"] == "3,2"
    assert "is no size of a net" in app.text(app.sidebar)
