"""What the console needs from the server: sessions, reviewers' keys, `tenon ui` and the matrix."""

import base64
import hashlib
import shlex

import pytest

from support import Raw
from support.documents import pdf
from support.gateway import PARIS, WRONG, add_key, chat_body, contract, eventually
from support.team import model

REVIEWED = contract(policy={"on_failure": "review"})
NAVIGATION = {"Upgrade-Insecure-Requests": "1", "Accept": "text/html"}
MODEL_CALLS = ("/v1/chat/completions", "/v1/responses", "/v1/messages", "/v1/contracts/place/run")


def sign_in(gateway, key):
    """The headers that the console then sends."""
    cookie = gateway("/ui/sign-in", "", key).headers["Set-Cookie"].partition(";")[0]
    return {"Cookie": f"theme=dark; {cookie}; other=1", "X-Tenon-Console": "1"}


def is_live(gateway, session):
    signed_in = gateway("/ui/session", headers=session).json()["signed_in"]
    return signed_in and gateway("/v1/queue", headers=session).status == 200


def has_ended(gateway, session):
    signed_in = gateway("/ui/session", headers=session).json()["signed_in"]
    return not signed_in and gateway("/v1/queue", headers=session).status == 401


def test_a_session_holds_on_every_replica_until_it_ends(serve, tenon, store):
    key = add_key(tenon, "acme", "--contract", "*")
    dated = add_key(tenon, "acme", "--contract", "*", "--expires", "30d")
    first, second = serve(), serve()
    left, old, revoked = (sign_in(first, key) for _ in range(3))
    expired = sign_in(first, dated)
    assert all(is_live(second, session) for session in (left, old, revoked, expired))
    cookie = old["Cookie"].split("; ")[1].partition("=")[2]
    assert cookie.split(".")[1].encode() not in store.content()

    assert "Max-Age=0" in first("/ui/sign-out", "", headers=left).headers["Set-Cookie"]
    assert has_ended(second, left)
    first.close()
    assert is_live(second, revoked)
    digest = hashlib.sha256(cookie.encode()).hexdigest()
    store.sql(f"UPDATE sessions SET expires = 1 WHERE hash = '{digest}'")
    assert has_ended(second, old)
    tenon("keys", "revoke", key.split("_")[1], expect=0)
    store.sql("UPDATE api_keys SET expires = 1 WHERE expires IS NOT NULL")
    eventually(lambda: has_ended(second, revoked) and has_ended(second, expired))


def test_a_session_calls_no_model_and_writes_only_from_the_console(serve, tenon, provider):
    key = add_key(tenon, "acme", "--contract", "*", "--model", "*")
    gateway = serve(contracts=[REVIEWED])
    provider.reply(WRONG)
    reject = f"/v1/queue/{gateway.run(key=key).json()['review_id']}/reject"
    calls = len(provider.requests)
    session = sign_in(gateway, key)
    for path in (*MODEL_CALLS, "/ui/sign-in"):
        assert gateway(path, chat_body(), headers=session).status == 401
    assert len(provider.requests) == calls

    foreign = [session | {"Origin": name} for name in ("null", "http://127.0.0.1:1")]
    foreign.append(session | {"Sec-Fetch-Site": "same-site"})
    for headers in ({"Cookie": session["Cookie"]}, *foreign):
        for path in (reject, "/ui/sign-out"):
            assert gateway(path, {}, headers=headers).refusal == (403, "foreign_origin")
    assert "Access-Control-Allow-Origin" not in gateway(reject, method="OPTIONS").headers
    proxied = {"Origin": "https://tenon.test", "X-Forwarded-Host": "tenon.test"}
    assert gateway(reject, {"note": "x"}, headers=session | proxied).json()["state"] == "rejected"
    assert gateway("/ui/sign-in", "", key, proxied).headers["Set-Cookie"].endswith("; Secure")


def test_a_made_up_cookie_never_reaches_the_store(serve, tenon):
    key = add_key(tenon, "acme", "--contract", "*")
    gateway = serve()
    cookie = sign_in(gateway, key)["Cookie"].split("; ")[1]
    tenon.store.rename(tenon.home / "moved.db")
    tenon.store.mkdir()
    assert gateway("/v1/models", headers={"Cookie": cookie}).refusal == (503, "store_unavailable")
    for wrong in (
        cookie[:-1],
        cookie[:-1] + "x",
        cookie + "0",
        "tenon_session=",
        ";;=",
        f"x{cookie}",
    ):
        assert gateway("/v1/models", headers={"Cookie": wrong}).status == 401


