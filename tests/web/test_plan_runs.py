"""The Runs tab of the Plan page."""

from tests.made_up import clean, written


def test_a_table_without_counters_opens_on_what_it_can_answer(app, tmp_path):
    frame = clean(4)
    app.upload(written(frame.drop(columns=frame.filter(like="PAPI").columns), tmp_path / "times.csv"))
    app.visit("plan")
    assert "core-hours" in app.lead()
    app.visit("predict")
    assert "given its configuration" in app.lead()


def test_the_budget_and_the_command_are_kept_in_the_address(app):
    app.goto("/plan?plan-tab=Runs&plan-core-hours=40&model=ridge")
    app.example()
    assert "of your 40 core-hours" in app.lead()
    assert 0 < app.tables()[0]["core-hours"].sum() <= 40

    app.set("text_input", "Command for one run", "./{ap}")
    assert "{ap}, which is no setting" in app.text()
    app.set("text_input", "Command for one run", "./{app} {size}")
    assert "perfkit measure FILE" in app.text()

    app.set("number_input", "Budget, in core-hours", 0.001)
    assert "too small for any run" in app.text()
    assert "plan-core-hours=0.001" in app.query()
    assert "plan-command=" in app.query()


def test_the_runs_keep_to_the_slots_of_the_counters_tab(app):
    app.goto("/plan?plan-tab=Runs&plan-core-hours=40&plan-slots=24&model=ridge")
    app.example()
    assert set(app.tables()[0]["passes"]) == {1}
    app.set("selectbox", "Slots", 3)
    assert app.tables()[0]["passes"].max() > 3


def test_a_campaign_is_written_with_no_table_and_nothing_is_run(app, tmp_path):
    app.goto("/plan")
    assert "36 runs: 6 applications at 2 configurations" in app.lead()
    app.set("text_area", "Applications, one on each line: name = command", f"mine = touch {tmp_path}/made {{size}}")
    assert "6 runs: 1 application" in app.lead()
    assert not (tmp_path / "made").exists()
    app.set("text_area", "Settings, one on each line: name = values", "n = 1, 2")
    assert "{size}, which is no setting" in app.text()
