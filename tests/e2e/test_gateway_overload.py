"""What a well-behaved tenant can count on when connections or memory run short."""

import json
import select
import socket
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from support import Answer, Raw, dumps
from support.gateway import MODEL, PARIS, add_key, chat_body, contract, eventually
from test_gateway_memory import CHAT, MIB, head, large_schema, peak_bytes

EXTRA_PLACES = 128
TEXT = {
    "type": "object",
    "additionalProperties": False,
    "required": ["text"],
    "properties": {"text": {"type": "string", "maxLength": 60_000_000}},
}


def has_ended(client):
    poll = select.poll()
    poll.register(client, select.POLLIN)
    return bool(poll.poll(0))


@pytest.mark.parametrize("workers", ["1", "8"])
def test_clients_with_no_key_cannot_take_every_connection(serve, provider, tenon, workers):
    key = add_key(tenon, "acme", "--model", "*")
    gateway = serve("--max-connections", "3", "--workers", workers)
    provider.reply(PARIS)
    with ExitStack() as held:
        kept = held.enter_context(closing(gateway.open(CHAT, chat_body(), key)))
        assert b"Paris" in kept.getresponse().read()
        oldest = held.enter_context(gateway.connect())
        oldest.sendall(b"GET /healthz HTTP/1.1\r\n\r\nPOST /v1/responses HTTP/1.1\r\n")
        assert b" 200 " in oldest.recv(9999)
        silent = [held.enter_context(gateway.connect()) for _ in range(300)]
        eventually(lambda: sum(not has_ended(each) for each in silent) == 2 + EXTRA_PLACES)
        refusal = json.loads(oldest.recv(9999).partition(b"\r\n\r\n")[2])
        assert refusal["error"]["code"] == "too_many_connections"

        kept.request("POST", CHAT, dumps(chat_body()), {"Authorization": f"Bearer {key}"})
        assert b"Paris" in kept.getresponse().read()
        for _ in range(2):
            another = held.enter_context(closing(gateway.open(CHAT, chat_body(), key)))
            assert b"Paris" in another.getresponse().read()
        full = gateway.chat(key=key)
        assert full.refusal == (503, "too_many_connections") and full.headers["Retry-After"] == "1"
        assert full.headers["Connection"] == "close"
        assert gateway("/healthz").status == 200
    eventually(lambda: gateway.chat(key=key).status == 200)


def test_one_tenant_cannot_take_every_connection(serve, provider, tenon):
    acme, bolt = (add_key(tenon, name, "--model", "*") for name in ("acme", "bolt"))
    gateway = serve("--max-connections", "32")
    provider.reply(PARIS)
    with ExitStack() as held:

        def hold(key):
            connection = held.enter_context(closing(gateway.open(CHAT, chat_body(), key)))
            with connection.getresponse() as response:
                response.read()
                return response.status

        assert [hold(acme) for _ in range(33)] == [200] * 32 + [503]
        assert [hold(bolt) for _ in range(3)] == [200, 200, 503]
    eventually(lambda: gateway.chat(key=acme).status == 200)


def test_unfinished_heads_leave_room_for_an_ordinary_one(serve, provider, tenon):
    key = add_key(tenon, "acme", "--model", "*")
    gateway = serve("--max-memory", "64M")
    provider.reply(PARIS)
    headers = {f"X-Proxy-{number}": "x" * 200 for number in range(30)}
    with ExitStack() as held:
        clients = [held.enter_context(gateway.connect()) for _ in range(400)]
        for number, client in enumerate(clients):
            client.sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * (60000 if number < 200 else 7000))
        eventually(lambda: any(map(has_ended, clients)))
        for _ in range(10):
            assert gateway.chat(key=key, headers=headers).answer == PARIS


def test_cached_schemas_make_way_for_a_large_request(serve, provider, tenon):
    key = add_key(tenon, "acme", "--model", "*")
    gateway = serve("--max-memory", "64M", "--mode", "prompt", "--workers", "1")
    provider.reply({})
    for number in range(200):
        assert gateway.chat(schema=large_schema(50, str(number)), key=key).answer == {}
        if gateway.metric("tenon_tenant_memory_bytes", key) > 5 * MIB:
            break
    else:
        pytest.fail("the schemas were not kept")
    body = dumps(chat_body(schema={"type": "object"})).encode().ljust(4 * MIB - 9999)
    assert gateway(CHAT, body, key).answer == {}


