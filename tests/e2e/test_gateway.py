"""The gateway's routes, and what each outcome looks like to a client."""

import base64
import signal

import pytest

from support import Answer, Raw, dumps, loads
from support.gateway import MODEL, PARIS, SCHEMA, WRONG, chat_body, contract, eventually
from support.stores import SqliteStore

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(16)).decode()
FUNCTION = {"name": "note.place", "description": "Note it.", "parameters": SCHEMA}
TOOLS = [{"type": "function", "function": FUNCTION}]


def responses_body(**more):
    text = {"format": {"type": "json_schema", "name": "place", "schema": SCHEMA}}
    return {"model": MODEL, "input": "To Paris.", "text": text} | more


def test_an_invalid_answer_is_repaired_and_logged(serve, provider, tenon):
    gateway = serve()
    provider.reply(WRONG, PARIS)
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    done = gateway.chat(
        temperature=0, max_tokens=77, headers={"traceparent": f"00-{trace}-00f067aa0ba902b7-01"}
    )
    assert done.answer == PARIS
    assert done.json()["tenon"]["repair_count"] == 1 and done.json()["model"] == MODEL
    assert done.json()["usage"]["total_tokens"] == 240
    sent = provider.requests[0].body
    assert (sent["temperature"], sent["max_completion_tokens"]) == (0, 77)
    gateway.close()
    assert SqliteStore(tenon.store).sql("SELECT origin, status, trace_id FROM log") == [
        ("serve", "ok", trace)
    ]


def test_numbers_keep_every_digit(serve, provider):
    provider.reply('{"n": 12345678901234567890.10}')
    done = serve().chat(schema={"type": "object", "properties": {"n": {"type": "number"}}})
    assert done.json()["choices"][0]["message"]["content"] == '{"n":12345678901234567890.10}'


def test_failures_are_errors_that_clients_do_not_retry(serve, provider):
    gateway = serve("--retries", "0", "--timeout-seconds", "2")
    busy = Raw({"error": {"message": "slow down"}}, 429, {"Retry-After": "7"})
    for reply, status, code in [
        (WRONG, 422, "invalid_enum"),
        (busy, 429, "rate_limited"),
        (Raw("oops", 500), 502, "server_error"),
        (Raw({"error": {"message": "bad key"}}, 401), 502, "authentication_failed"),
        (Answer(PARIS, delay=30), 504, "timeout"),
    ]:
        provider.reply(reply)
        done = gateway.chat(stream=status != 504)
        assert done.refusal == (status, code)
        assert done.headers["x-should-retry"] == "false"
        assert done.headers["Retry-After"] == ("7" if status == 429 else None)
        assert done.error["errors"][0]["path"] == ("/size" if status == 422 else "")


def test_a_refusal_and_a_cut_answer_carry_no_content(serve, provider):
    gateway = serve()
    provider.reply(Answer("I cannot.", finish="refusal"))
    message = gateway.chat().json()["choices"][0]["message"]
    assert (message["content"], message["refusal"]) == (None, "I cannot.")
    output = gateway("/v1/responses", responses_body()).json()["output"]
    assert output[0]["content"] == [{"type": "refusal", "refusal": "I cannot."}]
    provider.reply(Answer('{"city": "Pa', finish="length"))
    choice = gateway.chat().json()["choices"][0]
    assert (choice["finish_reason"], choice["message"]["content"]) == ("length", None)
    last = gateway("/v1/responses", responses_body(stream=True)).events()[-1]
    assert last["type"] == "response.incomplete" and last["response"]["output"] == []


def test_a_stream_holds_only_the_valid_answer(serve, provider):
    provider.reply(WRONG, PARIS)
    done = serve().chat(stream=True, stream_options={"include_usage": True})
    first, finish, usage, end = done.events()
    assert loads(first["choices"][0]["delta"]["content"]) == PARIS and "vast" not in done.text
    assert finish["choices"][0]["finish_reason"] == "stop"
    assert usage["usage"]["prompt_tokens"] == 200 and end == "[DONE]"


