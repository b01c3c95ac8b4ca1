"""Conversations with tools, through `tenon run`."""

import json

import pytest

from support import Answer, Call, Raw
from support.asker import codes

OPENAI, CLAUDE = "openai/gpt-6-luna", "anthropic/claude-haiku-5-5"
GEMINI, OLLAMA, COHERE = "gemini/gemini-3.5-flash", "ollama/llama3.2", "cohere/command-a"
NOVA = "bedrock/us.amazon.nova-lite-v1:0"
EVERY_WIRE = [OPENAI, "openai-responses/gpt-6-luna", CLAUDE, GEMINI, OLLAMA, COHERE, NOVA]


def closed(**properties):
    required = [name for name, schema in properties.items() if "default" not in schema]
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {**schema, "required": required}


WEATHER = {
    "name": "weather",
    "description": "The forecast for a city.",
    "parameters": closed(
        city={"type": "string"}, days={"type": "integer", "maximum": 7, "default": 1}
    ),
}
REFUND = {
    "name": "refund",
    "parameters": closed(amount={"type": "number"}),
    "rules": [{"check": "output.amount <= 100", "message": "Refunds stop at 100."}],
}
ADVICE = closed(umbrella={"type": "boolean"})
QUESTION = {"role": "user", "content": "Will it rain in Oslo?"}
OSLO, ROME = Call("weather", {"city": "Oslo"}), Call("weather", {"city": "Rome"})
TOO_LONG = Call("weather", {"city": "Rome", "days": 30})


def calls(*each, **options):
    return Answer(calls=each, **options)


def text(words, **options):
    return Answer(words, tool=False, **options)


def reply_to(call, content="Rain."):
    return {"role": "tool", "tool_call_id": call["id"], "content": content}


def called(result):
    return [(call["name"], call["arguments"]) for call in result["tool_calls"]]


@pytest.fixture
def talk(tenon, provider):
    def run(*replies, messages=(QUESTION,), model=OPENAI, flags=(), raw=False, **contract):
        contract = {"name": "agent", "tools": [WEATHER, REFUND], **contract}
        files = tenon.write("agent.json", contract), tenon.write("chat.json", list(messages))
        provider.reply(*replies)
        target = ["--model", model, "--base-url", provider.url]
        arguments = ["run", files[0], "--messages", files[1], *target, *flags]
        return tenon(*arguments) if raw else tenon(*arguments, "--json").json()

    return run


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("model", EVERY_WIRE)
def test_a_loop_with_a_bad_argument_ends_in_a_valid_answer(talk, provider, model, streamed):
    def turn(*replies, messages):
        flags = ["--stream"] if streamed else ["--json"]
        ran = talk(*replies, messages=messages, model=model, schema=ADVICE, flags=flags, raw=True)
        return json.loads(ran.stdout.splitlines()[-1])

    first = turn(calls(OSLO, TOO_LONG), calls(OSLO, ROME), messages=[QUESTION])
    assert (first["status"], first["repair_count"], first["parsed_output"]) == ("ok", 1, None)
    assert called(first) == [("weather", {"city": "Oslo"}), ("weather", {"city": "Rome"})]
    valid, faulty = map(str, provider.requests[1].results)
    assert "is valid" in valid and "/days" in faulty

    def answer(request):
        as_tool = "agent" in request.tools
        assert as_tool == (model in (OLLAMA, COHERE, NOVA))
        return calls(Call("agent", {"umbrella": True})) if as_tool else text({"umbrella": True})

    results = [reply_to(call, call["arguments"]["city"]) for call in first["tool_calls"]]
    second = turn(answer, messages=[QUESTION, first["message"], *reversed(results)])
    assert (second["parsed_output"], second["tool_calls"]) == ({"umbrella": True}, None)
    oslo, rome = map(str, provider.requests[2].results)
    assert "Oslo" in oslo and "Rome" in rome
    assert "format" not in provider.requests[2].body


def test_a_call_is_lifted_and_lowered_again_for_its_replay(talk, provider):
    first = talk(calls(Call("weather", {"city": "Oslo", "days": None})))
    assert called(first) == [("weather", {"city": "Oslo"})]
    talk(text("Yes."), messages=[QUESTION, first["message"], reply_to(first["tool_calls"][0])])
    replayed = provider.requests[1].body["messages"][-2]["tool_calls"][0]["function"]
    assert json.loads(replayed["arguments"]) == {"city": "Oslo", "days": None}


