"""Confidence from log-probabilities, and what a threshold does with it."""

import json
import random
from itertools import pairwise
from math import exp, log

import pytest

from support import Answer, Raw
from support.asker import closed, codes

SMALL, LARGE = "openai/gpt-4o-mini", "openai/gpt-4o"
FORCED = -15.0  # what keys and punctuation score before a grammar's mask


CITY = closed(city={"type": "string", "maxLength": 40}, size={"type": "integer"})


def spoken(*tokens, text=None, before=(), after=()):
    """An answer of these tokens. A pair has its probability, and a bare token is a forced one."""
    pairs = [(t[0], log(t[1])) if isinstance(t, tuple) else (t, FORCED) for t in tokens]
    joined = b"".join(t if isinstance(t, bytes) else t.encode() for t, _ in pairs)
    extra = [[(token, FORCED) for token in part] for part in (before, after)]
    return Answer(text or joined.decode(), logprobs=extra[0] + pairs + extra[1])


def city(name=0.9, size=0.8, value="7", **more):
    return spoken('{"', "city", '":"', ("Oslo", name), '",', '"size":', (value, size), "}", **more)


def score(ask, *replies, method="logprobs", schema=CITY, models=(SMALL,), flags=(), **more):
    flags = ["--confidence", method, *flags]
    result = ask(*replies, schema=schema, models=models, flags=flags, **more)
    return json.loads(json.dumps(result, default=float))


def fields(result):
    return pytest.approx(result["confidence"]["fields"], abs=1e-8)


def test_confidence_is_off_unless_it_is_asked_for(ask, provider):
    result = ask(city(), schema=CITY, models=[SMALL])
    assert result["confidence"] is None
    assert not provider.requests[0].wants_logprobs


@pytest.mark.parametrize("flags", [[], ["--stream"]])
@pytest.mark.parametrize(
    "model",
    [SMALL, "openai-responses/gpt-4o", "ollama/m", "llamacpp/m", "gemini/gemini-2.5-flash"],
)
def test_only_the_tokens_of_values_count(ask, model, flags):
    result = score(ask, city(), method="auto", models=[model], flags=flags)
    assert result["confidence"] == {
        "score": 0.8,
        "method": "logprobs",
        "fields": {"/city": 0.9, "/size": 0.8},
    }
    assert len(result["attempts"]) == 1


def test_a_token_that_straddles_a_quote_counts(ask):
    reply = spoken('{"city":', (' "O', 0.5), ("sl", 0.5), ('o",', 0.5), '"size":', ("7}", 0.9))
    assert fields(score(ask, reply)) == {"/city": 0.125, "/size": 0.9}


