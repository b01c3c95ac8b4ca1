"""A contract that a key may not use looks absent, even when the key's own tenant uses it."""

from support.gateway import PARIS, WRONG, add_key, contract, eventually

TESTS = [{"name": "paris", "input": "To Paris."}]


def test_cases_usage_and_metrics_of_other_contracts_look_absent(serve, provider, tenon, store):
    wide = add_key(tenon, "acme", "--contract", "*", "--model", "*")
    narrow = add_key(tenon, "acme", "--contract", "public@1")
    direct = add_key(tenon, "acme", "--model", "openai/*")
    contracts = [contract("merger"), contract("public"), contract("public", version="unreleased")]
    gateway = serve("--on-failure", "review", "--repair", "0", contracts=contracts)
    provider.reply(WRONG)
    names = ["merger", "public@unreleased"] * 9
    hidden = [gateway.run(name, wide).json()["review_id"] for name in names]
    own = [gateway.run("public@1", wide).json()["review_id"] for _ in range(2)]
    adhoc = gateway.chat(key=direct).error["tenon"]["review_id"]

    def listed(key, query=""):
        return [case["id"] for case in gateway(f"/v1/queue?{query}", key=key).json()["data"]]

    assert (listed(narrow), listed(narrow, "limit=1"), listed(direct)) == (own, own[:1], [adhoc])
    assert listed(narrow, "workflow=merger") == [] and listed(wide) == [*hidden, *own, adhoc]
    assert gateway(f"/v1/queue/{hidden[2]}/reject", {}, wide).status == 200
    for key, cases in ((narrow, [*hidden[:3], adhoc]), (direct, [hidden[0], own[0]])):
        for path, body in (("", None), ("/resolve", {"output": PARIS}), ("/reject", {})):
            absent = gateway(f"/v1/queue/{'0' * 16}{path}", body, key)
            assert absent.status == 404
            assert {gateway(f"/v1/queue/{case}{path}", body, key).text for case in cases} == {
                absent.text
            }
    assert gateway(f"/v1/queue/{own[0]}/resolve", {"output": PARIS}, narrow).status == 200

    eventually(lambda: gateway("/v1/usage", key=wide).json()["requests"] == 21)
    usage, whole = (gateway("/v1/usage", key=key).json() for key in (narrow, wide))
    assert usage["requests"] == 2 and usage["first_request"] > whole["first_request"]
    assert gateway("/v1/usage", key=direct).json()["requests"] == 1
    assert [gateway.metric("tenon_requests_total", key) for key in (narrow, direct)] == [2, 1]
    for path in ("/ui", "/v1/usage", "/metrics", "/v1/models"):
        for key, shown in ((wide, True), (narrow, False), (direct, False)):
            text = gateway(path, key=key).text
            assert ("merger" in text, "unreleased" in text) == (shown, shown), path


def test_test_records_of_other_contracts_and_versions_look_absent(serve, provider, tenon):
    pinned = add_key(tenon, "acme", "--contract", "public@1")
    policy = {"min_samples": 1}
    contracts = [
        contract("merger", policy, tests=TESTS),
        contract("public", policy, tests=TESTS),
        contract("public", policy, tests=TESTS, version="2", instructions="Be brief."),
    ]
    gateway = serve(contracts=contracts)
    provider.reply(PARIS)
    for number in range(3):
        tenon("test", gateway.folder / f"{number}.json", expect=0)
    tenon("run", gateway.folder / "0.json", "--tenant", "bolt", stdin="To Paris.", expect=0)

    def records(report):
        return sorted(f"{each['workflow']}@{each['schema_version']}" for each in report["matrix"])

    def reported(*flags):
        return records(tenon("report", "--json", *flags, expect=0).json())

    assert reported() == ["merger@1", "public@1", "public@2"]
    assert records(gateway("/v1/usage", key=pinned).json()) == ["public@1"]
    assert [reported("--tenant", name) for name in ("acme", "bolt", "nobody")] == [
        ["public@1"],
        ["merger@1"],
        [],
    ]
    assert "merger" not in tenon("report", "--tenant", "acme", "--html", "-", expect=0).stdout
