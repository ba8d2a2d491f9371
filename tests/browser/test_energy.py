import subprocess

import pytest

from tests.notebooks import names_after, unzipped

pytestmark = pytest.mark.browser


def test_the_limit_on_screen_reaches_the_briefs_and_each_prints_on_one_page(app, tmp_path):
    app.visit("energy")
    app.click("Try the energy example")
    with app.rerun():
        app.main.get_by_role("slider").press("ArrowRight")
    assert "within 7.5% of" in app.main.inner_text()
    assert all(app.marks_per_chart())
    for page in ("energy", "overview"):
        if page == "overview":
            app.visit(page)
        app.main.get_by_role("button", name="One-page brief").click()
        (tmp_path / "brief.html").write_bytes(app.download("Brief as HTML"))
        app.page.keyboard.press("Escape")
        printer = app.page.context.new_page()
        printer.goto((tmp_path / "brief.html").as_uri())
        printer.pdf(path=tmp_path / "brief.pdf", prefer_css_page_size=True)
        printer.close()
        words = subprocess.check_output(["pdftotext", tmp_path / "brief.pdf", "-"], text=True)
        assert words.count("\f") == 1
        assert "within 7.5% of" in " ".join(words.split())


def test_the_limit_on_screen_reaches_the_notebook(app, tmp_path):
    app.visit("energy")
    app.click("Try the energy example")
    with app.rerun():
        app.main.get_by_role("slider").press("ArrowRight")
    policy = names_after(unzipped(app.download("Download as a notebook"), tmp_path), "policy")["policy"]
    assert policy.terms.max_slowdown == 7.5
    assert policy.answer().text in app.main.inner_text()
