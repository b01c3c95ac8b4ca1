"""The console's Traffic screen, and its routes."""

from playwright.sync_api import expect

from support.browser import settle
from support.gateway import PARIS, add_key, contract, eventually
from support.log_rows import DAY_MS, call, hidden_drop, insert, now_ms, row
from support.stores import SqliteStore

HOSTILE = "<img src=x onerror=alert(1)>'\"&amp;#%"


def test_from_a_drop_to_a_field_a_request_and_its_attempts(tenon, serve, console, store):
    old = row(now_ms() - 20 * DAY_MS, call(), workflow="invoice", tenant="bolt")
    insert(tenon, store, [old, *hidden_drop(tenant="acme")])
    key = add_key(tenon, "ops", "--monitor")
    page = console(serve(contracts=[contract()]), "#/traffic", key=key)
    expect(page.locator(".alert")).to_contain_text("acme/a has dropped from")
    shaded, plot = (page.locator(name).first.bounding_box() for name in (".dip", ".plot"))
    assert 0.1 < shaded["width"] / plot["width"] < 0.2

    requests = page.locator(".tiles b").first
    page.get_by_label("Period").select_option("Last 30 days")
    expect(requests).to_have_text("698")
    page.get_by_label("Tenant").select_option("bolt")
    expect(requests).to_have_text("1")
    page.reload()
    expect(page.get_by_label("Contract").locator("option")).to_have_text(
        ["All contracts", "invoice"]
    )
    page.get_by_label("Period").select_option("Last hour")
    page.get_by_role("link", name="Show all time").click()
    expect(requests).to_have_text("1")
    page.get_by_label("Tenant").select_option("All tenants")
    expect(requests).to_have_text("698")
    page.get_by_label("Contract").select_option("triage")
    expect(requests).to_have_text("697")

    page.get_by_role("link", name="/category invalid_enum").click()
    expect(page.get_by_role("heading", name="71 requests")).to_be_visible()
    page.get_by_role("link", name="Older").click()
    expect(page.get_by_text("51 to 71 of 71")).to_be_visible()
    page.locator("tbody a").first.click()
    page.reload()
    first, second = (page.locator(".attempts li").nth(n) for n in range(2))
    expect(first).to_contain_text("/category invalid_enum")
    expect(second.get_by_role("heading")).to_have_text("Fallbackacme/bValid")
    page.get_by_role("link", name="← Requests").click()
    expect(page.get_by_text("51 to 71 of 71")).to_be_visible()
    page.get_by_role("link", name="← Traffic").click()
    expect(page.get_by_label("Contract")).to_have_value("triage")


def test_names_stay_text_and_lead_to_their_requests(tenon, serve, console, store):
    errors = [{"code": HOSTILE, "path": ""}, {"code": HOSTILE, "path": f"/{HOSTILE}"}]
    names = {"workflow": HOSTILE, "schema_version": HOSTILE, "tenant": HOSTILE}
    rows = [row(now_ms() - 9, call(HOSTILE, "invalid", errors=[each]), **names) for each in errors]
    insert(tenon, store, [*rows, row(now_ms() - 9, call())])
    page = console(serve(command="ui"), viewport={"width": 320, "height": 640})
    page.get_by_label("Tenant").select_option("(no tenant)")
    expect(page.locator(".tiles b").first).to_have_text("1")
    page.get_by_label("Tenant").select_option(HOSTILE)
    for link in ("(the whole answer)", ":"):
        target = page.locator("main").get_by_role("link", name=link).first
        expect(target).to_be_visible()
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        target.click()
        if link != ":":
            expect(page.get_by_role("heading", name="1 request", exact=True)).to_be_visible()
    expect(page.locator(".attempts .error")).to_have_text(f"(the whole answer) {HOSTILE}")


def test_a_refresh_keeps_what_was_opened_or_closed(tenon, serve, console):
    store = SqliteStore(tenon.store)
    insert(tenon, store, [row(now_ms(), call())])
    store.sql(
        "INSERT INTO shadow (id, time, tenant, workflow, schema_version, model, status, fields) "
        f"""VALUES ('s', {now_ms()}, '', 'triage', '1', 'acme/next', 'ok', '{{"/a": true}}')"""
    )
    gateway = serve(contracts=[contract()])
    assert "Refresh" not in gateway("/ui/report").headers
    assert gateway("/ui/report?refresh=1").headers["Refresh"] == "60"
    page = console(gateway, "#/traffic")
    page.get_by_text("Agreement of acme/next").click()
    for refresh in page.get_by_role("button", name="Refresh").click, page.reload:
        with page.expect_response("**/v1/traffic*"):
            refresh()
        settle(page)
        assert page.locator("details").evaluate("(details) => details.open") is False


def test_with_no_traffic_there_is_a_request_to_copy(serve, console, provider):
    provider.reply(PARIS)
    gateway = serve(contracts=[contract()])
    page = console(gateway)
    expect(page.locator(".copyable")).to_contain_text("/v1/contracts/place/run")
    gateway.run()
    eventually(lambda: gateway("/v1/usage").json()["requests"])
    page.get_by_role("button", name="Refresh").click()
    settle(page)
    expect(page.locator(".tiles")).to_contain_text("100%")


def test_a_key_sees_only_its_tenant_and_its_contracts(tenon, serve, store):
    at = now_ms() - 9
    own = row(at, call(), tenant="acme", workflow="place")
    hidden = [
        row(at, call("secret"), tenant="secret", workflow="place"),
        row(at, tenant="secret", workflow="", schema_version=None),
        row(at, call("secret"), tenant="acme", workflow="secret"),
        row(at, call("secret"), tenant="acme", workflow="place", origin="test"),
    ]
    insert(tenon, store, [own, *hidden])
    key = add_key(tenon, "acme", "--contract", "place")
    gateway = serve(contracts=[contract()])
    for query in ("", "tenant=secret", "tenant=", "workflow=secret", "model=acme/secret"):
        for route in ("traffic", "requests"):
            response = gateway(f"/v1/{route}?{query}", key=key)
            assert response.status == 200 and "secret" not in response.text
        assert gateway(f"/v1/traffic?{query}", key=key).json()["tenants"] == ["acme"]
    for each in hidden:
        refused = gateway(f"/v1/requests/{each['id']}?tenant=secret", key=key)
        assert refused.refusal == (404, "request_not_found")
    assert gateway(f"/v1/requests/req_{own['id']}", key=key).json()["id"] == own["id"]
    assert gateway("/v1/requests").status == gateway("/v1/traffic").status == 401
    for query in ("status=fine", "offset=-1", "offset=1e3", "offset=999999", "before=soon"):
        assert gateway(f"/v1/requests?{query}", key=key).refusal == (400, "invalid_value")
