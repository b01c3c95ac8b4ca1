"""Parameters, model names and the corners of each of the gateway's APIs."""

import base64
import itertools
import socket
import time
from contextlib import closing

from support import Answer, Raw, dumps
from support.apis import CITY, WEATHER, Chat, Messages, Responses, user
from support.gateway import MODEL, PARIS, add_key, chat_body, contract, eventually
from support.replies import Call

CLAUDE = "anthropic/claude-haiku-5-5"
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(16)).decode()
CACHED = {"cache_control": {"type": "ephemeral"}}


def warnings_of(done):
    assert done.status == 200, done.text
    return " | ".join(warning["message"] for warning in done.json()["tenon"]["warnings"])


def messages_body(**more):
    return {"model": CLAUDE, "max_tokens": 50, "messages": [user("Hello.")]} | more


def test_ordinary_parameters_are_sent_on_or_left_out_with_a_warning(serve, provider):
    gateway = serve()
    provider.reply("Fine.")
    ordinary = {"stop": ["END"], "frequency_penalty": 1, "service_tier": "flex", "user": "ann"}
    done = gateway.chat(schema=None, **ordinary, novelty=3, extra_body={"model": "other"})
    assert provider.requests[0].body.items() >= (ordinary | {"model": "gpt-4.1"}).items()
    assert (
        "novelty was left out" in warnings_of(done)
        and b"novelty" not in provider.requests[0].content
    )
    done = gateway.chat(CLAUDE, None, **ordinary)
    assert provider.requests[1].body["stop_sequences"] == ["END"]
    assert "frequency_penalty was left out" in warnings_of(done)
    more = {"store": True, "include": ["reasoning.encrypted_content"], "text": {"verbosity": "low"}}
    done = gateway("/v1/responses", {"model": MODEL, "input": "Hi."} | more).json()
    assert done["text"] == {"verbosity": "low", "format": {"type": "text"}}
    hosted = gateway(
        "/v1/responses", {"model": MODEL, "input": "Hi.", "tools": [{"type": "web_search"}]}
    )
    assert (*hosted.refusal, hosted.error["param"]) == (400, "unsupported_parameter", "tools")


def test_logprobs_come_back_where_the_model_gave_them(serve, provider):
    gateway = serve()
    provider.reply(Answer("Oui é", logprobs=[("Oui", -0.25), (" é", -2)]))
    with closing(Chat(gateway)) as api:
        done = api.client.chat.completions.create(model=MODEL, messages=[user("?")], logprobs=True)
        tokens = [(t.token, t.logprob, bytes(t.bytes)) for t in done.choices[0].logprobs.content]
        assert tokens == [("Oui", -0.25, b"Oui"), (" é", -2, " é".encode())]
        include = ["message.output_text.logprobs"]
        done = api.client.responses.create(model=MODEL, input="?", include=include)
        assert [each.token for each in done.output[0].content[0].logprobs] == ["Oui", " é"]
    without = gateway.chat(CLAUDE, None, logprobs=True)
    assert without.json()["choices"][0]["logprobs"] is None and "logprobs" in warnings_of(without)


def test_a_gated_contract_keeps_its_tested_parameters_but_takes_a_lower_cap(serve, provider, tenon):
    tested = {"params": {"temperature": 1}, "tests": [{"name": "paris", "input": "To Paris."}]}
    gateway = serve(contracts=[contract(**tested) | {"policy": {"min_samples": 1}}])
    provider.reply(PARIS)
    tenon("test", gateway.folder / "0.json", expect=0)
    assert eventually(lambda: gateway.run().status == 200)
    for asked, cap, words in [
        ({"temperature": 0, "max_tokens": 500}, 500, "temperature was left out"),
        ({"max_tokens": 9000}, 4096, "the token limit was sent as 4096"),
    ]:
        assert words in warnings_of(gateway.chat("place", **asked))
        sent = provider.requests[-1].body
        assert (sent["temperature"], sent["max_completion_tokens"]) == (1, cap)
    assert "left out" not in warnings_of(gateway.chat("place", temperature=1))


def test_cache_control_reaches_anthropic(serve, provider):
    gateway = serve()
    provider.reply(Answer("Fine.", tool=False))
    marked = [{"type": "text", "text": "A long text.", **CACHED}, {"type": "text", "text": "Why?"}]
    gateway.chat(CLAUDE, None, marked)
    assert provider.requests[0].body["messages"][0]["content"][0] == marked[0]
    tools = [{"name": "weather", "input_schema": CITY, **CACHED}]
    gateway("/v1/messages", messages_body(system=marked[:1], tools=tools, **CACHED))
    sent = provider.requests[1].body
    assert sent["system"][0] == marked[0] and sent["tools"][0].items() >= CACHED.items()
    assert sent["messages"][0]["content"][-1].items() >= CACHED.items()
    assert "cache_control" in warnings_of(gateway.chat(MODEL, None, marked))


