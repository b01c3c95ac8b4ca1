"""Doubtful answers in the queue, reports and metrics, and votes through each front."""

import json
import threading
from dataclasses import dataclass

import pydantic
import pytest

from support import Answer, Hangup, Raw
from support.asker import closed
from support.evaluator import Evaluator
from support.gateway import contract, eventually
from test_confidence import CITY, LARGE, SMALL, city, score
from test_votes import OSLO, ROME, vote


def together(*replies):
    """Each reply is sent only once all the calls have arrived."""
    arrived = threading.Barrier(len(replies), timeout=20)
    return [lambda _, reply=reply: (arrived.wait(), reply)[1] for reply in replies]


def voting(**policy):
    return contract(schema=CITY, policy={"confidence": "votes", "mode": "json"} | policy)


def test_the_case_keeps_the_doubtful_answer_and_its_scores(ask, tenon):
    flags = ["--min-confidence", "0.85", "--on-failure", "review"]
    result = score(ask, city(), flags=flags)
    assert (result["parsed_output"], result["confidence"]["score"]) == (None, 0.8)
    case = json.loads(tenon("queue", "show", result["review_id"], "--json", expect=0).stdout)
    (reply,) = case["replies"]
    assert (case["failure_type"], reply["doubtful_output"]) == ("low_confidence", OSLO)
    assert reply["confidence"]["fields"] == {"/city": 0.9, "/size": 0.8}
    assert '"/city": 0.9' in tenon("queue", "show", result["review_id"], expect=0).stdout


def test_a_doubtful_answer_is_not_cached_as_degraded_text(ask):
    policy = {"min_confidence": 0.85, "on_failure": "degrade", "cache_seconds": 60}
    policy |= {"confidence": "logprobs"}
    assert score(ask, city(), policy=policy)["degraded"]
    assert score(ask, city(size=0.9), policy=policy)["parsed_output"] == OSLO


def test_a_contract_test_misses_on_a_rule_or_evidence_but_not_on_a_score(tenon, provider):
    schema = closed(city={"type": "string", "x-tenon-evidence": True}, size={"type": "integer"})
    tests = [{"name": text, "input": text} for text in ("Oslo 7", "Rome 7", "Oslo 8")]
    rules = [{"name": "seven", "check": "input.contains('7')", "on_fail": "next_model"}]
    policy = {"confidence": "logprobs", "min_confidence": 0.99}
    path = tenon.write("c.json", contract(schema=schema, policy=policy, rules=rules, tests=tests))
    provider.reply(city())
    done = tenon("test", path, "-m", SMALL, "--base-url", provider.url, "--runs", "1", expect=1)
    rows = [line for line in done.stdout.splitlines() if line.startswith("tests ")]
    assert "passed" in rows[0]
    assert '/city: "Oslo" is not in the input' in rows[1]
    assert "rule seven failed" in rows[2]


def test_eval_holds_a_threshold_against_resumed_results(tenon, provider):
    evaluator = Evaluator(tenon, provider)
    evaluator.contract(CITY, policy={"confidence": "logprobs"})
    evaluator.labels(OSLO)
    provider.reply(city())
    for least, right in (("0.5", 1), ("0.85", 0)):
        (entry,) = evaluator.run("-o", "out.jsonl", "--min-confidence", least, "--json").json()
        assert (entry["right"], len(provider.requests)) == (right, 1)


def test_a_report_counts_doubt_apart_from_malformed_answers(ask, tenon):
    both = {"models": [SMALL, LARGE], "version": "1"}
    strict = ["--min-confidence", "0.85"]
    vote(ask, ROME, ROME, OSLO, OSLO, flags=strict, **both)
    score(ask, city(), flags=strict, **both)
    score(ask, Answer({}), flags=["--repair", "0"], **both)
    rules = [{"check": "output.size < 5", "on_fail": "next_model"}]
    score(ask, city(), city(value="3"), rules=rules, **both)
    (workflow,) = json.loads(tenon("report", "--json", expect=0).stdout)["workflows"]
    large, small = workflow["models"]
    assert small["doubts"] == {"low_confidence": 2, "not_in_input": 0, "rule": 1}
    rates = ("first_pass_valid_rate", "valid_rate", "doubt_rate", "invalid_rate")
    assert [small[key] for key in rates] == [0, 0, 0.75, 0.25]
    assert [large[key] for key in rates] == [0.5, 0.5, 0.25, 0.25]
    assert [workflow[key] for key in rates] == [0, 0.5, 0.25, 0.25]
    assert "DOUBT" in tenon("report", expect=0).stdout
    assert "<th>Doubt</th>" in tenon("report", "--html", "-", expect=0).stdout


def test_the_command_line_says_why_it_fell_back(ask):
    flags = ["--confidence", "votes", "--min-confidence", "1"]
    done = ask.run(ROME, ROME, OSLO, schema=CITY, models=[SMALL, LARGE], flags=flags)
    assert "/city: the confidence is 0.666666667, and min_confidence is 1" in done.stderr


