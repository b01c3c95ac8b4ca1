"""Tools, plain chat and streams in each of the gateway's APIs, through the vendors' own SDKs."""

from contextlib import ExitStack, closing
from threading import Event

import pytest

from support import Answer, Raw, dumps, loads
from support.apis import APIS, CITY, CLOCK, WEATHER, user
from support.gateway import MODEL, PARIS, SCHEMA, WRONG, add_key, contract
from support.replies import Call

CLAUDE, GEMINI = "anthropic/claude-haiku-5-5", "gemini/gemini-4-neon"
BEDROCK = "bedrock/us.anthropic.claude-haiku-5-5"
QUESTION = [user("How is Paris?")]
GOOD = [Call("weather", {"city": "Paris"}), Call("clock", {"city": "Rome"})]
PROVISIONAL = {"extra_headers": {"x-tenon-provisional": "true"}}


@pytest.fixture(params=APIS)
def connect(request, serve, tenon, provider):
    """Start a gateway, and give a client of one of its APIs."""
    tenon.env["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"] = provider.url
    with ExitStack() as clients:
        yield lambda *flags, key="unused", **options: clients.enter_context(
            closing(request.param(serve(*flags, **options), key))
        )


def named(turn):
    return [(name, arguments) for _, name, arguments in turn.calls]


def test_a_loop_gets_only_valid_calls_and_returns_their_state(connect, provider):
    api = connect()
    for model in (MODEL, CLAUDE, GEMINI, BEDROCK):
        for on_delta in (None, [].append):
            bad = [GOOD[0], Call("clock", {"city": 7})]
            good = Answer(calls=GOOD, thinking="Hm.", signature="c2ln+/8=")
            provider.reply(Answer(calls=bad), good, Answer(PARIS, tool=False))
            offer = {"tools": [WEATHER, CLOCK], "schema": SCHEMA, "on_delta": on_delta}
            turn = api.ask(model, QUESTION, **offer)
            assert named(turn) == [(call.name, call.arguments) for call in GOOD]
            assert (turn.finish, turn.tenon["repair_count"]) == ("calls", 1)
            results = [api.result(id, f"{name} says 21") for id, name, _ in turn.calls]
            conversation = [*QUESTION, *turn.replay, *results]
            last = api.ask(model, conversation, **offer)
            assert (loads(last.text), last.finish) == (PARIS, "stop")
            sent = provider.requests[-1]
            assert sent.results == ["weather says 21", "clock says 21"]
            assert (b"c2ln+/8=" in sent.content) == (model != MODEL)
            assert b"tenon0" not in sent.content and b"_tenon_" not in sent.content
            api.ask(CLAUDE if model == GEMINI else GEMINI, conversation, **offer)
            assert b"c2ln+/8=" not in provider.requests[-1].content


def test_calls_that_stay_invalid_are_an_error_with_no_part_of_them(connect, provider):
    api = connect()
    for bad in (Call("clock", {"city": "R"}), Call("radar", {"city": "Rome"})):
        provider.reply(Answer(calls=[GOOD[0], bad]))
        with pytest.raises(api.error) as failed:
            api.ask(MODEL, QUESTION, [WEATHER, CLOCK], on_delta=[].append)
        assert failed.value.status_code == 422


def test_text_streams_while_the_model_is_still_writing(connect, provider):
    api = connect()
    for model in (MODEL, CLAUDE, GEMINI, BEDROCK):
        for calls in ([], GOOD):
            seen, deltas = Event(), []

            def on_delta(text, seen=seen, deltas=deltas):
                deltas.append(text)
                seen.set()

            provider.reply(Answer("Très beau, « oui ».", calls=calls, tool=False, gate=seen))
            turn = api.ask(model, QUESTION, [WEATHER, CLOCK] if calls else [], on_delta=on_delta)
            assert len(deltas) > 1 and "".join(deltas) == turn.text == "Très beau, « oui »."
            assert len(turn.calls) == len(calls)


