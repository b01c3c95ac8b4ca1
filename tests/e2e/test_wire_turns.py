"""How a conversation with tools looks in each wire format."""

import base64
import json
import re

import pytest

import test_sdks
from support import KEY, Answer, Call, Raw
from support.asker import closed, codes

OPENAI, RESPONSES = "openai/gpt-4.1", "openai-responses/gpt-6-luna"
CLAUDE, GEMINI = "anthropic/claude-haiku-4-5", "gemini/gemini-3.5-flash"
OLLAMA, COHERE = "ollama/qwen3", "cohere/command-a-vision-07-2025"
MISTRAL, DEEPSEEK = "mistral/mistral-small-2603", "deepseek/deepseek-flash"

TOOLS = [
    {"name": "weather", "description": "Forecasts.", "parameters": closed(city={"type": "string"})},
    {"name": "clock", "parameters": closed(zone={"type": "string"})},
]
QUESTION = {"role": "user", "content": "Will it rain?"}
CALLS = [Call("weather", {"city": "Oslo"}), Call("clock", {"zone": "CET"})]
THOUGHT, SIGNATURE = "They want the weather.", "c2VjcmV0"
THINKS_AND_CALLS = Answer("Let me see.", calls=CALLS, thinking=THOUGHT, signature=SIGNATURE)
DONE = Answer("No.", tool=False)
MARK = {"type": "ephemeral", "ttl": "1h"}
PICTURE = "data:image/png;base64," + base64.b64encode(test_sdks.PNG).decode()
sdks_stay_on_loopback = test_sdks.sdks_stay_on_loopback


@pytest.fixture
def talk(tenon, provider):
    def run(model, messages, *replies, flags=(), **contract):
        provider.reply(*replies or [DONE])
        files = [tenon.write("agent.json", {"name": "agent", "tools": TOOLS} | contract)]
        files += ["--messages", tenon.write("chat.json", messages)]
        tenon.env["OLLAMA_API_KEY"] = KEY
        done = tenon("run", *files, "--model", model, "--base-url", provider.url, "--json", *flags)
        assert done.stdout, done
        result = done.lines()[-1]
        assert result["status"] == "ok", result
        return result

    return run


def answered(message, content="Dry.", **more):
    """An assistant's message, and a result for each of its calls."""
    result = {"role": "tool", "content": content} | more
    return [message, *(result | {"tool_call_id": call["id"]} for call in message["tool_calls"])]


def calling(*ids):
    function = {"name": "weather", "arguments": '{"city":"Oslo"}'}
    calls = [{"id": each, "type": "function", "function": function} for each in ids]
    return {"role": "assistant", "tool_calls": calls}


def ids_in(request, *keys):
    return re.findall(f'"(?:{"|".join(keys)})":"([^"]*)"', request.content.decode())


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("model", "send"),
    [
        (OPENAI, test_sdks.openai_chat),
        (RESPONSES, test_sdks.openai_responses),
        (CLAUDE, test_sdks.anthropic),
        (GEMINI, test_sdks.gemini),
        (OLLAMA, test_sdks.ollama),
        (COHERE, test_sdks.cohere),
        (MISTRAL, test_sdks.mistral),
    ],
)
@pytest.mark.parametrize("choice", ["auto", "required", "none", "clock"])
def test_a_conversation_fits_the_vendors_sdk(talk, provider, model, send, choice):
    first = talk(model, [QUESTION], THINKS_AND_CALLS)
    picture = [{"type": "image_url", "image_url": {"url": PICTURE}}]
    messages = [
        {"role": "system", "content": [{"type": "text", "text": "Hi.", "cache_control": MARK}]},
        QUESTION,
        *answered(calling("functions.weather:0"), "No such city.", is_error=True),
        *answered(first["message"], picture),
        {"role": "user", "content": "And now?"},
    ]
    replies = (
        [DONE]
        if choice == "none"
        else [Answer(calls=[Call("clock", "{")]), Answer(calls=CALLS[1:])]
    )
    params = {"stop": "END", "user": "u", "presence_penalty": 0.5, "store": True, "logprobs": True}
    flags = ["--tool-choice", choice, "--single-tool-call"]
    talk(model, messages, *replies, flags=flags, params=params)
    ours = provider.requests[-1]
    assert b"No such city." in ours.content and PICTURE.partition(",")[2].encode() in ours.content
    body = json.loads(ours.content)
    send(provider.url, body, False)
    read = test_sdks.as_protobuf_reads if model == GEMINI else lambda value: value
    assert read(json.loads(provider.requests[-1].content)) == read(body)


