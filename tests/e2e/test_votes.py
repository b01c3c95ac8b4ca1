"""Confidence from votes: several calls at once, under one budget."""

import pytest

from support import Answer, Call, Hangup, Raw
from support.asker import closed, codes, kinds
from test_confidence import CITY, LARGE, SMALL, city, fields, score

OSLO, ROME = {"city": "Oslo", "size": 7}, {"city": "Rome", "size": 7}
THIRD = 1 / 3


def vote(ask, *replies, **more):
    replies = [r if isinstance(r, Answer | Raw | Hangup) else Answer(r) for r in replies]
    return score(ask, *replies, **{"method": "votes"} | more)


@pytest.mark.parametrize("flags", [[], ["--stream"]])
@pytest.mark.parametrize("order", [(ROME, OSLO, OSLO), (OSLO, OSLO, ROME)])
def test_the_majority_wins_and_every_vote_is_billed(ask, order, flags):
    result = vote(ask, *order, flags=flags)
    assert result["parsed_output"] == OSLO
    assert result["confidence"]["method"] == "votes"
    assert fields(result) == {"/city": 2 * THIRD, "/size": 1}
    assert kinds(result) == ["first", "vote", "vote"]
    assert result["usage"]["input_tokens"] == 300
    assert result["cost_usd"] == pytest.approx(3 * result["attempts"][0]["cost_usd"])


def test_the_winner_is_never_a_blend(ask):
    schema = closed(a={"type": "integer"}, b={"type": "integer"}, c={"type": "integer"})
    answers = [dict(zip("abc", v, strict=True)) for v in ((0, 1, 1), (1, 0, 1), (1, 1, 0))]
    result = vote(ask, *answers, schema=schema)
    assert result["parsed_output"] in answers
    assert result["confidence"]["score"] == pytest.approx(THIRD)


def test_values_are_compared_as_the_scorer_compares_them(ask):
    schema = closed(
        name={"type": "string"},
        total={"type": "number", "x-tenon-match": {"tolerance": 0.1}},
        tags={"type": "array", "items": {"type": "string"}, "x-tenon-match": "unordered"},
        why={"type": "string", "x-tenon-match": "ignore"},
    )
    one = {"name": "Acme  Ltd", "total": 1.0, "tags": ["a", "b"], "why": "x"}
    other = {"name": "ACME ltd", "total": 1.05, "tags": ["b", "a"], "why": "y"}
    result = vote(ask, one, other, other, schema=schema)
    assert fields(result) == {"/name": 1, "/total": 1, "/tags/0": 1, "/tags/1": 1}


def test_what_the_winner_lacks_counts_against_it(ask):
    schema = closed(tags={"type": "array", "items": {"type": "string"}}, note={"type": "string"})
    schema["required"].remove("note")
    short = {"tags": ["b"]}
    result = vote(ask, {"tags": ["a", "b"], "note": "n"}, short, short, schema=schema)
    assert result["parsed_output"] == short
    assert fields(result) == {"/tags/0": 1, "/tags": 2 * THIRD, "/note": 2 * THIRD}


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize(
    "failure",
    [Answer({"city": 1}), Raw("down", status=500), Hangup(), Answer("No.", finish="refusal")],
)
def test_a_failed_vote_counts_against_the_answer(ask, failure, place):
    replies = [OSLO, OSLO]
    replies.insert(place, failure)
    result = vote(ask, *replies, flags=["--retries", "0"])
    assert (result["status"], result["repair_count"]) == ("ok", 0)
    assert fields(result) == {"/city": 2 * THIRD, "/size": 2 * THIRD}


def test_a_vote_is_retried(ask):
    result = vote(ask, OSLO, Raw("busy", status=503, headers={"retry-after": "0"}), OSLO)
    assert (result["confidence"]["score"], kinds(result).count("retry")) == (1, 1)


def test_a_repair_is_one_vote_and_is_not_made_in_vain(ask):
    result = vote(ask, {}, {}, {}, OSLO)
    assert kinds(result) == ["first", "vote", "vote", "repair"]
    assert result["confidence"]["score"] == pytest.approx(THIRD)
    strict = vote(ask, {}, {}, {}, OSLO, flags=["--min-confidence", "0.5"])
    assert (strict["status"], strict["repair_count"]) == ("invalid", 0)


def test_a_rule_that_stops_is_not_outvoted(ask):
    rules = [{"check": "output.city != 'Rome'", "repairable": False}]
    result = vote(ask, OSLO, ROME, OSLO, rules=rules, models=[SMALL, LARGE])
    assert (codes(result["errors"]), len(result["attempts"])) == (["semantic_rule_failed"], 3)


