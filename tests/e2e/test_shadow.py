"""`shadow`, and the accuracy that audits show."""

import json
import signal
from threading import Event

import pytest

from support import Answer, Call, Raw, dumps
from support.gateway import add_key, eventually
from support.team import CONTRACT, INVALID, VALID

OTHER = VALID | {"summary": "billed  TWICE.", "urgent": True, "tags": ["card", "visa"]}


@pytest.fixture
def candidate(team):
    """The provider of c/m, which shadows every request to a/m."""
    provider = team.host("c", VALID, price=10)
    team.edit(models=[], version="1", policy={"shadow": {"model": "c/m", "share": 1}})
    team.served = team.host("a", VALID)
    return provider


@pytest.fixture
def held():
    """A reply that waits until `held.release.set()`, or the end of the test."""

    def reply(request):
        reply.release.wait(120)
        return VALID

    reply.release = Event()
    yield reply
    reply.release.set()


def workflow(team, *options):
    found = team.tenon("report", "--json", *options, expect=0).json()["workflows"]
    return found[0] if found else {"shadows": []}


def shadow(team, *options):
    return (workflow(team, *options)["shadows"] or [{}])[0]


def test_the_report_compares_the_candidate_and_nothing_else_knows_of_it(store, team, candidate):
    team.edit(policy={"on_failure": "review", "cache_seconds": 60, "repair": 0})
    candidate.reply(VALID, OTHER, INVALID, Raw("down", 503))
    for number in range(4):
        done = team.tenon("run", team.path, "--text", f"Zebra {number}", "--json", expect=0)
        result = done.json()
        assert (result["parsed_output"], len(result["attempts"])) == (VALID, 1)
        assert (result["warnings"], done.stderr) == ([], "")
    assert candidate.requests[0].body["messages"] == team.served.requests[0].body["messages"]
    assert team.tenon("run", team.path, "--text", "Zebra 1", "--json").json()["cached"]
    assert len(candidate.requests) == 4

    report = workflow(team)
    assert [model["model"] for model in report["models"]] == ["a/m"]
    assert float(report["cost_usd"]) == pytest.approx(4 * 120e-6)
    (figures,) = report["shadows"]
    counts = [figures[key] for key in ["model", "requests", "valid", "compared", "agreed"]]
    assert counts == ["c/m", 4, 2, 2, 1]
    assert float(figures["cost_usd"]) == pytest.approx(3 * 1200e-6)
    assert figures["latency_p95_ms"] >= 0 and figures["served"]["valid_rate"] == 1
    agreement = {field["path"]: field["agreement_rate"] for field in figures["fields"]}
    assert agreement == {"/summary": 1, "/category": 1, "/urgent": 0.5, "/tags/*": 0.5}

    for options in [[], ["--html", "-"]]:
        shown = team.tenon("report", *options, expect=0).stdout
        assert all(part in shown for part in ["Agreement", "/urgent", "50%"])

    assert team.tenon("queue", "list", "--json", expect=0).json() == []
    assert [len(store.sql(f"SELECT * FROM {table}")) for table in ["log", "cache"]] == [5, 4]
    rows = str(store.sql("SELECT * FROM shadow")).lower()
    assert not any(word in rows for word in ["zebra", "twice", "visa", "finance"])
    team.tenon("log", "prune", "--before", "2999-01-01", expect=0)
    assert not store.sql("SELECT * FROM shadow")


def test_keys_that_the_model_made_up_are_not_stored(team, candidate):
    team.edit(schema=CONTRACT["schema"] | {"additionalProperties": True})
    candidate.reply(VALID | {"ada@example.com": {"secret": 1}})
    team.run("--mode", "json")
    differing = [field["path"] for field in shadow(team)["fields"] if not field["agreement_rate"]]
    assert differing == ["/*/*"]


def test_only_the_share_is_shadowed_and_never_a_test(team, candidate):
    team.batch(120, "--shadow", "c/m=0.25", "--concurrency", "8")
    assert 8 <= len(candidate.requests) <= 55  # outside it once in millions of runs
    candidate.requests.clear()
    team.run("--shadow", "off")
    team.run("--shadow", '{"model": "c/m", "share": 0}')
    team.tenon("test", team.path)
    assert not candidate.requests