@pytest.mark.parametrize(
    ("reply", "flags", "code"),
    [
        (calls(OSLO, Call("launch")), [], "unknown_tool"),
        (calls(OSLO, Call("refund", {"amount": 101})), [], "semantic_rule_failed"),
        (calls(OSLO, Call("weather", '{"city": "Ro')), [], "malformed_json"),
        (calls(Call("weather", "")), [], "missing_required_field"),
        (calls(OSLO, ROME), ["--single-tool-call"], "too_many_tool_calls"),
        (calls(OSLO), ["--tool-choice", "none"], "tool_call_mismatch"),
        (calls(OSLO), ["--tool-choice", "refund"], "tool_call_mismatch"),
        (text("No need."), ["--tool-choice", "required"], "missing_tool_call"),
        (text({"city": "Oslo"}), ["--tool-choice", "weather"], "missing_tool_call"),
        (text('<tool_call>{"name": "weather", '), [], "malformed_json"),
    ],
)
def test_a_faulty_turn_gets_one_repair_and_then_shows_no_call(talk, provider, reply, flags, code):
    result = talk(reply, flags=flags)
    assert (result["status"], codes(result["errors"])) == ("invalid", [code])
    assert (result["tool_calls"], result["message"], len(provider.requests)) == (None, None, 2)


def test_calls_that_were_cut_by_the_token_cap_are_not_shown(talk):
    result = talk(calls(OSLO, finish="length"))
    assert (result["status"], result["tool_calls"]) == ("truncated", None)


def test_the_answer_may_not_come_beside_other_calls(talk):
    result = talk(calls(OSLO, Call("agent", {"umbrella": True})), model=COHERE, schema=ADVICE)
    assert codes(result["errors"]) == ["tool_call_mismatch"]


def test_the_answers_tool_gives_way_to_a_tool_of_the_same_name(talk, provider):
    reply = calls(Call("weather_2", {"umbrella": False}))
    result = talk(reply, model=COHERE, schema=ADVICE, name="weather")
    assert provider.requests[0].tools == ["weather", "refund", "weather_2"]
    assert result["parsed_output"] == {"umbrella": False}


@pytest.mark.parametrize(
    ("reply", "recovery"),
    [
        (calls(Call("functions.weather", {"city": "Oslo"})), "tool_name"),
        (text('{"name": "weather", "arguments": {"city": "Oslo"}}'), "tool_call_as_text"),
        (text('<function=weather>{"city": "Oslo"}</function>'), "tool_call_as_text"),
        (calls(Call("weather", {"arguments": {"city": "Oslo"}})), "wrapper_key"),
    ],
)
def test_a_call_is_recovered_only_if_recovery_is_on(talk, reply, recovery):
    result = talk(reply)
    assert called(result) == [("weather", {"city": "Oslo"})]
    assert codes(result["recoveries"]) == [recovery]
    assert talk(reply, policy={"recover": False})["tool_calls"] is None


def test_json_that_only_looks_like_a_call_is_text(talk):
    words = '{"name": "Ada", "input": {}}'
    assert talk(text(words))["message"] == {"role": "assistant", "content": words}


def test_ids_are_made_unique(talk):
    twice = [Call("weather", {"city": city}, id="call_0") for city in ("Oslo", "Rome")]
    first = talk(calls(*twice))
    history = [QUESTION, first["message"], *map(reply_to, first["tool_calls"])]
    second = talk(calls(twice[0]), messages=history)
    assert len({call["id"] for call in first["tool_calls"] + second["tool_calls"]}) == 3


def test_a_model_that_cannot_be_forced_is_asked_in_words(talk, provider):
    result = talk(calls(OSLO), model=OLLAMA, flags=["--tool-choice", "weather"])
    assert result["status"] == "ok"
    assert provider.requests[0].body["messages"][-1]["content"].endswith("tool weather now.")


def test_a_model_without_tools_gets_them_in_its_prompt(talk, provider):
    written = text('{"name": "weather", "arguments": {"city": "Oslo"}}')
    first = talk(written, model="perplexity/sonar")
    assert called(first) == [("weather", {"city": "Oslo"})]
    assert "tools_in_prompt" in codes(first["warnings"])
    history = [QUESTION, first["message"], reply_to(first["tool_calls"][0])]
    talk(text("Yes."), messages=history, model="perplexity/sonar")
    body = provider.requests[1].body
    assert "tools" not in body and "The forecast for a city." in body["messages"][0]["content"]
    assert body["messages"][-1] == {"role": "user", "content": "The tool weather returned:\nRain."}


