"""The system's Chromium, driven by Playwright, for tests of the console."""

import shutil
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

SETTLED = "main .screen:not([aria-busy])"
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
        "--disable-smooth-scrolling",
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
    page.wait_for_selector(SETTLED, state="attached")


class Console:
    """Opens pages, each with cookies of its own. Closing it fails the test if one of them had an
    uncaught exception, broke its content security policy, or logged any other error."""

    def __init__(self, browser, spare=None):
        """Starting a page costs more than most tests, so `spare` passes used ones on to the next."""
        self._browser = browser
        self._spare = [] if spare is None else spare
        self._pages = []
        self.errors = []

    def blank(self, **options):
        """`options` are those of Playwright's `new_context`, such as `viewport`. With any, the
        page is the caller's alone, and may be given listeners."""
        if self._spare and not options:
            page = self._spare.pop()
        else:
            usual = {"viewport": DESKTOP, "locale": "en-US"}
            page = self._browser.new_context(**usual | options).new_page()
        self._pages.append((page, not options))
        page.context.set_default_timeout(TIMEOUT_MS)
        page.context.on("console", self._note)
        page.context.on("weberror", self._note_exception)
        return page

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

    def _note_exception(self, failure):
        self.errors.append(str(failure.error))

    def close(self):
        for page, is_reusable in self._pages:
            if not is_reusable:
                page.context.close()
                continue
            page.evaluate("try { sessionStorage.clear() } catch {}")
            page.goto("about:blank")
            page.unroute_all()
            page.set_viewport_size(DESKTOP)
            page.context.clear_cookies()
            page.context.remove_listener("console", self._note)
            page.context.remove_listener("weberror", self._note_exception)
            self._spare.append(page)
        assert not self.errors, self.errors