def test_a_body_that_can_never_fit_is_refused_for_its_size(serve, tenon):
    key = add_key(tenon, "acme", "--model", "*")
    gateway = serve("--max-memory", "64M")
    with gateway.connect() as chunked:
        chunked.sendall(head(None, key) + (b"100000\r\n" + b" " * MIB + b"\r\n") * 5)
        refusal = chunked.recv(9999)
        assert b" 413 " in refusal and b"--max-memory" in refusal and b"Retry" not in refusal
    with gateway.connect() as chunked:
        chunked.sendall(head(None, key) + b"ffffffffffff\r\n")
        assert b" 413 " in chunked.recv(9999)


@pytest.mark.parametrize("model", [MODEL, "anthropic/claude-sonnet-4-5"])
def test_a_tenant_gets_a_reply_of_50_mb_at_the_default_budget(
    unsanitized, serve, provider, tenon, model
):
    key = add_key(tenon, "acme", "--model", "*")
    gateway = serve()
    answer = {"text": "x" * 50_000_000}
    provider.reply(answer)
    response = gateway.chat(model, schema=TEXT, key=key)
    assert response.status == 200, response.text
    is_whole = response.answer == answer  # pytest would take minutes to show a difference
    assert is_whole


def test_tls_connections_share_the_systems_certificates(unsanitized, serve, tenon):
    if not Path("/etc/ssl/certs/ca-certificates.crt").exists():
        pytest.skip("the system has no bundle of certificates where Debian keeps it")
    with socket.create_server(("127.0.0.1", 0), backlog=100) as server, ExitStack() as held:
        server.settimeout(30)
        tenon.env["OPENAI_BASE_URL"] = f"https://127.0.0.1:{server.getsockname()[1]}"
        gateway = serve("--workers", "1")
        before = peak_bytes(gateway)
        for _ in range(50):
            held.enter_context(closing(gateway.open(CHAT, chat_body())))
            assert held.enter_context(server.accept()[0]).recv(1) == b"\x16"  # a handshake
        assert peak_bytes(gateway) - before < 20 * MIB


@pytest.mark.parametrize("ending", ["fault", "end", "cut"])
def test_a_paused_stream_may_end_in_the_bytes_that_resume_it(serve, provider, ending):
    """One event fills the client's socket, so the provider's next bytes wait inside libcurl."""
    schema = TEXT | {"required": ["text", "size"]}
    schema["properties"] = {
        "text": {"type": "string", "maxLength": 60_000_000},
        "size": {"type": "string", "maxLength": 5},
    }
    policy = {"mode": "prompt", "retries": 1}
    gateway = serve(contracts=[contract(schema=schema, policy=policy)])

    def event(text, finish=None):
        choice = {"delta": {"content": text}, "finish_reason": finish}
        return f"data: {json.dumps({'choices': [choice]})}\n\n"

    def stream():
        yield event(f'{{"text": "{"x" * 2 * MIB}",')
        assert opened.wait(60)
        is_blocked = select.select([slow.sock], [], [], 60)[0]
        assert is_blocked
        if ending == "end":
            yield event('"size": "first"}', "stop") + "data: [DONE]\n\n"
        elif ending == "cut":
            yield event('"size"')
        else:
            yield event(f'"size": "{"far too long " * 9}')
        sent.append(True)
        for _ in range(400 if ending == "fault" else 0):
            time.sleep(0.05)
            yield ": waiting\n\n"

    sent, opened = [], threading.Event()
    second = {"text": "y", "size": "again"}
    provider.reply(Raw(stream(), content_type="text/event-stream"), Answer(second))
    with closing(gateway.open("/v1/contracts/place/run", {"input": "x", "stream": True})) as slow:
        opened.set()
        eventually(lambda: sent)
        time.sleep(0.3)
        assert len(provider.requests) == 1
        result = gateway.read(slow).events()[-1]
    result = result.get("result", result)
    assert result["status"] == "ok"
    assert result["parsed_output"]["size"] == ("first" if ending == "end" else "again")
    assert result["attempts"][0]["aborted"] == (ending == "fault")
    assert ending != "fault" or provider.hung_up.wait(30)
    eventually(lambda: gateway.metric("tenon_memory_used_bytes") < MIB)
