"""A team at work, in Chromium behind nginx against a real provider."""

import pytest
from playwright.sync_api import expect

from perfkit.web.shell.navigation import ENTRIES
from tests.storage.driver import Visitor
from tests.team.instance import ADA, BOB, EVE, status

pytestmark = pytest.mark.team

NOTHING = "This link leads to no data set that you can open"


def assert_shut_out(visitor, team, download):
    expect(visitor.sidebar).to_have_count(0)
    assert "june" not in visitor.page.content().lower()
    for base in (team.url, team.direct):
        assert status(visitor, download.replace(team.url, base)) == 403
        assert status(visitor, f"{base}/_stcore/metrics") == 403
        refused = visitor.page.request.put(f"{base}/_stcore/upload_file/session/file", data=b"x")
        assert (refused.status, refused.text()) == (403, "Sign in first.")
        assert status(visitor, f"{base}/_stcore/health") == 200


def test_one_user_saves_another_opens_the_link_and_strangers_get_nothing(team, browser, runs_file):
    with Visitor.opened(browser, team.url) as ada, Visitor.opened(browser, team.url) as bob:
        ada.sign_in(ADA)
        bob.sign_in(BOB)
        ada.upload(runs_file)
        expect(ada.sidebar).to_contain_text(runs_file.name)
        ada.preset("naive")
        ada.goto(ada.page.url + '&setup={"perfkit_settings":1,"data":{"target":"cpi"}}')
        score = ada.score()

        for guess in (ada.dataset_id, "0" * 32):  # the upload is still private
            bob.goto(f"{team.url}/scores?data={guess}")
            expect(bob.main).to_contain_text(NOTHING)
            assert "june" not in bob.page.content()

        ada.visit("library")
        ada.save("Save this analysis", "June, naive", notes="For Bob")
        link = ada.link("June, naive")
        assert link.startswith(f"{team.url}/scores?")
        bob.goto(f"{team.url}/library")
        expect(bob.item("June, naive")).to_contain_text(f"saved by {ADA}")
        expect(bob.item("June, naive").get_by_role("link")).to_have_text(["Open"])
        expect(bob.item("June, naive").get_by_role("button")).to_contain_text(["Link"])
        expect(
            bob.main.get_by_role("button", name="Delete").or_(bob.main.get_by_role("button", name="Edit"))
        ).to_have_count(0)
        bob.section("Data sets")
        with bob.page.expect_download() as started:
            bob.main.get_by_role("button", name="Download").click()
        assert started.value.path().read_bytes() == runs_file.read_bytes()

        bob.goto(f"{team.url}/")
        with bob.page.expect_download() as started:  # one that stays on the server for as long as the page is open
            bob.main.get_by_role("button", name="Download a template").click()
        download = started.value.url
        with Visitor.opened(browser, link) as stranger:
            assert_shut_out(stranger, team, download)
            stranger.sign_in(EVE)
            expect(stranger.main).to_contain_text("This account has no access")
            assert_shut_out(stranger, team, download)
        assert status(bob, download) == status(bob, f"{team.url}/_stcore/metrics") == 200
        assert ada.outside_requests == bob.outside_requests == []
        assert all(cookie["secure"] for cookie in bob.page.context.cookies() if "_streamlit_user" in cookie["name"])

    team.restart()
    with Visitor.opened(browser, link) as bob:  # a deep link, to a cold server, from a new browser
        assert_shut_out(bob, team, download)
        assert bob.outside_requests == []
        bob.sign_in(BOB)
        assert bob.page.url.startswith(f"{team.url}/scores?")
        expect(bob.sidebar).to_contain_text("to predict cycles per instruction")
        assert bob.score() == score
        bob.assert_no_crash()
    assert "Traceback" not in team.process.output()


def test_every_page_of_a_cold_server_asks_for_sign_in(team, browser):
    team.restart()
    names = list(ENTRIES)
    with Visitor.opened(browser, f"{team.url}/library") as stranger:
        for name in names:
            stranger.goto(f"{team.url}/{name}")
            expect(stranger.main.get_by_role("button", name="Sign in")).to_be_visible()
            expect(stranger.sidebar.or_(stranger.page.get_by_role("dialog"))).to_have_count(0)


def test_access_ends_on_leaving_the_allow_list(team, browser):
    metrics = f"{team.url}/_stcore/metrics"
    with Visitor.opened(browser, team.url) as bob:
        bob.sign_in(BOB)
        with team.restarted_with(BOB, "someone@example.net"):
            assert status(bob, metrics) == 403
            bob.goto(team.url)
            expect(bob.main).to_contain_text("This account has no access")

            team.file.unlink()  # Streamlit notices, but the server must not fall back to having no sign-in
            bob.page.wait_for_timeout(1500)
            assert status(bob, metrics) == 403


def test_nginx_passes_an_upload_beyond_its_default_limit(team, browser, runs_file):
    header, _, rows = runs_file.read_text().partition("\n")
    runs_file.write_text(f"{header},remark\n" + "".join(f"{row},{'x' * 100_000}\n" for row in rows.splitlines()))
    with Visitor.opened(browser, team.url) as ada:
        ada.sign_in(ADA)
        ada.upload(runs_file)
        expect(ada.sidebar).to_contain_text(runs_file.name)
        ada.page.wait_for_url("**data=*")
        assert team.store.describe(ada.dataset_id, ADA).size > 4e6
