"""Ordinary parameters go where each provider has them, and are otherwise left out with a warning."""

from decimal import Decimal

import pytest

from support import Answer, Raw
from support.asker import LIT

HALF = Decimal("0.5")
PARAMS = {
    "stop": "END",
    "top_k": 5,
    "frequency_penalty": HALF,
    "presence_penalty": HALF,
    "logit_bias": {"7": -100},
    "user": "u-1",
    "store": True,
    "metadata": {"team": "lamps"},
    "service_tier": "auto",
    "verbosity": "low",
    "prompt_cache_key": "k-1",
}
PENALTIES = ["frequency_penalty", "presence_penalty"]
OPENAI = ["user", "store", "metadata", "service_tier", "prompt_cache_key"]


def same(*names, under=""):
    return {name: under + name for name in names}


FIELDS = {
    "openai/gpt-4.1": same("stop", "logit_bias", *PENALTIES, *OPENAI),
    "openai/gpt-6-luna": same("verbosity", *OPENAI),
    "openai-responses/gpt-6-luna": same(*OPENAI) | {"verbosity": "text.verbosity"},
    "anthropic/claude-haiku-4-5": same("top_k", "service_tier")
    | {"stop": "stop_sequences", "user": "metadata.user_id"},
    "gemini/gemini-2.5-flash": {
        "stop": "generationConfig.stopSequences",
        "top_k": "generationConfig.topK",
    },
    "ollama/test": same("stop", "top_k", *PENALTIES, under="options."),
    "cohere/command-a-03-2025": same(*PENALTIES) | {"stop": "stop_sequences", "top_k": "k"},
    "bedrock/us.anthropic.claude-sonnet-4-6": {
        "stop": "inferenceConfig.stopSequences",
        "top_k": "additionalModelRequestFields.top_k",
        "metadata": "requestMetadata",
    },
    "mistral/mistral-small-2603": same(
        "stop", "top_k", "metadata", "service_tier", "prompt_cache_key", *PENALTIES
    ),
}


def at(body, path):
    for key in path.split("."):
        body = body[key]
    return body


def left_out(result):
    notes = (note for note in result["warnings"] if note["code"] == "param_ignored")
    return {note["message"].split()[0] for note in notes}


@pytest.mark.parametrize("model", FIELDS)
def test_each_parameter_is_sent_or_warned_of(ask, model):
    result = ask(LIT, models=[model], mode="schema", params=PARAMS)
    body = ask.provider.requests[0].body
    assert result["status"] == "ok"
    for name, path in FIELDS[model].items():
        assert at(body, path) == (["END"] if name == "stop" else PARAMS[name])
    assert left_out(result) == PARAMS.keys() - FIELDS[model].keys()
    assert not left_out(result) & body.keys() - {"metadata"}
    assert b'"watts"' in ask.provider.requests[0].content.replace(b"\\", b"")


def test_a_value_that_asks_for_nothing_needs_no_warning(ask):
    params = {"stop": [], "frequency_penalty": 0, "store": False, "logit_bias": {}}
    result = ask(LIT, models=["anthropic/claude-haiku-4-5"], mode="schema", params=params)
    assert left_out(result) == set()
    assert "stop_sequences" not in ask.provider.requests[0].body


@pytest.mark.parametrize(
    ("model", "params", "words"),
    [
        ("anthropic/claude-haiku-4-5", {"service_tier": "flex"}, "takes only"),
        ("anthropic/claude-haiku-4-5", {"logprobs": True}, "does not give them"),
        ("openai/gpt-4.1", {"metadata": {"a": "b"}}, "only together with store"),
    ],
)
def test_the_warning_says_why(ask, model, params, words):
    result = ask(LIT, models=[model], mode="schema", params=params)
    assert any(words in note["message"] for note in result["warnings"])
    assert not params.keys() & ask.provider.requests[0].body.keys()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stop", "Unsupported parameter: 'stop' is not supported with this model."),
        ("user", "property 'user' is unsupported"),
        ("presence_penalty", "Argument not supported on this model: presencePenalty"),
        ("logprobs", "You are not allowed to request logprobs from this model"),
    ],
)
def test_a_rejected_parameter_is_left_out_of_the_next_call(ask, name, message):
    params = {"stop": ["END"], "user": "u-1", "presence_penalty": HALF, "logprobs": True}
    result = ask(Raw({"error": {"message": message}}, 400), LIT, params=params)
    first, second = (request.body.keys() for request in ask.provider.requests)
    assert (result["status"], first - second, left_out(result)) == ("ok", {name}, {name})


def test_the_configuration_can_place_a_parameter(ask):
    fields = "{top_k: sampling.top_k, user: null}"
    ask.tenon.write(
        ask.tenon.config, f"models: {{openai-compatible/*: {{param_fields: {fields}}}}}"
    )
    result = ask(LIT, params={"top_k": 5, "user": "u-1", "stop": "END"})
    body = ask.provider.requests[0].body
    assert (body["sampling"], body["stop"], left_out(result)) == ({"top_k": 5}, ["END"], {"user"})


@pytest.mark.parametrize(
    ("fields", "words"),
    [("{top_kk: k}", 'did you mean "top_k"'), ("{stop: 5}", "must be the name of a field")],
)
def test_a_mistake_in_the_fields_is_named(ask, fields, words):
    ask.tenon.write(
        ask.tenon.config, f"models: {{openai-compatible/*: {{param_fields: {fields}}}}}"
    )
    assert words in ask.run(LIT).stderr
    assert ask.provider.requests == []


def test_a_stop_sequence_ends_a_reply_normally_only_if_the_caller_set_one(ask):
    stopped = Answer(LIT, finish="stop_sequence")
    settings = {"models": ["anthropic/claude-haiku-4-5"], "mode": "schema"}
    assert ask(stopped, params={"stop": "END"}, **settings)["status"] == "ok"
    assert ask(stopped, **settings)["status"] == "truncated"


def test_claude_thinks_without_sampling_and_never_beside_a_forced_tool(ask):
    params = {"thinking": {"type": "enabled", "budget_tokens": 1024}, "temperature": 0}
    for mode, dropped, kept in [
        ("schema", "temperature", "thinking"),
        ("tool", "thinking", "temperature"),
    ]:
        result = ask(LIT, models=["anthropic/claude-haiku-4-5"], mode=mode, params=params)
        body = ask.provider.requests[-1].body
        assert (left_out(result), dropped in body, body[kept]) == ({dropped}, False, params[kept])
