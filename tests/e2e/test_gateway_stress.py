"""Limits, clients that leave, neighbours that misbehave, stopping, and replicas."""

import itertools
import select
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPException, HTTPResponse

import pytest

from support import Answer, Raw, dumps, loads
from support.gateway import PARIS, SCHEMA, WRONG, add_key, chat_body, contract, eventually
from support.stores import SqliteStore

CHAT = "/v1/chat/completions"
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def refusal_on(socket):
    with closing(HTTPResponse(socket)) as response:
        response.begin()
        return response.status, loads(response.read())["error"]["code"]


def is_waiting(connection):
    return not select.select([connection.sock], [], [], 0)[0]


def held_until(release):
    return lambda request: PARIS if b"hold" not in request.content or release.wait(60) else None


def test_oversized_and_malformed_requests_get_errors_in_openais_shape(serve, provider, tenon):
    tenon.write(tenon.config, {"limits": {"request_bytes": 400000, "request_schema_bytes": 1000}})
    gateway = serve()
    provider.reply(PARIS)
    large = gateway.chat(text="x" * 3000000)
    assert large.refusal == (413, "request_too_large") and "limits.request_bytes" in large.text
    assert "limits.request_schema_bytes" in gateway.chat(schema={"const": "x" * 1000}).text
    for request in (b"hello\r\n\r\n", HEALTH[:-2] + b"X: " + b"x" * 65600 + b"\r\n\r\n"):
        with gateway.connect() as socket:
            socket.sendall(request)
            assert refusal_on(socket) == (400, "malformed_request")
    with gateway.connect() as socket:  # the refusal does not wait for the body
        socket.sendall(b"POST /v1/responses HTTP/1.1\r\nContent-Length: 400001\r\n\r\n")
        assert refusal_on(socket) == (413, "request_too_large")
    assert gateway.chat(text="x" * 390000).answer == PARIS


def test_slow_and_idle_clients_are_dropped_but_slow_providers_are_not(serve, provider):
    gateway = serve("--client-timeout", "2")
    provider.reply(Answer(PARIS, delay=2.5))
    patient = gateway.open(CHAT, chat_body())
    with gateway.connect() as idle, gateway.connect() as trickling:
        trickling.sendall(b"POST /v1/responses HTTP/1.1\r\nContent-Length: 9999\r\n\r\n")
        while not select.select([trickling], [], [], 0.3)[0]:
            trickling.sendall(b" ")
        assert refusal_on(trickling) == (408, "request_timeout")
        assert idle.recv(1) == b""
    assert gateway.read(patient).answer == PARIS


def test_connections_are_capped(serve):
    gateway = serve("--max-connections", "2")
    with ExitStack() as held:
        for _ in range(2):
            socket = held.enter_context(gateway.connect())
            socket.sendall(HEALTH * 2)  # and requests may be pipelined
            received = b""
            while received.count(b'"status":"ok"') < 2:
                received += socket.recv(1000) or pytest.fail("it hung up")
        assert gateway("/healthz").refusal == (503, "too_many_connections")
    eventually(lambda: gateway("/healthz").status == 200)


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_cancels_its_call(serve, provider, tenon, stream):
    gateway = serve(contracts=[contract()])
    unfinished = Answer('{"city": "Paris", ', endless=" ", pause=0.02)
    provider.reply(unfinished if stream else Raw(itertools.repeat(" "), pause=0.02))
    connection = gateway.open("/v1/contracts/place/run", {"input": "x", "stream": stream})
    provider.wait_for(1)
    if stream:
        with closing(connection.getresponse()) as response:
            assert b"/city" in response.readline()
    connection.close()
    assert provider.hung_up.wait(30)
    assert gateway.metric("tenon_open_requests") == 0
    gateway.close()
    assert SqliteStore(tenon.store).sql("SELECT status FROM log") == [("cancelled",)]


# Matching this against that uses up every step.
COSTLY = {"type": "object", "properties": {"city": {"pattern": r"^(a+)+\1b$"}}}
NEARLY = {"city": "a" * 60 + "!b"}


@pytest.mark.parametrize("neighbour", ["acme", "bolt"])
def test_a_costly_schema_stalls_nobody(serve, provider, tenon, neighbour):
    """One schema leaves threads to its own tenant, and any number leave some to the others."""
    tenon.write(tenon.config, {"limits": {"steps": 4000000000}})
    keys = {name: add_key(tenon, name, "--model", "*") for name in ("acme", "bolt")}
    gateway = serve("--workers", "1", "--mode", "prompt")
    release = threading.Event()
    provider.reply(
        lambda request: NEARLY if b"hold" in request.content and release.wait(60) else PARIS
    )
    schemas = [COSTLY if neighbour == "acme" else COSTLY | {"title": str(n)} for n in range(40)]
    costly = [
        gateway.open(CHAT, chat_body(schema=each, text="hold"), keys["acme"]) for each in schemas
    ]
    provider.wait_for(len(costly))
    release.set()
    patterned = {"type": "object", "properties": {"city": {"pattern": "^P"}}}
    for schema in (SCHEMA, patterned, patterned):
        assert gateway.chat(schema=schema, key=keys[neighbour]).answer == PARIS
    assert all(is_waiting(connection) for connection in costly)
    gateway.kill()
    for connection in costly:
        connection.close()


