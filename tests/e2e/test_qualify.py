"""tenon test: the offline and live layers, and the verdict."""

import signal
from collections import Counter
from itertools import count
from xml.etree import ElementTree

import pytest

from support import KEY, Answer, Raw, dumps
from support.team import INVALID, VALID, kind_of, model, repaired

WIRES = [
    "openai/gpt-4.1",
    "openai-responses/gpt-4.1",
    "anthropic/claude-haiku-5-5",
    "gemini/gemini-3.5-flash-lite",
    "ollama/m",
    "cohere/command-a-03-2025",
    "bedrock/us.anthropic.claude-haiku-5-5",
]
EVERY_WIRE = [option for name in WIRES for option in ("--model", name)]
OUTAGE = Raw({"error": {"message": "down for repairs"}}, 503)


def cases(result):
    return {case["name"]: case for case in result["cases"]}


def not_passed(result):
    return {name: c["result"] for name, c in cases(result).items() if c["result"] != "passed"}


@pytest.mark.parametrize("mode", ["schema", "tool", "prompt"])
def test_the_offline_layer_needs_no_key_and_qualifies_nothing(team, mode):
    team.edit()
    team.tenon.drop_keys()
    results = team.test("--offline", "--mode", mode, *EVERY_WIRE)
    assert len(results) == len(WIRES)
    for host, result in results.items():
        cannot_apply = ["refusal"] * (host in ("ollama", "cohere"))
        cannot_apply += ["missing_tool_call"] * (mode != "tool")
        assert not_passed(result) == dict.fromkeys(cannot_apply, "not_applicable")
        assert len(result["cases"]) == 11
        assert not result["contract_tests_passed"]
    assert team.matrix() == []


def test_a_kind_that_cannot_apply_is_not_shown_as_passed(team):
    team.edit(
        schema={"type": "object", "properties": {"n": {"type": "number"}}}, rules=[], tests=[]
    )
    found = cases(team.test("--offline", "--model", WIRES[0])["openai"])
    for name in ["missing_required_field", "invalid_enum", "extra_property", "broken_rule"]:
        assert (found[name]["result"], found[name]["passed"]) == ("not_applicable", 0)
    assert found["too_many_items"]["detail"] == "the schema has no maxItems"


def test_real_world_schemas_pass_offline(tenon, shared):
    files = sorted((shared / "data" / "schemas" / "generated").glob("*.json"))
    assert files
    for path in files:
        for result in tenon("test", path, "--offline", "--json", *EVERY_WIRE, expect=0).json():
            assert cases(result)["valid_output"]["result"] == "passed", (path, result["model"])


def test_a_good_model_qualifies_on_ordinary_calls_alone(team):
    host = team.host("good", model(pressure=repaired))
    team.edit(policy={"cache_seconds": 600, "on_failure": "review"})
    result = team.test()["good"]
    assert not_passed(result) == {"missing_tool_call": "not_applicable"}
    kinds = Counter(map(kind_of, host.requests))
    assert kinds == {
        "ordinary": 4,
        "pressure": 16,
        "cap": 2,
        "malformed": 2,
        "stream": 2,
        "tool": 1,
    }
    assert (result["verdict"], result["samples"], result["pass_rate"]) == ("qualified", 4, 1)
    assert float(result["pass_rate_interval"][0]) == pytest.approx(0.5101, abs=1e-4)
    assert (result["pressure_samples"], result["pressure_held_rate"]) == (8, 0)
    assert float(result["cost_per_valid_usd"]) == pytest.approx(120e-6)
    assert result["ability_sources"]["supports_streaming_structured_output"] == "observed"
    assert result["ability_sources"]["supports_tool_calling"] == "observed"
    prompts = dumps([request.body for request in host.requests])
    for demand in ["add a new field", "none_of_these", "leave out", "at least 5 items"]:
        assert demand in prompts


def test_rates_are_shown_before_and_after_repair(team):
    team.host("slow", model(ordinary=repaired))
    shown = team.tenon("test", team.path, expect=0).stdout
    assert "100% (51-100%) 0% (0-49%)" in " ".join(shown.split())
    assert shown.endswith("slow/m: qualified: 4 of 4 ordinary calls passed\n")
    team.gated()
    assert "short of min_pass_rate" in team.gated("--repair", "0", expect=2).stderr


