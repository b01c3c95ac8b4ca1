"""Cases for human review, and a reviewer's steps in the console."""

from playwright.sync_api import expect

from .browser import settle
from .gateway import MODEL, eventually


def queue_case(tenon, provider, schema, reply, *flags, text="To Paris.", **more):
    """The id of a case from the command line, which takes schemas that a gateway's lint refuses."""
    content = {"name": "place"} | ({} if schema is None else {"schema": schema}) | more
    provider.reply(reply)
    target = ["--model", MODEL, "--base-url", provider.url]
    target += [] if "tools" in more else ["--mode", "json"]
    policy = ["--on-failure", "review", "--repair", "0", "--json"]
    path = tenon.write("case.json", content)
    result = tenon("run", path, *target, *policy, *flags, stdin=text).json()
    assert result["review_id"], result
    return result["review_id"]


def open_case(page, case):
    """Go there once the page has left the case that was decided last."""
    expect(page.locator("[inert]")).to_have_count(0)
    page.evaluate("hash => location.hash = hash", f"#/review/{case}")
    expect(page.get_by_text(f"Case {case}")).to_be_visible()
    settle(page)


def field(page, label):
    """A control with its label and its errors."""
    return page.get_by_label(label, exact=True).locator("xpath=..")


def approve(page):
    page.locator(".decision").get_by_role("button", name="Approve").click()


def decided(gateway, case, key=None):
    def read():
        found = gateway(f"/v1/queue/{case}", key=key).json()
        return found["state"] != "open" and found

    return eventually(read)


def resolution(gateway, case):
    """As text, so that digits and the order of keys count."""
    decided(gateway, case)
    text = gateway(f"/v1/queue/{case}").text
    return text[text.rindex(',"resolution":') + 14 : text.rindex(',"confirmed":')]
