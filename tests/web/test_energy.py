import perfkit
from perfkit.decisions.policy import estimates
from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import job_log_source
from tests.made_up import written


def test_the_page_gives_pythons_answer_and_a_new_limit_refits_nothing(app, tmp_path, monkeypatch):
    (tmp_path / "jobs.txt").write_bytes(job_log_source().data)
    table, terms = simulate_energy(), {"mix": tmp_path / "jobs.txt", "max_slowdown": 15}
    plain, weighed = perfkit.policy(table), perfkit.policy(table, **terms)
    corrected = perfkit.policy(table, **terms, match={"python": "stencil"}, other_watts=80)
    app.goto("/energy")
    app.click("Try the energy example")
    assert plain.summary in app.lead()

    monkeypatch.delattr(estimates, "smooth")
    app.goto(f"/energy?{app.query()}&energy-limit=15&energy-tab=Job log")
    app.click("Try a simulated job log")
    assert weighed.summary in app.lead()
    app.set("text_area", "Correct the matches", "python=stencil")
    app.set("number_input", "Rest of the node (W)", 80, app.sidebar)
    app.goto(f"/energy?{app.query()}")
    assert corrected.summary in app.lead()

    app.set("text_area", "Correct the matches", "python=nothing")
    assert "no application named “nothing”" in " ".join(app.alerts())
    assert "a year" not in app.lead()


def test_a_table_without_power_is_told_what_to_add(app, tmp_path):
    app.goto("/data?model=ridge")
    app.upload(written(simulate_energy().drop(columns="power_w"), tmp_path / "runs.csv"))
    app.visit("energy")
    assert "has no power" in app.lead()
    assert "Add a column such as power_w" in app.text()
    assert not app.alerts()