def test_limits_are_summed_over_the_tools(talk, provider):
    optional = closed(**{name: {"type": "string", "default": ""} for name in "abcdefghij"})
    result = talk(
        text("Hi."), model=CLAUDE, tools=[{"name": n, "parameters": optional} for n in "xyz"]
    )
    assert [bool(tool.get("strict")) for tool in provider.requests[0].body["tools"]] == [1, 1, 0]
    assert codes(result["warnings"]) == ["schema_not_enforced"]
    talk(text("Hi."), model=CLAUDE, tools=[{"name": f"t{n}"} for n in range(25)])
    assert sum(bool(tool.get("strict")) for tool in provider.requests[1].body["tools"]) == 20


def test_a_host_that_rejects_strict_tools_gets_them_as_written(talk, provider):
    error = {"error": {"message": "Invalid schema for function 'weather': too complex"}}
    result = talk(Raw(error, 400), calls(OSLO))
    assert (result["status"], codes(result["warnings"])) == ("ok", ["schema_not_enforced"])
    assert provider.requests[1].body["tools"][0]["function"]["parameters"] == WEATHER["parameters"]


def test_a_conversation_falls_back_without_another_providers_reasoning(tenon, provider):
    contract = tenon.write("agent.json", {"tools": [WEATHER], "policy": {"retries": 0}})
    hosts = {name: {"base_url": provider.url} for name in ("anthropic", "gemini")}
    config = ["--config", tenon.write("hosts.json", {"providers": hosts})]

    def turn(messages):
        chat = tenon.write("chat.json", messages)
        models = ["--model", CLAUDE, "--model", GEMINI]
        return tenon("run", contract, "--messages", chat, *models, *config, "--json").json()

    provider.reply(calls(OSLO, thinking="Let me look.", signature="c2VhbA=="))
    first = turn([QUESTION])
    provider.reply(Raw("down", 503), text("Yes."))
    second = turn([QUESTION, first["message"], reply_to(first["tool_calls"][0])])
    assert (second["provider"], second["message"]["content"]) == ("gemini", "Yes.")
    assert [b"c2VhbA==" in request.content for request in provider.requests[1:]] == [True, False]


def pieces(ran):
    *events, result = map(json.loads, ran.stdout.splitlines())
    return [event["text"] for event in events], result


@pytest.mark.parametrize("model", EVERY_WIRE)
def test_plain_chat_streams_and_asks_for_no_json(talk, provider, model):
    reply = text("Rain at noon.", pause=0.02)
    sent, result = pieces(talk(reply, model=model, tools=[], flags=["--stream"], raw=True))
    assert "".join(sent) == result["message"]["content"] == "Rain at noon."
    assert (result["mode"], result["parsed_output"]) == ("text", None)
    assert b"JSON" not in provider.requests[0].content


def test_nothing_is_tried_again_once_text_has_gone_out(talk, provider):
    broken = text("word " * 200, cut=2000)
    sent, result = pieces(talk(broken, text("Whole."), tools=[], flags=["--stream"], raw=True))
    assert sent and result["status"] != "ok" and len(provider.requests) == 1


def test_a_bad_call_after_streamed_text_is_repaired_without_more_text(talk):
    replies = calls(TOO_LONG, text="Looking."), calls(ROME, text="Sorry.")
    sent, result = pieces(talk(*replies, flags=["--stream"], raw=True))
    assert "".join(sent) == result["message"]["content"] == "Looking."
    assert called(result) == [("weather", {"city": "Rome"})]


def test_a_call_written_as_text_is_not_streamed(talk):
    written = text('<tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</tool_call>')
    sent, result = pieces(talk(written, flags=["--stream"], raw=True))
    assert (sent, called(result)) == ([], [("weather", {"city": "Oslo"})])


@pytest.mark.parametrize("in_call", [False, True])
def test_the_providers_key_is_withheld(talk, in_call):
    def echo(request):
        key = request.headers["Authorization"].split()[1]
        return (
            calls(Call("weather", {"city": key})) if in_call else text(f"It is {key}!", pause=0.01)
        )

    sent, result = pieces(talk(echo, flags=["--stream"], raw=True))
    assert (codes(result["errors"]), result["tool_calls"]) == (["key_in_reply"], None)
    assert len("".join(sent)) < len("It is ") + 8


def test_any_json_object(talk, provider):
    result = talk(text("[1, 2]"), text({"any": [1]}), output="json_object", tools=[])
    assert (result["parsed_output"], result["repair_count"]) == ({"any": [1]}, 1)
    assert provider.requests[0].body["response_format"] == {"type": "json_object"}


