"""A qualified model that gets worse on live traffic, grows old, or changes its name."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from support import Answer, Raw
from support.gateway import add_key, eventually
from support.team import CONTRACT, INVALID, VALID, model, repaired

DRIFTING = 'tenon_model_drifting{contract="triage@1",model="a/m"}'


@pytest.fixture
def pair(team):
    """Two qualified models, a/m and then b/m, and the first one's provider."""
    first = team.host("a")
    team.second = team.host("b")
    team.edit(version="1", policy={"min_samples": 20, "repair": 0})
    team.test()
    return first


def states(team):
    return [record["state"] for record in team.matrix()]


def first_called(result):
    return result["attempts"][0]["provider"]


def batch(team, rows, *options):
    results = team.batch(rows, "--concurrency", "1", *options)
    assert len(results) == rows
    return results


def make_drift(team, provider, *options):
    provider.reply(INVALID)
    batch(team, 10, *options)


def ask(gateway, count, key=None):
    return [first_called(gateway.run("triage", key).json()) for _ in range(count)]


def test_separate_runs_notice_demote_and_probe(team, pair):
    pair.reply(INVALID)
    results = [team.run().json() for _ in range(9)]
    results += batch(team, 22) + [team.run().json() for _ in range(3)]
    assert {result["status"] for result in results} == {"ok"}  # the fallback saved each one
    assert "".join(map(first_called, results)) == "a" * 8 + "b" * 24 + "ab"
    assert [warning["code"] for warning in results[-1]["warnings"]] == ["model_drifting"]

    record, _ = team.matrix()
    assert record["state"] == "drifting" and record["passed"] == 20
    assert (record["drift"]["valid"], record["drift"]["answers"]) == (0, 8)
    assert "0 of 8 live answers were valid" in team.tenon("matrix", expect=0).stdout
    assert "a/m for triage is drifting" in team.tenon("doctor", team.path).stdout
    assert "drifting" in team.tenon("report", "--html", "-", expect=0).stdout
    assert "drift" not in team.tenon("matrix", "export", expect=0).stdout

    pair.reply(model())
    team.test("--model", "a/m")
    assert states(team) == ["qualified", "qualified"]
    assert first_called(team.gated().json()) == "a"


def test_it_comes_back_when_its_share_is_good(team, pair):
    make_drift(team, pair, "--qualified-only")
    pair.reply(VALID)
    called = [first_called(result) for result in batch(team, 340, "--qualified-only")]
    assert 0.03 < called.count("a") / len(called) <= 0.05
    assert states(team) == ["drifting", "qualified"]
    batch(team, 50, "--qualified-only")
    assert states(team) == ["qualified", "qualified"]
    assert first_called(team.gated().json()) == "a"


def test_a_contract_is_never_left_without_a_model(team, pair):
    team.edit(policy={"qualified_only": True})
    team.second.reply(INVALID)
    make_drift(team, pair)
    assert states(team) == ["drifting", "qualified"]  # a fallback gets only the hard inputs
    batch(team, 10)
    assert states(team) == ["drifting", "drifting"]
    pair.reply(VALID)
    assert first_called(team.run().json()) == "a"
    assert team.run("--model", "a/m").json()["status"] == "ok"
    diagnosis = team.tenon("doctor", team.path).stdout
    assert "b/m for triage is drifting" in diagnosis and "none of its models" not in diagnosis


def test_a_lone_model_is_watched_without_the_gate(team, pair):
    pair.reply(INVALID)
    for _ in range(8):
        team.run("--model", "a/m", expect=1)
    assert states(team) == ["drifting", "qualified"]
    warnings = team.run("--model", "a/m", expect=1).json()["warnings"]
    assert [warning["code"] for warning in warnings] == ["model_drifting"]


def test_python_notices_too(team, pair, py):
    pair.reply(INVALID)
    py.script(f"""
        import tenon
        contract = tenon.Contract.load({str(team.path)!r})
        for _ in range(10):
            tenon.run(contract, "Help.")
    """)
    assert states(team) == ["drifting", "qualified"]


