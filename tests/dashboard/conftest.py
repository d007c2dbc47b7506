import os
import shutil
from contextlib import ExitStack
from functools import cache
from urllib.parse import parse_qsl, urlsplit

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
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
# Every wait is for a condition, so patience costs nothing until a test fails.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


class Dashboard:
    """One browser tab, and all that went wrong in it."""

    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.problems = []
        self.requests = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", self._note_message)
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("response", self._note_response)

    def _note_message(self, message):
        # Only Chromium logs a failed request, so those are taken from the responses.
        if message.type in ("error", "warning") and "Failed to load resource" not in message.text:
            self.problems.append(f"{message.text} {message.location['url']}")

    def _note_response(self, response):
        is_busy = response.status == 503 and "retry-after" in response.headers
        # The page first asks with no token, in case a sign-in proxy adds one.
        is_first_try = response.status == 401 and not self.page_has_token(response.request)
        if response.status >= 400 and not is_busy and not is_first_try:
            self.problems.append(response.status)

    @staticmethod
    def page_has_token(request):
        return any("eyJ" in value for value in request.headers.values())

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    @property
    def banner(self):
        return self.page.locator(".view > .callout").first

    @property
    def rows(self):
        return self.page.locator(".reply-list tbody tr")

    def take_problems(self):
        taken, self.problems = self.problems, []
        return taken

    def paste(self, text):
        self.page.get_by_label("Admin token").fill(text)
        self.page.keyboard.press("Enter")

    def sign_in(self, **claims):
        self.paste(token(**{"role": "quality_admin"} | claims))
        return self.settled()

    def settled(self):
        self.page.wait_for_selector('.view[aria-busy="false"]')
        return self

    def follow(self, locator):
        locator.click()
        return self.settled()

    def go(self, view):
        navigation = self.page.get_by_role("navigation")
        return self.follow(navigation.get_by_role("link", name=view, exact=True))

    def open(self, query):
        self.page.goto(self.url + query)
        return self.settled()

    def back(self):
        """Resolves once the page has heard of it, and so has marked itself busy."""
        self.page.evaluate(
            "new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })"
        )
        return self.settled()

    def choose(self, title, value):
        self.page.get_by_label(title, exact=True).select_option(value)
        return self.settled()

    def search(self, text):
        self.page.get_by_role("searchbox").fill(text)
        self.page.get_by_role("searchbox").press("Enter")
        return self.settled()

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def figure(self, title):
        return self.page.get_by_role("group", name=title, exact=True)

    def panel(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def column(self, panel, number):
        return self.panel(panel).locator(f"tbody td:nth-child({number})")

    def card(self, metric):
        return self.page.locator(f"#card-{metric}")

    def text(self, words):
        return self.page.get_by_text(words)


# Not for the whole session: Playwright keeps an event loop running, which asyncio tests would meet.
@pytest.fixture(scope="package")
def browser_named():
    with sync_playwright() as playwright:

        @cache
        def launch(name):
            program = require(shutil.which(name), name.capitalize())
            if name == "firefox":  # this channel speaks WebDriver BiDi, and so drives any build
                return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
            return playwright.chromium.launch(executable_path=program, args=FLAGS)

        yield launch


@pytest.fixture
def browser_name():
    """The main flows run in each browser. `TEST_BROWSER=firefox` moves all the others there."""
    return os.getenv("TEST_BROWSER", "chromium")


@pytest.fixture
def visit(browser_named, browser_name, make_gateway):  # make_gateway: its apps outlive the servers
    """`visit(app or URL, query, path, phone, **context options)`.

    A console error or a refused request that the test has not taken fails it.
    """
    tabs = []
    with ExitStack() as stack:

        def open_tab(app, query="", path="/admin/quality/", phone=False, **options):
            url = (app if isinstance(app, str) else stack.enter_context(serving(app))) + path
            # Without a graphics card, an animation takes much of a test's time.
            options = {"reduced_motion": "reduce"} | (PHONE if phone else {}) | options
            context = stack.enter_context(browser_named(browser_name).new_context(**options))
            tabs.append(Dashboard(context.new_page(), url))
            tabs[-1].page.goto(url + query)
            return tabs[-1]

        yield open_tab
    assert [problem for tab in tabs for problem in tab.problems] == []
