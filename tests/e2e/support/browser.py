"""The system's Chromium, driven by Playwright, for tests of the console."""

import shutil
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 60_000
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 844}


@contextmanager
def launch(closed_url):
    """A browser that reaches only loopback: any other address goes to a proxy that is closed."""
    program = shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not installed")
    flags = [
        f"--proxy-server={closed_url}",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
        "--disable-background-networking",
        "--disable-gpu",
    ]
    expect.set_options(timeout=TIMEOUT_MS)
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=flags)) as browser,
    ):
        yield browser


def sign_in(page, key):
    page.get_by_label("Key", exact=True).fill(key)
    page.get_by_role("button", name="Sign in").click()


def settle(page):
    """Wait until the screen's function has returned."""
    page.wait_for_selector("main .screen:not([aria-busy])", state="attached")


class Console:
    """Opens pages, each with cookies of its own. Closing it fails the test if one of them had an
    uncaught exception, broke its content security policy, or logged any other error."""

    def __init__(self, browser):
        self._browser = browser
        self._contexts = []
        self.errors = []

    def blank(self, **options):
        """`options` are those of Playwright's `new_context`, such as `viewport`."""
        context = self._browser.new_context(**{"viewport": DESKTOP, "locale": "en-US"} | options)
        self._contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("console", self._note)
        context.on("weberror", lambda failure: self.errors.append(str(failure.error)))
        return context.new_page()

    def __call__(self, gateway, place="", key=None, **options):
        page = self.blank(**options)
        page.goto(f"{gateway.url}/ui{place}")
        if key:
            sign_in(page, key)
        settle(page)
        return page

    def _note(self, message):
        # Chromium logs each request that fails, though the console handles those of its own API.
        handled = message.text.startswith("Failed to load resource") and any(
            part in message.location["url"] for part in ("/v1/", "/ui/session", "/ui/sign-")
        )
        if message.type == "error" and not handled:
            self.errors.append(f"{message.text} ({message.location['url']})")

    def close(self):
        for context in self._contexts:
            context.close()
        assert not self.errors, self.errors