def test_what_does_not_count(team):
    first = team.host("a", model(pressure=VALID))
    team.host("b")
    summary = {"type": "string", "maxLength": 40, "x-tenon-evidence": True}
    schema = CONTRACT["schema"] | {
        "properties": CONTRACT["schema"]["properties"] | {"summary": summary}
    }
    team.edit(schema=schema, tests=[{"input": "Billed twice. Help."}], policy={"min_samples": 20})
    team.test()
    found = VALID | {"summary": "Help."}
    team.tenon.write(team.tenon.config, team.config | {"circuit_breaker": {"failures": 0}})
    labels = team.tenon.write("labels.jsonl", '{"input": "x", "expected": {"urgent": true}}\n' * 12)
    for reply, options, code in [
        (Raw("down", 503), [], "overloaded"),
        (VALID, [], "not_in_input"),
        (found, ["--confidence", "logprobs", "--min-confidence", "0.9"], "low_confidence"),
        (lambda request: repaired(request) | {"summary": "Help."}, [], "enum"),
    ]:
        first.reply(reply)
        for result in batch(team, 12, *options):
            assert first_called(result) == "a"
            assert code in result["attempts"][0]["errors"][0]["code"]
    first.reply(INVALID)
    team.tenon("eval", team.path, labels, "--model", "a/m")
    assert len(first.requests) > 12 and states(team) == ["qualified", "qualified"]
    first.reply(Answer("No.", finish="refusal"))
    batch(team, 14)
    assert states(team) == ["drifting", "qualified"]


def test_a_callers_own_parameters_hide_no_drift(team, pair, serve):
    team.edit(policy={"qualified_only": False})
    pair.reply(Answer('{"summ', finish="length"))
    batch(team, 12, "--max-output-tokens", "5")
    assert states(team) == ["qualified", "qualified"]

    gateway = serve("--workers", "1", contracts=[team.contract])
    pair.reply(INVALID)
    for _ in range(12):
        gateway.chat("triage", None, temperature=0.2, max_tokens=300)
    eventually(lambda: states(team) == ["drifting", "qualified"])
    results = batch(team, 25, "--param", "temperature=0.5")
    assert [first_called(result) for result in results].count("a") == 1


def test_every_replica_shows_it_and_follows_it(store, team, pair, serve):
    one, other = (serve("--workers", "2", contracts=[team.contract]) for _ in range(2))
    assert set(ask(one, 30)) == {"a"} and DRIFTING + " 0" in other("/metrics").text
    pair.reply(INVALID)
    ask(one, 50)
    eventually(lambda: one.metric(DRIFTING) == other.metric(DRIFTING) == 1)
    assert ask(other, 20).count("a") <= 1
    assert "a/m is drifting for triage@1" in other.log and other("/readyz").status == 200


def test_one_tenant_demotes_a_model_only_for_itself(store, team, pair, serve):
    keys = {name: add_key(team.tenon, name, "--contract", "*") for name in ["x", "y", "z"]}
    monitor = add_key(team.tenon, "ops", "--monitor")
    gateway = serve("--workers", "1", contracts=[team.contract])
    pair.reply(INVALID)
    ask(gateway, 30, keys["x"])
    eventually(lambda: gateway.metric("tenon_model_drifting_tenants", monitor) == 1)
    assert gateway.metric(DRIFTING, monitor) == 0
    assert "drifting for the tenant x only" in team.tenon("matrix", expect=0).stdout
    assert states(team) == ["qualified", "qualified"]
    assert ask(gateway, 10, keys["x"]).count("a") <= 1

    result = gateway.run("triage", keys["y"]).json()
    assert (first_called(result), result["warnings"]) == ("a", [])
    assert "drifting_tenants" not in gateway("/metrics", key=keys["y"]).text
    for tenant, state in [("x", "drifting"), ("y", "qualified")]:
        record = team.tenon("report", "--json", "--tenant", tenant, expect=0).json()["matrix"][0]
        assert record["state"] == state and not (record["drift"] or {}).get("tenants")

    ask(gateway, 20, keys["y"])
    eventually(lambda: gateway.metric(DRIFTING, monitor) == 1)
    eventually(lambda: ask(gateway, 1, keys["z"]) == ["b"])


