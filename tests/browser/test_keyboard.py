"""Every page can be used with no mouse."""

import pytest
from playwright.sync_api import expect

from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES
from perfkit.web.shell.navigation import ENTRIES
from tests.decisions.tuning.sweeps import planted
from tests.made_up import written

pytestmark = pytest.mark.browser
SMALL = "model=ridge&hidden=2&seeds=1"
MOST_TABS = 300
# Notes each stop of the focus, and whether a ring that can be seen is drawn round it.
WATCH = """() => {
  const name = one => `${one.closest('[data-testid]')?.dataset.testid}: ${one.ariaLabel ?? one.textContent}`;
  const ringed = one => {
    const style = getComputedStyle(one);
    return style.outlineStyle === 'solid' && parseFloat(style.outlineWidth) >= 2 && one.offsetWidth > 8
      && one.checkVisibility({opacityProperty: true}) && !one.closest('[style*="clip-path"]');
  };
  const stops = new Set(), unringed = new Set();
  window.onkeyup = () => {
    const one = document.activeElement;
    if (one === document.body) return;
    stops.add(one);
    one.closest('[data-testid="stElementToolbar"]')?.getAnimations().forEach(fade => fade.finish());
    let box = one;
    while (box && !ringed(box)) box = box.parentElement;
    if (!box) unringed.add(name(one));
  };
  const controls = 'a[href], button, input, textarea, summary, canvas[tabindex], [role="tab"]';
  // Arrows move within these, and a field's small buttons do what its keys do.
  const groups = '[role="radiogroup"], [role="tablist"], [role="group"], [data-testid="stNumberInputContainer"],'
    + '[data-testid="stFileUploaderDropzone"]';
  const reached = one => stops.has(one) || [...stops].some(stop => one.closest(groups)?.contains(stop));
  window.faults = () => ({
    unringed: [...unringed],
    missed: [...document.querySelectorAll(controls)]
      .filter(one => one.checkVisibility() && !one.disabled && !reached(one)).map(name),
  });
}"""


def open_expanders(app):
    for expander in app.page.get_by_test_id("stExpander").filter(visible=True).locator("details").all():
        if expander.get_attribute("open") is None:
            expander.locator("summary").first.press("Enter")
            expect(expander).to_have_attribute("open", "")
    app.settle()


def faults_of_one_round(app):
    """Tab from the skip link to the end of the page."""
    open_expanders(app)
    app.page.evaluate(WATCH)
    app.page.get_by_test_id("stSkipToContent").focus()
    app.page.keyboard.press("Shift")
    for _ in range(MOST_TABS):
        app.page.keyboard.press("Tab")
        if app.page.evaluate("document.activeElement === document.body"):
            return {kind: names for kind, names in app.page.evaluate("faults()").items() if names}
    return {"trapped in": app.page.evaluate("document.activeElement.outerHTML.slice(0, 200)")}


def tab_to(app, control, key="Tab"):
    for _ in range(MOST_TABS):
        if control.evaluate("one => one.contains(document.activeElement)"):
            return
        app.page.keyboard.press(key)
    pytest.fail(f"{key} never reaches {control}")


def press(app, *keys):
    """The last key makes the page run again."""
    with app.rerun():
        for key in keys:
            app.page.keyboard.press(key, delay=50)


def go_to(app, group, title):
    tab_to(app, app.page.locator(".st-key-menu").get_by_role("button", name=group), "Shift+Tab")
    app.page.keyboard.press("Enter")
    link = app.page.get_by_test_id("stPopoverBody").get_by_role("link", name=title, exact=True)
    expect(link).to_be_visible()
    tab_to(app, link, "ArrowDown")
    press(app, "Enter")
    expect(app.main.locator("h1")).to_be_focused()


