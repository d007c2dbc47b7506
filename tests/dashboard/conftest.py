import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.database_servers import require
from tests.support.gateway import token
from tests.support.servers import serving

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=20_000)


class Dashboard:
    """One browser tab, and all that went wrong in it."""

    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.problems = []
        self.requests = []
        page.on("console", self._note_message)
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("request", lambda request: self.requests.append(request.url))

    def _note_message(self, message):
        if message.type in ("error", "warning"):
            self.problems.append(f"{message.text} {message.location['url']}")

    def take_problems(self):
        taken, self.problems = self.problems, []
        return taken

    def paste(self, text):
        self.page.get_by_label("Admin token").fill(text)
        self.page.keyboard.press("Enter")

    def sign_in(self, **claims):
        self.paste(token(role="admin", **claims))
        return self.settled()

    def settled(self):
        self.page.wait_for_selector('.view[aria-busy="false"]')
        return self

    def follow(self, locator):
        locator.click()
        return self.settled()

    def go(self, view):
        return self.follow(self.page.get_by_role("navigation").get_by_role("link", name=view))

    def panel(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def column(self, panel, number):
        return self.panel(panel).locator(f"tbody td:nth-child({number})")

    def card(self, metric):
        return self.page.locator(f"#card-{metric}")

    def text(self, words):
        return self.page.get_by_text(words)


# Not for the whole session: Playwright keeps an event loop running, which asyncio tests would meet.
@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser, make_gateway):  # make_gateway is named so that its apps outlive the servers
    """`visit(app, query, path, **context options)`. An untaken console error fails the test."""
    tabs = []
    with ExitStack() as stack:

        def open_tab(app, query="", path="/admin/quality/", **options):
            url = stack.enter_context(serving(app)) + path
            context = stack.enter_context(browser.new_context(**options))
            tabs.append(Dashboard(context.new_page(), url))
            tabs[-1].page.goto(url + query)
            return tabs[-1]

        yield open_tab
    assert [problem for tab in tabs for problem in tab.problems] == []
