import pytest

from perfkit.runs.examples import simulate_energy

TABLE = simulate_energy()


def upload_new(app, path):
    app.sidebar.file_uploader[0].set_value([(path.name, path.read_bytes(), "text/csv")])
    app.run()


def test_a_known_application_and_a_new_one_outlast_a_reload(app, tmp_path):
    app.goto("/applications")
    app.click("Try the energy example")
    assert not app.sidebar.toggle
    assert not app.sidebar.metric
    app.choose("Application", "sparse")
    assert "Fitted without sparse, the additive cost model" in app.text()
    assert "sparse ran fastest at" in app.text()
    assert "Bound by memory" in app.text()
    assert "Of 14 applications" in app.lead()
    assert len(app.tables()[0]) == 14
    assert app.charts() == 6

    TABLE[TABLE.app == "chemistry"].tail(1).assign(app="*mine*").to_csv(tmp_path / "mine.csv", index=False)
    TABLE[["app", "cores"]].to_csv(tmp_path / "bare.csv", index=False)
    upload_new(app, tmp_path / "bare.csv")
    assert "bare.csv has no time" in app.text(app.sidebar)
    upload_new(app, tmp_path / "mine.csv")
    app.goto(f"/applications?{app.query()}")
    assert "*mine* is most like chemistry" in app.lead()
    app.click("Close")
    assert "climate ran fastest" in app.text()
    app.click("Try a simulated new run")
    assert "newcomer is most like" in app.lead()


@pytest.mark.parametrize(
    ("table", "words", "drawn"),
    [
        (TABLE.query("cores == 8 and freq_mhz == 1500").drop(columns=["cores", "freq_mhz"]), "one configuration", 4),
        (TABLE.filter(regex="^(?!PAPI)"), "shares no counter", 3),
        (TABLE.drop(columns=["runtime_s", "power_w"]), "no time, power or energy", 3),
        (TABLE.drop(columns="runtime_s"), "is most like", 5),
        (TABLE[TABLE.app == "graph"], "shares no counter", 2),
    ],
    ids=["no configurations", "no counters", "no time or power", "no time", "one application"],
)
def test_it_shows_what_a_poorer_table_has(app, tmp_path, table, words, drawn):
    table.to_csv(tmp_path / "runs.csv", index=False)
    app.goto("/data?model=ridge")
    app.upload(tmp_path / "runs.csv")
    if app.alerts():
        app.click("Open it on the Data page")
    app.visit("applications")
    assert words in app.text()
    assert (app.charts(), app.alerts()) == (drawn, [])


@pytest.mark.parametrize("runs", [1, 6])
def test_one_application_opens_at_once(app, tmp_path, runs):
    TABLE[TABLE.app == "graph"].head(runs).to_csv(tmp_path / "graph.csv", index=False)
    app.goto("/")
    app.upload(tmp_path / "graph.csv")
    assert app.alerts() == []
    app.visit("applications")
    assert "graph" in app.lead()
    assert app.tables()[0]["runs"].tolist() == [runs]