def test_a_slow_candidate_holds_up_neither_the_answer_nor_the_exit(team, candidate, held):
    candidate.reply(held)
    assert team.run().json()["status"] == "ok"
    team.batch(70, "--concurrency", "8")
    figures = shadow(team)
    assert (figures["requests"], figures["unfinished"]) == (0, 1 + 64)
    assert (figures["skipped"], figures["skip_reason"]) == (6, "busy")


def test_a_spending_limit_is_never_spent_on_a_shadow(team, candidate):
    team.batch(3, "--max-cost", "1")
    assert not candidate.requests
    assert (shadow(team)["skipped"], shadow(team)["skip_reason"]) == (3, "spending_limit")


def test_a_candidate_that_cannot_be_reached_is_reported(team, candidate):
    assert team.run("--shadow", "absent/m=1").json()["warnings"] == []
    assert shadow(team)["skip_reason"] == "not_configured"
    team.tenon.env.pop("OPENAI_API_KEY")
    team.edit(policy={"shadow": {"model": "openai/gpt-4.1", "share": 1}})
    assert "OPENAI_API_KEY" in team.tenon("doctor", "--quiet", team.path, expect=1).stdout


def test_a_base_url_holds_for_a_candidate_of_the_same_provider(team, candidate, provider):
    provider.reply(VALID)
    team.run("--model", "a/m", "--base-url", provider.url, "--shadow", "a/next=1")
    assert sorted(request.body["model"] for request in provider.requests) == ["m", "next"]
    team.run("--model", "a/m", "--base-url", provider.url)
    assert (len(provider.requests), len(candidate.requests), team.served.requests) == (3, 1, [])


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("c/m", "needs a model and a share"),
        ({"model": "c/m"}, "needs a model and a share"),
        ({"model": "c/m", "share": 10}, "shadow's share"),
        ({"model": "c/m", "share": "10%"}, "shadow's share"),
        ({"model": ["c/m"], "share": 1}, "shadow's model"),
        ({"model": "c/m", "shar": 1}, "share"),
        ({"model": "gpt", "share": 1}, "gpt"),
    ],
)
def test_a_wrong_setting_is_refused_where_it_is_written(team, candidate, value, message):
    team.edit(policy={"shadow": value})
    done = team.tenon("lint", team.path)
    assert message in done.stdout + done.stderr and "triage.json:" in done.stdout + done.stderr


def test_a_shadow_outlives_its_request_and_a_reload_and_costs_the_key_nothing(
    team, candidate, held, serve
):
    key = add_key(team.tenon, "x", "--contract", "*", "--budget-usd", "5", "--per", "day")
    gateway = serve(
        contracts=[team.contract | {"policy": {"qualified_only": False} | team.contract["policy"]}]
    )

    def reply(request):
        return held(request) if "errors" in dumps(request.body) else held(request) and INVALID

    candidate.reply(reply)
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hello."},
        {"role": "assistant", "content": "Yes?"},
        {"role": "user", "content": "Billed twice."},
    ]
    response = gateway("/v1/chat/completions", {"model": "triage", "messages": messages}, key)
    assert response.answer == VALID
    candidate.wait_for(1)
    gateway.process.send_signal(signal.SIGHUP)
    gateway.wait_for("reloaded")
    held.release.set()
    eventually(lambda: shadow(team).get("agreed") == 1)
    sent = team.served.requests[0].body["messages"]
    assert candidate.requests[1].body["messages"][: len(sent)] == sent  # its repair
    assert shadow(team, "--tenant", "other") == {}
    assert gateway.metric("tenon_cost_usd_total", key) == pytest.approx(120e-6)
    gateway.close()
    (listed,) = team.tenon("keys", "list", "--json", expect=0).json()
    assert float(listed["spent_usd"]) == pytest.approx(120e-6)


def test_a_streamed_request_with_files_and_tool_turns_is_copied_whole(team, candidate):
    schema = {"type": "object", "properties": {"id": {"type": "integer"}}}
    team.edit(tools=[{"name": "find", "parameters": schema}], tests=[])
    call = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"id":1}'}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAAA"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "See."}, image]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "Order 1."},
    ]
    path = team.tenon.write("messages.json", messages)
    team.served.reply(Answer(calls=[Call("find", {"id": 2})]))
    for number in [2, 3]:
        candidate.reply(Answer(calls=[Call("find", {"id": number})]))
        team.tenon("run", team.path, "--messages", path, "--stream", expect=0)
    for key in ["messages", "tools"]:
        assert candidate.requests[0].body[key] == team.served.requests[0].body[key]
    assert (shadow(team)["compared"], shadow(team)["agreed"]) == (2, 1)