def test_a_forced_function_comes_back_as_its_call(serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    other = {"type": "function", "function": {"name": "other", "parameters": {"type": "object"}}}
    forced = {"type": "function", "function": {"name": "note.place"}}
    choice = gateway.chat(schema=None, tools=[other, *TOOLS], tool_choice=forced).json()["choices"][
        0
    ]
    call = choice["message"]["tool_calls"][0]["function"]
    assert (choice["finish_reason"], call["name"]) == ("tool_calls", "note.place")
    assert loads(call["arguments"]) == PARIS
    assert "Note it." in provider.requests[0].body["messages"][0]["content"]
    flat = {"tools": [{"type": "function", **FUNCTION}], "tool_choice": "required", "text": None}
    (item,) = gateway("/v1/responses", responses_body(**flat)).json()["output"]
    assert (item["type"], item["name"], loads(item["arguments"])) == (
        "function_call",
        "note.place",
        PARIS,
    )


def test_a_conversation_with_an_image_reaches_each_wire_format(serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What is this?"}, image]},
        {"role": "assistant", "content": "A tower."},
        {"role": "user", "content": "Where?"},
    ]
    for model in (MODEL, "anthropic/claude-haiku-5-5", "gemini/gemini-2.5-flash"):
        assert gateway.chat(model, messages=messages).answer == PARIS
        body = provider.requests[-1].body
        turns = [
            turn for turn in body.get("messages") or body["contents"] if turn["role"] != "system"
        ]
        assert [turn["role"] == "user" for turn in turns] == [True, False, True]
        assert (
            PNG in dumps(turns[0]) and "A tower." in dumps(turns[1]) and "Where?" in dumps(turns[2])
        )
        assert "Be brief." in dumps(body) and "Be brief." not in dumps(turns)


def test_what_cannot_be_honoured_is_a_400_that_names_it(serve, provider, tenon):
    gateway = serve()
    secret = tenon.write("secret.json", {"const": "on this disk"})
    linked = [{"type": "image_url", "image_url": {"url": f"{provider.url}/cat.png"}}]
    for changes, code, param in [
        ({"response_format": {"type": "yaml"}}, "invalid_value", "response_format"),
        ({"schema": {}}, "invalid_schema", "response_format"),
        ({"schema": {"type": "objet"}}, "invalid_schema", "response_format"),
        ({"schema": str(secret)}, "schema_required", "response_format"),
        ({"schema": {"$ref": "secret.json"}}, "invalid_schema", "response_format"),
        ({"schema": {"$ref": secret.as_uri()}}, "invalid_schema", "response_format"),
        ({"schema": {"$ref": f"{provider.url}/s.json"}}, "invalid_schema", "response_format"),
        ({"n": 2}, "unsupported_parameter", "n"),
        ({"stop": 7}, "invalid_value", "stop"),
        ({"base_url": provider.url}, "unsupported_parameter", "base_url"),
        ({"temperature": 9}, "invalid_value", "temperature"),
        ({"stream": "yes"}, "invalid_type", "stream"),
        ({"model": "gemini/../../files?x="}, "invalid_value", "model"),
        ({"text": linked}, "invalid_attachment", "messages"),
        ({"text": " "}, "invalid_input", None),
        ({"schema": None, "tool_choice": TOOLS[0]}, "unsupported_parameter", "tool_choice"),
        ({"schema": {"prefixItems": [{}] * 10000}}, "limit_exceeded", "response_format"),
        ({"messages": [{"role": "user", "audio": {"id": "a"}}]}, "invalid_value", "messages"),
        ({"messages": [{"role": "user", "tool_calls": [{}]}]}, "invalid_value", "messages"),
        ({"messages": [7]}, "invalid_value", "messages"),
        ({"messages": [{"role": "assistant", "content": "{"}]}, "invalid_value", "messages"),
    ]:
        done = gateway.chat(**changes)
        assert (*done.refusal, done.error["param"]) == (400, code, param), changes
    stateful = gateway("/v1/responses", responses_body(previous_response_id="resp_1"))
    assert stateful.error["param"] == "previous_response_id"
    for body in (b"", b"[]", b'{"model": "\xff"}', b"[" * 100000):
        assert gateway("/v1/responses", body).refusal == (400, "invalid_json")
    assert gateway.chat("nobody").refusal == (404, "model_not_found")
    assert gateway("/chat/completions", chat_body()).refusal == (404, "unknown_url")
    assert gateway("/v1/responses").refusal == (405, "method_not_allowed")
    assert not provider.requests and not provider.other_requests
    provider.reply(PARIS)
    assert gateway.chat(n=1, stop=None, user="u", frequency_penalty=0.0).answer == PARIS


def test_a_schema_is_compiled_once_and_the_cache_is_bounded(serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    assert gateway.chat().answer == gateway.chat().answer == PARIS
    assert gateway.metric("tenon_schemas_compiled_total") == 1
    for number in range(256):
        assert gateway.chat(schema={"const": number}, text="").status == 400
    assert gateway.chat().answer == PARIS
    assert gateway.metric("tenon_schemas_compiled_total") == 258


def test_compiled_patterns_count_towards_the_caches_memory(serve):
    gateway = serve()
    for number in (0, 1, 2, 3, 4, 0):
        heavy = [{"pattern": f"(ab|c){{999}}{number}-{each}"} for each in range(500)]
        assert gateway.chat(schema={"allOf": heavy}, text="").refusal == (400, "invalid_input")
    assert gateway.metric("tenon_schemas_compiled_total") == 6


def test_a_contract_brings_its_prompt_and_rules(serve, provider):
    rule = {"check": "output.city != context.home", "message": "Not home."}
    more = {"instructions": "Name the city.", "prompt": "{{vars.who}}: {{input}}", "rules": [rule]}
    gateway = serve(contracts=[contract(**more)])
    provider.reply(PARIS)
    given = {"vars": {"who": "Ann"}, "context": {"home": "Rome"}}
    assert gateway.chat("place", None, **given).answer == PARIS
    system, user = provider.requests[0].body["messages"]
    assert system["content"].startswith("Name the city.")
    assert user["content"] == "Ann: She flew to Paris."
    reworded = SCHEMA | {"title": "Place", "required": ["size", "city"]}
    assert gateway.chat("place@1", reworded, **given).answer == PARIS
    for other in (SCHEMA | {"required": ["city", "size", "area"]}, SCHEMA | {"maxProperties": 1}):
        assert gateway.chat("place", other, **given).refusal == (400, "schema_mismatch")
    at_home = gateway.chat("place", **given | {"context": {"home": "Paris"}})
    assert at_home.refusal == (422, "semantic_rule_failed")
    unfilled = gateway.run()
    assert unfilled.status == 400 and str(gateway.folder) not in unfilled.text


def test_run_gives_the_result_or_its_events(serve, provider):
    gateway = serve(contracts=[contract()])
    provider.reply(PARIS)
    result = gateway.run(attachments=[{"name": "a.png", "data": PNG}]).json()
    assert (result["status"], result["parsed_output"]) == ("ok", PARIS)
    assert PNG in dumps(provider.requests[0].body)
    assert gateway.run(attachments=["scan.png"]).refusal == (400, "invalid_attachment")
    assert gateway.run(MODEL).refusal == (404, "model_not_found")
    provider.reply(WRONG, PARIS)
    events = gateway.run(stream=True).events()
    assert {"event": "restart"} in events
    assert events[-2] == {"event": "value", "path": "/size", "value": "large"}
    assert (events[-1]["event"], events[-1]["parsed_output"]) == ("result", PARIS)
    provider.reply(WRONG)
    assert gateway.run().json()["status"] == "invalid"


def test_the_cache_tells_conversations_apart(serve, provider):
    gateway = serve("--workers", "1", contracts=[contract(policy={"cache_seconds": 60})])
    provider.reply(PARIS)
    question = {"role": "user", "content": "Where?"}
    earlier = [[], [{"role": "system", "content": "Be brief."}], [question], []]
    done = [gateway.chat("place", messages=[*turns, question]).json() for turns in earlier]
    assert [each["tenon"]["cached"] for each in done] == [False, False, False, True]


def test_a_contract_is_gated_unless_it_says_otherwise(serve, provider, tenon):
    gated = contract(tests=[{"name": "paris", "input": "To Paris."}]) | {
        "policy": {"min_samples": 1}
    }
    gateway = serve(contracts=[gated])
    provider.reply(PARIS)
    refused = gateway.run()
    assert refused.refusal == (503, "no_qualified_model") and "tenon test" in refused.text
    assert not provider.requests
    assert serve("--no-qualified-only").run().json()["status"] == "ok"
    tenon("test", gateway.folder / "0.json", expect=0)
    assert eventually(lambda: gateway.run().status == 200)


def test_versions_are_served_side_by_side(serve, provider):
    provider.reply(PARIS)
    gateway = serve(contracts=[contract(), contract(version="2")])
    assert gateway.run("place%402").json()["schema_version"] == "2"
    assert gateway.run().refusal == (400, "ambiguous_version")
    gateway = serve("--default", "place@1")
    assert gateway.run().json()["schema_version"] == "1"
    assert [each["id"] for each in gateway("/v1/models").json()["data"]] == [
        "place",
        "place@1",
        "place@2",
    ]
    assert gateway("/v1/models/place").json()["schema"] == SCHEMA


def test_a_file_that_a_contract_names_is_not_served_itself(serve, tenon):
    tenon.write("contracts/place.json", SCHEMA)
    tenon.write("contracts/.draft.yaml", "{")
    gateway = serve(contracts=[contract(schema="place.json")])
    assert [each["id"] for each in gateway("/v1/models").json()["data"]] == ["place", "place@1"]


UNSATISFIABLE = {
    "type": "object",
    "required": ["n"],
    "properties": {"n": {"type": "integer", "minimum": 2, "maximum": 1}},
}


@pytest.mark.parametrize(
    ("second", "flags", "words"),
    [
        (contract(), [], "are both place@1"),
        (contract("other", schema=UNSATISFIABLE), [], "has lint errors"),
        (contract("other"), ["--default", "place@9"], "--default place@9"),
        (contract("other"), ["--listen", "eighty"], "HOST:PORT"),
        (
            contract("other", models=["groq/x"]),
            ["--base-url", "http://127.0.0.1:1"],
            "one base URL",
        ),
    ],
)
def test_start_up_is_refused(tenon, second, flags, words):
    tenon.write("c/a.json", contract())
    tenon.write("c/b.json", second)
    done = tenon("serve", "--contracts", "c", *flags, expect=2)
    assert words in done.stderr


def test_a_port_in_use_is_not_shared(serve, tenon):
    done = tenon("serve", "--listen", serve().port, expect=2)
    assert "choose another --listen" in done.stderr


def test_a_base_url_gets_only_its_own_providers_requests(serve, provider, make_provider):
    own = make_provider(PARIS)
    provider.reply(PARIS)
    gateway = serve("--base-url", own.url, contracts=[contract()])
    assert gateway.chat().answer == gateway.chat("anthropic/claude-haiku-5-5").answer == PARIS
    assert [[each.wire for each in server.requests] for server in (own, provider)] == [
        ["chat"],
        ["anthropic"],
    ]


def test_a_reload_keeps_the_old_contracts_if_the_new_are_bad(serve, provider, tenon):
    gateway = serve(contracts=[contract()])
    provider.reply(Answer(PARIS, delay=0.5), PARIS)
    under_way = gateway.open("/v1/contracts/place/run", {"input": "x"})
    provider.wait_for(1)
    tenon.write("contracts/0.json", contract(version="2"))
    gateway.process.send_signal(signal.SIGHUP)
    gateway.wait_for("reloaded the contracts")
    assert gateway.read(under_way).json()["schema_version"] == "1"
    tenon.write("contracts/0.json", contract(version="3"))
    tenon.write("contracts/1.json", "{")
    gateway.process.send_signal(signal.SIGHUP)
    gateway.wait_for(r"not reloaded.*1\.json")
    assert gateway.run().json()["schema_version"] == "2"
    assert gateway.metric("tenon_reload_failures_total") == 1