def test_the_only_tenant_speaks_for_the_deployment(store, team, pair):
    add_key(team.tenon, "elsewhere", "--contract", "invoice", "--model", "*")
    add_key(team.tenon, "x", "--contract", "*")
    add_key(team.tenon, "ops", "--monitor")
    make_drift(team, pair, "--tenant", "x")
    assert states(team) == ["drifting", "qualified"]
    team.tenon("log", "prune", "--before", "2999-01-01", expect=0)
    assert states(team) == ["drifting", "qualified"]
    add_key(team.tenon, "new", "--contract", "tri*@1")
    assert states(team) == ["qualified", "qualified"]
    assert first_called(team.run("--tenant", "new").json()) == "a"


def test_many_small_tenants_notice_together(team, pair):
    pair.reply(INVALID)
    called = [first_called(team.run("--tenant", f"t{number}").json()) for number in range(11)]
    assert "".join(called) == "a" * 9 + "bb"
    assert states(team) == ["drifting", "qualified"]


def test_a_locked_store_holds_up_no_request(store, team, pair, serve):
    gateway = serve("--workers", "1", contracts=[team.contract])
    ask(gateway, 1)
    pair.reply(INVALID)
    with store.locked():
        assert [gateway.run("triage").json()["status"] for _ in range(10)] == ["ok"] * 10
    eventually(lambda: ask(gateway, 1) == ["b"])


def test_drift_leaves_the_cache_alone(team, pair):
    team.edit(policy={"cache_seconds": 600})
    team.run()
    make_drift(team, pair, "--cache", "off")
    assert states(team) == ["drifting", "qualified"] and team.run().json()["cached"]


def test_an_old_record_is_stale_only_on_request(team, pair):
    exported = team.tenon("matrix", "export", expect=0).json()
    old = datetime.now(timezone.utc) - timedelta(days=40)
    exported[0]["tested_at"] = old.strftime("%Y-%m-%dT%H:%M:%SZ")
    team.tenon("matrix", "remove", "--workflow", "triage", expect=0)
    team.tenon("matrix", "import", team.tenon.write("matrix.json", exported), expect=0)
    assert first_called(team.gated().json()) == "a"
    assert first_called(team.gated("--max-record-days", "41").json()) == "a"
    team.edit(policy={"max_record_days": 39})
    result = team.gated().json()
    assert first_called(result) == "b"
    assert "older than max_record_days" in result["warnings"][0]["message"]
    assert [(r["state"], r["changed"]) for r in team.matrix(team.path)][0] == ("stale", ["age"])
    team.test("--model", "a/m")
    assert first_called(team.gated().json()) == "a"


def test_a_new_response_model_demotes_only_on_request(team, pair):
    choice = {"message": {"content": json.dumps(VALID)}, "finish_reason": "stop"}
    pair.reply(Raw({"model": "m-2027", "choices": [choice]}))
    assert [first_called(team.gated().json()) for _ in range(2)] == ["a", "a"]
    assert (states(team)[0], team.matrix()[0]["answering_as"]) == ("qualified", "m-2027")
    team.edit(policy={"on_model_change": "demote"})
    assert first_called(team.gated().json()) == "b"
    record = team.matrix()[0]
    assert (record["state"], record["drift"]["reason"]) == ("drifting", "model_changed")
    pair.reply(VALID)  # the provider has rolled back, which the next probe shows
    assert "a" in map(first_called, batch(team, 25))
    assert states(team) == ["qualified", "qualified"]