def test_split_votes_go_to_the_next_model(ask):
    flags = ["--min-confidence", "0.9"]
    result = vote(ask, OSLO, ROME, ROME, OSLO, models=[SMALL, LARGE], flags=flags)
    assert (result["model"], result["parsed_output"]) == ("gpt-4o", OSLO)
    assert kinds(result) == ["first", "vote", "vote", "fallback", "vote", "vote"]
    assert [c for a in result["attempts"] for c in codes(a["errors"])] == ["low_confidence"]


def test_retries_leave_the_next_model_its_votes(ask):
    down = Raw("busy", status=503)
    result = vote(ask, down, down, down, OSLO, models=[SMALL, LARGE])
    assert (result["model"], result["confidence"]["score"]) == ("gpt-4o", 1)


def test_votes_that_max_calls_forbids_count_against_the_answer(ask):
    result = vote(ask, OSLO, flags=["--votes", "4", "--max-calls", "2"])
    assert (result["confidence"]["score"], len(result["attempts"])) == (0.5, 2)
    assert "only 2 of the 4 votes" in result["warnings"][0]["message"]


def test_a_slow_vote_ends_with_the_deadline(ask):
    result = vote(ask, Answer(OSLO, delay=60), OSLO, flags=["--timeout-seconds", "3"])
    assert result["confidence"]["score"] == pytest.approx(2 * THIRD)


@pytest.mark.parametrize(
    ("params", "warns"), [({"temperature": 0}, True), ({"seed": 1}, True), ({"top_p": 1}, False)]
)
def test_votes_warn_when_they_cannot_differ(ask, params, warns):
    result = vote(ask, OSLO, params=params)
    assert codes(result["warnings"]).count("votes_not_independent") == warns


@pytest.mark.parametrize(
    ("model", "mode"),
    [("anthropic/claude-haiku-5-5", "schema"), ("openai/gpt-6-luna", "json"), (SMALL, "tool")],
)
def test_auto_takes_votes_where_there_are_no_log_probabilities(ask, provider, model, mode):
    result = vote(ask, OSLO, method="auto", models=[model], mode=mode)
    assert (result["confidence"]["method"], kinds(result)) == ("votes", ["first", "vote", "vote"])
    assert not any(request.wants_logprobs for request in provider.requests)


def test_auto_takes_votes_when_the_host_omits_or_rejects_them(ask):
    for first in (ROME, city(text='{"city":"Rome","size":7}')):
        result = vote(ask, first, OSLO, method="auto")
        assert (result["parsed_output"], kinds(result)) == (OSLO, ["first", "vote", "vote"])
    rejection = Raw({"message": "Logprobs are not enabled for this model"}, status=400)
    result = vote(ask, rejection, OSLO, method="auto")
    assert kinds(result) == ["first", "adapt", "vote", "vote"]
    assert result["confidence"]["score"] == 1


@pytest.mark.parametrize("order", [(ROME, OSLO, OSLO), (OSLO, ROME, OSLO), (OSLO, OSLO, ROME)])
def test_a_stream_ends_with_the_winners_values(ask, order):
    flags = ["--stream", "--json", "--confidence", "votes"]
    *events, result = ask.run(*map(Answer, order), schema=CITY, flags=flags).lines()
    shown = []
    for event in events:
        shown = [] if event["event"] == "restart" else [*shown, (event["path"], event["value"])]
    assert shown == [("/city", "Oslo"), ("/size", 7)]
    assert result["parsed_output"] == OSLO


def test_with_tools_only_the_final_answer_is_voted_on(ask):
    tools = [{"name": "look_up", "parameters": closed(city={"type": "string"})}]
    settings = {"tools": tools, "mode": "auto", "flags": ["--min-confidence", "0.6"]}
    calling = Answer(calls=[Call("look_up", {"city": "Oslo"})])
    turn = vote(ask, calling, **settings)
    assert (turn["status"], turn["confidence"], kinds(turn)) == ("ok", None, ["first"])
    final = vote(ask, Answer(OSLO, tool=False), calling, Answer(OSLO, tool=False), **settings)
    assert (final["parsed_output"], final["tool_calls"]) == (OSLO, None)
    assert final["confidence"]["score"] == pytest.approx(2 * THIRD)


def test_plain_text_is_not_scored(tenon, provider):
    provider.reply("Hello.")
    policy = {"confidence": "votes", "min_confidence": 0.9}
    path = tenon.write("chat.json", {"output": "text", "policy": policy, "models": [SMALL]})
    result = tenon("run", path, "--base-url", provider.url, "--json", stdin="Hi.", expect=0).json()
    assert (result["confidence"], len(provider.requests)) == (None, 1)