def test_a_key_keeps_its_newest_sessions(serve, tenon, store):
    key = add_key(tenon, "acme", "--reviewer")
    rows = [f"('{n}', '{key.split('_')[1]}', {10**13 + n})" for n in range(250)]
    store.sql(
        f"INSERT INTO sessions VALUES {', '.join(rows)}, ('old', 'b', 1), ('other', 'b', {10**13})"
    )
    store.sql(
        f"UPDATE sessions SET expires = expires - {10**13} + (SELECT time FROM api_keys) + 3600000 WHERE expires > 1"
    )
    gateway = serve()
    assert is_live(gateway, sign_in(gateway, key))
    kept = {hashed for (hashed,) in store.sql("SELECT hash FROM sessions") if len(hashed) < 64}
    assert kept == {"other", *map(str, range(51, 250))}


def test_a_reviewers_key_decides_cases_and_calls_no_model(serve, tenon, provider, store):
    app = add_key(tenon, "acme", "--contract", "*")
    reviewer = add_key(tenon, "acme", "--reviewer", "--name", "Night shift")
    narrow = add_key(tenon, "acme", "--reviewer", "--contract", "other")
    gateway = serve(contracts=[REVIEWED])
    provider.reply(WRONG)
    resolve = f"/v1/queue/{gateway.run(key=app).json()['review_id']}/resolve"
    calls = len(provider.requests)
    for path in MODEL_CALLS:
        assert gateway(path, chat_body("place"), reviewer).refusal == (403, "reviewer_key")
    assert len(provider.requests) == calls
    assert gateway(resolve, {"output": PARIS}, narrow).status == 404
    assert gateway(resolve, {"output": PARIS}, reviewer).json()["state"] == "resolved"
    # The first release accepts a key whose stored hash is exactly this.
    assert (hashlib.sha256(reviewer.encode()).hexdigest(),) not in store.sql(
        "SELECT hash FROM api_keys"
    )
    assert "Night shift" in tenon("keys", expect=0).stdout


@pytest.mark.parametrize(
    "more",
    [["--model", "*"], ["--rate", "5"], ["--budget-usd", "1", "--per", "day"], ["--name", " "]],
)
def test_a_reviewers_key_takes_no_grant_to_call(tenon, more):
    assert more[0] in tenon("keys", "add", "acme", "--reviewer", *more, expect=2).stderr


def test_a_browser_gets_the_console_and_a_program_the_report(serve, tenon):
    key = add_key(tenon, "acme", "--contract", "*")
    gateway = serve()
    gateway.wait_for(f"the console is at {gateway.url}/ui")
    assert [gateway(path).headers["Location"] for path in ("/", "/ui/")] == ["ui", "../ui"]
    assert "<script" in gateway("/ui", headers=NAVIGATION).text
    assert "<script" not in gateway("/ui", key=key, headers={"Accept": "text/html"}).text
    assert "<script" not in gateway("/ui/report", headers=sign_in(gateway, key) | NAVIGATION).text
    for path in ("/ui", "/ui/app.js", "/ui/icon.svg", "/ui/report", "/v1/queue", "/ui/../x"):
        for headers in (NAVIGATION, {}):
            sent = gateway(path, key=key, headers=headers).headers
            (policy,) = sent.get_all("Content-Security-Policy")
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
            assert "script-src" not in policy or "script-src 'self';" in policy
            assert (sent["X-Content-Type-Options"], sent["Cache-Control"]) == (
                "nosniff",
                "no-store",
            )
    refused = gateway("/v1/queue", headers=NAVIGATION)
    assert refused.status == 401 and refused.headers["Content-Type"].startswith("text/html")


def test_tenon_ui_shows_the_whole_store_to_this_machine_and_calls_no_model(
    serve, tenon, provider, store
):
    key = add_key(tenon, "acme", "--contract", "*")
    provider.reply(WRONG)
    case = serve(contracts=[REVIEWED]).run(key=key).json()["review_id"]
    calls = len(provider.requests)
    ui = serve(command="ui")
    assert ui.process.stdout.readline().decode() == f"{ui.url}/ui\n"
    for path in MODEL_CALLS:
        assert ui(path, chat_body(), key).status == 403
    assert len(provider.requests) == calls
    assert ui("/v1/queue", headers={"Host": "site.test"}).refusal == (403, "foreign_host")
    resolve, body = f"/v1/queue/{case}/resolve", {"output": PARIS}
    assert ui(resolve, body, headers={"Origin": "http://site.test"}).status == 403
    assert ui(resolve, body, headers={"Origin": ui.url}).json()["state"] == "resolved"
    assert "loopback" in tenon("ui", "--listen", "0.0.0.0:0", expect=2).stderr
    assert "no store" in tenon("ui", "--listen", "0", env={"TENON_STORE": "off"}, expect=2).stderr