def test_a_bare_name_means_the_apis_own_vendor(serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    assert gateway.chat("gpt-4.1").json()["model"] == MODEL
    assert (
        gateway("/v1/messages", messages_body(model="claude-haiku-5-5")).json()["model"] == CLAUDE
    )
    assert gateway.chat("plaec").refusal == (404, "model_not_found")


def test_what_is_not_served_says_so(serve):
    gateway = serve()
    for path in ("/v1/embeddings", "/v1/audio/speech", "/v1/images/generations"):
        done = gateway(path, {})
        assert done.status == 404 and "does not serve embeddings, audio or images" in done.text


def test_an_item_reference_names_the_setting_that_avoids_it(serve, provider):
    items = [user("Hi."), {"type": "item_reference", "id": "msg_1"}, user("Again.")]
    done = serve()("/v1/responses", {"model": MODEL, "input": items})
    assert done.status == 400 and "input[1]" in done.text and "store: false" in done.text


def test_responses_state_goes_in_a_reasoning_item_for_a_client_that_asks(serve, provider):
    provider.reply(Answer(calls=[Call("weather", {"city": "Nice"}, "toolu_1")], thinking="Hm."))
    with closing(Responses(serve())) as api:
        turn = api.ask(CLAUDE, [user("?")], [WEATHER], include=["reasoning.encrypted_content"])
        assert [item["type"] for item in turn.replay] == ["reasoning", "function_call"]
        api.ask(CLAUDE, [user("?"), *turn.replay, api.result("toolu_1", "21")], [WEATHER])
    thought = provider.requests[1].body["messages"][1]["content"][0]
    assert thought == {"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk"}


def test_anthropics_thinking_blocks_pass_as_they_are(serve, provider):
    provider.reply(Answer("Fine.", thinking="Hm."))
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk"}
    with closing(Messages(serve())) as api:
        asked = api.ask(CLAUDE, [user("?")], thinking={"type": "adaptive"})
        assert asked.replay[0]["content"][0].model_dump(exclude_none=True) == thought
        unasked = api.ask(CLAUDE, [user("?"), *asked.replay, user("And?")])
        assert [block.type for block in unasked.replay[0]["content"]] == ["text"]
    assert provider.requests[0].body["thinking"] == {"type": "adaptive"}
    assert provider.requests[1].body["messages"][1]["content"][0] == thought


def test_anthropics_blocks_reach_another_provider(serve, provider):
    gateway = serve()
    provider.reply(Answer("Fine.", cached_tokens=30))
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
    note = {"type": "document", "source": {"type": "text", "data": "A note."}}
    done = gateway(
        "/v1/messages?beta=true", messages_body(model=MODEL, messages=[user([image, note])])
    )
    assert PNG in dumps(provider.requests[0].body) and b"A note." in provider.requests[0].content
    usage = done.json()["usage"]
    assert (usage["input_tokens"], usage["cache_read_input_tokens"]) == (70, 30)
    assert done.headers["request-id"] == "req_" + done.json()["tenon"]["request_id"]
    linked = {"type": "image", "source": {"type": "url", "url": f"{provider.url}/cat.png"}}
    refused = gateway("/v1/messages", messages_body(system="Be brief.", messages=[user([linked])]))
    assert refused.refusal == (400, "invalid_attachment") and "messages[0]" in refused.text


def test_anthropics_errors_and_key_header(serve, provider, tenon):
    key = {"x-api-key": add_key(tenon, "team", "--model", "*")}
    gateway = serve("--retries", "0")
    provider.reply(Raw("busy", 429))
    for body, headers, status, kind in [
        (messages_body(), {"x-api-key": "wrong"}, 401, "authentication_error"),
        (b"{", key, 400, "invalid_request_error"),
        (b"", key | {"Content-Length": str(1 << 30)}, 413, "request_too_large"),
        (messages_body(model="nobody"), key, 404, "not_found_error"),
        (messages_body(), key, 429, "rate_limit_error"),
    ]:
        done = gateway("/v1/messages", body, headers=headers)
        assert (done.status, done.json()["type"], done.error["type"]) == (status, "error", kind)


def test_anthropics_sdk_lists_models_and_counts_tokens(serve, provider):
    with closing(Messages(serve(contracts=[contract()]))) as api:
        assert [each.display_name for each in api.client.models.list()] == ["place", "place@1"]
        short, long = (
            api.client.messages.count_tokens(model=CLAUDE, messages=[user("word " * words)])
            for words in (0, 800)
        )
    assert long.input_tokens - short.input_tokens == 1000 and long.tenon == {"estimated": True}
    assert not provider.requests


def test_a_client_that_does_not_read_holds_back_a_live_stream(serve, provider):
    gateway = serve("--workers", "1")
    event = "data: " + dumps({"choices": [{"index": 0, "delta": {"content": "x" * 1000}}]}) + "\n\n"
    taken = itertools.count()
    progress = [0]

    def endless():
        for progress[0] in taken:
            yield event

    provider.reply(Raw(endless(), content_type="text/event-stream"))
    body = dumps(chat_body(schema=None, stream=True)).encode()
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.connect(("127.0.0.1", gateway.port))
        client.sendall(b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\n")
        client.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

        def has_stalled():
            before = progress[0]
            time.sleep(0.3)
            return progress[0] == before > 0

        eventually(has_stalled)
        assert not provider.hung_up.is_set()
        assert gateway.metric("tenon_memory_used_bytes") < 40e6
        stalled_at = progress[0]
        while progress[0] < stalled_at + 100:
            assert client.recv(1 << 20)
    assert provider.hung_up.wait(30)


def test_a_live_stream_that_outgrows_the_budget_ends_in_an_error_event(serve, provider):
    gateway = serve("--max-memory", "64M", "--workers", "1")
    provider.reply(Answer("It is ", endless="long " * 4000))
    events = gateway.chat(schema=None, stream=True).events()
    assert events[0]["choices"][0]["delta"]["content"].startswith("It")
    assert events[-1]["error"]["code"] == "out_of_memory"
    provider.reply(PARIS)
    assert gateway.chat().answer == PARIS
