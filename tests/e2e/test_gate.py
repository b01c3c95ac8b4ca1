"""The matrix, and the routing gate that reads it."""

import json
import shlex
from collections import Counter

from support import Answer, Raw, dumps, render
from support.stores import SqliteStore
from support.team import CONTRACT, INVALID, VALID, model, repaired

LONGER = CONTRACT["schema"] | {"description": "One ticket."}


def batch(team, rows, *options, expect=0):
    source = team.tenon.write("rows.jsonl", '{"input": "Help."}\n' * rows)
    output = team.tenon.home / "out.jsonl"
    output.unlink(missing_ok=True)
    done = team.tenon("batch", team.path, source, "-o", output, *options, expect=expect)
    lines = output.read_text().splitlines() if output.exists() else []
    return done, [json.loads(line) for line in lines]


def test_the_whole_story_on_a_real_model(team, ollama):
    bad = team.host("bad", "I would rather write prose.")
    team.tenon.env["OLLAMA_HOST"] = ollama.url
    real = f"ollama/{ollama.model}"
    mood = {"type": "string", "enum": ["happy", "angry"]}
    team.edit(
        instructions="Name the mood.",
        schema={
            "type": "object",
            "additionalProperties": False,
            "required": ["mood"],
            "properties": {"mood": mood},
        },
        rules=[],
        params={"temperature": 0},
        models=["bad/m", real],
        tests=[{"input": "I love it."}, {"input": "I hate it."}],
        policy={"qualified_only": True, "min_samples": 2, "max_output_tokens": 64},
    )
    assert f"tenon test {team.path}" in team.run(expect=2).stderr
    assert not bad.requests

    done = team.tenon("test", team.path, "--json", "--concurrency", "1", expect=1, timeout=600)
    failed, passed = done.json()
    assert (failed["verdict"], passed["verdict"]) == ("failed", "qualified")
    results = {case["name"]: case["result"] for case in passed["cases"]}
    assert {results[name] for name in ["token_cap", "malformed_request", "streamed_call"]} == {
        "passed"
    }

    bad.requests.clear()
    served = team.run().json()
    assert (served["provider"], served["status"]) == ("ollama", "ok")
    team.edit(instructions="Name the writer's mood.")
    assert f"{real} has a stale record (changed: instructions)" in team.run(expect=2).stderr
    assert not bad.requests


def test_the_command_that_a_refusal_prints_is_the_one_that_helps(team, provider):
    provider.reply(model())
    team.path = team.tenon.home / "it's here.json"
    team.edit()
    options = [
        "--model",
        "vllm/m",
        "--base-url",
        provider.url,
        "--param",
        "seed=3",
        "--mode",
        "json",
    ]
    refusal = team.gated(*options, expect=2)
    assert (refusal.stdout, provider.requests) == ("", [])
    team.tenon(*shlex.split(refusal.stderr.partition("Run: tenon")[2]), expect=0)
    assert team.gated(*options).json()["mode"] == "json"
    assert team.matrix()[0]["state"] == "qualified"
    assert "changed: mode" in team.gated(*options[:-2], expect=2).stderr


def test_a_fallback_must_be_qualified_too(team):
    first, bad, last = team.host("first"), team.host("bad", INVALID), team.host("last")
    team.test(expect=1)
    untested = team.host("untested")
    bad.requests.clear()
    first.reply(INVALID)
    result = team.gated().json()
    assert [attempt["provider"] for attempt in result["attempts"]] == ["first", "first", "last"]
    told = [w["message"] for w in result["warnings"] if w["code"] == "model_not_qualified"]
    assert told == ["bad/m failed its tests", "untested/m is untested"]
    last.reply(Raw("down", 503))
    team.gated(expect=5)
    assert (bad.requests, untested.requests) == ([], [])


def test_what_makes_a_record_stale_and_what_does_not(team, provider):
    team.host("a")
    team.test()
    tested = team.contract
    for name, keys in {
        "schema": {"schema": LONGER},
        "rules": {"rules": []},
        "instructions": {"instructions": "Sort it."},
        "prompt": {"prompt": "Ticket: {{input}}"},
        "examples": {"examples": [{"input": "x", "output": VALID}]},
        "params": {"models": [{"model": "a/m", "params": {"temperature": 1}}]},
        "mode": {"policy": {"mode": "tool"}},
    }.items():
        team.contract = tested
        team.edit(**keys)
        assert f"(changed: {name})" in team.gated(expect=2).stderr
        assert [(r["state"], r["changed"]) for r in team.matrix()] == [("stale", [name])]
    team.contract = tested
    team.edit(models=["openai/gpt-4.1", {"model": "a/m", "weight": 2}], version="2", tests=[])
    team.gated()
    assert team.matrix()[0]["freshness"] == "fresh"
    assert "params" in team.gated("--max-output-tokens", "9", expect=2).stderr
    assert "endpoint" in team.gated("-m", "a/m", "--base-url", provider.url, expect=2).stderr
    team.config["models"]["a/m"]["schema_dialect"] = "openai"
    team.tenon.write(team.tenon.config, team.config)
    assert "changed: lowering" in team.gated(expect=2).stderr