def test_a_costly_schema_ends_at_its_limit_even_if_its_client_has_left(serve, provider):
    gateway = serve("--mode", "prompt")
    provider.reply(NEARLY)
    leaving = [gateway.open(CHAT, chat_body(schema=COSTLY)) for _ in range(4)]
    provider.wait_for(4)
    for connection in leaving:
        connection.close()
    assert gateway.chat(schema=COSTLY).refusal == (422, "limit_exceeded")


def test_a_locked_store_or_a_stalled_provider_stalls_nobody(serve, provider, store):
    reviewed = contract(policy={"on_failure": "review"})
    gateway = serve("--workers", "1", contracts=[reviewed], env={"TENON_STORE_WAIT_MS": 60000})
    release = threading.Event()
    provider.reply(WRONG, WRONG, held_until(release))
    with store.locked():
        queueing = gateway.open("/v1/contracts/place/run", {"input": "x"})
        provider.wait_for(2)
        stalled = gateway.open(CHAT, chat_body(text="hold"))
        provider.wait_for(3)
        assert gateway.chat().answer == PARIS
        assert is_waiting(queueing) and is_waiting(stalled)
    release.set()
    assert gateway.read(queueing).json()["review_id"] and gateway.read(stalled).answer == PARIS


def test_sigterm_drains_and_flushes_the_log(serve, provider, tenon):
    gateway = serve()
    release = threading.Event()
    provider.reply(held_until(release))
    with gateway.connect() as idle:
        under_way = [gateway.open(CHAT, chat_body(text="hold")) for _ in range(4)]
        provider.wait_for(4)
        gateway.process.terminate()
        assert idle.recv(1) == b""
    release.set()
    assert [gateway.read(connection).answer for connection in under_way] == [PARIS] * 4
    gateway.wait()
    assert SqliteStore(tenon.store).sql("SELECT status FROM log") == [("ok",)] * 4


@pytest.mark.parametrize("drain_seconds", [0, 600])
def test_draining_ends_at_its_deadline_or_a_second_signal(serve, provider, tenon, drain_seconds):
    gateway = serve("--drain-seconds", drain_seconds)
    provider.reply(Answer(PARIS, delay=100))
    under_way = gateway.open(CHAT, chat_body())
    provider.wait_for(1)
    gateway.process.terminate()
    if drain_seconds:
        gateway.wait_for("signal again")
        gateway.process.terminate()
    assert gateway.read(under_way).refusal == (503, "shutting_down")
    gateway.wait()
    assert SqliteStore(tenon.store).sql("SELECT status FROM log") == [("cancelled",)]


def test_two_replicas_over_postgresql(serve, provider, tenon, postgres, postgres_store):
    policy = {"min_samples": 1, "on_failure": "review", "repair": 0}
    gated = contract(tests=[{"name": "paris", "input": "To Paris."}]) | {"policy": policy}
    key = add_key(tenon, "acme", "--contract", "place")
    replicas = [serve("--workers", "1", contracts=[gated]) for _ in range(2)]
    provider.reply(lambda request: WRONG if b"hard" in request.content else PARIS)
    assert [replica.run(key=key).status for replica in replicas] == [503, 503]
    tenon("test", replicas[0].folder / "0.json", expect=0)
    for replica in replicas:
        eventually(lambda: replica.run(key=key).status == 200)  # noqa: B023

    results, stop = [], threading.Event()

    def load(replica):
        """As a balancer would, it goes to the other replica when one is gone."""
        while not stop.is_set():
            try:
                results.append(replica.run(key=key, input="hard").json())
            except (OSError, HTTPException):
                assert replica is replicas[0]
                replica = replicas[1]

    def queued():
        return {result["review_id"] for result in results} - {None}

    def wait_for_more_cases():
        count = len(queued())
        eventually(lambda: len(queued()) >= count + 10, 90)

    with ThreadPoolExecutor() as pool:
        senders = [pool.submit(load, replica) for replica in replicas * 2]
        try:
            wait_for_more_cases()
            replicas[0].kill()
            wait_for_more_cases()
            postgres.stop(crash=True)
            eventually(lambda: replicas[1]("/healthz").json()["store"] == "unavailable")
            assert replicas[1].run(key=key).json()["status"] == "ok"
            postgres.start()
            wait_for_more_cases()
        finally:
            stop.set()
    for each in senders:
        each.result()
    assert all(
        result["review_id"] or "review_not_queued" in dumps(result["warnings"])
        for result in results
    )
    assert queued() <= {case for (case,) in postgres_store.sql("SELECT id FROM queue")}
    assert replicas[1](f"/v1/queue/{results[0]['review_id']}", key=key).json()["state"] == "open"
