"""The console's shell in a browser."""

from playwright.sync_api import expect

from support.gateway import contract


def test_a_refresh_keeps_the_screen(serve, console, store):
    page = console(serve(contracts=[contract()]))
    page.get_by_role("link", name="Models").click()
    page.reload()
    expect(page.get_by_role("heading", name="Models", exact=True)).to_be_visible()