def test_a_case_from_a_pdf_is_judged_by_the_pdfs_text(serve, tenon, provider):
    tenon.write(tenon.config, {"gateway": {"convert": True}})
    rule = {"name": "named", "check": "input.contains(output.city)"}
    gateway = serve(contracts=[REVIEWED | {"rules": [rule]}])
    provider.reply(WRONG)
    files = [base64.b64encode(pdf("To Paris.")).decode()]
    case = f"/v1/queue/{gateway.run(input='', attachments=files).json()['review_id']}"
    assert gateway("/v1/queue?preview=true").json()["data"][0]["preview"].strip() == "To Paris."
    assert gateway(f"{case}/resolve", {"output": PARIS | {"city": "Lyon"}}).status == 422
    assert gateway(f"{case}/resolve", {"output": PARIS}).json()["resolution"] == PARIS


def states(gateway):
    """What /v1/matrix says of each model, once the report and a real request agree with it."""
    (entry,) = gateway("/v1/matrix").json()["data"]
    found = {each["model"]: each["state"] for each in entry["models"]}
    for record in gateway("/v1/usage").json()["matrix"]:
        assert record["state"] == found[record["model"]]
    called = [each["model"] for each in entry["models"] if each["called"]]
    done = gateway.run("triage")
    assert entry["gate"]["open"] == bool(called) == (done.status == 200)
    assert not called or called[0] == "{provider}/{model}".format(**done.json())
    assert (">qualified<" in gateway("/ui").text) == ("qualified" in found.values())
    gateway.close()
    return found


def test_the_matrix_is_judged_under_the_gateways_flags(serve, team, make_provider):
    team.host("a")
    team.test()
    elsewhere = make_provider(model()).url

    def served(*flags):
        return serve("--contracts", team.path, *flags)

    assert states(served()) == {"a/m": "qualified"}
    assert states(served("--min-samples", "50")) == {"a/m": "below_policy"}
    assert states(served("--model", "a/other")) == {"a/other": "untested", "a/m": "unused"}
    assert states(served("--model", "a/other", "--no-qualified-only"))["a/other"] == "untested"
    flags = ["--param", "temperature=0.5", "--base-url", elsewhere, "--max-output-tokens", "99"]
    for at in range(0, len(flags), 2):
        assert states(served(*flags[at : at + 2])) == {"a/m": "stale"}
    gateway = served(*flags)
    team.tenon(*shlex.split(gateway("/v1/matrix").json()["data"][0]["test_command"])[1:], expect=0)
    assert states(gateway) == {"a/m": "qualified"}

    team.config["providers"]["a"] |= {"key_optional": False, "api_key_env": "UNSET_KEY"}
    team.tenon.write(team.tenon.config, team.config)
    assert states(served()) == {"a/m": "no_access"}


def test_a_model_that_passed_in_another_mode_is_not_called(serve, team):
    def without_schemas(request):
        strict = request.body.get("response_format", {}).get("type") == "json_schema"
        refusal = Raw({"error": {"message": "response_format json_schema is not supported"}}, 400)
        return refusal if strict else model()(request)

    team.host("a", without_schemas)
    assert team.test()["a"]["mode"] != "schema"
    assert states(serve("--contracts", team.path)) == {"a/m": "qualified"}
    assert states(serve("--contracts", team.path, "--mode", "schema")) == {"a/m": "other_mode"}


def test_the_matrix_is_in_the_gates_order_and_hides_the_operators_settings(serve, team):
    team.host("dear", price=9)
    team.host("cheap")
    team.edit(policy={"route": "cheapest"})
    team.test()
    assert list(states(serve("--contracts", team.path))) == ["cheap/m", "dear/m"]
    team.tenon.write("contracts/twin.json", team.contract | {"name": "twin"})
    entries = serve("--contracts", team.path)("/v1/matrix").json()["data"]
    assert {each["workflow"]: each["models"][0]["state"] for each in entries} == {
        "triage": "qualified",
        "twin": "untested",
    }
    own, other = (add_key(team.tenon, "acme", "--contract", name) for name in ("triage", "other"))
    gateway = serve("--contracts", team.path)
    seen = gateway("/v1/matrix", key=own).text
    assert "cheap/m" in seen and "127.0.0.1" not in seen and team.path.name not in seen
    assert gateway("/v1/matrix", key=other).json()["data"] == []
    assert gateway("/v1/matrix?workflow=other", key=own).json()["data"] == []