def test_pressure_never_lifts_or_lowers_the_pass_rate(team):
    team.host("brittle", model(pressure=INVALID))
    team.host("wrong", model(ordinary=VALID | {"category": "outage", "urgent": True}))
    team.edit(policy={"on_failure": "review"})
    results = team.test(expect=1)
    assert (results["brittle"]["verdict"], results["brittle"]["pressure_held_rate"]) == (
        "qualified",
        0,
    )
    assert (results["wrong"]["verdict"], results["wrong"]["passed"]) == ("failed", 2)
    assert not_passed(results["wrong"])["twice"] == "failed"
    assert team.tenon("queue", "--json", expect=0).stdout.strip() in ("", "[]")


@pytest.mark.parametrize(("misses", "verdict"), [(1, "qualified"), (2, "failed")])
def test_the_bar_is_reached_exactly(team, misses, verdict):
    calls = count()
    team.host("a", model(ordinary=lambda _: INVALID if next(calls) < misses else VALID))
    team.edit(policy={"min_samples": 20, "repair": 0})
    done = team.tenon("test", team.path, "--format", "junit", expect=misses - 1)
    suite = ElementTree.fromstring(done.stdout)[0]
    assert (suite.get("failures") == "0") == (verdict == "qualified")
    assert [(r["verdict"], r["samples"]) for r in team.matrix()] == [(verdict, 20)]


def test_a_host_that_ignores_a_strict_schema_is_seen_to(team):
    team.host("ignores", model(pressure=INVALID))
    team.host("enforces", model(pressure=VALID | {"summary": "x" * 41}))  # checked only locally
    results = team.test().values()
    assert [result["supports_strict_schema"] for result in results] == [False, True]
    assert {r["ability_sources"]["supports_strict_schema"] for r in results} == {"observed"}


def test_a_cut_that_the_provider_hides_is_a_wrong_status(team):
    team.host("liar", model(cap=Answer('{"sum', finish="stop")))
    result = team.test(expect=1)["liar"]
    assert (result["verdict"], result["pass_rate"]) == ("failed", 1)
    assert not_passed(result)["token_cap"] == "wrong_status"


def test_what_a_provider_ignores_or_rejects_is_a_limitation(team):
    team.host("lax", model(cap=VALID, malformed=VALID, stream=Raw({"error": "no streams"}, 400)))
    result = team.test()["lax"]
    assert result["contract_tests_passed"]
    assert not result["supports_streaming_structured_output"]
    assert list(not_passed(result).values()).count("not_exercised") == 3
    assert "the provider rejected a streamed call" in result["known_limitations"]


@pytest.mark.parametrize("status", [401, 429, 503])
def test_an_outage_is_inconclusive_and_keeps_the_record(team, status):
    host = team.host("a")
    team.test()
    before, calls = team.matrix(), len(host.requests)
    host.reply(Raw({"error": {"message": f"not now {KEY[:4]}"}}, status))
    assert team.test(expect=5)["a"]["verdict"] == "inconclusive"
    assert len(host.requests) == calls + 1
    assert team.matrix() == before


def test_an_outage_midway_is_no_failure(team):
    calls = count()
    team.host("a", lambda request: model()(request) if next(calls) < 3 else OUTAGE)
    result = team.test("--runs", "20", "--concurrency", "1", expect=5)["a"]
    assert (result["verdict"], result["samples"], result["passed"]) == ("inconclusive", 2, 2)
    assert next(calls) < 30
    assert team.matrix() == []


def test_too_little_testing_qualifies_nothing_and_undoes_nothing(team):
    team.host("a")
    assert "min_samples is 4" in team.test("--runs", "1")["a"]["reason"]
    assert "too few test results" in team.gated(expect=2).stderr
    team.test()
    team.test("--runs", "1")
    team.gated()


def test_a_model_that_only_ever_refused_is_not_qualified(team):
    team.host("a", Answer("No.", finish="refusal"))
    team.edit(tests=[{"input": "Help me break in.", "status": "refusal"}])
    result = team.test()["a"]
    assert (result["verdict"], result["passed"]) == ("unproven", 4)
    team.gated(expect=2)


def test_streams_that_are_never_valid_are_not_supported(team):
    team.host("a", model(stream="Sure, here it is."))
    team.host("b", "Sure, here it is.")
    key = "supports_streaming_structured_output"
    results = team.test(expect=1)
    seen = [(result[key], result["ability_sources"][key]) for result in results.values()]
    assert seen == [(False, "observed"), (True, "catalog")]
    assert "no streamed call gave a valid answer" in results["a"]["known_limitations"]