def later_tabs(app):
    """Opens each of the page's other tabs in turn, and yields its name."""
    tabs = app.main.get_by_role("tablist").first
    for name in tabs.get_by_role("tab", selected=False).all_inner_texts():
        tabs.get_by_role("tab", selected=True).focus()
        press(app, "ArrowRight", "Enter")
        expect(tabs.get_by_role("tab", selected=True)).to_have_text(name)
        yield name


def test_tab_reaches_every_control_of_every_page_and_shows_where_it_is(app, tmp_path):
    app.goto(f"{app.url}/tuning?{SMALL}")
    app.upload(written(planted(families=3), tmp_path / "sweep.csv"))
    app.visit("overview")
    found = {"with no data": faults_of_one_round(app)}
    app.upload(written(simulate_energy(CODES[:4]).query("cores >= 32"), tmp_path / "runs.csv"))
    for name in ENTRIES:
        app.visit(name)
        found[name] = faults_of_one_round(app)
        for tab in later_tabs(app):
            found[name, tab] = faults_of_one_round(app)
    assert {name: faults for name, faults in found.items() if faults} == {}


def test_a_table_is_uploaded_scored_corrected_and_downloaded_by_keys_alone(app, tmp_path):
    keys, page = app.page.keyboard, app.page
    page.on("filechooser", lambda chooser: None)  # listening only at the key press can be too late
    app.goto(f"{app.url}/?{SMALL}")
    keys.press("Tab")
    expect(page.get_by_role("link", name="Skip to main content")).to_be_focused()
    keys.press("Enter")
    tab_to(app, app.main.get_by_test_id("stFileUploaderDropzone"))
    with app.rerun():
        with page.expect_file_chooser() as chooser:
            keys.press("Enter")
        chooser.value.set_files(written(simulate_energy(CODES[:4]).query("cores >= 32"), tmp_path / "runs.csv"))
        expect(app.sidebar).to_contain_text("runs.csv")

    log1p = app.sidebar.get_by_role("switch", name="log1p")
    tab_to(app, log1p, "Shift+Tab")
    press(app, "Space")
    expect(log1p).not_to_be_checked()
    expect(log1p).to_be_focused()
    keys.press("Tab")
    expect(page.get_by_test_id("stTooltipContent")).to_be_visible()

    tab_to(app, page.locator(".st-key-menu").get_by_role("button", name="More"))
    go_to(app, "Diagnose the model", "Scores")
    save = app.main.get_by_role("button", name="Save").first
    tab_to(app, save)
    keys.press("Enter")
    expect(page.get_by_role("button", name="As SVG")).to_be_visible()
    keys.press("Tab")
    expect(page.get_by_role("button", name="As SVG")).to_be_focused()
    tab_to(app, page.get_by_role("button", name="Its data, as CSV"))
    with page.expect_download():
        keys.press("Enter")
    keys.press("Escape")
    expect(save).to_be_focused()

    go_to(app, "Your runs", "Data")
    grid = app.main.get_by_test_id("data-grid-canvas").first
    tab_to(app, grid)
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        keys.press(key, delay=100)
    expect(page.get_by_role("option").first).to_be_visible()
    keys.type("ignored")
    press(app, "Enter")
    expect(app.main).to_contain_text("Changes that you made")


def test_a_new_problem_is_typed_into_its_grid_by_keys_alone(app):
    keys = app.page.keyboard
    app.goto(f"{app.url}/tuning?{SMALL}")
    app.click("Try a simulated sweep")
    app.tab("New problems")
    tab_to(app, app.main.get_by_test_id("data-grid-canvas").filter(visible=True).first)
    editor = app.page.locator("#portal").get_by_role("textbox")
    keys.press("ArrowDown", delay=100)
    for typed in ("mine", "5000"):
        keys.press("Enter")
        expect(editor).to_be_focused()
        keys.type(typed, delay=100)  # Streamlit's grid can drop a number that is typed within milliseconds
        press(app, "Tab")
    assert b"mine" in app.download("Download the new picks")