def test_testing_an_edit_leaves_the_deployed_contract_qualified(team):
    team.host("a")
    team.test()
    team.edit(instructions="Sort it.")
    team.test()
    assert [record["state"] for record in team.matrix("--all")] == ["qualified", "superseded"]
    assert len(team.matrix()) == 1
    team.edit(instructions=CONTRACT["instructions"])
    team.gated()


def test_a_version_in_another_file_hides_no_stale_record(team):
    team.host("a")
    team.test()
    team.edit(instructions="Sort it.")
    team.path = team.tenon.home / "next.json"
    team.edit(version="2", instructions="Sort it well.")
    team.test()
    assert [record["state"] for record in team.matrix()] == ["qualified", "stale"]


def test_a_lowered_bar_in_the_test_does_not_lower_the_contracts(team):
    team.host("a", model(ordinary=INVALID))
    assert team.test("--min-pass-rate", "0")["a"]["contract_tests_passed"]
    assert "passed 0 of 4" in team.gated(expect=2).stderr
    assert team.matrix()[0]["state"] == "below_policy"


def test_only_the_mode_that_was_tested_is_used(team):
    def without_schemas(request):
        if request.body.get("response_format", {}).get("type") == "json_schema":
            return Raw({"error": {"message": "response_format json_schema is not supported"}}, 400)
        return model()(request)

    host = team.host("a")
    team.test()
    host.reply(without_schemas)
    assert len(team.gated(expect=5).json()["attempts"]) == 1
    record = team.test()["a"]
    assert record["mode"] != "schema"
    assert (record["verdict"], record["supports_strict_schema"]) == ("qualified", False)
    assert [attempt["mode"] for attempt in team.gated().json()["attempts"]] == [record["mode"]]
    assert "passed only in" in team.gated("--mode", "schema", expect=2).stderr


def test_the_gate_fails_closed_without_a_store_and_before_the_cache(team):
    host = team.host("a")
    team.edit(policy={"cache_seconds": 600})
    team.run()
    team.gated(expect=2)
    team.tenon.write("broken.db", "This is no database. " * 20)
    for store in ["off", team.tenon.home / "broken.db"]:
        team.tenon.env["TENON_STORE"] = store
        assert "matrix cannot be read" in team.gated(expect=2).stderr
    assert len(host.requests) == 1


def test_a_batch_stops_at_the_gate_and_passes_it_concurrently(team):
    host = team.host("a")
    done, results = batch(team, 30, "--qualified-only", expect=2)
    assert (done.stderr.count("no model is qualified"), results, host.requests) == (1, [], [])
    team.test()
    assert len(batch(team, 30, "--qualified-only", "--concurrency", "16")[1]) == 30


def test_cheapest_counts_repairs_failures_and_reviews(team):
    def half(request):
        return INVALID if "Refund" in dumps(request.body) else VALID

    team.host("unpriced", price=None)
    team.host("repairs", model(ordinary=repaired), price=2)  # 4 for each valid result
    team.host("steady", price=3.5)
    team.host("fails", model(ordinary=half), price=1)  # 3, and a review
    team.edit(policy={"min_pass_rate": 0.5, "route": "cheapest"})
    assert team.run().json()["warnings"][-1]["code"] == "route_unranked"
    team.test()
    assert team.gated().json()["provider"] == "fails"
    assert team.run("--review-cost-usd", "0.01").json()["provider"] == "steady"
    assert team.gated("--route", "listed").json()["provider"] == "unpriced"


def test_fastest_orders_by_median_latency(team):
    team.host("slow", model(ordinary=Answer(VALID, delay=1.5)))
    team.host("quick")
    team.test("--concurrency", "18")
    assert team.gated("--route", "fastest").json()["provider"] == "quick"


def test_weights_split_traffic_among_the_qualified(team):
    for name in ["old", "new", "spare"]:
        team.host(name)
    team.host("bad", INVALID)
    team.test(expect=1)
    weights = {"spare/m": 0, "old/m": 3, "new/m": 1, "bad/m": 100}
    team.edit(models=[{"model": name, "weight": weight} for name, weight in weights.items()])
    shares = Counter(result["provider"] for result in batch(team, 400, "--qualified-only")[1])
    assert set(shares) == {"old", "new"}
    assert 95 <= shares["new"] <= 105  # wherever the sequence starts
    team.edit(models=[{"model": "old/m", "weight": -1}])
    assert "weight" in team.run(expect=2).stderr


