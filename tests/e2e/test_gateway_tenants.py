"""Keys, what each tenant may do and see, and the guards of a gateway that has no keys."""

import base64

from support.gateway import MODEL, PARIS, WRONG, add_key, contract, eventually


def test_without_keys_only_this_machines_programs_are_served(serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    own = f"localhost:{gateway.port}"
    assert gateway.chat(key="sk-the-clients-own").answer == PARIS
    assert "sk-the-clients-own" not in str(provider.requests[0].headers)
    assert gateway.chat(headers={"Host": own, "Origin": f"http://{own}"}).answer == PARIS
    for host in (
        "site.test",
        "localhost.site.test",
        "127.0.0.1.site.test",
        "localhost:1@site.test",
        "[::1",
    ):
        assert gateway.chat(headers={"Host": host}).refusal == (403, "foreign_host")
    assert gateway("/ui", headers={"Host": "site.test"}).refusal == (403, "foreign_host")
    for origin in ("https://site.test", "null", "http://127.0.0.1:1"):
        assert gateway.chat(headers={"Origin": origin}).refusal == (403, "foreign_origin")
    assert len(provider.requests) == 2


def test_without_keys_it_does_not_listen_beyond_loopback(tenon):
    assert "tenon keys add" in tenon("serve", "--listen", "0.0.0.0:0", expect=2).stderr


def test_a_store_that_may_hold_keys_must_be_readable_at_the_start(tenon):
    tenon.write("store.db", "no database" * 100)
    assert "store.db" in tenon("serve", "--listen", "0", expect=2).stderr


def test_keys_are_hashed_and_take_effect_while_it_runs(serve, provider, tenon, store):
    gateway = serve()
    provider.reply(PARIS)
    key = add_key(tenon, "acme", "--model", "openai/*")
    assert key.rsplit("_", 1)[1].encode() not in store.content()
    eventually(lambda: gateway("/v1/models").status == 401)
    assert gateway.chat(key=key, headers={"Host": "gateway.test"}).answer == PARIS
    for wrong in (key[:-1] + "x", key[:-1], "sk-other"):
        assert gateway.chat(key=wrong).refusal == (401, "invalid_api_key")
    assert gateway("/healthz").status == 200
    (listed,) = tenon("keys", "--json", expect=0).json()
    assert (listed["tenant"], listed["models"], "hash" in listed) == ("acme", ["openai/*"], False)
    assert "openai/*" in tenon("keys", expect=0).stdout
    tenon("keys", "revoke", listed["id"], expect=0)
    eventually(lambda: gateway("/v1/models", key=key).status == 401)
    assert serve().chat().status == 401  # revoking the last key does not open it
    tenon("keys", "revoke", listed["id"], expect=2)


def test_a_key_needs_a_tenant_and_a_grant(tenon):
    for args in (["acme"], ["--monitor"], ["a b", "--monitor"], ["acme", "--model", "gpt-4.1"]):
        tenon("keys", "add", *args, expect=2)
    assert tenon("keys", "--json", expect=0).json() == []


def test_a_key_has_its_contracts_models_and_rate(serve, provider, tenon):
    narrow = add_key(tenon, "acme", "--contract", "place")
    slow = add_key(tenon, "bolt", "--contract", "*", "--model", "anthropic/*", "--rate", "3")
    gated = contract("gated", policy={"qualified_only": True})
    gateway = serve(contracts=[contract(), gated])
    provider.reply(PARIS)
    assert gateway.run("gated", narrow).refusal == (404, "model_not_found")
    assert gateway("/v1/models/gated", key=narrow).status == 404
    assert "gated" not in gateway("/v1/models", key=narrow).text
    assert gateway.chat(key=narrow).refusal == (403, "model_not_allowed")
    assert gateway.chat(MODEL, key=slow).refusal == (403, "model_not_allowed")
    assert gateway.chat("anthropic/claude-haiku-5-5", key=slow).answer == PARIS
    unqualified = gateway.run("gated", slow)
    assert unqualified.status == 503 and str(gateway.folder) not in unqualified.text
    limited = eventually(lambda: (done := gateway.run(key=slow)).status != 200 and done)
    assert limited.refusal == (429, "rate_limit_exceeded") and len(provider.requests) <= 2
    assert limited.headers["x-should-retry"] == "true"
    assert 1 <= int(limited.headers["Retry-After"]) <= 20
    assert gateway.run(key=narrow).json()["status"] == "ok"


def test_one_tenant_never_sees_anothers_data(serve, provider, tenon):
    acme = add_key(tenon, "acme", "--contract", "*")
    bolt = add_key(tenon, "bolt", "--contract", "place")
    monitor = add_key(tenon, "ops", "--monitor")
    contracts = [
        contract(policy={"cache_seconds": 60}),
        contract("merger", {"on_failure": "review"}),
    ]
    gateway = serve("--workers", "1", contracts=contracts)
    provider.reply(PARIS)
    assert [gateway.run(key=key).json()["cached"] for key in (acme, acme, bolt)] == [
        False,
        True,
        False,
    ]
    provider.reply(WRONG)
    case = gateway.run("merger", acme).json()["review_id"]
    assert [each["id"] for each in gateway("/v1/queue", key=acme).json()["data"]] == [case]
    for key in (bolt, monitor):
        assert gateway("/v1/queue", key=key).json()["data"] == []
        for path, body in (("", None), ("/resolve", {"output": PARIS}), ("/reject", {})):
            assert gateway(f"/v1/queue/{case}{path}", body, key).refusal == (404, "case_not_found")
    for path in ("/ui", "/v1/usage", "/metrics"):
        assert gateway(path).status == 401
        seen = [gateway(path, key=key).text for key in (acme, bolt, monitor)]
        assert ["merger" in text for text in seen] == [True, False, True]
        assert "place" in seen[1] and "acme" not in seen[1]
    password = {"Authorization": "Basic " + base64.b64encode(f":{acme}".encode()).decode()}
    assert gateway("/ui").headers["WWW-Authenticate"].startswith("Basic")
    assert gateway("/ui", headers=password).status == 200
    assert gateway(f"/v1/queue/{case}/reject", {}, headers=password).status == 401


def test_a_tenant_is_not_told_where_the_failing_store_is(serve, provider, tenon, store):
    key = add_key(tenon, "acme", "--contract", "*")
    reviewed = contract(policy={"on_failure": "review"})
    gateway = serve(contracts=[reviewed], env={"TENON_STORE_WAIT_MS": 50})
    provider.reply(WRONG)
    with store.locked():
        (warning,) = gateway.run(key=key).json()["warnings"]
    assert warning["message"].endswith("for review: the gateway's store is unavailable")
    assert "the case was not queued for review: " in gateway.log