@pytest.mark.parametrize("seed", range(8))
def test_any_split_into_tokens_gives_each_value_the_tokens_that_touch_it(ask, seed):
    chance = random.Random(seed)
    values = ["é🦊 x", 'a "b", \\', "}]", -1.5e3, 0, True, None, "日本", 12]
    chance.shuffle(values)
    text, spans = b"[", []
    for value in values:
        written = json.dumps(value, ensure_ascii=chance.random() < 0.3).encode()
        quote = isinstance(value, str)
        spans.append((len(text) + quote, len(text) + len(written) - quote))
        text += written + chance.choice([b",", b" ,\n"])
    text += b"1]"
    cuts = [0, *sorted(chance.sample(range(1, len(text)), len(text) // 3)), len(text)]
    tokens = [(start, end, -chance.random()) for start, end in pairwise(cuts)]
    reply = Answer(text.decode(), logprobs=[(text[a:b], logprob) for a, b, logprob in tokens])
    found = score(ask, reply, schema={"type": "array"}, mode="prompt")["confidence"]["fields"]
    for index, (start, end) in enumerate(spans):
        expected = exp(sum(logprob for a, b, logprob in tokens if a < end and b > start))
        assert found[f"/{index}"] == pytest.approx(expected, abs=1e-8)


def test_the_very_unlikely_scores_zero(ask):
    reply = Answer('{"city":"a","size":7}')
    reply.logprobs = [('{"city":"', -9999), ("a", -9999), ('","size":', -9999), ("7", 0), ("}", -1)]
    assert fields(score(ask, reply)) == {"/city": 0, "/size": 1}


@pytest.mark.parametrize(
    "around",
    [
        {"before": [" ", "```", "json\n"], "after": ["\n", "```", ""]},
        {"before": ["<think>", '{"city":"', "Oslo", '","size":7}', "</think>"]},
        {"after": ["<|im_end|>"]},
        {
            "before": ["Sure: ```json\n"],
            "after": ["\n```\nAnything else?"],
            "text": 'Sure: ```json\n{"city":"Oslo","size":7}\n```\nAnything else?',
        },
    ],
)
def test_tokens_around_the_value_do_not_count(ask, around):
    assert fields(score(ask, city(**around))) == {"/city": 0.9, "/size": 0.8}


@pytest.mark.parametrize("pieces", [(b"\xf0\x9f", b"\xa6\x8a"), ("\ufffd\ufffd", "\ufffd")])
def test_each_piece_of_a_split_character_counts(ask, pieces):
    tokens = ['{"city":"', ("é", 0.9), *((piece, 0.5) for piece in pieces), '","size":', ("7", 1)]
    reply = spoken(*tokens, "}", text='{"city":"é🦊","size":7}')
    assert fields(score(ask, reply)) == {"/city": 0.225, "/size": 1}


@pytest.mark.parametrize(
    "reply",
    [
        Answer({"city": "Oslo", "size": 7}),
        city(text='{"city":"Rome","size":7}'),
        city(text='{"city":"Oslo","size":77}'),
        city(before=["<think>"], after=["</think>"]),
        spoken('{"city":"', ("é", 0.9), '","size":7}', text='{"city":"ü","size":7}'),
        Answer('{"city":"a","size":7}', logprobs=[('{"city":"a","size":', -1), ("7}", None)]),
    ],
)
def test_tokens_that_do_not_spell_the_answer_give_no_score(ask, reply):
    result = score(ask, reply)
    assert (result["status"], result["confidence"]) == ("ok", None)
    assert "no_confidence" in codes(result["warnings"])
    held = score(ask, reply, flags=["--min-confidence", "0.01"])
    assert (held["status"], codes(held["errors"])) == ("invalid", ["low_confidence"])


def test_a_recovered_answer_is_scored_under_its_own_pointers(ask):
    schema = closed(
        on={"type": "boolean"}, size={"type": "integer"}, tone={"enum": ["calm", "loud"]}
    )
    reply = spoken(
        "{'payload': {'on': ",
        ("True", 0.9),
        ", 'size': '",
        ("7", 0.8),
        "', 'tone': '",
        ("LOUD", 0.7),
        "',}}",
    )
    result = score(ask, reply, schema=schema)
    assert result["parsed_output"] == {"on": True, "size": 7, "tone": "loud"}
    assert fields(result) == {"/on": 0.9, "/size": 0.8, "/tone": 0.7}


def test_a_lifted_answer_is_scored_under_its_own_pointers(ask):
    counts = {"type": "object", "additionalProperties": {"type": "integer"}}
    schema = closed(note={"type": "string"}, counts=counts, tags={"type": "array", "items": counts})
    schema["required"].remove("note")
    reply = spoken(
        '{"note":null,"counts":[{"key":"a/b","value":',
        ("1", 0.6),
        '},{"key":"c","value":',
        ("1", 0.7),
        '}],"tags":[',
        ("]", 0.8),
        "}",
    )
    result = score(ask, reply, schema=schema, mode="schema")
    assert result["parsed_output"] == {"counts": {"a/b": 1, "c": 1}, "tags": []}
    assert fields(result) == {"/counts/a~1b": 0.6, "/counts/c": 0.7, "/tags": 0.8}


def test_a_boxed_root_and_a_list_in_a_string_are_scored(ask):
    boxed = spoken('{"value":"', ("b", 0.4), '"}')
    assert fields(score(ask, boxed, schema={"enum": ["a", "b"]}, mode="schema")) == {"": 0.4}
    schema = closed(n={"type": "array", "items": {"type": "integer"}})
    reply = spoken('{"n":"', ("[1,", 0.5), ("2]", 0.5), '"}')
    assert fields(score(ask, reply, schema=schema)) == {"/n/0": 0.25, "/n/1": 0.25}


def test_an_ignored_field_is_left_out(ask):
    schema = closed(city={"type": "string", "x-tenon-match": "ignore"}, size={"type": "integer"})
    assert score(ask, city(name=0.001), schema=schema)["confidence"]["fields"] == {"/size": 0.8}


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("ollama-logprobs-schema", "ollama/m", -12.40 - 3.381 - 0.010),
        ("ollama-logprobs-schema-stream", "ollama/m", -12.40 - 3.381 - 0.010),
        ("llamacpp-logprobs-schema", "llamacpp/m", None),
    ],
)
def test_real_servers_replies_are_aligned(ask, shared, name, model, expected):
    path = shared / "data" / "recordings-tools" / "local" / f"{name}.json"
    response = json.loads(path.read_text())["response"]
    if expected is None:
        tokens = json.loads(response["body"])["choices"][0]["logprobs"]["content"]
        expected = sum(t["logprob"] for t in tokens if t["token"] in ("Z", "ü", "rich"))
    reply = Raw(response["body"], content_type=response["content_type"])
    schema = closed(capital={"type": "string"}, mark={"type": "string"})
    found = score(ask, reply, schema=schema, models=[model])["confidence"]["fields"]
    assert list(found) == ["/capital", "/mark"]
    assert found["/capital"] == pytest.approx(exp(expected), rel=0.03)


def test_a_repair_does_not_make_an_answer_sound_sure(ask):
    result = score(ask, city(name=0.3, value="7.5"), city(name=0.999, size=0.998))
    assert result["repair_count"] == 1
    assert fields(result) == {"/city": 0.3, "/size": 0.499}
    after_prose = score(ask, Answer("I cannot tell {"), city(name=1, size=1))
    assert after_prose["confidence"]["score"] == 0.5


def test_doubt_goes_to_the_next_model_without_a_repair(ask, provider):
    flags = ["--min-confidence", "0.85"]
    result = score(ask, city(), city(size=0.85), models=[SMALL, LARGE], flags=flags)
    assert (result["status"], result["model"], result["repair_count"]) == ("ok", "gpt-4o", 0)
    first, second = result["attempts"]
    assert (first["status"], first["confidence"]["score"]) == ("invalid", 0.8)
    assert [(e["code"], e["path"]) for e in first["errors"]] == [("low_confidence", "/size")]
    assert second["kind"] == "fallback"
    assert provider.requests[0].body["messages"] == provider.requests[1].body["messages"]


def test_a_models_threshold_beats_the_policys_and_the_requests_beats_both(tenon, provider):
    contract = {
        "schema": CITY,
        "models": [SMALL, {"model": LARGE, "min_confidence": 0.5}],
        "policy": {"confidence": "logprobs", "min_confidence": 0.9, "mode": "json"},
    }
    provider.reply(city())
    run = ["run", tenon.write("c.json", contract), "--base-url", provider.url, "--json"]
    assert tenon(*run, stdin="?", expect=0).json()["model"] == "gpt-4o"
    assert tenon(*run, "--min-confidence", "0", stdin="?").json()["model"] == "gpt-4o-mini"
    assert tenon(*run, "--min-confidence", "0.9", stdin="?").json()["status"] == "invalid"


@pytest.mark.parametrize(
    "text",
    ["policy:\n  min_confidence: 0.5\n", f"models:\n  - {{model: {SMALL}, min_confidence: 0.5}}\n"],
)
def test_a_threshold_without_confidence_does_not_load(tenon, text):
    done = tenon("lint", tenon.write("c.yaml", "schema: {type: integer}\n" + text))
    assert done.returncode != 0
    assert "c.yaml:3:" in done.stderr
    assert "confidence is off" in done.stderr


def test_a_threshold_flag_without_confidence_makes_no_call(ask, provider):
    done = ask.run(city(), schema=CITY, flags=["--min-confidence", "0.5"])
    assert "confidence is off" in done.stderr
    assert (done.returncode, provider.requests) == (2, [])


def test_a_rule_can_send_an_answer_to_the_next_model(ask):
    rules = [{"check": "output.size < 5", "on_fail": "next_model"}]
    result = ask(city(), city(value="3"), schema=CITY, models=[SMALL, LARGE], rules=rules)
    assert [a["kind"] for a in result["attempts"]] == ["first", "fallback"]
    assert result["parsed_output"]["size"] == 3


def test_the_cache_keeps_the_score_and_respects_the_threshold(ask, tenon, provider):
    provider.reply(city())
    flags = ["--json", "--confidence", "auto", "--cache-seconds", "60"]
    run = ask.arguments(schema=CITY, models=[SMALL], flags=flags)
    first, again = (tenon(*run, stdin="?", expect=0).json() for _ in range(2))
    assert (again["cached"], again["confidence"]) == (True, first["confidence"])
    strict = tenon(*run, "--min-confidence", "0.85", stdin="?").json()
    assert (strict["cached"], strict["status"]) == (False, "invalid")
