import logging

from tests.made_up import clean, written
from tests.web.server.test_guard import TEAM, ask


def test_the_health_address_opens_the_store(app, tmp_path, caplog):
    assert ask(TEAM, "/perfkit/health")[0] == 200
    database = tmp_path / "store" / "library.sqlite3"
    whole = database.read_bytes()
    for damaged in (b"rot" * 5000, whole[:4096] + b"\xff" * (len(whole) - 4096)):
        database.write_bytes(damaged)
        assert ask(TEAM, "/perfkit/health")[0] == 503
    assert "damaged" in caplog.text
    database.unlink()
    assert ask(TEAM, "/perfkit/health")[0] == 503
    assert not database.exists()


def test_jobs_and_errors_are_logged_with_who_and_without_the_tables_words(app, tmp_path, caplog):
    caplog.set_level(logging.INFO, "perfkit")
    app.goto("/?model=ridge")
    app.upload(written(clean(4), tmp_path / "runs.csv"))
    assert "job started user='local' title='Holding out each application'" in caplog.text
    assert "job finished title='Holding out each application'" in caplog.text

    app.upload(
        written(
            clean(4).assign(app="secret", runtime_s="secret")[["app", "runtime_s"]].head(1), tmp_path / "secret.csv"
        )
    )
    assert "secret" in " ".join(app.alerts())
    assert "error shown user='local' error=" in caplog.text
    assert "secret" not in caplog.text
