import pytest


@pytest.mark.slow
def test_choosing_keeping_and_undoing(app):
    app.click("Try the energy example")
    app.visit("plan")
    app.set("selectbox", "Slots", 3)
    first = app.lead()
    assert "With 3 of the" in first
    assert any(code.value.startswith("perf stat") for code in app.main.code)

    app.click("Keep only these counters")
    assert app.lead() == first
    assert "not held out" not in app.text()
    for page in "scores", "forecast":
        app.visit(page)
        assert "The errors on this page are not held out" in app.text()
        assert not any("new application" in metric.label for metric in app.sidebar.metric)
    app.visit("plan")
    app.click("Forget my choices")
    assert app.lead() == first

    app.set("selectbox", "Choose for", "the forecast")
    assert "the forecast from" in app.lead()
    event = app.widget("multiselect", "Require").options[0]
    app.set("multiselect", "Require", [event])
    assert f"PAPI_TOT_INS, {event}" in app.text()
    app.set("multiselect", "Forbid", [event])
    assert "both require and forbid" in app.text()