def test_the_cache_keeps_calls_and_text_by_the_whole_conversation(talk, provider):
    cached = {"policy": {"cache_seconds": 60}}
    first, again = talk(calls(OSLO), **cached), talk(calls(ROME), **cached)
    assert again["cached"] and again["message"] == first["message"]
    assert not talk(calls(ROME), flags=["--single-tool-call"], **cached)["cached"]
    answers = []
    for forecast, reply in [("Rain.", "Yes."), ("Sun.", "No."), ("Rain.", "unused")]:
        history = [QUESTION, first["message"], reply_to(first["tool_calls"][0], forecast)]
        answers.append(talk(text(reply), messages=history, **cached)["message"]["content"])
    assert answers == ["Yes.", "No.", "Yes."]


CALL = {"role": "assistant", "tool_calls": [{"id": "a", "name": "weather", "arguments": {}}]}
RESULT = reply_to({"id": "a"})


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"messages": [QUESTION, RESULT]}, "messages[1] has a result without its call"),
        ({"messages": [QUESTION, CALL]}, "messages[1] has a call without its result"),
        ({"messages": [QUESTION, CALL, QUESTION, RESULT]}, "a call without its result"),
        ({"messages": [QUESTION, CALL, RESULT, RESULT]}, 'a second result for the call "a"'),
        ({"messages": [QUESTION, {"role": "assistant", "content": "So"}]}, "must end with"),
        ({"messages": [{"role": "user", "text": "Hi."}, QUESTION]}, "messages[0] has no content"),
        ({"tools": [WEATHER, WEATHER]}, 'another tool is already named "weather"'),
        ({"tools": [{"name": f"t{n}"} for n in range(129)]}, "too many tools: there are 129"),
        ({"tools": [{"name": "a.b"}]}, "a tool's name is"),
        ({"tools": [{"type": "web_search"}]}, "only functions can"),
        ({"tools": [{"name": "t", "parameters": {"type": "string"}}]}, "must be an object"),
        ({"flags": ["--tool-choice", "launch"]}, '"launch", which is not among the tools'),
        ({"flags": ["--tool-choice", "required"], "tools": []}, "there is no tool"),
    ],
)
def test_a_mistake_is_named_before_any_call(talk, provider, request_, words):
    ran = talk(raw=True, **request_)
    assert (ran.returncode, provider.requests) == (2, []) and words in ran.stderr


def test_a_file_may_bring_its_tools_and_the_message_is_printed(tenon, provider):
    tools = [{"type": "function", "function": {**WEATHER, "strict": True}}]
    chat = tenon.write("chat.json", {"messages": [QUESTION], "tools": tools})
    provider.reply(calls(OSLO))
    target = ["--model", OPENAI, "--base-url", provider.url]
    message = tenon("run", tenon.write("a.json", ADVICE), "--messages", chat, *target).json()
    assert message["tool_calls"][0]["function"] == {
        "name": "weather",
        "arguments": '{"city":"Oslo"}',
    }


@pytest.mark.parametrize("model", [OPENAI, CLAUDE])
def test_a_tool_without_properties_is_given_no_parameter(talk, provider, model):
    tools = [{"name": "now", "parameters": {"type": "object", "properties": {}}}]
    result = talk(calls(Call("now")), tools=tools, model=model)
    assert (called(result), result["recoveries"]) == ([("now", {})], [])
    assert b'"value"' not in provider.requests[0].content


def test_a_repair_that_leaves_a_call_out_is_reported(talk):
    result = talk(calls(OSLO, TOO_LONG), calls(ROME))
    assert (len(result["tool_calls"]), codes(result["warnings"])) == (1, ["fewer_tool_calls"])


def test_a_repair_that_answers_instead_of_calling_is_reported(talk):
    result = talk(calls(OSLO, TOO_LONG), text("It may rain."))
    assert (result["tool_calls"], codes(result["warnings"])) == (None, ["fewer_tool_calls"])


def test_text_that_reaches_the_cap_is_shown_and_no_other_model_is_tried(talk, provider):
    cut = text("Rain at", finish="length")
    ran = talk(cut, tools=[], flags=["--model", "openai/gpt-4.1"], raw=True)
    assert (ran.returncode, ran.stdout, len(provider.requests)) == (4, "Rain at\n", 1)


def test_neighbouring_messages_of_the_assistant_are_one_turn(talk, provider):
    other = {"role": "assistant", "tool_calls": [CALL["tool_calls"][0] | {"id": "b"}]}
    said = {"role": "assistant", "content": "Looking."}
    talk(text("Yes."), messages=[QUESTION, said, CALL, other, reply_to({"id": "b"}, "B"), RESULT])
    _, turn, *_ = provider.requests[0].body["messages"]
    assert (turn["content"], len(turn["tool_calls"])) == ("Looking.", 2)
    assert provider.requests[0].results == ["Rain.", "B"]