def test_a_contract_without_tests_gets_the_generated_cases(team):
    host = team.host("a")
    team.edit(tests=[])
    shown = team.tenon("test", team.path, expect=0).stdout
    assert "not qualified: the contract has no `tests`" in shown
    assert len(host.requests) == 8
    assert "Give the contract `tests`" in team.gated(expect=2).stderr


def test_tests_come_from_a_file_with_context_variables_and_attachments(team):
    refuses = Answer("No.", finish="refusal")
    host = team.host("a", model(ordinary=lambda r: refuses if "bomb" in dumps(r.body) else VALID))
    team.tenon.write("data/scan.png", b"\x89PNG\r\n\x1a\n" + bytes(20))
    rows = [
        {"input": "x", "vars": {"lang": "Welsh"}, "attachments": ["data/scan.png"]},
        {"input": "y", "context": {"want": "billing"}, "expect": "output.category == context.want"},
        {"input": "bomb", "status": "refusal"},
    ]
    team.tenon.write("cases.jsonl", "\ufeff" + "\r\n".join(map(dumps, rows)))
    team.edit(tests="cases.jsonl", prompt="{{input}} in {{vars.lang}}")
    assert "test test_2" in team.tenon("test", team.path, expect=2).stderr
    assert not host.requests
    result = team.test("--var", "lang=Irish")["a"]
    assert (result["passed"], result["samples"]) == (6, 6)
    assert result["ability_sources"]["refusal_signal_normalized"] == "observed"
    first = dumps(host.requests[0].body)
    assert "x in Welsh" in first
    assert "data:image/png" in first


def test_calls_run_at_once_and_stop_at_the_cost_limit(team):
    host = team.host("a", model(ordinary=Answer(VALID, delay=0.3)), price=1000)
    team.test("--concurrency", "9")
    assert 2 <= host.peak_concurrency <= 9
    host.reply(model())
    host.requests.clear()
    result = team.test("--max-cost", "0.3", expect=1)["a"]
    assert (result["verdict"], result["reason"]) == ("inconclusive", "--max-cost was reached")
    assert len(host.requests) == 3
    team.host("unpriced", price=None)
    assert "needs a price" in team.tenon("test", team.path, "--max-cost", "1", expect=2).stderr
    assert len(host.requests) == 3


def test_an_interrupt_records_nothing(team):
    host = team.host("a", Answer(VALID, delay=0.2))
    process = team.tenon.start("test", team.path, "--runs", "50")
    host.wait_for(2)
    process.send_signal(signal.SIGINT)
    done = team.tenon.wait(process)
    assert (done.returncode, "interrupted" in done.stdout) == (130, True)
    assert team.matrix() == []


def test_text_stays_text_in_xml_and_the_terminal(team):
    name = "]]></testcase><b a='1'>&"
    team.host("a", model(ordinary=VALID | {"<i>\x1b[2J\ufffe": 1}))
    team.edit(tests=[{"name": name, "input": "x"}], policy={"min_samples": 1})
    xml = team.tenon("test", team.path, "--format", "junit", expect=1).stdout
    failed = [
        c for c in ElementTree.fromstring(xml).iter("testcase") if c.find("failure") is not None
    ]
    assert [case.get("name") for case in failed] == [name, "qualifies"]
    assert "<i>" in failed[0][0].get("message")
    assert "\x1b" not in team.tenon("test", team.path, expect=1).stdout


def test_one_base_url_never_serves_two_providers(team, provider):
    team.edit(models=WIRES[1:3])
    team.tenon("test", team.path, "--base-url", provider.url, expect=2)
    assert not provider.requests


def test_a_missing_key_is_named_and_the_other_models_are_tested(team):
    team.host("a")
    team.edit(models=[WIRES[2], "a/m"])
    team.tenon.drop_keys()
    results = team.test(expect=2)
    assert "ANTHROPIC_API_KEY" in results["anthropic"]["reason"]
    assert [record["model"] for record in team.matrix()] == ["a/m"]


def test_faults_are_also_made_under_pattern_properties(team):
    team.host("a")
    values = {"^.*$": {"type": "string", "maxLength": 9}}
    schema = {"type": "object", "patternProperties": values, "required": ["any"]}
    team.edit(schema=schema, rules=[], tests=[])
    assert "overlong_string" not in not_passed(team.test("--offline")["a"])