def test_a_failure_after_text_is_an_error_event_and_before_it_a_retry(connect, provider):
    api = connect("--retries", "1")
    deltas = []
    provider.reply(Raw("busy", 503, {"retry-after-ms": "1"}), Answer("word " * 50, cut=2000), "no")
    with pytest.raises(api.error, match="failed"):
        api.ask(MODEL, QUESTION, on_delta=deltas.append)
    assert deltas and ("word " * 50).startswith("".join(deltas)) and len(provider.requests) == 2
    provider.reply(Answer("Let me see.", calls=[Call("clock", {"city": 7})]))
    with pytest.raises(api.error, match="gave no valid answer"):
        api.ask(MODEL, QUESTION, [CLOCK], on_delta=deltas.append)


def test_each_end_of_plain_text_is_named(connect, provider):
    api = connect()
    for on_delta in (None, [].append):
        provider.reply(Answer("It is", finish="length"))
        cut = api.ask(CLAUDE, QUESTION, on_delta=on_delta)
        assert (cut.text, cut.finish) == ("It is", "length")
        provider.reply(Answer("I cannot.", finish="refusal"))
        for model in (MODEL, CLAUDE):
            assert api.ask(model, QUESTION, on_delta=on_delta).finish == "refusal"


def test_provisional_deltas_show_progress_and_end_in_an_error_if_invalid(connect, provider):
    api = connect()
    listed = {"a/b~": {"type": "array", "items": CITY}, "note": {"type": "string"}}
    schema = SCHEMA | {"properties": listed | SCHEMA["properties"]}
    answer = {"a/b~": [{"city": "Nice"}, {"city": "Metz"}], **PARIS}
    provider.reply({"a/b~": answer["a/b~"], "note": None, **PARIS})
    deltas = []
    turn = api.ask(MODEL, QUESTION, schema=schema, on_delta=deltas.append, **PROVISIONAL)
    assert deltas[0] == '{"a/b~":[{"city":"Nice"}' and deltas[-1] == "}"
    assert loads("".join(deltas)) == loads(turn.text) == answer
    provider.reply(WRONG, PARIS)
    deltas.clear()
    with pytest.raises(api.error, match="/size"):
        api.ask(MODEL, QUESTION, schema=SCHEMA, on_delta=deltas.append, **PROVISIONAL)
    assert deltas[0] == '{"city":"Paris"' and "}" not in "".join(deltas)


def test_a_contract_gets_its_own_schema_rules_and_tools(connect, provider):
    rule = {"check": 'output.city != "Rome"', "message": "Not Rome."}
    api = connect(contracts=[contract(tools=[WEATHER | {"rules": [rule]}, CLOCK])])
    provider.reply(Answer(calls=[Call("weather", {"city": "Rome"})]), Answer(calls=GOOD[:1]))
    loose = WEATHER | {"parameters": {"type": "object"}}
    assert named(api.ask("place", QUESTION, [loose])) == [("weather", {"city": "Paris"})]
    assert provider.requests[0].tools == ["weather"] and b"Not Rome" in provider.requests[1].content
    provider.reply(Answer(WRONG, tool=False), Answer(PARIS, tool=False))
    assert loads(api.ask("place", QUESTION).text) == PARIS
    assert provider.requests[-1].tools == ["weather", "clock"]
    final = {"name": "final_result", "parameters": SCHEMA}
    assert named(api.ask("place", QUESTION, [CLOCK, final], choice="required")) == [
        ("final_result", PARIS)
    ]
    assert provider.requests[-1].tools == ["clock"]
    api.ask("place", QUESTION, [final], choice="required")
    assert provider.requests[-1].body["tool_choice"] == "none"
    calls = len(provider.requests)
    other = WEATHER | {"parameters": CITY | {"required": ["town"], "additionalProperties": True}}
    for tools, words in [([final], "has no tool .*final_result"), ([other], "do not admit")]:
        with pytest.raises(api.error, match=words) as refused:
            api.ask("place", QUESTION, tools)
        assert refused.value.status_code == 400
    assert len(provider.requests) == calls


def test_mistakes_about_tools_are_a_400_that_says_which(connect, provider):
    api = connect()
    provider.reply(Answer(calls=GOOD))
    turn = api.ask(MODEL, QUESTION, [WEATHER, CLOCK])
    many = [WEATHER | {"name": f"tool_{number}"} for number in range(129)]
    broken = WEATHER | {"parameters": {"type": "objet"}}
    first_result = api.result(turn.calls[0][0], "21")
    for messages, tools, words in [
        (QUESTION, many, "too many tools: there are 129"),
        (QUESTION, [WEATHER, CLOCK, WEATHER], r"tools\[2\] repeats the name .*weather"),
        (QUESTION, [CLOCK, broken], "a tool cannot be used"),
        (
            [*QUESTION, api.result("lost", "21")],
            [CLOCK],
            r"\[1\] has a result without its call.*lost",
        ),
        ([*QUESTION, *turn.replay, first_result], [CLOCK], "a call without its result.*clock"),
    ]:
        with pytest.raises(api.error, match=words) as refused:
            api.ask(MODEL, messages, tools)
        assert refused.value.status_code == 400
    assert len(provider.requests) == 1


