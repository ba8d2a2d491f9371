from perfkit.runs.examples import EXAMPLE


def test_solvers_are_compared_and_one_click_adopts_one(app):
    app.example()
    app.visit("solvers")
    assert "too few to tell the solvers' errors apart" in app.lead()
    assert "Memory: sgd" in app.text()
    app.click("Use sgd")
    assert "solver=sgd" in app.query()
    assert app.widget("button", "sgd is in use").disabled


def test_training_follows_the_chosen_fold_and_times_its_monitors(app):
    app.example()
    app.visit("training")
    opening = app.lead()
    app.choose("Held-out application", EXAMPLE[2].name)
    assert app.lead() != opening
    app.click("Time the monitors")
    assert "10 together add" in app.text()
