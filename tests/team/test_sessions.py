"""How a sign-in fails, and how it ends, in Chromium behind nginx against a real provider."""

import re
import time

import pytest
from playwright.sync_api import expect

from perfkit.runs.examples import example_source
from perfkit.settings import Settings
from tests.storage.driver import Visitor
from tests.team.instance import ADA, ADMIN, BOB, status

pytestmark = pytest.mark.team


def has_access(visitor, team, **options):
    return {200: True, 403: False}[status(visitor, f"{team.url}/_stcore/metrics", **options)]


def sign_in_button(visitor):
    return visitor.page.get_by_role("button", name="Sign in")


def assert_logged(team, *words):
    assert any(all(word in line for word in words) for line in team.process.output().splitlines()), words


def test_signing_out_ends_the_other_tab_and_the_old_cookie_for_good(team, browser):
    library = f"{team.url}/library"
    with Visitor.opened(browser, library) as ada, Visitor.opened(browser, library) as elsewhere:
        ada.sign_in(ADA)
        elsewhere.sign_in(ADA)
        other_tab = Visitor(ada.page.context.new_page(), library)
        other_tab.goto(library)
        expect(other_tab.sidebar).to_contain_text(f"Signed in as {ADA}")
        old_cookies = ada.page.context.cookies()

        ada.sidebar.get_by_role("button", name="Sign out").click()
        expect(sign_in_button(other_tab)).to_be_visible()  # untouched, and before the provider is answered
        expect(other_tab.sidebar).to_have_count(0)
        ada.page.get_by_role("button", name="End session").click()
        expect(sign_in_button(ada)).to_be_visible()
        assert_logged(team, "signed in", ADA)
        assert_logged(team, "signed out", ADA)
        assert "Traceback" not in team.process.output()

        ada.page.context.add_cookies(old_cookies)
        assert not has_access(ada, team)
        team.restart()
        assert (has_access(ada, team), has_access(elsewhere, team)) == (False, True)
        ada.goto(library)
        ada.sign_in(ADA)
        assert has_access(ada, team)


def test_the_deny_list_removes_one_person_from_an_allowed_domain_at_once(team, browser):
    leaver = "leaver@example.org"
    with Visitor.opened(browser, team.url) as ada, Visitor.opened(browser, team.url) as leaving:
        ada.sign_in(ADA)
        leaving.sign_in(leaver)
        team.deny_file.write_text(f"{leaver}\n")
        assert (has_access(ada, team), has_access(leaving, team)) == (True, False)
        expect(leaving.main).to_contain_text(f"Access for {leaver} has been withdrawn")
        expect(ada.sidebar).to_contain_text(ADA)
        assert_logged(team, "refused", leaver, "denied")

        leaving.page.get_by_role("button", name="Use another account").click()
        leaving.page.get_by_role("button", name="End session").click()
        leaving.sign_in(BOB)
        assert has_access(leaving, team)


def test_a_provider_that_fails_gives_the_cause_and_a_way_back(team, browser):
    link = f"{team.url}/library?model=ridge"
    with Visitor.opened(browser, link) as user:

        def try_again_after(cause):
            expect(user.page.get_by_role("alert")).to_contain_text(cause)
            user.page.get_by_role("link", name="Try again").click()
            expect(sign_in_button(user)).to_be_visible()
            assert user.page.url == link

        with team.provider_down():
            sign_in_button(user).click()
            try_again_after("The sign-in provider did not answer")
        sign_in_button(user).click()
        user.page.get_by_role("button", name="Cancel").click()
        try_again_after("access_denied <b>Cancelled</b> by the user")
        assert_logged(team, "access_denied")

        user.sign_in("nameless@example.org")
        expect(user.main).to_contain_text("gave no email address")
        with team.provider_down():
            user.page.get_by_role("button", name="Use another account").click()
            expect(sign_in_button(user)).to_be_visible()

        with team.restarted_with('client_secret = "secret"', 'client_secret = "mistyped"'):
            user.goto(link)
            sign_in_button(user).click()
            user.page.get_by_label("Account").fill(ADA)
            user.page.get_by_role("button", name="Continue").click()
            try_again_after("did not confirm the sign-in")
            assert_logged(team, "invalid_client")


def test_a_session_expires_in_an_open_tab_and_comes_back_to_its_page(team, browser):
    seconds = 25
    dataset_id = team.store.add_upload("june-runs", [example_source()], ADA)
    with (
        team.restarted_with("session_hours = 12", f"session_hours = {seconds / 3600}"),
        Visitor.opened(browser, f"{team.url}/library?data={dataset_id}&model=ridge") as ada,
    ):
        before = time.time()
        ada.sign_in(ADA)
        assert has_access(ada, team)
        expect(ada.main).to_contain_text("Your session has expired")
        assert time.time() - before > seconds - 1  # the provider counts in whole seconds
        assert not has_access(ada, team)
        assert_logged(team, "refused", ADA, "expired")

        ada.sign_in(ADA)
        expect(ada.page).to_have_url(re.compile(f"/library.*data={dataset_id}"))
        expect(ada.sidebar).to_contain_text("june-runs")


def test_an_admin_hands_a_leavers_items_to_a_colleague(team, browser):
    gone, page = "gone@example.org", f"{team.url}/admin?admin-user=gone@example.org"
    upload = team.store.add_upload("old-runs", [example_source()], gone)
    saved = team.store.save_dataset(upload, "Old runs", Settings().to_json(), gone, None)
    with Visitor.opened(browser, page) as bob:
        bob.sign_in(BOB)
        expect(bob.main).not_to_contain_text(gone)
        expect(bob.main.get_by_role("button", name="Transfer all")).to_have_count(0)
    with Visitor.opened(browser, page) as admin:
        admin.sign_in(ADMIN)
        admin.main.get_by_label("New owner").fill("bob@exmaple.com")
        admin.click("Transfer all")
        expect(admin.main.get_by_role("alert")).to_contain_text("may not sign in here")
        admin.main.get_by_label("New owner").fill(BOB)
        admin.click("Transfer all")
        expect(admin.main).to_contain_text(f"Transferred 1 item to {BOB}.")
        admin.goto(f"{team.url}/library?library-section=Data+sets")
        expect(admin.item("Old runs")).to_contain_text(re.compile(f"saved by {gone} on .* now owned by {BOB}"))
    with Visitor.opened(browser, page) as namesake:
        namesake.sign_in(f"{ADMIN}#newcomer")
        expect(namesake.sidebar).to_contain_text(f"Signed in as {ADMIN} (2)")
        expect(namesake.main).to_contain_text("This page is for admins")
    assert team.store.describe(saved, BOB).owner == BOB
    assert_logged(team, "transfer", ADMIN)


@pytest.mark.parametrize(
    ("account", "is_let_in"), [("unverified", False), ("unverified-half", False), ("popular", True)]
)
def test_userinfo_decides_whether_an_address_is_verified_and_many_groups_do_no_harm(team, browser, account, is_let_in):
    with Visitor.opened(browser, team.url) as user:
        user.sign_in(f"{account}@example.org")
        assert has_access(user, team) is is_let_in
        assert ("has not verified" in user.main.inner_text()) is not is_let_in


def test_the_location_works_inside_a_site_with_its_own_rules(team, browser):
    with Visitor.opened(browser, team.url) as user:  # the app has loaded its scripts
        answer = user.page.request.get(f"{team.url}/", headers={"cookie": f"other={'x' * 9000}"})
        assert (answer.status, answer.headers["x-frame-options"]) == (200, "SAMEORIGIN")
        assert answer.headers["x-site"] == "kept"