def test_a_key_limits_plain_chat_too(connect, provider, tenon):
    api = connect(key=add_key(tenon, "team", "--model", "anthropic/*"))
    provider.reply("Fine.")
    assert api.ask(CLAUDE, QUESTION).text == "Fine."
    with pytest.raises(api.error) as refused:
        api.ask(MODEL, QUESTION)
    assert refused.value.status_code == 403


def test_tools_are_compiled_once(serve, provider):
    gateway = serve()
    provider.reply(Answer(calls=GOOD))
    for api in APIS[:2]:
        with closing(api(gateway)) as client:
            for text in ("One?", "Two?"):
                assert len(client.ask(MODEL, [user(text)], [WEATHER, CLOCK]).calls) == 2
    assert gateway.metric("tenon_schemas_compiled_total") == 1


def test_json_object_gives_an_object(serve, provider):
    gateway = serve(contracts=[contract()])
    wanted = {"response_format": {"type": "json_object"}}
    for model in (MODEL, CLAUDE, "place"):
        provider.reply("[1, 2]", f"```json\n{dumps(PARIS)}\n```")
        assert gateway.chat(model, **wanted).answer == PARIS
    provider.reply("No.")
    assert gateway.chat(**wanted).status == 422


def test_run_takes_a_conversation_and_some_of_the_contracts_tools(serve, provider):
    gateway = serve(contracts=[contract(tools=[WEATHER, CLOCK])])
    provider.reply(Answer(calls=GOOD[:1]), Answer(PARIS, tool=False))
    body = {"input": None, "messages": QUESTION, "tools": [{"name": "weather"}]}
    (call,) = gateway.run(**body, tool_choice="required").json()["tool_calls"]
    assert (provider.requests[0].tools, call["arguments"]) == (["weather"], {"city": "Paris"})
    later = [{"role": "assistant", "tool_calls": [call]}, APIS[0].result(call["id"], "21")]
    assert gateway.run(input=None, messages=QUESTION + later).json()["parsed_output"] == PARIS
    assert gateway.run(messages=QUESTION).refusal == (400, "invalid_value")
    foreign = {"tools": [{"name": "radar", "parameters": SCHEMA}], "tool_choice": "required"}
    assert gateway.run(**foreign).refusal == (400, "tool_not_in_contract")


def test_a_forced_tool_stays_a_tool_in_an_agents_loop(serve, provider):
    forced = {"type": "function", "function": {"name": "clock"}}
    bare = {"name": "clock", "parameters": {"type": "object", "properties": {}}}
    with closing(APIS[0](serve())) as api:
        for tools, call in [([WEATHER, CLOCK], GOOD[1]), ([bare], Call("clock"))]:
            provider.reply(Answer(calls=[call]))
            assert named(api.ask(MODEL, QUESTION, tools, choice=forced)) == [
                ("clock", call.arguments)
            ]
            sent = provider.requests[-1]
            assert (len(sent.tools), sent.body["tool_choice"]) == (len(tools), forced)


def test_a_served_contract_may_have_tools_and_no_schema(serve, provider):
    agent = contract("agent", tools=[WEATHER])
    del agent["schema"]
    gateway = serve(contracts=[agent, contract(tools=[WEATHER])])
    provider.reply(Answer("Fine.", tool=False))
    assert gateway.chat("agent", None).json()["choices"][0]["message"]["content"] == "Fine."
    for asked in ({}, {"response_format": {"type": "json_object"}}):
        assert gateway.chat("agent", **asked).refusal == (400, "schema_mismatch")
    typed = gateway("/openapi.json").json()["components"]["schemas"]["place.1-Result"]
    assert {"type": "null"} in typed["oneOf"][0]["allOf"][1]["properties"]["parsed_output"]["anyOf"]