def test_a_contract_test_takes_no_votes_and_holds_no_threshold(tenon, provider):
    provider.reply(OSLO)
    document = voting(min_confidence=0.9, min_samples=2) | {"tests": [{"input": "Oslo, 7"}]}
    tenon("test", tenon.write("c.json", document), "--base-url", provider.url)
    rows = tenon("log", "--json", expect=0).lines()
    assert "low_confidence" not in json.dumps(rows, default=str)
    assert {attempt["kind"] for row in rows for attempt in row["attempts"]} == {"first"}


def test_the_gateway_makes_votes_at_once_and_counts_doubt(serve, provider):
    gateway = serve(contracts=[voting(min_confidence=0.9)])
    provider.reply(*together(OSLO, OSLO, OSLO))
    assert gateway.run().json()["confidence"]["score"] == 1
    provider.reply(*together(OSLO, ROME, OSLO))
    assert gateway.run().json()["errors"][0]["code"] == "low_confidence"
    assert gateway.metric("tenon_calls_total") == 6
    assert gateway.metric("tenon_doubts_total") == 1


@pytest.mark.threads
def test_large_votes_are_judged_off_the_gateways_loop(serve, provider):
    word = {"type": "string", "pattern": "^[a-z]+$", "maxLength": 9}
    schema = closed(items={"type": "array", "items": word, "maxItems": 4000})
    large = {"items": ["word"] * 4000}
    gateway = serve(contracts=[voting(votes=5) | {"schema": schema}])
    for _ in range(3):
        provider.reply(*together(large, large, Hangup(), large, large))
        result = gateway.run().json()
        assert (float(result["confidence"]["score"]), result["parsed_output"]) == (0.8, large)


def test_a_client_that_leaves_cancels_the_votes(serve, provider, tenon):
    gateway = serve(contracts=[voting()])
    provider.reply(Answer(OSLO, delay=60))
    connection = gateway.open("/v1/contracts/place/run", {"input": "?"})
    provider.wait_for(3)
    connection.close()
    (row,) = eventually(lambda: tenon("log", "--json", expect=0).lines())
    assert row["status"] == "cancelled"


@pytest.mark.threads
def test_pythons_rules_judge_each_vote_in_turn(py, provider):
    seen = []

    def not_rome(output):
        seen.append(output["city"])
        return "not Rome" if output["city"] == "Rome" else None

    provider.reply(*together(ROME, OSLO, Hangup(), ROME, OSLO))
    result = py.run(CITY, "?", rules=[not_rome], confidence="votes", votes=5, retries=0)
    assert (result.output, result.confidence["score"]) == (OSLO, 0.4)
    assert sorted(seen) == ["Oslo", "Oslo", "Rome", "Rome"]


def test_a_python_rule_that_raises_cancels_the_votes_and_logs_those_made(py, provider, tenon):
    seen = []

    def fails_third(output):
        seen.append(output)
        if len(seen) == 3:
            raise KeyError("a bug in the rule")

    provider.reply(*together(OSLO, OSLO, OSLO))
    with pytest.raises(KeyError):
        py.run(CITY, "?", rules=[fails_third], confidence="votes")
    (row,) = eventually(lambda: tenon("log", "--json", expect=0).lines())
    assert (row["status"], len(row["attempts"]), row["input_tokens"]) == ("cancelled", 2, 200)


def test_a_python_type_is_built_from_the_vote_that_won(py, provider):
    @dataclass
    class Place:
        city: str
        size: int

    provider.reply(ROME, OSLO)
    assert py.run(Place, "?", confidence="votes").output == Place("Oslo", 7)


def test_a_value_that_the_input_lacks_is_a_doubt(ask):
    schema = closed(city={"type": "string", "x-tenon-evidence": True})
    result = ask({"city": "Rome"}, {"city": 1}, schema=schema, stdin="To Oslo.")
    assert [attempt.get("doubt") for attempt in result["attempts"]] == ["not_in_input", None]


def test_spans_have_the_score_and_the_doubt(ask, tenon, make_provider):
    collector = make_provider()
    collector.routes["/v1/traces"] = Raw({})
    tenon.env |= {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        "TENON_TRACE_WAIT_MS": "20000",
    }
    score(ask, city(), flags=["--min-confidence", "0.85"])
    spans = collector.other_requests[0].body["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert len(spans) == 2
    for span in spans:
        found = {each["key"]: each["value"] for each in span["attributes"]}
        assert float(found["tenon.confidence"]["doubleValue"]) == 0.8
        assert found["tenon.doubt"] == {"stringValue": "low_confidence"}


def test_a_type_that_objects_to_a_later_equal_vote_leaves_the_first_its_value(py, provider):
    seen = []

    class Place(pydantic.BaseModel):
        city: str

        @pydantic.field_validator("city")
        @classmethod
        def is_new(cls, city):
            assert city not in seen
            seen.append(city)
            return city

    provider.reply({"city": "Oslo"})
    assert isinstance(py.run(Place, "?", confidence="votes").output, Place)


def test_the_chat_route_gives_the_score(serve, provider):
    provider.reply(OSLO)
    response = serve(contracts=[voting()]).chat("place", schema=None)
    assert response.json()["tenon"]["confidence"]["score"] == 1
