"""What the operator and a tenant each learn of a request that fails."""

import json
import os

import pytest

from support import Raw
from support.gateway import MODEL, PARIS, WRONG, add_key, contract, eventually

TOO_LONG = {"error": {"code": "context_length_exceeded", "message": "maximum context length is 8"}}
NO_MODEL = {"error": {"code": "model_not_found", "message": "The model does not exist"}}
BAD_IMAGE = {"error": {"message": "You uploaded an unsupported image."}}


def test_every_rejected_request_is_logged_and_counted(serve, provider, tenon, store):
    key = add_key(tenon, "acme", "--contract", "*")
    slow = add_key(tenon, "bolt", "--contract", "*", "--rate", "1")
    monitor = add_key(tenon, "ops", "--monitor")
    path = tenon.home / "access.log"
    gated = contract("gated", {"qualified_only": True})
    gateway = serve("--access-log", path, contracts=[contract(), gated])
    provider.reply(PARIS)
    responses = [
        gateway.run(key=slow),
        gateway.run(key=slow),
        gateway("/v1/chat/completions?token=hush", b"{", key),
        gateway.run(key=key, input=""),
        gateway.run("absent", key),
        gateway.run("gated", key),
        gateway.run(key="wrong"),
        gateway("/nowhere%0A"),
    ]
    expected = [
        (200, "bolt", "place@1", None),
        (429, "bolt", "place@1", "rate_limit_exceeded"),
        (400, "acme", None, "invalid_json"),
        (400, "acme", "place@1", "invalid_input"),
        (404, "acme", None, "model_not_found"),
        (503, "acme", "gated@1", "no_qualified_model"),
        (401, None, None, "invalid_api_key"),
        (404, None, None, "unknown_url"),
    ]
    assert [gateway.metric("tenon_requests_total", each) for each in (key, slow, monitor)] == [
        4,
        2,
        7,
    ]
    refused = 'tenon_rejections_total{tenant="acme",contract="gated@1",error="no_qualified_model"}'
    assert gateway.metric(refused, monitor) == 1
    gateway.close()

    ids = [response.headers["x-request-id"] for response in responses]
    lines = {line["request_id"]: line for line in map(json.loads, path.read_text().splitlines())}
    keys = ("status", "tenant", "contract", "error")
    assert [tuple(lines[each][name] for name in keys) for each in ids] == expected
    assert "tenon test" in lines[ids[5]]["detail"]
    assert not any(secret in path.read_text() for secret in (key, slow, "hush"))
    rows = {f"req_{row['id']}": row for row in tenon("log", "--json", expect=0).lines()}
    assert rows.keys() == set(ids[:6])
    assert [rows[each]["status"] for each in ids[:6]] == ["ok"] + ["rejected"] * 5
    assert [rows[each]["failure_type"] for each in ids[:6]] == [row[3] for row in expected[:6]]
    assert "(null)" not in tenon("log", expect=0).stdout
    report = tenon("report", "--json", expect=0).json()
    assert [each["workflow"] for each in report["workflows"]] == ["gated", "place"]
    assert (report["requests"], report["rejected"]) == (1, 5)


def test_the_access_log_follows_a_rotation(serve, tenon):
    path = tenon.home / "access.log"
    gateway = serve("--access-log", path)
    gateway("/healthz")
    eventually(path.read_text)
    path.rename(tenon.home / "access.log.1")
    gateway("/readyz")
    gateway.close()
    assert json.loads(path.read_text())["path"] == "/readyz"
    refused = tenon("serve", "--listen", "127.0.0.1:0", "--access-log", tenon.home / "no" / "log")
    assert refused.returncode != 0 and "--access-log" in refused.stderr


def test_an_access_log_that_nobody_reads_holds_up_nothing(serve, tenon):
    path = tenon.home / "pipe"
    os.mkfifo(path)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    gateway = serve("--access-log", path)
    assert {gateway("/" + "x" * 250).status for _ in range(300)} == {404}
    eventually(lambda: gateway.metric("tenon_access_lines_dropped_total") > 0)
    gateway.close()
    os.close(reader)


