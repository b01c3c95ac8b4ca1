"""The console's shell, its sign-in and its Models screen, in a browser."""

import subprocess

from playwright.sync_api import expect

from support.browser import PHONE, settle, sign_in
from support.exact import loads
from support.gateway import PARIS, WRONG, add_key, contract, eventually
from support.team import model

REVIEWED = contract(policy={"on_failure": "review"})
MARKUP = "<img src=x onerror=alert(1)>"


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def test_signing_in_and_out(serve, console, tenon, store):
    key = add_key(tenon, "acme", "--reviewer", "--name", MARKUP)
    gateway = serve(contracts=[contract()])
    page = console.blank()
    page.goto(f"{gateway.url}/#/models")
    sign_in(page, "sk-proj-für-openai")
    expect(page.get_by_role("alert")).to_contain_text("starts with “tenon_”")
    sign_in(page, key[:-1])
    expect(page.get_by_role("alert")).to_contain_text("unknown, expired or revoked")
    sign_in(page, f' "{key[:30]} {key[30:]}". ')
    expect(heading(page, "Models")).to_be_visible()
    expect(page.locator("#account")).to_contain_text(f"{MARKUP} · acme · reviewer")

    (cookie,) = page.context.cookies()
    assert cookie["httpOnly"] and cookie["sameSite"] == "Strict"
    kept = page.evaluate("JSON.stringify([localStorage, sessionStorage, location.href])")
    assert key[-48:] not in cookie["value"] + kept + page.content()
    page.reload()
    expect(heading(page, "Models")).to_be_visible()

    page.get_by_role("button", name="Sign out").click()
    expect(heading(page, "Sign in")).to_be_visible()
    assert page.context.cookies() == [] and store.sql("SELECT * FROM sessions") == []
    sign_in(page, key)
    page.wait_for_url("**/ui#/review")
    expect(page.get_by_text("Your key shows only the cases of “acme”")).to_be_visible()


def test_a_session_that_ends_asks_for_a_key_and_carries_on(serve, console, tenon, provider):
    app = add_key(tenon, "acme", "--contract", "*")
    old, new, other = (add_key(tenon, name, "--reviewer") for name in ("acme", "acme", "bolt"))
    gateway = serve(contracts=[REVIEWED])
    provider.reply(PARIS | {"city": ""})
    case = gateway.run(key=app).json()["review_id"]

    def revoke(key):
        tenon("keys", "revoke", key.split("_")[1], expect=0)
        eventually(lambda: gateway("/v1/models", key=key).status == 401)

    page = console(gateway, f"#/review/{case}", key=old)
    with page.expect_response(lambda response: "Lyon" in (response.request.post_data or "")):
        page.get_by_label("City").fill("Lyon")
    revoke(old)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    expect(page.get_by_label("City")).to_be_hidden()
    sign_in(page, new)
    decided = eventually(
        lambda: (
            page.wait_for_timeout(20) or gateway(f"/v1/queue/{case}", key=app).json()["resolution"]
        )
    )
    assert decided == PARIS | {"city": "Lyon"}

    page.evaluate("window.ofAcme = true")
    revoke(new)
    page.evaluate("location.hash = '#/models'")
    sign_in(page, other)
    expect(heading(page, "Models")).to_be_visible()
    assert not page.evaluate("'ofAcme' in window")


def test_a_page_on_another_port_cannot_decide_a_case(serve, console, tenon, provider):
    key = add_key(tenon, "acme", "--contract", "*")
    gateway = serve(contracts=[REVIEWED])
    provider.reply(WRONG)
    case = f"/v1/queue/{gateway.run(key=key).json()['review_id']}"
    page = console(gateway, "#/models", key=key)
    form = f"<form method=post action={gateway.url}{case}/reject><button>Go</button></form>"
    page.route(
        f"{provider.url}/**", lambda route: route.fulfill(body=form, content_type="text/html")
    )
    page.goto(f"{provider.url}/page")
    with page.expect_response("**/reject") as sent:
        page.get_by_role("button").click()
    assert "tenon_session" in sent.value.request.all_headers()["cookie"]
    assert sent.value.status == 403 and gateway(case, key=key).json()["state"] == "open"


def test_wrong_addresses_and_failures_are_pages(serve, console):
    gateway = serve(contracts=[contract()], env={"TENON_STORE": "off"})
    page = console(gateway, "#/no%2where%")
    expect(heading(page, "There is nothing here")).to_be_visible()
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_role("alert")).to_contain_text("store")
    page.goto(f"{gateway.url}/v1/{MARKUP}")
    expect(page.get_by_text(f"/v1/{MARKUP}")).to_be_visible()
    page.get_by_role("link", name="Open the console").click()
    expect(page.get_by_role("navigation")).to_be_visible()


def test_with_no_traffic_the_request_to_copy_works(serve, console, tenon, provider):
    key = add_key(tenon, "acme", "--contract", "*")
    gateway = serve(contracts=[contract(prompt="In {{vars.language}}: {{input}}")])
    page = console(gateway, key=key, permissions=["clipboard-read"])
    page.get_by_role("button", name="Copy").click()
    command = page.evaluate("navigator.clipboard.readText()")
    provider.reply(PARIS)
    env = tenon.env | {"TENON_KEY": key}
    done = subprocess.run(["sh", "-c", command], env=env, capture_output=True, check=True)
    assert key not in command and loads(done.stdout.decode())["parsed_output"] == PARIS


def test_the_models_screen_says_what_to_do(serve, console, team, store):
    team.host("good")
    team.host("bad", model(ordinary=PARIS))
    team.test(expect=1)
    team.host("new")
    team.tenon.write(
        "contracts/second.json", team.contract | {"version": "2", "prompt": "{{input}}!"}
    )
    team.edit(version="1")
    page = console(serve("--contracts", team.path), "#/models")

    expect(page.get_by_role("heading", level=2)).to_have_text(
        ["triage version 2", "triage version 1"]
    )
    closed = page.get_by_role("region", name="version 2")
    expect(closed).to_contain_text("Refusing every request")
    expect(closed).to_contain_text("The prompt changed after its test. Test it again.")
    expect(closed.locator("code")).to_have_text(
        f"tenon test {team.tenon.home}/contracts/second.json"
    )
    served = page.get_by_role("region", name="version 1")
    expect(served.locator(".state")).to_have_text(["Qualified", "Failed", "Untested"])
    expect(served.locator(".place")).to_have_text(["1", "\u2013", "\u2013"])

    served.get_by_text("good/m").click()
    page.wait_for_url("**open=*")
    page.set_viewport_size(PHONE | {"width": 320})
    page.reload()
    settle(page)
    expect(served.get_by_text("Without a repair").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.goto(f"{serve(command='ui').url}/ui#/models")
    expect(page.locator(".state")).to_have_text(["Failed", "Qualified"])


def test_a_drifting_model_is_shown_last(serve, console, team):
    ailing = team.host("a")
    team.host("b")
    team.edit(policy={"min_samples": 20, "repair": 0})
    team.test()
    ailing.reply(PARIS)
    team.batch(10, "--concurrency", "1")
    page = console(serve("--contracts", team.path), "#/models")
    expect(page.locator(".name b")).to_have_text(["b/m", "a/m"])
    expect(page.locator(".state")).to_have_text(["Qualified", "Drifting"])
    expect(page.locator(".advice")).to_contain_text("live answers were valid")