@pytest.mark.parametrize(
    ("model", "key", "required", "named", "none"),
    [
        (
            OPENAI,
            "tool_choice",
            "required",
            {"type": "function", "function": {"name": "clock"}},
            "none",
        ),
        (RESPONSES, "tool_choice", "required", {"type": "function", "name": "clock"}, "none"),
        (
            CLAUDE,
            "tool_choice",
            {"type": "any"},
            {"type": "tool", "name": "clock"},
            {"type": "none"},
        ),
        (COHERE, "tool_choice", "REQUIRED", "REQUIRED", "NONE"),
        (
            GEMINI,
            "toolConfig",
            {"mode": "ANY"},
            {"mode": "ANY", "allowedFunctionNames": ["clock"]},
            {"mode": "NONE"},
        ),
    ],
)
def test_the_choice_of_tool(talk, provider, model, key, required, named, none):
    for choice, expected in [("required", required), ("clock", named), ("none", none)]:
        reply = DONE if choice == "none" else Answer(calls=CALLS[1:])
        talk(model, [QUESTION], reply, flags=["--tool-choice", choice])
        request = provider.requests[-1]
        sent = request.body[key]
        assert (sent["functionCallingConfig"] if model == GEMINI else sent) == expected
        cannot_name = model == COHERE and choice == "clock"
        assert request.tools == (["clock"] if cannot_name else ["weather", "clock"])


@pytest.mark.parametrize(
    ("model", "switch"),
    [
        (OPENAI, b'"parallel_tool_calls":false'),
        (RESPONSES, b'"parallel_tool_calls":false'),
        (CLAUDE, b'"disable_parallel_tool_use":true'),
    ],
)
def test_parallel_calls_are_switched_off_only_on_request(talk, provider, model, switch):
    talk(model, [QUESTION])
    talk(model, [QUESTION], flags=["--single-tool-call"])
    assert [switch in request.content for request in provider.requests] == [False, True]


@pytest.mark.parametrize(
    ("model", "rule", "call_key", "result_key"),
    [
        (OPENAI, ".{1,40}", "id", "tool_call_id"),
        (CLAUDE, "[A-Za-z0-9_-]+", "id", "tool_use_id"),
        (MISTRAL, "[A-Za-z0-9]{9}", "id", "tool_call_id"),
    ],
)
def test_ids_fit_differ_and_stay_the_same(talk, provider, model, rule, call_key, result_key):
    step = answered(calling("abcDEF123", "f.g:0", "f.g/0", "x" * 70 + "1", "x" * 70 + "2"))
    talk(model, [QUESTION, *step, *step])
    talk(model, [QUESTION, *step, *step, *step])
    shorter, longer = (ids_in(request, call_key) for request in provider.requests)
    assert longer[:10] == shorter and len(set(longer)) == 15 and longer[0] == "abcDEF123"
    assert all(re.fullmatch(rule, each) for each in longer)
    assert ids_in(provider.requests[1], result_key) == longer


@pytest.mark.parametrize("flags", [[], ["--stream"]])
@pytest.mark.parametrize(
    ("model", "secret"),
    [
        (CLAUDE, SIGNATURE),
        (GEMINI, SIGNATURE),
        (RESPONSES, SIGNATURE),
        (DEEPSEEK, THOUGHT),
        (OLLAMA, THOUGHT),
        (COHERE, THOUGHT),
    ],
)
def test_reasoning_goes_back_only_to_its_provider(talk, provider, model, secret, flags):
    first = talk(model, [QUESTION], THINKS_AND_CALLS, flags=flags)
    assert first["message"]["content"] == "Let me see."
    messages = [QUESTION, *answered(first["message"])]
    talk(model, messages)
    talk(GEMINI if model == CLAUDE else CLAUDE, messages)
    _, own, foreign = (request.content.decode() for request in provider.requests)
    assert own.count(secret) == 1 and "skip_thought" not in own
    assert SIGNATURE not in foreign and THOUGHT not in foreign
    assert own.count("Let me see.") == foreign.count("Let me see.") == 1


