"""--max-memory, measured on the real process, and back-pressure on streams."""

import itertools
import json
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from support import Answer, Raw, dumps
from support.gateway import PARIS, add_key, chat_body, contract, eventually

CHAT = "/v1/chat/completions"
MIB = 1 << 20


def peak_bytes(gateway):
    status = Path(f"/proc/{gateway.process.pid}/status")
    if not status.exists():
        pytest.skip("there is no /proc to read a process's peak memory from")
    return int(re.search(r"VmHWM:\s*(\d+) kB", status.read_text())[1]) * 1024


def head(length, key=None):
    key = f"Authorization: Bearer {key}\r\n" if key else ""
    length = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
    return f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\n{key}{length}\r\n\r\n".encode()


def with_zeros(member, size, body=None):
    """A body in which `member` is a list of zeros, whose tree takes 12 times its text."""
    start = dumps(body or chat_body())[:-1]
    return f'{start},"{member}":{{"a":[{"0," * (size // 2)}0]}}}}'.encode()


def large_schema(fields=4000, title=""):
    field = {"type": "string", "maxLength": 20, "description": "One of many fields."}
    return {"type": "object", "title": title, "properties": {f"f{n}": field for n in range(fields)}}


def completion(pieces):
    start = '{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":"'
    return Raw(itertools.chain([start], pieces, ['"}}]}']))


@pytest.mark.parametrize("size", ["1.5G", "512m", "64MiB", "256 MB", "1073741824"])
def test_the_size_may_be_written_in_the_usual_ways(serve, size):
    total = {"1.5G": 1536, "512m": 512, "64MiB": 64, "256 MB": 256, "1073741824": 1024}[size] * MIB
    assert total * 0.45 < serve("--max-memory", size).metric("tenon_memory_limit_bytes") < total


def test_a_size_that_is_too_small_or_unclear_is_refused(tenon):
    for size in ("512", "63M", "-1G", "1,5G", "1.2.3G", "G", "2T0", "", "infG"):
        refused = tenon("serve", "--listen", "0", "--max-memory", size, expect=2)
        assert "such as 512M" in refused.stderr


def test_a_tenant_past_its_share_waits_and_then_gets_a_503(serve, provider, tenon):
    acme, bolt = (add_key(tenon, name, "--model", "*") for name in ("acme", "bolt"))
    monitor = add_key(tenon, "ops", "--monitor")
    gateway = serve("--max-memory", "64M")  # a tenant's share is 16 MiB
    provider.reply(PARIS)
    text = "x" * 900000

    def held(key=acme):
        return gateway.metric("tenon_tenant_memory_bytes", key)

    with gateway.connect() as unfinished:
        unfinished.sendall(head(4 * MIB - 9999, acme))
        eventually(lambda: held() > 12 * MIB)
        refused = gateway.chat(text=text * 2, key=acme)
        assert refused.refusal == (503, "out_of_memory") and not provider.requests
        assert (refused.headers["Retry-After"], refused.headers["x-should-retry"]) == ("1", "true")
        assert gateway.chat(text=text, key=bolt).answer == PARIS
        eventually(lambda: held(bolt) < MIB)
        with gateway.connect() as leaving:
            leaving.sendall(head(2 * MIB, acme))
            eventually(lambda: gateway.metric("tenon_memory_waits_total", acme) == 2)
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(gateway.chat, text=text + " " * 500000, key=acme)
            eventually(lambda: gateway.metric("tenon_memory_waits_total", acme) == 3)
            unfinished.close()
            assert waiting.result().answer == PARIS
    never = gateway.chat(text=text * 5, key=acme)
    assert never.refusal == (413, "request_too_large") and "--max-memory" in never.text
    assert [gateway.metric("tenon_memory_refusals_total", key) for key in (acme, bolt)] == [2, 0]
    eventually(lambda: gateway.metric("tenon_memory_used_bytes", monitor) < MIB)


def test_what_outgrows_the_share_midway_is_a_503_and_is_given_back(serve, provider):
    gateway = serve("--max-memory", "64M", "--mode", "prompt")
    provider.reply(completion(itertools.repeat("x" * MIB, 50)), PARIS)
    patterns = {f"f{n}": {"pattern": f"^(?:[a-z]x{n}){{200}}$"} for n in range(2000)}
    for refused in (
        gateway.chat(),
        gateway(CHAT, with_zeros("context", 5 * MIB)),
        gateway.chat(schema={"type": "object", "properties": patterns}),
    ):
        assert refused.refusal == (503, "out_of_memory") and "--max-memory" in refused.text
        assert refused.headers["x-should-retry"] == "false"
    with gateway.connect() as chunked:
        chunked.sendall(head(None) + (b"100000\r\n" + b" " * MIB + b"\r\n") * 31)
        assert b" 413 " in chunked.recv(100)
    assert len(provider.requests) == 1 and gateway.chat().answer == PARIS
    assert gateway.metric("tenon_memory_refusals_total") == 3
    eventually(lambda: gateway.metric("tenon_memory_used_bytes") < MIB)


