import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.decisions.tuning.sweeps import planted

pytestmark = pytest.mark.browser


def tab(app, name):
    app.page.get_by_role("tab", name=name).click()
    return app.page.get_by_role("tabpanel", name=name)


def lead(app):
    return app.main.locator(".pk-lead")


def drawn(app):
    """The comparison of the selectors comes last."""
    expect(app.main.get_by_text("unseen families", exact=True)).to_be_visible()
    expect(app.page.locator('[data-test-script-state="notRunning"]')).to_be_attached()


def test_the_example_is_charted_and_its_choices_outlast_another_page_and_a_reload(app):
    app.visit("tuning")
    app.click("Try a simulated sweep")
    drawn(app)
    expect(app.main).to_contain_text("288 simulated problems")
    assert [marks > 5 for marks in app.marks_per_chart()] == [True, True]
    with app.rerun():
        app.main.get_by_role("radio", name="Neural net").click()
    app.choose("Default", "Default: vector")
    expect(lead(app)).to_contain_text("neural net’s picks")
    expect(lead(app)).to_contain_text("always using vector")
    sentence = lead(app).text_content()

    app.visit("overview")
    app.visit("tuning")
    expect(lead(app)).to_have_text(sentence)
    app.goto(app.page.url)
    expect(lead(app)).to_have_text(sentence)


def test_an_upload_is_scored_and_its_picks_download(app, tmp_path):
    odd = "*x* :red[y] <b>z</b>"
    planted(families=5).rename(columns={"steady": odd}).to_csv(tmp_path / "sweep.csv", index=False)
    app.visit("tuning")
    app.upload(tmp_path / "sweep.csv")
    drawn(app)
    expect(lead(app)).to_contain_text(f"always using {odd};")

    tab(app, "Picks")
    picks = pd.read_csv(io.BytesIO(app.download("Download every pick")))
    expect(lead(app)).to_contain_text(f"{picks['speedup'].prod() ** (1 / len(picks)):.2f}× as fast")

    (tmp_path / "new.csv").write_text("problem,size,density\ntiny,150,0.5\nhuge,200000,0.5\n")
    panel = tab(app, "New problems")
    panel.locator("input[type=file]").set_input_files(tmp_path / "new.csv")
    expect(panel).to_contain_text("huge")
    assert list(pd.read_csv(io.BytesIO(app.download("Download the new picks")))["pick"]) == ["small", "large"]