def test_shadows_memory_is_bounded(team, candidate, held):
    candidate.reply(held)
    rows = team.tenon.write("rows.jsonl", (dumps({"input": "word " * 800_000}) + "\n") * 8)
    output = team.tenon.home / "out.jsonl"
    team.tenon("batch", team.path, rows, "-o", output, "--concurrency", "1", expect=0)
    figures = shadow(team)
    assert figures["skip_reason"] == "too_large" and 0 < figures["unfinished"] < 8


def test_a_gateways_shadows_stay_within_its_memory(team, candidate, held, serve):
    team.edit(policy={"qualified_only": False})
    candidate.reply(held)
    gateway = serve("--max-memory", "64M", "--workers", "1", contracts=[team.contract])
    for _ in range(10):
        assert gateway.run("triage", input="word " * 100_000).json()["status"] == "ok"
    candidate.wait_for(1)
    used, limit = (gateway.metric(f"tenon_memory_{name}_bytes") for name in ["used", "limit"])
    assert 1e6 < used < limit / 2
    gateway.close()
    assert shadow(team)["skip_reason"] == "too_large"


def test_each_shadow_gets_a_row_through_hangups_reloads_and_the_stop(team, candidate, held, serve):
    team.edit(policy={"qualified_only": False})
    large = VALID | {"tags": ["card"] * 5000}
    candidate.reply(*[large, VALID, INVALID, held, Answer(VALID, cut=20)] * 8, VALID)
    gateway = serve("--workers", "2", contracts=[team.contract])
    for number in range(20):
        team.served.reply(VALID if number % 3 else held)
        connection = gateway.open("/v1/contracts/triage/run", {"input": "Help."})
        if number % 3:
            assert gateway.read(connection).json()["parsed_output"] == VALID
        else:
            team.served.wait_for(number + 1)
            connection.close()
        if number % 7 == 0:
            gateway.process.send_signal(signal.SIGHUP)
    gateway.close()
    figures = shadow(team)
    assert figures["requests"] + figures["unfinished"] == 20


def test_a_model_request_is_shadowed_only_if_its_key_may_call_the_candidate(team, candidate, serve):
    keys = {name: add_key(team.tenon, name, "--model", f"[{name}]/*") for name in ["a", "ac"]}
    gateway = serve("--shadow", "c/m=1")
    for name, key in keys.items():
        assert gateway.chat("a/m", CONTRACT["schema"], f"From {name}.", key=key).answer == VALID
    eventually(lambda: shadow(team).get("requests"))
    gateway.close()
    assert [request.body["messages"][-1]["content"] for request in candidate.requests] == [
        "From ac."
    ]


def test_python_shadows_too(team, candidate, py):
    team.edit(policy={"shadow": "off"})
    py.script(f"""
        import tenon
        contract = tenon.Contract.load({str(team.path)!r})
        tenon.run(contract, "Help.", shadow={{"model": "c/m", "share": 1}})
    """)
    assert shadow(team)["agreed"] == 1


def test_audits_give_each_model_its_accuracy(store, team):
    team.host("a", Answer(VALID))
    team.host("b", Answer(OTHER))
    team.edit(version="1", policy={"audit_share": 1})
    cases = [team.run("--model", name).json()["review_id"] for name in ["a/m"] * 5 + ["b/m"]]
    team.tenon("queue", "confirm", cases[0], expect=0)
    for case, answer in [(1, VALID | {"summary": "BILLED twice."}), (2, OTHER), (5, OTHER)]:
        team.tenon("queue", "resolve", cases[case], "-", stdin=json.dumps(answer), expect=0)
    team.tenon("queue", "reject", cases[3], expect=0)
    audits = {audit["model"]: audit for audit in workflow(team)["audits"]}
    assert {name: (a["audited"], a["right"]) for name, a in audits.items()} == {
        "a/m": (3, 2),
        "b/m": (1, 1),
    }
    assert "66.7% (20.8-93.9%)" in team.tenon("report", expect=0).stdout
    wrong = [field["path"] for field in audits["a/m"]["fields"] if field["accuracy"] < 1]
    assert wrong == ["/urgent", "/tags/*"]