def test_gemini_gets_a_stand_in_signature_on_the_first_of_foreign_calls(talk, provider):
    talk(GEMINI, [QUESTION, *answered(calling("a", "b"))])
    parts = provider.requests[0].body["contents"][1]["parts"]
    signatures = [part.get("thoughtSignature") for part in parts]
    assert signatures == ["skip_thought_signature_validator", None]


def test_claude_thinks_on_a_budget_only_in_a_run_of_calls_that_it_began(talk, provider):
    params = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
    own = answered(talk(CLAUDE, [QUESTION], THINKS_AND_CALLS)["message"])
    foreign = answered(calling("a"))
    finished = [{"role": "assistant", "content": "No."}, QUESTION]
    for history, thinks in [
        (own, True),
        (own + foreign, True),
        (foreign, False),
        (foreign + [QUESTION], False),
        (foreign + finished, True),
    ]:
        result = talk(CLAUDE, [QUESTION, *history], params=params)
        assert ("thinking" in provider.requests[-1].body) == thinks
        assert ("param_ignored" in codes(result["warnings"])) != thinks


def test_reasoning_that_lost_its_following_item_is_not_sent(talk, provider):
    message = talk(RESPONSES, [QUESTION], THINKS_AND_CALLS)["message"]
    talk(
        RESPONSES,
        [QUESTION, *answered(message | {"content": None, "tool_calls": message["tool_calls"][1:]})],
    )
    items = provider.requests[1].body["input"]
    assert not any("id" in item or item.get("type") == "reasoning" for item in items)


def test_refused_reasoning_is_dropped_for_one_more_call(talk, provider):
    first = talk(CLAUDE, [QUESTION], THINKS_AND_CALLS)
    words = "messages.1.content.0: Invalid `signature` in `thinking` block"
    refusal = Raw(
        {"type": "error", "error": {"type": "invalid_request_error", "message": words}}, 400
    )
    result = talk(CLAUDE, [QUESTION, *answered(first["message"])], refusal, DONE)
    assert [SIGNATURE.encode() in each.content for each in provider.requests[1:]] == [True, False]
    assert "reasoning_state_dropped" in codes(result["warnings"])


def test_cache_marks_reach_anthropic_and_are_warned_of_elsewhere(talk, provider):
    def marked(text):
        return {"type": "text", "text": text, "cache_control": MARK}

    messages = [
        {"role": "system", "content": [marked("Rules."), {"type": "text", "text": "Today."}]},
        {"role": "user", "content": [marked("A long text."), {"type": "text", "text": "Rain?"}]},
        *answered(calling("a"), cache_control=MARK),
    ]
    assert "param_ignored" not in codes(talk(CLAUDE, messages)["warnings"])
    body = provider.requests[0].body
    question, _, results = (message["content"] for message in body["messages"])
    for blocks, ending in [(body["system"], "Rules."), (question, "A long text.")]:
        assert [block.get("cache_control") for block in blocks] == [MARK, None]
        assert blocks[0]["text"].endswith(ending)
    assert results[0]["cache_control"] == MARK
    assert provider.requests[0].content.count(b"cache_control") == 3
    assert "param_ignored" in codes(talk(OPENAI, messages)["warnings"])
    assert b"cache_control" not in provider.requests[1].content


def test_a_format_without_an_error_flag_says_it_in_words(talk, provider):
    talk(OPENAI, [QUESTION, *answered(calling("a"), "No such city.", is_error=True)])
    assert provider.requests[0].results == ["Error: No such city."]


def test_mistral_gets_no_user_turn_directly_after_a_result(talk, provider):
    talk(MISTRAL, [QUESTION, *answered(calling("a")), QUESTION, *answered(calling("b"))])
    roles = [message["role"] for message in provider.requests[0].body["messages"]]
    assert roles[-6:] == ["assistant", "tool", "assistant", "user", "assistant", "tool"]


@pytest.mark.parametrize("arguments", ["", "null"])
def test_a_call_without_arguments_has_an_empty_object(talk, arguments):
    tools = [{"name": "now", "parameters": closed()}]
    result = talk(OPENAI, [QUESTION], Answer(calls=[Call("now", arguments)]), tools=tools)
    assert (result["tool_calls"][0]["arguments"], result["repair_count"]) == ({}, 0)