def test_ignored_metadata_takes_no_more_memory_than_its_text(unsanitized, serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    before = peak_bytes(gateway)
    assert gateway(CHAT, with_zeros("metadata", 30 * MIB)).answer == PARIS
    assert peak_bytes(gateway) - before < 40 * MIB
    body = {"model": "openai/gpt-4.1", "input": "x"}
    body["text"] = {"format": {"type": "json_schema", "schema": {"type": "object"}}}
    assert gateway("/v1/responses", with_zeros("metadata", 2, body)).json()["metadata"] == {
        "a": [0, 0]
    }
    assert gateway("/v1/responses", with_zeros("metadata", MIB, body)).json()["metadata"] == {}


def test_open_requests_share_one_large_schema(unsanitized, serve, provider):
    gateway = serve("--mode", "prompt", "--workers", "2")
    release = threading.Event()
    provider.reply(lambda _: release.wait(120) and {})
    held = [gateway.open(CHAT, chat_body(schema=large_schema())) for _ in range(30)]
    provider.wait_for(30, 120)
    release.set()
    assert [gateway.read(each).answer for each in held] == [{}] * 30
    assert peak_bytes(gateway) < 200 * MIB


@pytest.mark.parametrize("client_stays", [True, False])
def test_a_slow_reader_of_a_stream_slows_its_provider(serve, provider, client_stays):
    rows = {"type": "array", "maxItems": 2000, "items": {"type": "string", "maxLength": 5000}}
    schema = {"type": "object", "additionalProperties": False, "required": ["rows"]}
    schema["properties"] = {"rows": rows}
    listing = contract(schema=schema, policy={"mode": "prompt"})
    gateway = serve(contracts=[listing])
    count, made = 1000, []

    def event(text, finish=None):
        choice = {"delta": {"content": text}, "finish_reason": finish}
        return f"data: {json.dumps({'choices': [choice], 'padding': 'x' * 25000})}\n\n"

    def stream():
        yield event('{"rows": [')
        for number in range(count):
            made.append(number)
            yield event(f'"{number:04}{"x" * 4000}",')
        yield event('"last"]}', "stop") + "data: [DONE]\n\n"

    provider.reply(Raw(stream(), content_type="text/event-stream"))
    with closing(gateway.open("/v1/contracts/place/run", {"input": "x", "stream": True})) as slow:

        def has_stalled():
            before = len(made)
            time.sleep(0.5)
            return 0 < before == len(made)

        eventually(has_stalled)
        assert len(made) < count
        if client_stays:
            *events, result = gateway.read(slow).events()
            rows = [event["value"][:4] for event in events if event.get("path", "")[6:]]
            assert rows == [f"{number:04}" for number in range(count)] + ["last"]
            assert '"status":"ok"' in dumps(result)
    assert client_stays or provider.hung_up.wait(30)


def test_bad_clients_all_at_once_stay_within_the_budget(unsanitized, serve, provider, tenon):
    """Each bad client stops at a count of bytes, or when the gateway stops taking them."""
    good, *bad = (add_key(tenon, name, "--model", "*") for name in ("good", "b1", "b2", "b3"))
    monitor = add_key(tenon, "ops", "--monitor")
    gateway = serve("--max-memory", "288M", "--workers", "2", "--mode", "prompt")
    done = threading.Event()

    def reply(request):
        if b"long reply" in request.content:
            return completion(itertools.repeat("x" * MIB, 50))
        return Answer({}, delay=3) if b"hold" in request.content else PARIS

    provider.reply(reply)
    sockets = ExitStack()

    def send_and_stay(start, piece, count):
        client = sockets.enter_context(gateway.connect())
        client.settimeout(3)
        with suppress(OSError):
            client.sendall(start)
            for _ in range(count):
                client.sendall(piece)

    def status_of(body, key):
        response = gateway(CHAT, body, key)
        assert response.status != 503 or response.headers["Retry-After"]
        return response.status

    def behave():
        answers = []
        while not done.is_set() or len(answers) < 10:
            answers.append(gateway.chat(text="To Paris. " * 10000, key=good).answer)
            time.sleep(0.05)
        return answers

    block = b"0" * MIB
    unread = b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000
    raw = [
        *[(b"", unread, 200)] * 2,
        (head(None), block, 64),
        (head(None, bad[0]), block, 64),
        *[(head(32 * MIB), block, 31)] * 20,
        *[(head(20 * MIB, bad[0]), block, 19)] * 8,
        *[(head(None, bad[1]), b"100000\r\n" + block + b"\r\n", 31)] * 4,
        *[(b"GET / HTTP/1.1\r\nX: ", b"x" * 60000, 1)] * 200,
    ]
    whole = [
        *[(with_zeros("metadata", 20 * MIB), bad[0])] * 2,
        *[(with_zeros("context", 10 * MIB), bad[1])] * 2,
        *[(chat_body(text="long reply"), bad[1])] * 2,
        *[(dumps(chat_body(schema=large_schema(), text="hold")), bad[2])] * 30,
    ]
    with sockets, ThreadPoolExecutor(len(raw) + len(whole) + 2) as pool:
        behaving = [pool.submit(behave) for _ in range(2)]
        try:
            answered = [pool.submit(status_of, *each) for each in whole]
            for sending in [pool.submit(send_and_stay, *each) for each in raw]:
                sending.result()
            statuses = Counter(each.result() for each in answered)
        finally:
            done.set()
        assert all(answer == PARIS for each in behaving for answer in each.result())
    assert peak_bytes(gateway) < 288 * MIB
    assert statuses[503] >= 10 and set(statuses) <= {200, 503}
    assert gateway.metric("tenon_memory_peak_bytes", monitor) > 100 * MIB
    assert gateway.metric("tenon_memory_waits_total", good) == 0
    eventually(lambda: gateway.metric("tenon_memory_used_bytes", monitor) < 4 * MIB)
    assert gateway.chat(key=bad[0]).answer == PARIS