def test_a_callers_mistake_is_not_a_502(serve, provider, tenon):
    key = add_key(tenon, "acme", "--contract", "*", "--model", "*")
    gateway = serve("--retries", "0", contracts=[contract()])
    for reply, code, direct, by_contract, words in [
        (Raw(TOO_LONG, 400), "context_length_exceeded", 400, 400, "maximum context length is 8"),
        (Raw(BAD_IMAGE, 400), "bad_request", 400, 400, "unsupported image"),
        (Raw("too big", 413), "request_too_large", 400, 400, "too large"),
        (Raw(NO_MODEL, 404), "model_not_found", 404, 502, "does not exist"),
        (Raw("nothing here", 404), "not_found", 502, 502, "operator"),
    ]:
        provider.reply(reply)
        done = gateway.chat(key=key)
        assert done.refusal == (direct, code) and words in done.error["message"]
        body = {"model": "place", "input": "x"}
        assert gateway("/v1/responses", body, key).refusal == (by_contract, code)


@pytest.mark.parametrize("fault", ["down", "key", "redirect", "page", "echo"])
def test_only_the_operator_sees_the_upstreams_address(serve, provider, tenon, closed_url, fault):
    key = add_key(tenon, "acme", "--contract", "*", "--model", "*")
    echo = f"api_base={provider.url}/v1, host 127.0.0.1: check OPENAI_API_KEY."
    reply, for_operator = {
        "down": (PARIS, closed_url),
        "key": (Raw({"error": {"message": "bad key"}}, 401), "OPENAI_API_KEY"),
        "redirect": (Raw("", 307, {"Location": "http://127.0.0.1:1/v2"}), "127.0.0.1:1/v2"),
        "page": (Raw("<title>127.0.0.1 is down</title>", 502), "127.0.0.1 is down"),
        "echo": (Raw({"error": {"message": echo}}, 400), provider.url),
    }[fault]
    provider.reply(reply)
    env = {"OPENAI_BASE_URL": closed_url} if fault == "down" else None
    gateway = serve("--retries", "0", contracts=[contract()], env=env)
    for done in (
        gateway.chat(key=key),
        gateway("/v1/responses", {"model": "place", "input": "x"}, key),
        gateway.run(key=key),
        gateway.run(key=key, stream=True),
    ):
        assert "provider_error" in done.text
        assert "127.0.0.1" not in done.text and "OPENAI" not in done.text
    assert for_operator in gateway.log.split("listening")[1]


def test_warnings_and_cases_hide_them_too(serve, provider, tenon, closed_url):
    key = add_key(tenon, "acme", "--contract", "*")
    tenon.write(tenon.config, "providers: {gemini: {api_key_env: HOUSE_KEY}}")
    models = ["gemini/gemini-4-neon", "anthropic/claude-haiku-5-5", MODEL]
    reviewed = contract(policy={"on_failure": "review", "max_calls": 9}, models=models)
    gateway = serve(contracts=[reviewed], env={"ANTHROPIC_BASE_URL": closed_url})
    provider.reply(WRONG)
    done = gateway.run(key=key)
    case = gateway(f"/v1/queue/{done.json()['review_id']}", key=key)
    assert "model_skipped" in done.text and "HOUSE_KEY" not in done.text
    for text in (done.text, case.text):
        assert "connection_failed" in text and "127.0.0.1" not in text
    assert closed_url in tenon("queue", "show", case.json()["id"], "--json", expect=0).stdout


def test_a_monitor_can_ask_for_one_tenants_usage(serve, provider, tenon):
    acme, bolt = (add_key(tenon, name, "--contract", "*") for name in ("acme", "bolt"))
    monitor = add_key(tenon, "ops", "--monitor")
    gateway = serve(contracts=[contract("first"), contract("second")])
    provider.reply(PARIS)
    gateway.run("first", acme)
    gateway.run("second", bolt)

    def used(query, key):
        report = gateway(f"/v1/usage?{query}", key=key).json()
        return sorted(each["workflow"] for each in report["workflows"])

    eventually(lambda: used("", monitor) == ["first", "second"])
    asked = [used(f"tenant={name}", monitor) for name in ("acme", "bolt", "nobody")]
    assert asked == [["first"], ["second"], []]
    assert "second" not in gateway("/ui?tenant=acme", key=monitor).text
    assert used("tenant=bolt", acme) == ["first"]
