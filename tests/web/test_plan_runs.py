"""The Runs tab of the Plan page."""


def test_the_budget_and_the_command_are_kept_in_the_address(app):
    app.goto("/plan?plan-tab=Runs&plan-core-hours=40&model=ridge")
    app.example()
    assert "of your 40 core-hours" in app.lead()
    assert 0 < app.tables()[0]["core-hours"].sum() <= 40

    app.set("text_input", "Command for one run", "./{ap}")
    assert "{ap}, which is no setting" in app.text()
    app.set("text_input", "Command for one run", "./{app} {size}")
    assert "Start it with bash" in app.text()

    app.set("number_input", "Budget, in core-hours", 0.001)
    assert "too small for any run" in app.text()
    assert "plan-core-hours=0.001" in app.query()
    assert "plan-command=" in app.query()
