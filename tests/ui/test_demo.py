from perfkit.analysis.fixes import FIXES


def test_the_guided_demo_goes_from_naive_to_recommended_and_back(app):
    app.example()
    recommended = app.score()
    app.visit("demo")
    app.click("Start the demo")
    assert app.main.title[0].value == "The naive model"
    scores = [app.score()]
    for fix in FIXES:
        app.click("Next")
        assert fix.title in app.main.title[0].value
        assert f"from {scores[-1]} to {app.score()}" in app.text()
        scores.append(app.score())
    assert scores[-1] == recommended
    assert app.widget("segmented_control", "Preset", app.sidebar).value == "recommended"
    app.click("Back")
    assert app.score() == scores[-2]
