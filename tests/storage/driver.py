"""Use the Library page, and the sign-in in front of it, as a person would."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.browser.driver import IDLE, App


class Visitor(App):
    @classmethod
    @contextmanager
    def opened(cls, browser, url, *, theme="light"):
        """Accepts the certificate that tests make for nginx."""
        size = {"width": 1280, "height": 720}
        with browser.new_context(viewport=size, color_scheme=theme, ignore_https_errors=True) as context:
            visitor = cls(context.new_page(), url)
            visitor.goto(url)
            yield visitor

    @property
    def popover(self):
        return self.page.get_by_test_id("stPopoverBody").filter(visible=True)

    @property
    def dataset_id(self):
        return parse_qs(urlsplit(self.page.url).query)["data"][0]

    def sign_in(self, email):
        self.page.get_by_role("button", name="Sign in").click()
        self.page.get_by_label("Account").fill(email)
        self.page.get_by_role("button", name="Continue").click()
        self.page.wait_for_function(IDLE, arg=0)
        self.assert_no_crash()

    def item(self, name):
        title = self.page.locator(".pk-name").filter(has_text=name)
        return self.main.locator("[class*=st-key-item_]").filter(has=title)

    def section(self, name):
        with self.rerun():
            self.main.get_by_text(name, exact=True).click()

    def fill_form(self, button, within=None, **fields):
        (within or self.main).get_by_role("button", name=button).click()
        for label, value in fields.items():
            self.popover.get_by_label(label.title()).fill(value)

    def save(self, button, name, within=None, **fields):
        self.fill_form(button, within, name=name, **fields)
        self.click("Save", self.popover)
        expect(self.main.locator(".pk-good").filter(has_text=name)).to_be_visible()

    def link(self, name):
        self.item(name).get_by_role("button", name="Link").click()
        address = self.popover.locator("code").inner_text().strip()
        self.page.keyboard.press("Escape")
        expect(self.popover).to_have_count(0)
        return address