def test_another_response_model_flags_the_record(team):
    def upgraded(request):
        response = render(request, Answer(VALID))
        response.body["model"] = "m-2027"
        return response

    host = team.host("a")
    team.test()
    assert (team.gated().json()["warnings"], team.matrix()[0]["answering_as"]) == ([], None)
    host.reply(upgraded)
    assert [w["code"] for w in team.gated().json()["warnings"]] == ["response_model_changed"]
    assert "now answers as m-2027" in team.tenon("matrix", expect=0).stdout
    assert "flagged (now answers as m-2027)" in team.tenon("doctor", team.path).stdout


def test_an_export_qualifies_another_machine_but_never_undoes_a_later_test(team, store):
    host = team.host("a")
    team.tenon.env["TENON_STORE"] = team.tenon.home / "laptop.db"
    team.test()
    exported = team.tenon("matrix", "export", expect=0).stdout
    assert str(team.tenon.home) not in exported
    saved = team.tenon.write("matrix.json", "\ufeff" + exported.replace("\n", "\r\n"))
    team.tenon.env["TENON_STORE"] = store.location
    team.gated(expect=2)
    assert team.tenon("matrix", "import", saved, expect=0).stdout == "imported 1 of 1 records\n"
    team.gated()
    assert team.tenon("matrix", "export", expect=0).stdout == exported
    assert [team.matrix(*given)[0]["freshness"] for given in [(), [team.path]]] == [
        "unchecked",
        "fresh",
    ]

    host.reply(INVALID)
    team.test(expect=1)
    assert team.tenon("matrix", "import", saved, "--json").json() == {"imported": 0, "kept": 1}
    team.gated(expect=2)
    team.tenon("matrix", "remove", expect=2)
    assert team.tenon("matrix", "remove", "--workflow", "triage").stdout == "removed 1 record\n"


def test_a_reformatted_export_is_still_of_the_same_test(team, store):
    host = team.host("a")
    team.edit(params={"temperature": 0.0, "seed": 1})
    team.test()
    [record] = json.loads(team.tenon("matrix", "export", expect=0).stdout)
    record["params"]["temperature"] = 0
    for time, imported in [
        ("2020-01-31", 0),
        ("2090-01-31T09:30:00Z", 1),
        ("2090-01-31T10:30:00.000000+01:00", 0),
        ("2090-01-31T04:31:00-05:00", 1),
    ]:
        team.tenon.write("m.json", json.dumps([record | {"tested_at": time}], sort_keys=True))
        assert team.tenon("matrix", "import", "m.json", "--json").json()["imported"] == imported
    host.reply(INVALID)
    team.test(expect=1)
    assert [record["state"] for record in team.matrix()] == ["failed"]
    team.gated(expect=2)


def test_each_entry_of_a_model_is_tested_with_its_own_parameters(team):
    host = team.host("a", model(ordinary=lambda r: VALID if r.body["seed"] == 2 else INVALID))
    team.edit(models=[{"model": "a/m", "params": {"seed": seed}} for seed in (1, 2, 2)])
    results = team.tenon("test", team.path, "--json", expect=1).json()
    assert [result["verdict"] for result in results] == ["failed", "qualified"]
    assert sorted(record["state"] for record in team.matrix()) == ["failed", "qualified"]
    host.requests.clear()
    team.gated()
    assert [request.body["seed"] for request in host.requests] == [2]


def test_a_bad_import_names_the_place_and_adds_nothing(team):
    team.host("a")
    team.test()
    [good] = team.tenon("matrix", "export", expect=0).json()
    team.tenon.env["TENON_STORE"] += ".other"
    for content, cause in [
        ([good, good | {"passed": 5}], '"passed" must be'),
        ([good, good | {"tested_at": "today"}], '"tested_at" must be'),
        ([good, good | {"format": 2}], "upgrade tenon"),
        ([good, 7], "not a record"),
        (good, "a list of records"),
        ("[\n<<<<<<< HEAD", "m.json:2:1"),
    ]:
        team.tenon.write("m.json", content)
        assert cause in team.tenon("matrix", "import", "m.json", expect=2).stderr
    assert team.matrix() == []


def running_batch(team, rows):
    host = team.host("a")
    team.test()
    host.reply(Answer(VALID, delay=0.05))
    host.requests.clear()
    source = team.tenon.write("rows.jsonl", '{"input": "Help."}\n' * rows)
    options = ["-o", "out.jsonl", "--concurrency", "1", "--qualified-only"]
    process = team.tenon.start("batch", team.path, source, *options)
    host.wait_for(2)
    return process


def test_a_running_client_notices_that_a_record_is_gone(team):
    process = running_batch(team, 1000)
    team.tenon("matrix", "remove", "--workflow", "triage", expect=0)
    done = team.tenon.wait(process)
    assert (done.returncode, "a/m is untested" in done.stderr) == (2, True)


def test_a_running_client_outlasts_a_matrix_that_cannot_be_read(team):
    process = running_batch(team, 110)  # past the five seconds for which its copy is trusted
    SqliteStore(team.tenon.store).sql("DROP TABLE matrix")
    assert team.tenon.wait(process).returncode == 0
    assert "matrix cannot be read" in team.gated(expect=2).stderr
